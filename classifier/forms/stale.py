"""No stale page overwrites: a form sends back what its page showed, as `seen`.

The view, under `@locks_project`, compares that with what is stored now. An `EditForm` does so field
by field. A lone button has `{% seen values %}` in its form, and `require_seen` in its view.
"""

import json
from functools import wraps
from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpResponseBase
from django.utils.translation import gettext

from classifier.access import Request, View
from classifier.errors import UserError, gettext_noop
from classifier.models import Field, Project

STALE = gettext_noop(
    "This was changed after you opened the page, so nothing was done. Look at it, then try again."
)


def locks_project(view: View) -> View:
    """Locks the view's project or field, so nobody gets between a POST's comparing and saving."""

    @wraps(view)
    def locked(request: Request, edited: Project | Field, **parts: Any) -> HttpResponseBase:
        if request.method != "POST":
            return view(request, edited, **parts)
        # A slow upload must have arrived before the lock is taken.
        request.POST.keys()
        with transaction.atomic():
            rows: Any = type(edited).objects.select_for_update(no_key=True)
            edited.refresh_from_db(from_queryset=rows)
            return view(request, edited, **parts)

    return locked


def seen_text(*values: object) -> str:
    return " ".join(map(str, values))


def require_seen(request: Request, *stored: object) -> None:
    if "seen" in request.POST and request.POST["seen"] != seen_text(*stored):
        raise UserError(STALE)


class EditForm(forms.Form):
    """Edits the stored values that are given as `initial`.

    A field that the person left alone keeps what is stored now. One that someone else changed too
    is an error, and the form comes back as typed, ready to be saved on purpose.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        stored = self.stored()
        self.seen = json.dumps(stored, ensure_ascii=False)
        self.clashes: list[str] = []
        if self.is_bound:
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.merge(stored | _read_seen(self.data.get("seen", "{}")), stored)

    def stored(self) -> dict[str, str]:
        return {one.name: _text(one.field, one.initial) for one in self._editable()}

    def merge(self, seen: dict[str, str], stored: dict[str, str]) -> None:
        data: Any = self.data
        for one in self._editable():
            typed = _text(one.field, one.data)
            value = self.merged(str(one.label), seen[one.name], typed, stored[one.name], one.field)
            if value != typed:
                data[one.name] = value

    def merged(self, label: str, seen: str, typed: str, stored: str, field: Any = None) -> str:
        if typed == seen:
            return stored
        if stored not in (seen, typed):
            choices = getattr(field and field.widget, "choices", ())
            shown = {str(value): str(text).strip() for value, text in choices}.get(stored, stored)
            message = gettext(
                "After you opened the page, someone changed “%(name)s” to “%(value)s”. "
                "Nothing was saved. Save again to replace their change with yours."
            )
            self.clashes.append(message % {"name": label, "value": shown})
        return typed

    def clean(self) -> dict[str, Any] | None:
        for clash in self.clashes:
            self.add_error(None, clash)
        return super().clean()

    def _editable(self) -> list[forms.BoundField]:
        return [one for one in self if not (one.is_hidden or one.widget_type.endswith("file"))]


def _read_seen(text: str) -> dict[str, str]:
    try:
        return {name: str(value) for name, value in json.loads(text).items()}
    except (ValueError, AttributeError, RecursionError):
        raise UserError(STALE) from None


def _text(field: forms.Field, value: Any) -> str:
    """The same for a stored value and for what a browser sends back of it."""
    if isinstance(field, forms.BooleanField):
        return str(bool(value))
    return "" if value is None else str(value).replace("\r\n", "\n").replace("\r", "\n").strip()
