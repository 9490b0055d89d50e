"""A label's other names. Each is a row that is merged into it, as its former names are.

One of them may be its Chinese name, and one its English name. Pages show those, while files,
the API and webhooks always give the label's own.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import get_language, gettext

from classifier.errors import UserError, gettext_noop
from classifier.files.text import label_key
from classifier.models import Event, Field, Label
from classifier.projects import labels
from classifier.projects.label_lookup import labels_by_name

MOST_OTHER_NAMES = 100
LANGUAGES = ("zh", "en")


def _in_use() -> QuerySet[Label]:
    """A key with a line break is that of a name which was given up."""
    return Label.objects.exclude(key__contains="\n")


def other_names(ids: Sequence[int]) -> dict[int, list[str]]:
    found: dict[int, list[str]] = {pk: [] for pk in ids}
    for pk, name in _in_use().filter(merged_into__among=ids).values_list("merged_into", "name"):
        found[pk].append(name)
    return found


def names_by_language(ids: Sequence[int]) -> defaultdict[int, dict[str, str]]:
    found: defaultdict[int, dict[str, str]] = defaultdict(dict)
    rows = _in_use().filter(merged_into__among=ids).exclude(language="")
    for pk, language, name in rows.values_list("merged_into", "language", "name"):
        found[pk][language] = name
    return found


def _language() -> str:
    return (get_language() or "en")[:2]


def shown_name(field: Field, name: str) -> str:
    """What pages call the label of this name. The names are read once for each `field` object."""
    by_language, language = vars(field).setdefault("shown_names", {}), _language()
    if language not in by_language:
        rows = _in_use().filter(field=field, language=language)
        pairs = rows.values_list("merged_into__name", "name")
        by_language[language] = {} if field.takes_keywords else dict(pairs)
    return str(by_language[language].get(name, name))


def shown_description(label: Label) -> str:
    return str(label.descriptions.get(_language()) or label.description)


def shown_message(event: Event, field: Field | None) -> str:
    """An entry of the history. A renaming or a merge is about the very names that it gives."""
    if not field or (event.kind == Event.Kind.LABELS and "other" in event.values):
        return event.message
    named = event.values.keys() & {"label", "name", "other", "parent"}
    shown = {key: shown_name(field, event.values[key]) for key in named}
    return gettext(event.template) % (event.values | shown)


def require_unused(field: Field, names: Iterable[str]) -> None:
    for name, holder in labels_by_name(field, names).items():
        if holder.pk:
            template = (
                gettext_noop("“%(name)s” already means the keyword “%(other)s”.")
                if field.takes_keywords
                else labels.NAME_TAKEN
            )
            raise UserError(template, name=name, other=holder.name)


@transaction.atomic
def set_other_names(label: Label, user: User | None, names: Iterable[str]) -> None:
    labels.reload_label(label)
    field = label.field
    wanted = {label_key(name): labels.checked_name(name) for name in names if name.strip()}
    wanted.pop(label.key, None)
    had = {label_key(name): name for name in other_names([label.pk])[label.pk]}
    if wanted.keys() == had.keys():
        return
    if len(wanted) > max(MOST_OTHER_NAMES, len(had)):
        template = gettext_noop("There can be up to %(limit)s other names.")
        raise UserError(template, limit=MOST_OTHER_NAMES)
    new = [key for key in wanted if key not in had]
    require_unused(field, [wanted[key] for key in new])
    for key in [*new, *had.keys() - wanted.keys()]:
        labels.free_key(field, key)
    Label.objects.bulk_create(
        Label(field=field, name=wanted[key], key=key, merged_into=label) for key in new
    )
    template = gettext_noop("Changed the other names of %(name)s")
    labels.record_label_change(label, user, template)


@transaction.atomic
def set_names_by_language(label: Label, user: User | None, names: Mapping[str, str]) -> None:
    """A name that is replaced, or set to "", stays as a plain other name."""
    set_other_names(label, user, [*other_names([label.pk])[label.pk], *names.values()])
    own = Label.objects.filter(merged_into=label)
    for language, name in names.items():
        own.filter(language=language).update(language="")
        own.filter(key=label_key(name)).update(language=language, name=name.strip())


@transaction.atomic
def set_descriptions(label: Label, user: User | None, texts: Mapping[str, str]) -> None:
    """By language. With "", readers of that language see the label's own."""
    labels.reload_label(label)
    checked = {language: labels.checked_description(text) for language, text in texts.items()}
    wanted = {language: text for language, text in (label.descriptions | checked).items() if text}
    if wanted != label.descriptions:
        label.descriptions = wanted
        label.save(update_fields=["descriptions"])
        labels.record_label_change(label, user, gettext_noop("Described the label %(name)s"))
