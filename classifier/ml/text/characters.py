"""How each character is folded, what kind it is and which script it belongs to."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from classifier.ml.arrays import Array

# A LETTER or DIGIT joins its neighbours in a word. A SIGN of a script that is written without
# spaces is a unit by itself, and so is a MARK.
SPACE, INVISIBLE, MARK, DIGIT, SIGN, LETTER = range(6)
KIND_BITS = 3

_HAN = [(0x3400, 0x4DC0), (0x4E00, 0xA000), (0x20000, 0x323B0)]
_HANGUL = (0xAC00, 0xD7A4)
_OTHER_SIGNS = [(0x0E00, 0x0F00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x3005, 0x3100)]
_PRIVATE = (0xD800, 0xF900)
TABLE_SIZE = 0x323B0 + 1  # the last entry stands for all that lies beyond

# Where each script's letters start. Han and Latin come up more than once.
HAN, LATIN, KANA, HANGUL = range(4)
_SCRIPT_STARTS = {
    0x0000: LATIN, 0x0370: 4, 0x0400: 5, 0x0530: 6, 0x0590: 7, 0x0600: 8, 0x0900: 9, 0x0E00: 10,
    0x0F00: 11, 0x1000: 12, 0x1E00: LATIN, 0x1F00: 4, 0x2000: 12, 0x3005: HAN, 0x3040: KANA,
    0x3100: HAN, 0xA000: 12, 0xAC00: HANGUL, 0xD7A4: 12, 0x20000: HAN,
}  # fmt: skip
SCRIPT_COUNT = 13
NO_SCRIPT = SCRIPT_COUNT


def code_points(texts: Sequence[str]) -> tuple[Array, Array]:
    """All the texts' code points in one array, and the n + 1 places where texts begin and end."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    return codes, np.array([0, *map(len, texts)], np.int64).cumsum()


@cache
def character_table() -> Array:
    """For each code point, `folded code point << KIND_BITS | kind`.

    Folding removes width, case and the difference between traditional and simplified Chinese.
    It is one character for one, so that places in a text stay true.
    """
    folded = np.arange(TABLE_SIZE, dtype=np.uint32)
    kinds = np.full(TABLE_SIZE, MARK, np.uint32)
    by_rule = np.zeros(0x10000, bool)
    for start, stop in [*_HAN, _HANGUL]:
        kinds[start:stop], by_rule[start:stop] = SIGN, True
    by_rule[slice(*_PRIVATE)] = True
    codes = np.flatnonzero(~by_rule)
    characters = [_fold(chr(code)) for code in codes.tolist()]
    folded[codes] = code_points(characters)[0]
    kinds[codes] = [_kind(unicodedata.category(character)) for character in characters]
    for start, stop in [*_HAN, *_OTHER_SIGNS]:
        kinds[(kinds == LETTER) & (folded >= start) & (folded < stop)] = SIGN
    kinds[0xFE00:0xFE10] = INVISIBLE  # variation selectors
    return _simplified()[folded] << KIND_BITS | kinds


@cache
def script_table() -> Array:
    """For each code point, its script, or NO_SCRIPT if it is no letter."""
    table = character_table()
    places = np.searchsorted(list(_SCRIPT_STARTS), table >> KIND_BITS, side="right") - 1
    scripts = np.array(list(_SCRIPT_STARTS.values()), np.uint8)[places]
    scripts[table & (1 << KIND_BITS) - 1 < SIGN] = NO_SCRIPT
    return scripts


def _fold(character: str) -> str:
    plain = unicodedata.normalize("NFKC", character)
    return (plain if len(plain) == 1 else character).lower()[0]


@cache
def _kind(category: str) -> int:
    if category[0] == "Z" or category == "Cc":
        return SPACE
    if category == "Cf":
        return INVISIBLE
    return {"L": LETTER, "M": LETTER, "N": DIGIT}.get(category[0], MARK)


def _simplified() -> Array:
    import opencc

    table = np.arange(TABLE_SIZE, dtype=np.uint32)
    han = table[0x3400:0xA000]
    # Line breaks keep OpenCC from reading neighbours in the table as phrases.
    lines = "\n".join(han.tobytes().decode("utf-32-le"))
    han[:] = code_points(opencc.OpenCC("t2s").convert(lines).split("\n"))[0]
    return table
