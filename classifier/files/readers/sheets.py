"""xlsx, xls and ods."""

import pickle
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from classifier.errors import UserError, gettext_noop
from classifier.files import limits
from classifier.files.guards import continued_columns
from classifier.files.readers import unpack_sheets
from classifier.files.tables import File, Records, Table, cell_text, damaged_file, locked_file

_NO_VALUES = gettext_noop(
    "Formulas with no stored value in the sheet %(sheet)s of %(name)s: %(count)s. "
    "To have them read, open the file in Excel and save it again."
)


def read_workbook(file: File, kind: str, stack: ExitStack) -> list[Table]:
    """A table for each sheet. The rows wait in a temporary folder until `stack` closes."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
    sheets = _unpack(file, kind, folder)
    return [
        Table(
            place=f"{file.name} / {name}" if len(sheets) > 1 else file.name,
            format=kind,
            records=partial(_records, folder / str(index)),
            share_read=partial(_share, height),
            name=name,
            hidden=hidden,
            notes=[UserError(_NO_VALUES, name=file.name, sheet=name, count=formulas)]
            * (formulas > 0),
        )
        for index, (name, hidden, height, formulas) in enumerate(sheets)
    ]


def _share(height: int, number: int) -> float:
    return number / height


def _unpack(file: File, kind: str, folder: Path) -> list[tuple[str, bool, int, int]]:
    copy = folder / f"workbook.{kind}"
    with file.open() as stream, copy.open("wb") as target:
        shutil.copyfileobj(stream, target)
    bounds = map(str, (limits.MAX_WORKBOOK_MEMORY, limits.MAX_SHEET_CELLS))
    command = [sys.executable, "-P", unpack_sheets.__file__, str(copy), *bounds]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    if done.returncode == 0:
        return pickle.loads(done.stdout)
    # Excel wraps a locked xlsx in the container that xls uses.
    if b"PasswordError" in done.stderr or (kind == "xls" and file.suffix in (".xlsx", ".xlsm")):
        raise locked_file(file.name)
    if re.search(rb"MemoryError|memory allocation|limit exceeded", done.stderr):
        raise UserError(
            gettext_noop(
                "A sheet of %(name)s is over the limit of %(limit)s cells (counted to its last "
                "row and column) or %(memory)s MB. Delete stray cells far from the data, "
                "or save it as CSV."
            ),
            name=file.name,
            limit=limits.MAX_SHEET_CELLS,
            memory=limits.MAX_WORKBOOK_MEMORY // limits.MB,
        )
    raise damaged_file(file.name, f".{kind}")


def _records(path: Path) -> Records:
    number, continued = 0, dict[int, int]()
    with path.open("rb") as stream:
        while batch := pickle.load(stream):
            for cells in batch:
                number += 1
                if number == 1:
                    continued = continued_columns(cells)
                    cells = [cell for i, cell in enumerate(cells) if i not in continued]
                elif continued and cells:
                    for index, first in continued.items():
                        if cells[index] != "":
                            cells[first] = cell_text(cells[first]) + cell_text(cells[index])
                    cells = [cell for i, cell in enumerate(cells) if i not in continued]
                yield number, cells
