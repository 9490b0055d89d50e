from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from classifier.errors import UserError, gettext_noop
from classifier.files.decoding import ENCODINGS
from classifier.files.rows import Choices, Preview
from classifier.forms.checked import CheckedForm
from classifier.forms.uploads import TITLES

_FIND_OUT = ("", _("Find out"))
_ASKED = ("sheet", "text", "title", "encoding")


def ticked_ids(values: list[str]) -> list[int]:
    if not all(value.isdecimal() and len(value) < 19 for value in values):
        raise UserError(gettext_noop("A document's id must be a whole number."))
    return list(map(int, values))


class ClassifyFileForm(CheckedForm):
    file = forms.FileField(label=_("File"), allow_empty_file=True)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        for name in _ASKED:
            self.fields[name] = forms.CharField(
                label=TITLES[name], required=False, strip=False, widget=forms.HiddenInput
            )
        self._select("encoding", list(ENCODINGS.items()))

    def offer(self, preview: Preview) -> None:
        for role in ("text", "title"):
            self._select(role, [(column.name, column.name) for column in preview.columns])
        if len(preview.sheets) > 1:
            self._select("sheet", [(name, name) for name in preview.sheets])
        if not preview.encoding:
            self.fields["encoding"].widget = forms.HiddenInput()

    def choices(self) -> Choices:
        return Choices(label="", **{name: self.cleaned_data[name] or None for name in _ASKED})

    def questions(self) -> list[forms.BoundField]:
        return [self[name] for name in _ASKED if not self[name].is_hidden]

    def _select(self, name: str, options: list[tuple[str, str]]) -> None:
        self.fields[name].widget = forms.Select(choices=[_FIND_OUT, *options])
