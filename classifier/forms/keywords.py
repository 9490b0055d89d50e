from django import forms
from django.utils.translation import gettext_lazy as _

from classifier.files.limits import MAX_LABEL_CHARACTERS
from classifier.forms.checked import CheckedForm, id_field
from classifier.forms.stale import EditForm
from classifier.models import KeywordKind
from classifier.projects.labels import MAX_DESCRIPTION_LENGTH


class KeywordForm(EditForm):
    name = forms.CharField(label=_("Name"), max_length=MAX_LABEL_CHARACTERS)
    kind = forms.ChoiceField(
        label=_("Kind"), required=False, choices=[("", _("(none)")), *KeywordKind.choices]
    )
    other_names = forms.CharField(
        label=_("Other names"),
        help_text=_("One a line. In a text, a file or a search, each counts as this keyword."),
        required=False,
        widget=forms.Textarea({"rows": 3}),
    )
    description = forms.CharField(
        label=_("Description"),
        required=False,
        max_length=MAX_DESCRIPTION_LENGTH,
        widget=forms.Textarea({"rows": 2}),
    )


class NewKeywordForm(KeywordForm):
    description = None  # type: ignore[assignment]


class KeywordSearchForm(CheckedForm):
    q = forms.CharField(label=_("Search"), required=False, max_length=MAX_LABEL_CHARACTERS)
    kind = forms.ChoiceField(label=_("Kind"), required=False, choices=KeywordKind.choices)
    list = id_field(_("File"))


class KeywordListForm(CheckedForm):
    file = forms.FileField(label=_("File"))


class KeywordPairForm(CheckedForm):
    """With no keyword to keep, the two are different."""

    keep = id_field(_("Keyword"))
