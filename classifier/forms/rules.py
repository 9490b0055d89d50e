from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from classifier.documents.queries import MAX_QUERY_LENGTH
from classifier.files.limits import MAX_LABEL_CHARACTERS
from classifier.forms.checked import CheckedForm
from classifier.forms.stale import EditForm
from classifier.models import Field, Rule
from classifier.projects.label_tree import label_menu

KEYWORD_ACTIONS = [
    (Rule.Action.SUGGEST, _("Suggest the keyword at the desk")),
    (Rule.Action.SET, _("Set the keyword")),
]


class RuleForm(forms.Form):
    q = forms.CharField(
        label=_("Search"),
        max_length=MAX_QUERY_LENGTH,
        help_text=_("For example: earthquake OR aftershock NOT drill"),
    )
    label = forms.TypedChoiceField(label=_("Label"), coerce=int)
    action = forms.ChoiceField(label=_("On every match"), choices=Rule.Action.choices)
    archive = forms.BooleanField(
        label=_("Also for the documents that were here before the rule"), required=False
    )

    def __init__(self, *arguments: Any, field: Field, **options: Any) -> None:
        super().__init__(*arguments, **options)
        fields: dict[str, Any] = self.fields
        if field.takes_keywords:
            fields["label"] = forms.CharField(
                label=_("Keyword"),
                max_length=MAX_LABEL_CHARACTERS,
                help_text=_("By any of its names. A new one is added."),
            )
            fields["action"].choices = KEYWORD_ACTIONS
        else:
            fields["label"].choices = [("", _("Pick a label")), *label_menu(field)]

    def definition(self) -> dict[str, Any]:
        values = dict(self.cleaned_data)
        return {"query": values.pop("q"), **values}


class RuleEditForm(EditForm, RuleForm):
    pass


class StateForm(CheckedForm):
    state = forms.ChoiceField(label=_("Action"), choices=Rule.State.choices)
    take_back = forms.BooleanField(required=False)
