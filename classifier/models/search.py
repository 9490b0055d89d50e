"""What search sees of a text: a row of units, with width, case and accents folded.

A unit is a word of Latin, Greek or Cyrillic letters, a run of digits, or any other character.
"""

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from django.db import models

from classifier.models.documents import Document

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

LETTERS = "a-z\u00d8-\u00f6\u00f8-\u052f\u00e6\u00f0"
HAN = "\u3007\u3400-\u9fff\U00020000-\U0003ffff"

# The kinds of character. From `_HAN` on, each character is a unit.
_IGNORED, _SPACE, _LETTER, _DIGIT, _HAN, _OTHER = range(6)
_MEMBERS = {
    _IGNORED: "\u00ad\u0300-\u036f\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff",
    # Control characters and lone surrogates too, since no database stores them all.
    _SPACE: r"\s\x00-\x1f\x7f-\x9f\ud800-\udfff",
    _LETTER: LETTERS,
    _DIGIT: "0-9",
    _HAN: HAN,
}
# It keeps a unit within what the databases' indexes take.
_LONGEST_UNIT = 100
# Characters that are split at once: few enough for the processor's cache.
_AT_ONCE = 30_000

# Folding leaves no full-width character, so no text can hold these.
GAP = "｜"
_END_OF_TITLE = "＃"
_END_OF_TEXT = "＄"


def units_of(text: str) -> list[str]:
    """Spaces only count between two Han characters, where they are the unit `GAP`."""
    return _with_spaces(_folded(text)).split()


def spaced(units: list[str]) -> str:
    """With a space on each side of each unit, one row of units is a substring of another."""
    return f" {' '.join(units)} "


def search_texts_of(documents: Iterable[tuple[str, str]]) -> Iterator[str]:
    """The spaced units of each title and text."""

    def split(folded: str) -> list[str]:
        return [one.ljust(2) for one in _with_spaces(folded).split(_END_OF_TEXT)[:-1]]

    waiting = ""
    for title, text in documents:
        waiting += f"{title and _folded(title) + _END_OF_TITLE}{_folded(text)}{_END_OF_TEXT}"
        if len(waiting) > _AT_ONCE:
            yield from split(waiting)
            waiting = ""
    yield from split(waiting)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKD", text).casefold().replace("’", "'")


def _with_spaces(folded: str) -> str:
    """Each unit after one space. In NumPy, since a string for each unit costs five times more."""
    import numpy as np

    codes = np.frombuffer(folded.encode("utf-32-le", "surrogatepass"), "<u4")
    kinds = _kinds().take(codes)
    if not kinds.all():
        codes, kinds = codes[kinds != _IGNORED], kinds[kinds != _IGNORED]
    shown = kinds != _SPACE
    after_space = np.roll(~shown, 1)[shown]
    codes, kinds = codes[shown], kinds[shown]
    if not len(codes):
        return ""
    before = np.roll(kinds, 1)
    before[0] = _SPACE
    starts = after_space | (kinds != before) | (kinds >= _HAN)
    for run in re.finditer(b"\0" * _LONGEST_UNIT + b"+", starts.tobytes()):
        starts[run.start() - 1 : run.end() : _LONGEST_UNIT] = True
    gaps = after_space & (kinds == _HAN) & (before == _HAN)
    # A start takes " x", and one after a gap " ｜ x".
    places = np.cumsum(starts + gaps * np.uint8(2) + np.uint8(1), dtype=np.intp) - 1
    result = np.full(places[-1] + 1, ord(" "), "<u4")
    result[places] = codes
    result[places[gaps] - 2] = ord(GAP)
    return str(result.data, "utf-32-le")


@cache
def _kinds() -> "NDArray[np.uint8]":
    """By code point."""
    import numpy as np

    kinds = np.full(sys.maxunicode + 1, _OTHER, np.uint8)
    # No plane after these has a member.
    every = str(np.arange(0x40000, dtype="<u4").data, "utf-32-le", "surrogatepass")
    for kind, members in reversed(_MEMBERS.items()):
        for run in re.finditer(f"[{members}]+", every):
            kinds[run.start() : run.end()] = kind
    return kinds


class SearchText(models.Model):
    """A document's units. Migration 0002 puts each database's full-text index on them."""

    document = models.OneToOneField(
        Document, models.CASCADE, primary_key=True, related_name="search_text"
    )
    units = models.TextField()
