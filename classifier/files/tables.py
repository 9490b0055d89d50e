"""What a reader is given, and what it gives back."""

import ast
import json
import warnings
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time
from itertools import islice
from pathlib import PurePosixPath
from typing import IO, Any

from classifier.errors import UserError, gettext_noop
from classifier.files import limits
from classifier.files.rows import Question

SAMPLE_ROWS = 1000
SAMPLE_CHARACTERS = 2_000_000
_ROWS_SEARCHED = 200_000
_ROWS_FOR_A_COLUMN = 200
_LONGEST_LATER_CELL = 500
_LONGEST_LITERAL = 200_000

# A row's number and its cells, or why they cannot be read. A blank row has no cells.
Record = tuple[int, list[Any] | UserError]
Records = Generator[Record, None, None]
Sample = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class File:
    """Bytes on disk or in an archive."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def whole(self) -> bytes:
        limits.check_size(self.name, self.size, limits.MAX_WHOLE_BYTES)
        return self.head(limits.MAX_WHOLE_BYTES)


@dataclass
class Table:
    """Rows of cells, before anything is known of their meaning."""

    place: str
    format: str
    records: Callable[[], Records]  # Starts again from the top at each call.
    share_read: Callable[[int], float] = lambda number: 1.0
    encoding: str = ""
    # Set where the format names the columns itself. JSON adds to it as new keys turn up.
    header: list[str] | None = None
    roles: Mapping[str, str] | None = None  # Set where the format also fixes their meaning.
    name: str = ""  # The sheet's or file's name, which may be the label of its rows.
    sheets: list[str] = field(default_factory=list)  # Set where it is one of the parts of a file.
    hidden: bool = False
    may_be_article: bool = False  # Its lines may as well be paragraphs.
    separator: str = ""  # Between the cells of a text file.
    width: int = 0  # Set where further cells come of a separator inside a text.
    label_names: Sequence[str] | Mapping[str, str] | None = None
    notes: list[UserError] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)

    def sample(self) -> Sample:
        """The first rows that hold anything, as text."""
        rows: Sample = []
        characters = 0
        with closing(self.records()) as records:
            for number, cells in records:
                if number > limits.MAX_ROWS:
                    raise limits.too_many_rows(self.place)
                if not cells or isinstance(cells, UserError):
                    continue
                texts = [cell_text(cell).replace("\0", "").strip() for cell in cells]
                if any(texts):
                    limits.check_columns(self.place, len(texts))
                    rows.append((number, texts))
                    characters += sum(map(len, texts))
                if len(rows) == SAMPLE_ROWS or characters > SAMPLE_CHARACTERS:
                    break
        return rows

    def later_rows(self, after: int, filled: set[int]) -> list[list[str]]:
        """Some rows past the sample for each column that is not among the `filled` ones."""
        rows, characters, counts = [], 0, Counter[int]()
        for cells in self._search(after):
            new = [i for i, cell in enumerate(cells) if i not in filled and cell_text(cell).strip()]
            if characters < SAMPLE_CHARACTERS and any(counts[i] < _ROWS_FOR_A_COLUMN for i in new):
                counts.update(new)
                rows.append([cell_text(cell).strip()[:_LONGEST_LATER_CELL] for cell in cells])
                characters += sum(map(len, rows[-1])) + len(cells)
        return rows

    def distinct_cells(self, index: int, count: int) -> list[str]:
        """The first values of one of `count` columns, past the sample too."""
        found: dict[str, None] = {}
        for cells in self._search(0):
            if index < len(cells) <= count and len(found) < SAMPLE_ROWS:
                found[cell_text(cells[index]).strip()[:_LONGEST_LATER_CELL]] = None
        return list(filter(None, found))

    def _search(self, after: int) -> Iterator[list[Any]]:
        # A fault further down is reported when the rows are read.
        with closing(self.records()) as records, suppress(UserError):
            for number, cells in islice(records, _ROWS_SEARCHED):
                if number > after and not isinstance(cells, UserError):
                    limits.check_columns(self.place, len(cells))
                    yield cells


def cell_text(cell: Any) -> str:
    """A cell as its spreadsheet shows it: 3, not 3.0."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return "" if cell != cell else str(int(cell)) if cell.is_integer() else repr(cell)
    if isinstance(cell, list | tuple | dict):
        return _to_json(cell) if cell else ""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, datetime):
        return cell.isoformat(" ")
    if isinstance(cell, date | time):
        return cell.isoformat()
    return "" if cell is None else str(cell)


_to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def python_literal(text: str) -> Any:
    """What a script wrote with `str()` where it meant JSON, as JSON's types; or None."""
    if len(text) > _LONGEST_LITERAL:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return json.loads(json.dumps(ast.literal_eval(text), default=sorted))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def column_letter(index: int) -> str:
    before, last = divmod(index, 26)
    return (column_letter(before - 1) if before else "") + chr(ord("A") + last)


def left_out(name: str, rows_by_part: Mapping[str, int]) -> list[UserError]:
    """A note on the sheets or lists that hold something, and are not read."""
    parts = ", ".join(f"{part} ({rows:,})" for part, rows in rows_by_part.items() if rows)
    template = gettext_noop("Left out of %(name)s, with the number of rows in each: %(parts)s.")
    return [UserError(template, name=name, parts=parts.replace("\0", ""))] if parts else []


def empty_file(name: str) -> UserError:
    return UserError(
        gettext_noop("%(name)s is empty: it has no rows to read. Choose a file with documents."),
        name=name,
    )


def damaged_file(name: str, kind: str) -> UserError:
    return UserError(
        gettext_noop(
            "%(name)s is damaged, or is not really a %(kind)s file. "
            "Open it in the program that made it, and save it again."
        ),
        name=name,
        kind=kind,
    )


def unknown_format(name: str, kind: str) -> UserError:
    template = gettext_noop(
        "%(name)s is a kind of %(kind)s file that cannot be read. Use xlsx, xls, ods, CSV, "
        "JSON, Parquet, text, docx, HTML, RSS, Atom, NewsML, a WordPress export or XML with an "
        "element for each document, or a zip or gzip of these."
    )
    return UserError(template, name=name, kind=kind)


def locked_file(name: str) -> UserError:
    return UserError(
        gettext_noop("%(name)s is protected by a password. Save a copy without one."), name=name
    )
