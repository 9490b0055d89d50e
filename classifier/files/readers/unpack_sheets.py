"""A script that turns a workbook into a file of rows for each sheet, beside it.

calamine holds a sheet as one dense block, so one stray cell in a small file can cost gigabytes, and
it ends its process when it cannot allocate. So it runs apart, with its memory capped.
"""

import pickle
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

BATCH_ROWS = 200
NO_VALUE = "#NO-VALUE!"
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"([^<>]*)>\s*<f\b[^<]*(?:</f>\s*)?(?:<v ?/>|<v>(0?)</v>)?\s*</c>'
)


def unpack(path: Path, most_cells: int, most_bytes: int) -> list[tuple[str, bool, int, int]]:
    """The name of each sheet, whether it is hidden, its height, and its formulas with no value."""
    import python_calamine as calamine

    workbook = calamine.CalamineWorkbook.from_path(path)
    sheets: list[tuple[str, bool, int, int]] = []
    for about in workbook.sheets_metadata:
        if about.typ != calamine.SheetTypeEnum.WorkSheet:
            continue
        try:
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except calamine.MergedCellsNotSupported:
            sheet, merged = workbook.get_sheet_by_name(about.name, load_merged_cells=False), []
        last_row, last_column = sheet.end or (-1, -1)
        if (last_row + 1) * (last_column + 1) > most_cells:
            raise MemoryError
        unknown = _uncalculated(path, about.name) if path.suffix == ".xlsx" else {}
        rows = _rows(sheet, merged, unknown) if sheet.end else iter([])
        with path.with_name(str(len(sheets))).open("wb") as target:
            while batch := list(islice(rows, BATCH_ROWS)):
                pickle.dump(batch, target)
            pickle.dump([], target)
            most_bytes -= target.tell()
        if most_bytes < 0:  # Cells can share one long text, so the file's size does not bound this.
            raise MemoryError
        hidden = about.visible != calamine.SheetVisibleEnum.Visible
        sheets.append((about.name, hidden, last_row + 1, sum(map(len, unknown.values()))))
    return sheets


def _uncalculated(path: Path, name: str) -> dict[int, list[int]]:
    """By row, the columns where a script wrote a formula and no value. calamine cannot tell."""
    found: dict[int, list[int]] = {}
    with zipfile.ZipFile(path) as archive, suppress(KeyError, StopIteration):
        book = archive.read("xl/workbook.xml")
        # XlsxWriter stores 0 for every formula, and asks Excel to calculate on opening.
        zero_is_no_value = re.search(rb'fullCalcOnLoad="(1|true)', book)
        sheet = next(
            e for e in ElementTree.XML(book).iterfind(".//{*}sheet") if e.get("name") == name
        )
        ids = [value for key, value in sheet.items() if key.endswith("}id")]
        links = ElementTree.XML(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") in ids)
        with archive.open(target[1:] if target[0] == "/" else f"xl/{target}") as stream:
            rest = b""
            while block := stream.read(1 << 22):
                rows, _, rest = (rest + block).rpartition(b"</row>")
                for letters, row, kind, zero in _FORMULA.findall(rows) if b"<f" in rows else ():
                    if zero_is_no_value if zero else b'"str"' not in kind:
                        column = sum((c - 64) * 26**n for n, c in enumerate(reversed(letters)))
                        found.setdefault(int(row) - 1, []).append(column - 1)
    return found


def _rows(sheet: Any, merged: list[Any], unknown: dict[int, list[int]]) -> Iterator[list[Any]]:
    """Every row from the first, and from column A. A cell merged downwards counts for each row."""
    margin = [""] * sheet.start[1]
    starts: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, right) in merged:
        if left == right <= sheet.end[1]:
            starts.setdefault(top, []).append((left, bottom))
    running: dict[int, tuple[int, Any]] = {}
    for number, cells in enumerate(sheet.iter_rows()):
        if cells.count("") == len(cells):
            yield []
            continue
        cells = margin + cells
        for column in unknown.get(number, ()):
            cells += [""] * (column + 1 - len(cells))
            cells[column] = NO_VALUE
        for column, (bottom, value) in running.items():
            if number <= bottom:
                cells[column] = value
        for column, bottom in starts.get(number, ()):
            running[column] = bottom, cells[column]
        yield [int(c) if type(c) is float and c.is_integer() else c for c in cells]


def _cap_memory(size: int) -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # macOS refuses, and a lower cap may be in force.
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_AS, (size, size))


if __name__ == "__main__":
    memory, cells = map(int, sys.argv[2:])
    _cap_memory(memory)
    pickle.dump(unpack(Path(sys.argv[1]), cells, memory), sys.stdout.buffer)
