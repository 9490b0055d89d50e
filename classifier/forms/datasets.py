"""The preview page: how each file of an upload is read."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django import forms
from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from classifier.errors import UserError, gettext_noop
from classifier.files.decoding import ENCODINGS
from classifier.files.name_lists import LabelNames, parse_label_names
from classifier.files.rows import (
    FLAG_COLUMNS,
    KEPT,
    KINDS,
    PLACE_NAME,
    ROLES,
    Choices,
    Preview,
    Source,
)
from classifier.forms.checked import CheckedForm, id_field
from classifier.models import Kind
from classifier.projects.lifecycle import MAX_NAME_LENGTH
from classifier.storage import scratch_folder

TITLES = {
    "text": _("Text"),
    "title": _("Title"),
    "label": _("Label"),
    "date": _("Date"),
    "link": _("Link"),
    "id": _("Outside id"),
    "source": _("Source"),
    "sheet": _("Sheet"),
    "encoding": _("Encoding"),
    "header": _("First row"),
    "lines": _("The file holds"),
    "label_separator": _("Several labels in a cell"),
    "day_first": _("Dates such as 01/02/2024"),
}
# Changing one of these changes the columns themselves.
_RESHAPING = {"sheet", "encoding", "header", "lines"}
# A browser sends an option's spaces and line breaks back changed, so a column goes by its number.
_NONE = "none"
_SPELLINGS: dict[Any, str] = {None: "", "": _NONE, True: "yes", False: "no"}

Options = list[tuple[str, Any]]

_FIND_OUT = ("", _("Find out"))
_ASKED = ("sheet", "text", "title", "encoding")


@contextmanager
def uploaded_sources(files: Sequence["UploadedFile[bytes]"]) -> Iterator[list[Source]]:
    with scratch_folder() as folder:
        sources = []
        for number, file in enumerate(files):
            if isinstance(file, TemporaryUploadedFile):
                path = Path(file.temporary_file_path())
            else:
                path = folder / str(number)
                path.write_bytes(file.read())
            sources.append(Source(file.name or "", path))
        yield sources


class ReadingForm(forms.Form):
    """Only what the user changes becomes a choice. The rest is found out afresh each time."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.asked: list[str] = []
        for name, title in TITLES.items():
            self.fields[name] = forms.CharField(
                label=title,
                required=False,
                strip=False,
                show_hidden_initial=True,
                widget=forms.Select({"data-submit": True}),
            )

    def show(self, choices: Choices, preview: Preview | None) -> None:
        """Offer what suits this file. Without a preview, offer what may cure its error."""
        offered = _reading_options(choices, preview) | (_column_options(preview) if preview else {})
        chosen = asdict(choices)
        self.initial = {name: _SPELLINGS.get(chosen[name], chosen[name]) for name in offered}
        if preview:
            self.asked = [question.choice for question in preview.questions]
            numbers = {column.name: str(column.index) for column in preview.columns} | {"": _NONE}
            self.initial |= {r: numbers.get(name, name) for r, name in preview.picked.items()}
            self.initial |= dict.fromkeys(self.asked, "")
            self.initial["header"] = _SPELLINGS[preview.header]
        self.fields = {name: self.fields[name] for name in TITLES if name in offered}
        for name, field in self.fields.items():
            field.widget.choices = offered[name]

    def changed(self, choices: Choices) -> Choices:
        self.is_valid()
        changes = {
            name: _meaning(name, self.cleaned_data.get(name, "")) for name in self.changed_data
        }
        columns = [value for name, value in changes.items() if name in ROLES and value != ""]
        outdated = [
            role
            for role in ROLES
            if changes.keys() & _RESHAPING or getattr(choices, role) in columns
        ]
        cleared: dict[str, Any] = dict.fromkeys(outdated)
        choices = replace(choices, **cleared | changes)
        if changes.keys() & _RESHAPING:
            return replace(choices, fields=())
        if (ticked := self._changed_fields()) and self.cleaned_data["label"] == _NONE:
            choices = replace(choices, label="")  # Then the first may become the first field.
        fields = {column: kind for column, kind in choices.fields if column not in columns}
        return replace(choices, fields=list((fields | ticked).items()))

    def _changed_fields(self) -> dict[str | int, str]:
        """Each offer sends its column's number and what it showed, a tick, and a kind."""
        data: Any = self.data
        changed: dict[str | int, str] = {}
        for offer in data.getlist(self.add_prefix("offer")):
            index, _, shown = offer.partition(":")
            kind = data.get(self.add_prefix(f"kind-{index}"), "")
            kind = kind if self.add_prefix(f"field-{index}") in data else KEPT
            if (
                index.isdecimal()
                and len(index) < 6
                and kind in ("", KEPT, *KINDS)
                and kind != shown
            ):
                changed[int(index)] = kind
        return changed

    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self if self._is_main(field.name)]

    def other_fields(self) -> list[forms.BoundField]:
        return [field for field in self if not self._is_main(field.name)]

    def _is_main(self, name: str) -> bool:
        is_open = (name in ROLES and not self.initial[name]) or name in self.asked
        return name in ("text", "title", "label", "sheet") or is_open or "text" not in self.fields


def _meaning(name: str, spelling: str) -> Any:
    if name in ROLES and spelling.isdecimal() and len(spelling) < 6:
        return int(spelling)
    if name in ("header", "lines", "day_first"):
        return {"yes": True, "no": False}.get(spelling)
    if name in ("sheet", "encoding"):
        return spelling or None
    return "" if spelling == _NONE else spelling or None


def _column_options(preview: Preview) -> dict[str, Options]:
    columns = [
        (
            str(one.index),
            one.name if preview.header else f"{one.name}: {', '.join(one.examples)[:20]}",
        )
        for one in preview.columns
    ]
    asked = {question.choice for question in preview.questions}
    options: dict[str, Options] = {
        role: [*[("", gettext("Choose…"))] * (role in asked), *columns, (_NONE, gettext("(none)"))]
        for role in ROLES
    }
    options["label"].append((PLACE_NAME, gettext("(the name of the sheet or file)")))
    options["label"].append((FLAG_COLUMNS, gettext("(a column of 1 and 0 for each label)")))
    return options


def _reading_options(choices: Choices, preview: Preview | None) -> dict[str, Options]:
    find_out = ("", gettext("Find out"))
    options: dict[str, Options] = {}
    if not preview or preview.encoding:
        options["encoding"] = [find_out, *ENCODINGS.items()]
    if not preview:
        return options
    if len(preview.sheets) > 1:
        found = "" if choices.sheet else f" ({', '.join(preview.sheets_read)})"
        options["sheet"] = [("", find_out[1] + found), *((name, name) for name in preview.sheets)]
    if preview.format in ("text", "lines", "zip", "tar") or choices.lines is not None:
        lines = [("yes", gettext("A document a line")), ("no", gettext("One article"))]
        options["lines"] = [find_out, *lines]
    if preview.format in ("xlsx", "xls", "ods", "csv", "tsv", "zip", "tar"):
        options["header"] = [
            ("yes", gettext("Names the columns")),
            ("no", gettext("Is a document")),
        ]
    if preview.picked["label"]:
        marks = [(mark, gettext("Split at %(mark)s") % {"mark": mark}) for mark in "|,;/、，；"]
        spaces = (" ", gettext("Split at spaces"))
        options["label_separator"] = [find_out, *marks, spaces, (_NONE, gettext("Never split"))]
    if preview.picked["date"]:
        orders = [("yes", gettext("Day first")), ("no", gettext("Month first"))]
        options["day_first"] = [find_out, *orders]
    return options


class UploadForm(forms.Form):
    """What holds for all the files of an upload."""

    project_name = forms.CharField(
        label=_("Project name"), required=False, max_length=MAX_NAME_LENGTH
    )
    is_test = forms.BooleanField(
        label=_("This is a test dataset"),
        help_text=_("Versions are scored on it, and never trained on it."),
        required=False,
    )
    label_names = forms.CharField(
        label=_("Label names"),
        help_text=_(
            "In order from 0, such as 新闻, 体育, 汽车. Or a number and its name on each line."
        ),
        required=False,
        show_hidden_initial=True,
        widget=forms.Textarea({"rows": 3}),
    )
    names_file = forms.FileField(
        label=_("Or a file of names"), required=False, widget=forms.FileInput({"data-submit": True})
    )

    def new_label_names(self) -> LabelNames | None:
        """None if they are as before."""
        from classifier.files.lists import read_label_names

        if file := self.cleaned_data["names_file"]:
            with uploaded_sources([file]) as sources:
                return read_label_names(sources[0])
        if "label_names" in self.changed_data:
            return parse_label_names(self.cleaned_data["label_names"])
        return None


def spelt_label_names(names: Sequence[str] | Mapping[str, str] | None) -> str:
    if isinstance(names, Mapping):
        return "\n".join(f"{code} = {name}" for code, name in names.items())
    return "\n".join(names or [])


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
        asked: dict[str, Any] = {name: self.cleaned_data[name] or None for name in _ASKED}
        return Choices(label="", **asked)

    def questions(self) -> list[forms.BoundField]:
        return [self[name] for name in _ASKED if not self[name].is_hidden]

    def _select(self, name: str, options: list[tuple[str, str]]) -> None:
        self.fields[name].widget = forms.Select(choices=[_FIND_OUT, *options])


class KeptColumnForm(CheckedForm):
    column = forms.CharField(strip=False)
    kind = forms.ChoiceField(choices=Kind.choices)


class ConflictForm(CheckedForm):
    document = id_field(required=True)
    repeat = id_field()
