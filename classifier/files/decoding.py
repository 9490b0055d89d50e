"""Bytes to text."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager

from classifier.errors import gettext_noop
from classifier.files.rows import ChoiceError
from classifier.files.tables import File

# What the preview page offers. Windows-1252 accepts any bytes, so it is never detected.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16 LE",
    "utf-16-be": "UTF-16 BE",
    "gb18030": "GB18030 (GBK, GB2312)",
    "cp950": "Big5",
    "cp1252": "Windows-1252",
}
# Only with ASCII among them does the library stop at a sound UTF-8 reading.
DETECTED = ["ascii", "utf_8", "utf_16", "gb18030", "cp950"]
BLOCK = 128 * 1024


def find_encoding(file: File, chosen: str | None) -> str:
    if chosen:
        return _known(chosen)
    from charset_normalizer import from_bytes

    # The threshold is off: untidy text is still text.
    matches = from_bytes(_sample(file), cp_isolation=DETECTED, threshold=100)
    # Best first, but UTF-8 before all: `best()` can prefer a short text's GB18030 mojibake.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise not_text(file)
    return "utf-8" if match.encoding == "ascii" else _known(match.encoding)


def not_text(file: File) -> ChoiceError:
    return ChoiceError(
        gettext_noop(
            "%(name)s is not text in UTF-8, GB18030, Big5 or UTF-16 with a byte-order mark. "
            "Choose its encoding, such as Windows-1252 or UTF-16 LE, or save it as UTF-8."
        ),
        name=file.name,
    )


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise ChoiceError(
            gettext_noop("There is no encoding called %(encoding)s. Try one of: %(known)s."),
            encoding=encoding,
            known="UTF-8, UTF-16, GB18030, Big5, Windows-1252",
        ) from None
    return codecs.lookup(encoding).name


def _sample(file: File) -> bytes:
    """The first block that is more than ASCII, cut where no encoding is inside a character."""
    with file.open() as stream:
        block = stream.read(BLOCK)
        while block.isascii() and (following := stream.read(BLOCK)):
            block = following
    if len(block) < BLOCK:
        return block
    ends = (n for n in range(BLOCK - 2, 0, -2) if block[n] < 0x30 and block[n + 1] >> 2 != 0x37)
    return block[: next(ends, BLOCK)]


@contextmanager
def open_text(file: File, encoding: str, newline: str | None = None) -> Iterator[io.TextIOWrapper]:
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    try:
        with io.TextIOWrapper(file.open(), codec, newline=newline) as stream:
            yield stream
    except UnicodeError:
        raise ChoiceError(
            gettext_noop(
                "%(name)s is not valid %(encoding)s near line %(line)s. "
                "Choose another encoding, or save it as UTF-8."
            ),
            name=file.name,
            encoding=ENCODINGS.get(encoding, encoding),
            line=_first_bad_line(file, codec),
        ) from None


def _first_bad_line(file: File, codec: str) -> int:
    line = 1
    try:
        with io.TextIOWrapper(file.open(), codec, errors="replace") as stream:
            while block := stream.read(BLOCK):
                before, mark, _ = block.partition("\ufffd")
                line += before.count("\n")
                if mark:
                    break
    except UnicodeError:  # UTF-16 without its byte-order mark fails even so.
        pass
    return line


def read_text(file: File, chosen: str | None = None) -> str:
    """The whole of a small file."""
    in_memory = bytes_file(file.name, file.whole())
    with open_text(in_memory, find_encoding(in_memory, chosen)) as stream:
        return stream.read()


def bytes_file(name: str, content: bytes) -> File:
    return File(name, len(content), lambda: io.BytesIO(content))
