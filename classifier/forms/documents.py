from collections.abc import Mapping
from dataclasses import fields
from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext_lazy as _

from classifier.errors import UserError, gettext_noop
from classifier.models import Origin
from classifier.queries.documents import MAX_ID, DocumentFilter
from classifier.queries.search import MAX_QUERY_LENGTH


def _id(label: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, required=False, min_value=0, max_value=MAX_ID - 1)


def _day(label: Any) -> forms.DateField:
    # The calendar's first and last days overflow when they change time zone.
    limits = [MinValueValidator(date(1, 1, 3)), MaxValueValidator(date(9999, 12, 29))]
    return forms.DateField(label=label, required=False, validators=limits)


def _share(label: Any) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=0, max_value=1)


class FilterForm(forms.Form):
    """Reads a filter from a query string: `FilterForm(request.GET).filter()`."""

    q = forms.CharField(label=_("Search"), required=False, max_length=MAX_QUERY_LENGTH)
    label = _id(_("Label"))
    dataset = _id(_("Dataset"))
    origin = forms.ChoiceField(label=_("How it was tagged"), required=False, choices=Origin.choices)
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

    def checked(self) -> Mapping[str, Any]:
        for name, errors in self.errors.items():
            raise UserError(
                gettext_noop("“%(name)s” cannot be used: %(reason)s"),
                name=str(self[name].label),
                reason=str(errors[0]),
            )
        return {
            name: (value.isoformat() if value else "")
            if isinstance(self.fields[name], forms.DateField)
            else value
            for name, value in self.cleaned_data.items()
        }
