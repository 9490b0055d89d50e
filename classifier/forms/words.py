from decimal import Decimal
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from classifier.files.limits import MAX_TEXT_CHARACTERS
from classifier.forms.checked import id_field
from classifier.forms.stale import EditForm
from classifier.services.word_lists import LISTS, MAX_ENTRY_LENGTH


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


class AutoTaggingForm(EditForm):
    target = forms.DecimalField(
        label=_("Precision target, in percent"),
        help_text=_("Of 100 tags that the model sets, at least this many should be right."),
        min_value=50,
        max_value=Decimal("99.9"),
        decimal_places=1,
    )
    on = forms.BooleanField(label=_("Let the model tag what it is sure of"), required=False)


class SemanticForm(EditForm):
    source = forms.CharField(
        label=_("Embedding model"),
        help_text=_(
            "A Hugging Face name, or a folder on the server. All projects share it, "
            "so only a site admin can change it."
        ),
        max_length=500,
    )
