"""Bytes to text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from classifier.errors import gettext_noop
from classifier.files.rows import ChoiceError
from classifier.files.tables import File

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

# What the preview page offers.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16 LE",
    "utf-16-be": "UTF-16 BE",
    "gb18030": "GB18030 (GBK, GB2312)",
    "cp950": "Big5",
    "cp1252": "Windows-1252",
}
DETECTED = ["ascii", "utf_8", "utf_16", "gb18030", "cp950", "cp1252"]
BLOCK = 128 * 1024
# Stands for bytes that do not decode. Unlike U+FFFD, this noncharacter is in no real text.
DAMAGED = "\ufdd0"
codecs.register_error("mark", lambda error: (DAMAGED, error.end))


def find_encoding(file: File, chosen: str | None) -> str:
    if chosen:
        return _known(chosen)
    from charset_normalizer import from_bytes

    # The default threshold rejects sound UTF-8 that is full of commas, and reads it as GB18030.
    found = from_bytes(_sample(file), cp_isolation=DETECTED, threshold=100)
    matches = sorted(filter(_is_plausible, found), key=lambda one: DETECTED.index(one.encoding))
    if not matches:
        raise not_text(file)
    # `min` is the library's own ranking, in which our order breaks the ties.
    return "utf-8" if matches[0].encoding in ("ascii", "utf_8") else _known(min(matches).encoding)


def _is_plausible(match: "CharsetMatch") -> bool:
    """Windows-1252 takes any bytes: Chinese comes out as pairs like ²Æ, and damaged UTF-8 as â€."""
    text = str(match) if match.encoding == "cp1252" else ""
    return 4 * len(re.findall("[¡-×][¡-ÿ]|â€", text)) < max(len(re.findall("[^\0-\x7f]", text)), 1)


def not_text(file: File) -> ChoiceError:
    template = gettext_noop(
        "The encoding of %(name)s is not clear, or it is not text. Choose its encoding "
        "(such as GB18030 or Big5), or save it as UTF-8."
    )
    return ChoiceError(template, name=file.name, option="--encoding")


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
        with io.TextIOWrapper(file.open(), codec, "mark", newline) as stream:
            yield stream
    except UnicodeError:  # UTF-16 without its byte-order mark.
        raise not_text(file) from None


def read_text(file: File, chosen: str | None = None) -> str:
    """The whole of a small file."""
    in_memory = bytes_file(file.name, file.whole())
    with open_text(in_memory, find_encoding(in_memory, chosen)) as stream:
        text, damaged, _ = stream.read().partition(DAMAGED)
    if damaged:
        template = gettext_noop("Line %(line)s of %(name)s has a damaged character.")
        raise ChoiceError(template, name=file.name, line=text.count("\n") + 1)
    return text


def bytes_file(name: str, content: bytes) -> File:
    return File(name, len(content), lambda: io.BytesIO(content))
