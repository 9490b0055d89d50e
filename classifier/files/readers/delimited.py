"""CSV, TSV and their kin."""

import csv
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from classifier.errors import UserError, gettext_noop
from classifier.files.guards import unguard_formula
from classifier.files.readers.dialects import Dialect
from classifier.files.readers.streams import BOM, TextFile
from classifier.files.tables import Records

_MOST_LINES_RETRIED = 5000


def delimited_records(file: TextFile, dialect: Dialect, width: int, skip: str = "") -> Records:
    """A line that is exactly `skip` is no row at all."""
    lines = (line for line in file.lines() if line != skip) if skip else file.lines()
    filler = f"{dialect.separator} \t\r\n\u3000`"  # A Markdown fence is no row either.
    if dialect.quote:
        yield from _quoted_records(file.name, lines, dialect, width, filler)
    else:
        for number, line in enumerate(lines, 1):
            yield number, dialect.split(line.removeprefix(BOM)) if line.lstrip(filler) else []


def _quoted_records(
    name: str, lines: Iterator[str], dialect: Dialect, width: int, filler: str
) -> Records:
    taken: list[str] = []  # The lines of the record being parsed.
    again: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := (again.popleft() if again else next(lines, "")):
            taken.append(line if taken else line.removeprefix(BOM))
            yield taken[-1]

    number = 0
    while True:
        try:
            for cells in dialect.parse(feed()):
                number += 1
                if len(cells) > width and len(taken) == 1 and " " + dialect.quote in taken[0]:
                    cells = _mend(taken[0], dialect, width) or cells
                if "'" in taken[0] or len(taken) > 1:
                    if len(taken) == 1 and (len(cells) > width or "''" in taken[0]):
                        cells = _single_quoted(taken[0], dialect, width) or cells
                    cells = list(map(unguard_formula, cells))
                yield number, cells if taken[0].lstrip(filler) else []
                taken.clear()
            return
        except csv.Error as error:
            number += 1
            mended = _mend(taken[0], dialect, width)
            cut_off = "end of data" in str(error) and dialect.separator != "\t"
            if mended is None or cut_off or len(taken) > _MOST_LINES_RETRIED:
                raise UserError(
                    gettext_noop(
                        "Row %(row)s of %(name)s has a quote that is not closed or not doubled, "
                        "so the rows cannot be told apart. Mend it, or save the file as xlsx."
                    ),
                    row=number,
                    name=name,
                ) from None
            yield number, mended
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _single_quoted(line: str, dialect: Dialect, width: int) -> list[str] | None:
    """The first rows do not show the quote, if none of their cells needed it."""
    with suppress(csv.Error):
        cells = next(replace(dialect, quote="'").parse([line]))
        if len(cells) == width and not any(cell.startswith('"') for cell in cells):
            return cells
    return None


def _mend(line: str, dialect: Dialect, width: int) -> list[str] | None:
    """The cells of a line whose quotes break the rules, if one reading fills the columns."""
    cells = dialect.split(line)
    if len(cells) == width:
        return [_unwrap(cell, dialect.quote) for cell in cells]
    cells = next(dialect.parse([line.rstrip("\r\n")], strict=False))
    return cells if len(cells) == width and line.count(dialect.quote) % 2 == 0 else None


def _unwrap(cell: str, quote: str) -> str:
    bare = cell.strip()
    return bare[1:-1] if len(bare) > 1 and bare[0] == bare[-1] == quote else cell
