from decimal import Decimal
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from classifier.files.limits import MAX_TEXT_CHARACTERS
from classifier.forms.checked import id_field
from classifier.forms.stale import EditForm


class ClassifyForm(forms.Form):
    title = forms.CharField(label=_("Title (optional)"), required=False, max_length=1000)
    text = forms.CharField(
        label=_("Text, or a link to an article"),
        required=False,
        max_length=MAX_TEXT_CHARACTERS,
        widget=forms.Textarea({"rows": 7, "autofocus": True}),
    )
    version = id_field()
    label = id_field()


class AutoTaggingForm(EditForm):
    target = forms.DecimalField(
        label=_("Precision target, in percent"),
        help_text=_("Of 100 tags that the model sets, at least this many should be right."),
        min_value=50,
        max_value=Decimal("99.9"),
        decimal_places=1,
    )
    on = forms.BooleanField(label=_("Let the model tag what it is sure of"), required=False)

    def __init__(self, *arguments: Any, keywords: bool, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if keywords:
            self["target"].help_text = _(
                "Of 100 keywords that the model sets, at least this many should be right."
            )
