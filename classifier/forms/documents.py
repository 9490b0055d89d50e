from dataclasses import fields
from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext_lazy as _

from classifier.documents.filters import MODEL_OR_RULE, PEOPLE, DocumentFilter
from classifier.documents.queries import MAX_QUERY_LENGTH
from classifier.documents.sorting import CURSOR, SORTS
from classifier.errors import UserError, gettext_noop
from classifier.forms.checked import CheckedForm, id_field
from classifier.models import Event, Origin
from classifier.tags.bulk_changes import Action, Selection

ORIGINS = [
    (PEOPLE, _("Tagged by people")),
    *Origin.choices,
    (MODEL_OR_RULE, _("Tagged automatically")),
]


class DayField(forms.DateField):
    """Gives an ISO date, or an empty text."""

    def clean(self, value: Any) -> str:
        return str(super().clean(value) or "")


def _day(label: Any) -> DayField:
    # The calendar's first and last days overflow when they change time zone.
    limits = [MinValueValidator(date(1, 1, 3)), MaxValueValidator(date(9999, 12, 29))]
    return DayField(label=label, required=False, validators=limits)


def _share(label: Any) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=0, max_value=1)


class FilterForm(CheckedForm):
    """Reads a filter from a query string: `FilterForm(request.GET).filter()`."""

    q = forms.CharField(label=_("Search"), required=False, max_length=MAX_QUERY_LENGTH)
    label = id_field(_("Label"))
    dataset = id_field(_("Dataset"))
    origin = forms.ChoiceField(label=_("How it was tagged"), required=False, choices=ORIGINS)
    tagger = id_field(_("Tagged by"))
    tagged_on = _day(_("Tagged on"))
    date_from = _day(_("Dated from"))
    date_to = _day(_("Dated until"))
    confidence_from = _share(_("Confidence from"))
    confidence_to = _share(_("Confidence up to"))
    answer_none = forms.BooleanField(required=False, widget=forms.TextInput)
    disagree = forms.BooleanField(required=False, widget=forms.TextInput)
    untagged = forms.BooleanField(required=False, widget=forms.TextInput)
    left_to_tag = forms.BooleanField(required=False, widget=forms.TextInput)
    none_of_these = forms.BooleanField(required=False, widget=forms.TextInput)
    flagged = forms.BooleanField(required=False, widget=forms.TextInput)
    proposal = id_field(_("Label"))
    topic = id_field(_("Topics"))
    rule = id_field(_("Rule"))
    answer = id_field(_("The model’s answer"))
    column = forms.CharField(label=_("Other column"), required=False, strip=False)
    value = forms.CharField(label=_("Its value"), required=False)
    period_from = _day(_("Dated from"))
    period_to = _day(_("Dated until"))
    source = forms.CharField(label=_("Source"), required=False, strip=False)
    author = forms.CharField(label=_("Author"), required=False, strip=False)

    def filter(self) -> DocumentFilter:
        """A bad value is an error. To ignore it would widen what a bulk action touches."""
        values = self.checked()
        return DocumentFilter(**{key.name: values[key.name] for key in fields(DocumentFilter)})


class ListForm(FilterForm):
    sort = forms.ChoiceField(label=_("Order"), required=False, choices=SORTS)
    before = forms.RegexField(CURSOR, label=_("Page"), required=False)
    after = forms.RegexField(CURSOR, label=_("Page"), required=False)
    done = id_field(_("History"))


class IdsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> tuple[int, ...]:
        return tuple(id_field("").clean(item) or 0 for item in value or ())


class SelectionForm(CheckedForm):
    action = forms.ChoiceField(label=_("Action"), choices=[(a.value, a.value) for a in Action])
    label = id_field(_("Label"))
    id = IdsField(label=_("Documents"), required=False)
    all = forms.BooleanField(required=False)
    newest = id_field(_("Documents"))
    seen = id_field(_("Documents"))
    version = id_field(_("Version"))

    def selection(self, filter: DocumentFilter) -> Selection:
        values = self.checked()
        shown = {"seen": values["seen"], "version": values["version"]}
        if values["all"] and values["newest"]:
            return Selection(filter, newest=values["newest"], **shown)
        if not values["id"]:
            raise UserError(gettext_noop("Select some documents first."))
        return Selection(ids=values["id"], **shown)


class TagsForm(CheckedForm):
    label = IdsField(label=_("Label"), required=False)
    revision = forms.IntegerField(label=_("Document"))
    untag = forms.BooleanField(required=False)


class HistoryForm(CheckedForm):
    kind = forms.ChoiceField(label=_("History"), required=False, choices=Event.Kind.choices)
    user = id_field(_("Person"))
    before = id_field(_("Page"))
