from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from classifier.documents.queries import MAX_QUERY_LENGTH
from classifier.forms.checked import CheckedForm
from classifier.models import Field, Label, Rule


class RuleForm(forms.Form):
    q = forms.CharField(
        label=_("Search"),
        max_length=MAX_QUERY_LENGTH,
        help_text=_("For example: earthquake OR aftershock NOT drill"),
    )
    label = forms.TypedChoiceField(label=_("Label"), coerce=int)
    action = forms.ChoiceField(label=_("On every match"), choices=Rule.Action.choices)
    archive = forms.BooleanField(
        label=_("Also for the documents that are here already"), required=False
    )

    def __init__(self, field: Field, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        chooser: Any = self.fields["label"]
        labels = Label.objects.active(field).values_list("pk", "name")
        chooser.choices = [("", _("Pick a label")), *labels]


class StateForm(CheckedForm):
    state = forms.ChoiceField(label=_("Action"), choices=Rule.State.choices)
    take_back = forms.BooleanField(required=False)
