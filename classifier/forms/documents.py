from collections.abc import Mapping
from dataclasses import fields
from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext_lazy as _

from classifier.errors import UserError, gettext_noop
from classifier.forms.labels import checked
from classifier.models import Event, Origin
from classifier.queries.documents import MAX_ID, PEOPLE, DocumentFilter
from classifier.queries.search import MAX_QUERY_LENGTH
from classifier.services.selections import Action, Selection

ORIGINS = [(PEOPLE, _("Tagged by people")), *Origin.choices]


def _id(label: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, required=False, min_value=0, max_value=MAX_ID - 1)


def _day(label: Any) -> forms.DateField:
    # The calendar's first and last days overflow when they change time zone.
    limits = [MinValueValidator(date(1, 1, 3)), MaxValueValidator(date(9999, 12, 29))]
    return forms.DateField(label=label, required=False, validators=limits)


def _share(label: Any) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=0, max_value=1)


class CheckedForm(forms.Form):
    """Its values come from links and controls. Days are given as ISO dates."""

    def checked(self) -> Mapping[str, Any]:
        return {
            name: (value.isoformat() if value else "")
            if isinstance(self.fields[name], forms.DateField)
            else value
            for name, value in checked(self).items()
        }


class FilterForm(CheckedForm):
    """Reads a filter from a query string: `FilterForm(request.GET).filter()`."""

    q = forms.CharField(label=_("Search"), required=False, max_length=MAX_QUERY_LENGTH)
    label = _id(_("Label"))
    dataset = _id(_("Dataset"))
    origin = forms.ChoiceField(label=_("How it was tagged"), required=False, choices=ORIGINS)
    tagger = _id(_("Tagged by"))
    tagged_on = _day(_("Tagged on"))
    date_from = _day(_("Dated from"))
    date_to = _day(_("Dated until"))
    confidence_from = _share(_("Confidence from"))
    confidence_to = _share(_("Confidence up to"))
    disagree = forms.BooleanField(required=False, widget=forms.TextInput)
    untagged = forms.BooleanField(required=False, widget=forms.TextInput)

    def filter(self) -> DocumentFilter:
        """A bad value is an error. To ignore it would widen what a bulk action touches."""
        values = self.checked()
        return DocumentFilter(**{key.name: values[key.name] for key in fields(DocumentFilter)})


class ListForm(FilterForm):
    before = _id(_("Page"))
    after = _id(_("Page"))
    done = _id(_("History"))


class IdsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> tuple[int, ...]:
        return tuple(_id("").clean(item) or 0 for item in value or ())


class SelectionForm(CheckedForm):
    action = forms.ChoiceField(label=_("Action"), choices=[(a.value, a.value) for a in Action])
    label = _id(_("Label"))
    id = IdsField(label=_("Documents"), required=False)
    all = forms.BooleanField(required=False)
    newest = _id(_("Documents"))

    def selection(self, filter: DocumentFilter) -> Selection:
        values = self.checked()
        if values["all"] and values["newest"]:
            return Selection(filter, newest=values["newest"])
        if not values["id"]:
            raise UserError(gettext_noop("Select some documents first."))
        return Selection(ids=values["id"])


class TagsForm(CheckedForm):
    label = IdsField(label=_("Label"), required=False)
    revision = forms.IntegerField(label=_("Document"))
    untag = forms.BooleanField(required=False)


class HistoryForm(CheckedForm):
    kind = forms.ChoiceField(label=_("History"), required=False, choices=Event.Kind.choices)
    user = _id(_("Person"))
    before = _id(_("Page"))
