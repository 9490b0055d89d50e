from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from classifier.files.limits import MAX_LABEL_CHARACTERS
from classifier.forms.checked import CheckedForm, id_field
from classifier.forms.stale import EditForm
from classifier.models import Field, Kind, Project
from classifier.predictions.loaded_models import recipe_choices
from classifier.projects.label_tree import Branch
from classifier.projects.labels import MAX_DESCRIPTION_LENGTH

# Those of the Media Topics workbook, each in its own words.
IPTC_LANGUAGES = {
    "zh-Hans": "简体中文",
    "en-GB": "English (UK)",
    "en-US": "English (US)",
    "ar": "العربية",
    "dk": "Dansk",
    "de": "Deutsch",
    "es": "Español",
    "fr": "Français",
    "no-NB": "Norsk bokmål",
    "no-NN": "Norsk nynorsk",
    "pt-BR": "Português (Brasil)",
    "pt-PT": "Português (Portugal)",
    "se": "Svenska",
}


class NewProjectForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    multi_label = forms.BooleanField(label=_("A document may have several labels"), required=False)


class ProjectForm(EditForm, NewProjectForm):
    recipe = forms.ChoiceField(
        label=_("Recipe"),
        choices=recipe_choices,
        help_text=_("How new versions are trained, unless you pick another for one of them."),
    )
    holdout = forms.IntegerField(
        label=_("Held-out share, in percent"),
        min_value=5,
        max_value=50,
        help_text=_("These tagged documents are set aside to score each version."),
    )
    requires_approval = forms.BooleanField(
        label=_("An admin approves every version before it goes live"), required=False
    )


class FieldForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    kind = forms.ChoiceField(label=_("It takes"), choices=Kind.choices)
    first_name = forms.CharField(
        label=_("A name for the field that you have now"),
        help_text=_("The desk shows both names, side by side."),
        initial=_("Section"),
        max_length=100,
        required=False,
    )

    def __init__(self, data: Any, project: Project) -> None:
        super().__init__(data)
        # A lone field's name is shown nowhere, so nobody has chosen it yet.
        if [one.name for one in project.all_fields] != [Field().name]:
            del self.fields["first_name"]


def _options(branches: list[Branch]) -> list[tuple[Any, str]]:
    return [(one.label.pk, one.indented) for one in branches]


class LabelForm(EditForm):
    name = forms.CharField(label=_("Name"), max_length=MAX_LABEL_CHARACTERS)
    description = forms.CharField(
        label=_("Description"),
        help_text=_("What belongs under it. Editors see this, and the model starts from it."),
        required=False,
        max_length=MAX_DESCRIPTION_LENGTH,
        widget=forms.Textarea({"rows": 3}),
    )
    parent = id_field(_("Parent label"))

    def __init__(self, *arguments: Any, parents: list[Branch], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["parent"].widget = forms.Select(choices=[("", _("(none)")), *_options(parents)])


class NewLabelsForm(LabelForm):
    name = forms.CharField(
        label=_("Name, or a list of names"),
        help_text=_("One a line, or with commas between. Indent a line to nest it."),
        strip=False,
        widget=forms.Textarea({"rows": 3}),
    )


def _description(title: Any) -> forms.CharField:
    box = forms.Textarea({"rows": 2})
    return forms.CharField(
        label=title, required=False, max_length=MAX_DESCRIPTION_LENGTH, widget=box
    )


class NamedLabelForm(LabelForm):
    zh = forms.CharField(label=_("Chinese name"), required=False, max_length=MAX_LABEL_CHARACTERS)
    en = forms.CharField(
        label=_("English name"),
        help_text=_("Shown to readers of that language. Files and the API keep the name above."),
        required=False,
        max_length=MAX_LABEL_CHARACTERS,
    )
    zh_description = _description(_("Chinese description"))
    en_description = _description(_("English description"))
    other_names = forms.CharField(
        label=_("Other names"),
        help_text=_("One a line. In a file or at the desk, each finds this label."),
        required=False,
        widget=forms.Textarea({"rows": 2}),
    )


class LabelSheetForm(CheckedForm):
    file = forms.FileField(label=_("File"))


class LabelChangesForm(CheckedForm):
    action = forms.ChoiceField(
        choices=[(one, one) for one in ("retire", "restore", "move", "delete")]
    )
    # In one value, since a request may have only 1,000.
    ids = forms.RegexField(r"^\d{1,9}(,\d{1,9})*$", label=_("Labels"))
    parent = id_field(_("Parent label"))

    def clean_ids(self) -> list[int]:
        return [int(pk) for pk in self.cleaned_data["ids"].split(",")]


class MergeForm(CheckedForm):
    target = id_field(required=True, label=_("Merge into"))

    def __init__(self, *arguments: Any, targets: list[Branch]) -> None:
        super().__init__(*arguments)
        self.fields["target"].widget = forms.Select(
            choices=[("", _("Choose…")), *_options(targets)]
        )


class ProposalForm(CheckedForm):
    name = forms.CharField(label=_("Name"), max_length=MAX_LABEL_CHARACTERS, required=False)
    decline = forms.BooleanField(required=False)


class TopicsForm(forms.Form):
    file = forms.FileField(label=_("IPTC's workbook"), widget=forms.FileInput({"accept": ".xlsx"}))
    language = forms.ChoiceField(label=_("Language"), choices=list(IPTC_LANGUAGES.items()))
    depth = forms.TypedChoiceField(
        label=_("Levels"),
        help_text=_("The top level has 17 topics, and the second about 120 more."),
        coerce=int,
        choices=[(depth, depth) for depth in range(1, 7)],
    )
