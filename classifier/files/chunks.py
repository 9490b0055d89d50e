"""Cutting a large CSV or JSON Lines file between rows, so that several workers can read it."""

import codecs
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO

from classifier.files.reading import preview
from classifier.files.rows import FLAG_COLUMNS, PLACE_NAME, Choices, Source

CHUNK_BYTES = 2_000_000
# In these, no byte of another character looks like a line break or a quote.
_ENCODINGS = ("utf-8", "gb", "big5", "cp95", "cp125", "ascii")
_FILLED = re.compile(rb"[\w\x80-\xff]")


@dataclass(frozen=True)
class Cutting:
    """Read with `choices`, each chunk is a file of its own, with `columns` and no others."""

    source: Source
    choices: Choices
    columns: int
    # How many lines at the top of the file every chunk repeats.
    top_lines: int
    quoted: bool

    def chunks(self) -> Iterator[bytes]:
        size = self.source.path.stat().st_size
        # Of equal size, so that none is too small to show how its cells are written.
        wanted = math.ceil(size / math.ceil(size / CHUNK_BYTES))
        with self.source.path.open("rb") as file:
            top = b"".join(file.readline() for _ in range(self.top_lines))
            while chunk := file.read(wanted):
                yield top + chunk + self._rest_of_row(file, chunk.count(b'"'))

    def _rest_of_row(self, file: IO[bytes], quotes: int) -> bytes:
        """On to the end of a row that is not blank, and is not inside quotes."""
        lines = []
        for line in file:
            lines.append(line)
            quotes += line.count(b'"')
            if _FILLED.search(line) and not (self.quoted and quotes % 2):
                break
        return b"".join(lines)


def plan_cutting(source: Source, choices: Choices) -> Cutting | None:
    """None if the file is small, or can only be understood whole."""
    suffix = source.name.lower().rpartition(".")[2]
    if suffix not in ("csv", "tsv", "jsonl") or not source.path.is_file():
        return None
    # Whether a list of names counts from 0 or from 1 depends on every row.
    if source.path.stat().st_size < 2 * CHUNK_BYTES or choices.label_names:
        return None
    seen = preview(source, choices)
    if (
        seen.questions
        or seen.picked["label"] in ("", PLACE_NAME, FLAG_COLUMNS)
        or not seen.encoding
    ):
        return None
    top_lines = seen.rows[0].number - 1
    plain_top = top_lines == (seen.header and suffix != "jsonl")
    if not plain_top or not codecs.lookup(seen.encoding).name.startswith(_ENCODINGS):
        return None
    settled = replace(choices, header=seen.header, encoding=seen.encoding, **seen.picked)  # type: ignore[arg-type]
    return Cutting(source, settled, len(seen.columns), top_lines, quoted=suffix != "jsonl")
