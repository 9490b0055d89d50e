from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from classifier.files import Choices
from classifier.files.name_lists import parse_label_names
from classifier.forms.checked import CheckedForm, id_field
from classifier.forms.stale import EditForm
from classifier.predictions.loaded_models import recipe_choices
from classifier.versions.requests import LARGEST_K, SMALLEST_K
from classifier.versions.words.lists import LISTS, MAX_ENTRY_LENGTH


class TrainForm(CheckedForm):
    recipe = forms.ChoiceField(label=_("Recipe"), choices=recipe_choices, required=False)
    holdout = forms.IntegerField(
        label=_("Held-out share, in percent"),
        min_value=1,
        max_value=90,
        required=False,
        help_text=_("30 scores on 30 of every 100 documents. Empty keeps the project's setting."),
    )
    top_words = forms.IntegerField(
        label=_("Vocabulary size"),
        min_value=1,
        max_value=10**7,
        required=False,
        help_text=_("For the Bayes recipes: keep only this many of the most frequent words."),
    )
    k = forms.FloatField(
        label=_("Smoothing, k"),
        min_value=SMALLEST_K,
        max_value=LARGEST_K,
        required=False,
        help_text=_("For the Bayes recipes: what is added to each word’s count. Empty means 0.5."),
    )

    def clean_holdout(self) -> float | None:
        percent = self.cleaned_data["holdout"]
        return percent and percent / 100


def _number(**options: Any) -> forms.IntegerField:
    return forms.IntegerField(min_value=0, max_value=2**31 - 1, **options)


class CompareForm(CheckedForm):
    old = _number(label=_("Version"))
    new = _number(label=_("Version"))


class ModelFileForm(CheckedForm):
    file = forms.FileField(label=_("Model file"))


class EvaluateForm(CheckedForm):
    file = forms.FileField(label=_("Labelled file"))
    version = _number(label=_("Version"), required=False)
    text = forms.CharField(label=_("Text column"), required=False)
    title = forms.CharField(label=_("Title column"), required=False)
    label = forms.CharField(label=_("Label column"), required=False)
    encoding = forms.CharField(label=_("Encoding"), required=False)
    label_names = forms.CharField(
        label=_("Names for label numbers"),
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text=_("One a line, from 0. Empty uses the names given at the last import."),
    )

    def choices(self) -> Choices:
        values = self.checked()
        asked: dict[str, Any] = {
            name: values[name] or None for name in ("text", "title", "label", "encoding")
        }
        return Choices(**asked, label_names=parse_label_names(values["label_names"]) or None)


class PickForm(CheckedForm):
    """Which number of a report was clicked."""

    true = _number(required=False)
    said = _number(required=False)
    show = forms.CharField(required=False)
    slice = forms.CharField(required=False)
    code = _number(required=False)


class WordForm(forms.Form):
    word = forms.CharField(max_length=MAX_ENTRY_LENGTH)
    label = id_field()

    def clean_word(self) -> str:
        return " ".join(self.cleaned_data["word"].split())


class WordListForm(EditForm):
    name = forms.ChoiceField(choices=[(name, name) for name in LISTS], widget=forms.HiddenInput)
    entries = forms.CharField(
        label=_("One entry a line"), required=False, widget=forms.Textarea({"rows": 12})
    )
    file = forms.FileField(label=_("Add the entries of a file"), required=False)

    def merged(self, label: str, seen: str, typed: str, stored: str, field: Any = None) -> str:
        """Entry by entry, so that what others have added or removed meanwhile holds."""
        before, now = set(seen.splitlines()), stored.splitlines()
        removed = before.difference(now)
        kept = [line for line in typed.splitlines() if line not in removed]
        known = before.union(kept)
        return "\n".join(kept + [line for line in now if line not in known])


class SemanticForm(forms.Form):
    source = forms.CharField(
        label=_("Folder or name of the model"),
        help_text=_(
            "A folder on the server, or a name on Hugging Face. Projects in the same language "
            "will train with it too."
        ),
        max_length=500,
        required=False,
    )
