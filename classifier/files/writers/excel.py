"""Writing xlsx within what Excel can hold.

The sheets' XML is written here, as a library that makes an object of each cell takes several times
as long as all the rest of an export.
"""

import io
import math
import pickle
import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import IO, Any

from classifier.errors import UserError, gettext_noop
from classifier.files.columns.values import width
from classifier.files.guards import continued_name
from classifier.files.labels import flat_cell
from classifier.files.tables import cell_text, column_letter
from classifier.files.writers.excel_parts import MAIN, Share, Style, package_parts

CELL_UNITS = 32_767  # Of UTF-16.
SHEET_ROWS = 1_048_576
_EXACT_DIGITS = 15
# XML cannot hold these, and turns CR into LF, so the format spells them _xHHHH_.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_NOT_PLAIN = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff\ud800-\udfff&<>]")
_SHORT = 200
_MEASURED_ROWS = 50
_DAY_ZERO = datetime(1899, 12, 30)
_FIRST_DAY = date(1900, 3, 1)  # Excel miscounts the days before it.
_FROZEN_HEADER = (
    '<sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    "</sheetView></sheetViews>"
)


def save_workbook(path: Path, sheets: Mapping[str, Iterable[Sequence[Any]]]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as archive:
        for name, content in package_parts(list(sheets)).items():
            archive.writestr(name, content)
        for number, rows in enumerate(sheets.values(), 1):
            with tempfile.TemporaryFile() as spool:
                sheet = _Sheet(rows, spool)
                name = f"xl/worksheets/sheet{number}.xml"
                is_huge = spool.tell() > zipfile.ZIP64_LIMIT / 2
                part = archive.open(name, "w", force_zip64=is_huge)
                with io.TextIOWrapper(part, "utf-8", newline="") as stream:
                    stream.writelines(sheet.xml())


class _Sheet:
    """Its rows wait in `spool`, as the header names the columns that long texts spill into."""

    def __init__(self, rows: Iterable[Sequence[Any]], spool: IO[bytes]) -> None:
        self.spool, self.count = spool, 0
        self.header: list[str] = []
        self.letters: list[str] = []
        self.widths: list[int] = []
        self.further: set[tuple[int, int]] = set()  # A column, and a later part of its texts.
        for self.count, row in enumerate(rows, 1):
            if self.count > SHEET_ROWS:
                raise UserError(
                    gettext_noop("A sheet holds at most %(limit)s rows. Use CSV or JSON Lines."),
                    limit=SHEET_ROWS,
                )
            if self.count < _MEASURED_ROWS or len(row) > len(self.letters):
                self._measure(row)
            pickle.dump(self._row(row), spool)

    def _measure(self, row: Sequence[Any]) -> None:
        for index, text in enumerate(map(cell_text, row)):
            if index == len(self.letters):
                self.header.append(text[:200] if self.count == 1 else "")
                self.letters.append(column_letter(index))
                self.widths.append(9)
            self.widths[index] = max(self.widths[index], min(width(text[:60]) + 2, 60))

    def _row(self, row: Sequence[Any]) -> tuple[str, dict[tuple[int, int], str]]:
        """The XML of its cells, and the further parts of its long texts."""
        cells, number = [], str(self.count)
        further: dict[tuple[int, int], str] = {}
        for index, cell in enumerate(row):
            if not cell and (cell is None or cell == "" or cell == []):
                continue
            cell = flat_cell(cell) if type(cell) is list else cell
            if type(cell) is str and len(cell) <= _SHORT:
                content = _short_text(cell)
            elif type(cell) is str or not (content := _number(cell)):
                content, *rest = _texts(cell if type(cell) is str else cell_text(flat_cell(cell)))
                if rest:
                    further |= {(index, part): text for part, text in enumerate(rest, 2)}
                    self.further.update(further)
            cells.append(f'<c r="{self.letters[index]}{number}"{content}</c>')
        return "".join(cells), further

    def xml(self) -> Iterator[str]:
        later = {
            key: column_letter(n) for n, key in enumerate(sorted(self.further), len(self.letters))
        }
        last = ["A", *self.letters, *later.values()][-1]
        yield f'<worksheet xmlns="{MAIN}"><dimension ref="A1:{last}{self.count or 1}"/>'
        yield _FROZEN_HEADER
        columns = "".join(
            f'<col min="{n}" max="{n}" width="{wide}" customWidth="1"/>'
            for n, wide in enumerate(self.widths, 1)
        )
        yield f"<cols>{columns}</cols><sheetData>" if columns else "<sheetData>"
        self.spool.seek(0)
        for number in range(1, self.count + 1):
            cells, further = pickle.load(self.spool)
            if number == 1:
                further = {(i, n): _texts(continued_name(self.header[i], n))[0] for i, n in later}
            for key, content in further.items():
                cells += f'<c r="{later[key]}{number}"{content}</c>'
            yield f'<row r="{number}">{cells}</row>'
        yield "</sheetData></worksheet>"


def _number(cell: Any) -> str:
    """The rest of the <c> element, for a value that Excel can hold exactly as a number."""
    if isinstance(cell, bool):
        return f' t="b"><v>{cell:d}</v>'
    if isinstance(cell, Share):
        return f' s="{Style.PERCENT}"><v>{cell}</v>'
    if isinstance(cell, int | float):
        return f"><v>{cell}</v>" if abs(cell) < 10**_EXACT_DIGITS and math.isfinite(cell) else ""
    if isinstance(cell, datetime) and not cell.tzinfo and cell.date() >= _FIRST_DAY:
        style, span = Style.DATETIME, cell - _DAY_ZERO
    elif type(cell) is date and cell >= _FIRST_DAY:
        style, span = Style.DATE, cell - _DAY_ZERO.date()
    elif isinstance(cell, time) and not cell.tzinfo:
        style, span = Style.TIME, datetime.combine(_DAY_ZERO, cell) - _DAY_ZERO
    elif isinstance(cell, timedelta):
        style, span = Style.DURATION, cell
    else:
        return ""
    return f' s="{style}"><v>{span / timedelta(days=1)}</v>'


def _texts(text: str) -> list[str]:
    """The rest of the <c> element, for each cell that the text needs."""
    if len(text) <= CELL_UNITS // 2 and "_x" not in text and not _NOT_PLAIN.search(text):
        return [_inline(text)]
    return [_inline(escape(part, quote=False)) for part in _parts(_SURROGATE.sub("\ufffd", text))]


@lru_cache(maxsize=1024)
def _short_text(text: str) -> str:
    """Most of a sheet's cells are labels, names and days that repeat."""
    return _texts(text)[0]


def _inline(text: str) -> str:
    # With the quote prefix, it stays text even after someone edits it.
    style = f' s="{Style.QUOTED}"' if text.startswith(("=", "#", "+", "-", "@")) else ""
    return f'{style} t="inlineStr"><is><t xml:space="preserve">{text}</t></is>'


def _parts(text: str) -> list[str]:
    escaped = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(escaped) <= CELL_UNITS // 2 or len(escaped.encode("utf-16-le")) <= 2 * CELL_UNITS:
        return [escaped]
    size = CELL_UNITS - 767 if len(text) > CELL_UNITS else len(text) // 2 + 1
    return [part for n in range(0, len(text), size) for part in _parts(text[n : n + size])]
