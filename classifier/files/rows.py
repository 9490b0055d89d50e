"""What goes into `preview` and `read`, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from classifier.errors import UserError

ROLES = ("text", "title", "label", "date", "link", "id", "source")

# As `Choices.label`: each sheet's or file's name is the label of its rows.
PLACE_NAME = "(sheet name)"
# As `Choices.label`: each label has a column, named after it, that holds 1 or 0.
FLAG_COLUMNS = "(0/1 columns)"

KEYWORDS = "keywords"
KINDS = ("one", "several", KEYWORDS)
# In place of a kind: the column is no field's, whatever its name.
KEPT = "none"


@dataclass(frozen=True)
class Source:
    """A file or folder on disk, and the name that the user knows it by."""

    name: str
    path: Path


@dataclass(frozen=True)
class Choices:
    """What the user has settled. None means "find out", and "" means "there is none".

    A column is its name, its number from 0, or its letter in a spreadsheet.
    """

    text: str | int | None = None
    title: str | int | None = None
    label: str | int | None = None
    date: str | int | None = None
    link: str | int | None = None
    id: str | int | None = None
    source: str | int | None = None
    header: bool | None = None
    sheet: str | None = None
    encoding: str | None = None
    # Names in the order of their numbers, or by code.
    label_names: Sequence[str] | Mapping[str, str] | None = None
    label_separator: str | None = None
    day_first: bool | None = None
    # Whether a plain text file holds a document a line, rather than one article.
    lines: bool | None = None
    # Columns to read as fields, each with its kind, or with "" to let the values decide.
    fields: Sequence[tuple[str | int, str]] = ()
    # The project's fields in order: a name, and KEYWORDS or "". A first field that an upload may
    # take over has no name. With None, no column is read as a field.
    known_fields: Sequence[tuple[str, str]] | None = None


@dataclass(frozen=True)
class FieldColumn:
    """Where a field's labels are. The first field always has one, if need be with no column."""

    index: int
    column: str
    name: str  # The field's. It is empty for a label column that has no name.
    kind: str  # One of KINDS, or "" to let the values decide.
    is_first: bool = False  # It is the label's column.


@dataclass(slots=True)
class Row:
    """One data row. With a `problem` it cannot be a document, but it keeps its place."""

    number: int  # As the user's program shows it: the first row or line is 1.
    place: str  # The file, and the sheet if there are several.
    title: str
    text: str
    labels: list[str]
    date: datetime | None  # Naive, unless the file gives a time zone.
    link: str
    source: str
    outside_id: str
    extra: dict[str, str]
    problem: UserError | None
    header: Sequence[str]  # The names of `cells`: letters, where the file has none.
    cells: Sequence[Any]  # As in the file, numbers and dates included. May stop short of `header`.
    # The labels of each further field, by its name. `labels` are the first field's.
    fields: dict[str, list[str]] = field(default_factory=dict)
    field_columns: Sequence[FieldColumn] = ()  # One object for the rows of a table.

    def labels_in(self, column: FieldColumn) -> list[str]:
        return self.labels if column.is_first else self.fields[column.name]


class ChoiceError(UserError):
    """The file may be sound: other `Choices`, such as an encoding or a column, could cure this."""


@dataclass(frozen=True)
class Column:
    index: int
    name: str  # Unique in its table, and valid as a choice.
    examples: list[str]


@dataclass(frozen=True)
class Question:
    """Something that the file leaves open. It is answered by the field `choice` of `Choices`."""

    choice: str
    candidates: list[str]
    error: UserError


@dataclass(frozen=True)
class Preview:
    format: str
    encoding: str  # "" for a format that has no choice of encoding.
    sheets: list[str]  # All that a workbook has.
    sheets_read: list[str]
    header: bool
    columns: list[Column]
    picked: dict[str, str]  # For each of ROLES, a column's name, "", PLACE_NAME or FLAG_COLUMNS.
    rows: list[Row]  # The first few.
    questions: list[Question]
    notes: list[UserError]  # What was decided or left out, and the user may want to change.
    fields: list[FieldColumn]
    offers: list[FieldColumn]  # Other columns that could be fields.
