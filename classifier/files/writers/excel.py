"""Writing xlsx within what Excel can hold."""

import math
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import IO, Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from classifier.errors import UserError, gettext_noop
from classifier.files.columns.values import width
from classifier.files.guards import continued_name
from classifier.files.labels import flat_cell
from classifier.files.tables import cell_text, column_letter

CELL_UNITS = 32_767  # Of UTF-16.
SHEET_ROWS = 1_048_576
_EXACT_DIGITS = 15
# XML cannot hold these, and turns CR into LF, so the format spells them _xHHHH_.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_NOT_PLAIN = re.compile(f"{_ESCAPED.pattern}|{_SURROGATE.pattern}")
_NOT_IN_SHEET_NAMES = re.compile(r"[\x00-\x1f\\/*?:\[\]]")
_MEASURED_ROWS = 50


def save_workbook(path: Path, sheets: Mapping[str, Iterable[Sequence[Any]]]) -> None:
    with tempfile.TemporaryFile() as spool:
        # The header names the columns that long texts spill into, so all rows are seen first.
        shapes = {name: _spool(rows, spool) for name, rows in sheets.items()}
        spool.seek(0)
        workbook = Workbook(write_only=True)
        for name, (count, parts, widths) in shapes.items():
            sheet = workbook.create_sheet(_NOT_IN_SHEET_NAMES.sub(" ", name)[:31].strip("'"))
            sheet.freeze_panes = "A2"
            for index, wide in enumerate(widths):
                sheet.column_dimensions[column_letter(index)].width = min(max(wide + 2, 9), 60)
            for row in _spread((pickle.load(spool) for _ in range(count)), parts, len(widths)):
                sheet.append([_as_text(sheet, c) if c and _looks_live(c) else c for c in row])
        workbook.save(path)


def _spool(
    rows: Iterable[Sequence[Any]], spool: IO[bytes]
) -> tuple[int, dict[int, int], list[int]]:
    """The number of rows, the most parts of a text in each long column, and the column widths."""
    count, widths = 0, list[int]()
    parts: dict[int, int] = {}
    for count, row in enumerate(rows, 1):
        if count > SHEET_ROWS:
            raise UserError(
                gettext_noop("A sheet holds at most %(limit)s rows. Use CSV or JSON Lines."),
                limit=SHEET_ROWS,
            )
        cells = list(map(_storable, row))
        widths += [0] * (len(cells) - len(widths))
        for index, cell in enumerate(cells):
            if type(cell) is list:
                parts[index] = max(parts.get(index, 0), len(cell))
            if count < _MEASURED_ROWS:
                widths[index] = max(widths[index], width(cell_text(cell)[:60]))
        pickle.dump(cells, spool)
    return count, parts, widths


def _storable(cell: Any) -> Any:
    """A value that a cell can hold, or a list of the parts of a long text."""
    if cell is None or cell == "" or cell == []:
        return None
    if type(cell) is str and len(cell) <= CELL_UNITS // 2 and not _NOT_PLAIN.search(cell):
        return cell
    if isinstance(cell, datetime | time):
        return cell_text(cell) if cell.tzinfo else cell
    if isinstance(cell, date | timedelta):
        return cell
    if isinstance(cell, int | float) and abs(cell) < 10**_EXACT_DIGITS and math.isfinite(cell):
        return cell
    parts = _parts(_SURROGATE.sub("\ufffd", cell_text(flat_cell(cell))))
    return parts if len(parts) > 1 else parts[0] or None


def _parts(text: str) -> list[str]:
    escaped = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(escaped) <= CELL_UNITS // 2 or len(escaped.encode("utf-16-le")) <= 2 * CELL_UNITS:
        return [escaped]
    size = CELL_UNITS - 767 if len(text) > CELL_UNITS else len(text) // 2 + 1
    return [part for n in range(0, len(text), size) for part in _parts(text[n : n + size])]


def _spread(rows: Iterator[list[Any]], parts: dict[int, int], count: int) -> Iterator[list[Any]]:
    """Move the further parts of long texts into columns after the last."""
    further = [(index, part) for index in sorted(parts) for part in range(1, parts[index])]
    if not further:
        yield from rows
        return
    for number, row in enumerate(rows):
        cells = [c if type(c) is list else [c] for c in row + [None] * (count - len(row))]
        rest: list[Any]
        if number == 0:
            rest = [continued_name(cell_text(cells[i][0])[:200], n + 1) for i, n in further]
        else:
            rest = [cells[i][n] if n < len(cells[i]) else None for i, n in further]
        yield [cell[0] for cell in cells] + rest


def _looks_live(cell: Any) -> bool:
    """Whether openpyxl would store this text as a formula or an error."""
    return type(cell) is str and cell.startswith(("=", "#"))


def _as_text(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    cell.quotePrefix = True  # It stays text even after someone edits it.
    return cell
