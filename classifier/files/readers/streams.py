"""A text file's lines, and how far into it reading has come."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from classifier.files import limits
from classifier.files.decoding import open_text
from classifier.files.tables import File

BOM = "\ufeff"  # Files that were joined end to end have one at the start of each part.


class TextFile:
    def __init__(self, file: File, encoding: str, newline: str | None = None) -> None:
        self.file, self.encoding, self.newline = file, encoding, newline
        self.name = file.name
        self._stream: io.TextIOWrapper | None = None

    @contextmanager
    def open(self) -> Iterator[io.TextIOWrapper]:
        with open_text(self.file, self.encoding, self.newline) as self._stream:
            yield self._stream

    def head(self, size: int) -> str:
        with self.open() as stream:
            return stream.read(size)

    def lines(self) -> Iterator[str]:
        longest = limits.MAX_RECORD_CHARACTERS
        with self.open() as stream:
            while line := stream.readline(longest):
                if len(line) == longest:
                    raise limits.record_too_long(self.name)
                yield line

    def share_read(self, number: int) -> float:
        if self._stream is None or self._stream.closed:
            return 1.0
        return cast(IO[bytes], self._stream.buffer).tell() / self.file.size
