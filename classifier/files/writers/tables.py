"""Rows to xlsx, CSV and JSON Lines, such that `read` gives them back.

A cell is text, a number, a date, None, or a list of label names.
"""

import csv
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from classifier.errors import UserError, gettext_noop
from classifier.files.columns.header import unique_names
from classifier.files.guards import guard_formula
from classifier.files.labels import flat_cell
from classifier.files.tables import cell_text

SUFFIXES = (".xlsx", ".csv", ".jsonl")
Rows = Iterable[Sequence[Any]]


def write_table(path: Path | str, header: Sequence[str], rows: Rows) -> None:
    """The format follows the suffix. The file appears whole or not at all."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise UserError(gettext_noop("%(name)s must end in .xlsx, .csv or .jsonl."), name=path.name)
    if suffix == ".xlsx":
        write_workbook(path, {"Sheet1": _under(header, rows)})
        return
    with _replacing(path) as draft:
        (_write_csv if suffix == ".csv" else _write_json_lines)(draft, header, rows)


def write_workbook(path: Path | str, sheets: Mapping[str, Rows]) -> None:
    """Each sheet's first row is its header."""
    from classifier.files.writers.excel import save_workbook

    with _replacing(Path(path)) as draft:
        save_workbook(draft, sheets)


def write_json_array(path: Path, items: Iterable[Any]) -> None:
    with _replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        stream.write("[")
        for number, item in enumerate(items):
            stream.write(f"{',' if number else ''}\n{json.dumps(item, ensure_ascii=False)}")
        stream.write("\n]\n")


def _under(header: Sequence[str], rows: Rows) -> Iterator[Sequence[Any]]:
    yield header
    yield from rows


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    draft = path.with_name(f".{os.urandom(8).hex()}.part")
    try:
        draft.touch()
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(
            gettext_noop("%(name)s cannot be written: %(reason)s."),
            name=path.name,
            reason=error.strerror or str(error),
        ) from None


def _write_csv(path: Path, header: Sequence[str], rows: Rows) -> None:
    # Excel needs the byte-order mark to see UTF-8. Rows end in LF alone, which tells the reader
    # that a CR inside a cell belongs to the text.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as stream:
        writer = csv.writer(stream, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerows(
            [guard_formula(c if type(c) is str else cell_text(flat_cell(c))) for c in row]
            for row in _under(header, rows)
        )


def _write_json_lines(path: Path, header: Sequence[str], rows: Rows) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=cell_text).encode
    keys = unique_names(list(header), len(header))
    with path.open("w", encoding="utf-8", errors="replace", newline="") as stream:
        for row in rows:
            line = encode(dict(zip(keys, row, strict=False)))
            # Valid JSON as they are, but many programs split lines at them.
            for mark in "\x85\u2028\u2029":
                if mark in line:
                    line = line.replace(mark, f"\\u{ord(mark):04x}")
            stream.write(f"{line}\n")
