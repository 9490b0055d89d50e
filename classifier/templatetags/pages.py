"""Filters and tags that every template has without loading them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django import template
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.safestring import mark_safe
from django.utils.translation import gettext

from classifier.files import limits
from classifier.forms.stale import seen_text
from classifier.han import HAN_CHARACTER
from classifier.models import Event, Field, Project
from classifier.projects.label_names import shown_description, shown_message, shown_name

register = template.Library()
register.simple_tag(static, name="static")
register.filter(shown_description)


@register.simple_tag
def file_limit() -> int:
    return limits.MAX_FILE_BYTES // limits.MB


@register.filter
def shown_in(labels: Any, field: Field) -> str:
    """A label of the field, its name, or a list of either, in the reader's language."""
    listed = labels if isinstance(labels, list) else [labels]
    return ", ".join(shown_name(field, str(getattr(label, "name", label))) for label in listed)


@register.filter
def message_in(event: Event, project: Project) -> str:
    fields = (field for field in project.all_fields if field.pk == event.field_id)
    return shown_message(event, next(fields, None))


@register.simple_block_tag
def how(content: str) -> str:
    """`{% how %}…{% endhow %}` folds the method and its technical terms away behind "How?"."""
    return format_html(
        '<details class="how"><summary>{}</summary>{}</details>', gettext("How?"), content
    )


@register.filter
def percent(share: float | None, digits: int = 1) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


@register.filter
def count(number: int | None) -> str:
    return "–" if number is None else f"{number:,}"


@register.filter
def file_notes(result: dict[str, Any] | None) -> list[str]:
    """What `stored_notes` kept, in the reader's language."""
    return [gettext(note) % values for note, values in (result or {}).get("note_parts", [])]


@register.filter
def when(time: datetime | None) -> str:
    if not time:
        return "–"
    local = f"{timezone.localtime(time):%Y-%m-%d %H:%M}"
    return format_html('<time datetime="{}">{}</time>', time.isoformat(), local)


@register.filter
def dated(time: datetime | None) -> str:
    """A document's date. One that came with no time of day is stored as midnight."""
    return mark_safe(when(time).replace(" 00:00<", "<"))


@register.filter
def lang(text: str) -> str:
    """The `lang` of a user's text, which picks its fonts and line breaks."""
    return "zh" if HAN_CHARACTER.search(text, 0, 500) else "en"


@register.filter
def with_marks(pieces: list[str]) -> str:
    """Join the pieces of a text, with every second one marked."""
    marked = (
        f"<mark>{escape(piece)}</mark>" if index % 2 else escape(piece)
        for index, piece in enumerate(pieces)
    )
    return mark_safe("".join(marked))


@register.filter
def options(choices: Iterable[tuple[object, object]], chosen: object) -> str:
    """A select's options. Many times faster than a loop in the template, and never localised."""
    names = dict(choices)
    if chosen not in (None, ""):
        # A value that is not listed gets an option, or sending the form again would drop it.
        names.setdefault(chosen, f"#{chosen}")
    return mark_safe(
        "".join(
            f'<option value="{escape(value)}"{" selected" * (value == chosen)}>'
            f"{escape(name)}</option>"
            for value, name in names.items()
        )
    )


@register.filter
def points(change: float) -> str:
    """A difference of two shares, with its sign."""
    return f"{change * 100:+.1f}".replace("-", "−") if round(change, 3) else "0.0"


@register.simple_tag
def seen(*values: object) -> str:
    """What the page shows, for `forms/stale.py` to compare with what is stored."""
    return format_html('<input type="hidden" name="seen" value="{}">', seen_text(*values))
