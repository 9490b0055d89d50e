"""What a column's values say about it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from classifier.files.dates import parse_date
from classifier.files.labels import ANY_SEPARATOR, WHOLE_NUMBER

_NUMBER = re.compile(r"[-+]?\d[\d.,]*(?:e[-+]?\d+)?%?", re.I)
LINK = re.compile(r"https?://\S+", re.I)
_CODE = re.compile(r"(?=\D*\d)[A-Za-z0-9_.:/-]+|[\w .:/\\&-]{1,200}\.(txt|html?|docx?|json|xml)")
_KEYWORDS = re.compile(r'[^,|;。，]{1,16}(?:[,|;][^\s,|;。，][^,|;。，]{0,15})+|\[["\'].*["\']\]')
FLAGS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}
FEW_ROWS = 30
_LOOKED_AT = 100
_LONGEST_LABEL = 48


def width(text: str) -> int:
    """Length as the eye sees it: a Han character counts for two letters."""
    return (len(text) + len(text.encode(errors="replace"))) // 2


def kind_of(value: str) -> str:
    if not re.fullmatch(r"\d+(\.\d+)?", value) and parse_date(value, day_first=True):
        return "date"
    if _NUMBER.fullmatch(value):
        return "number"
    if LINK.fullmatch(value):
        return "link"
    return "code" if _CODE.fullmatch(value) else "words"


@dataclass
class Values:
    """One column of the sample."""

    index: int
    cells: list[str]

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))

    @cached_property
    def spread(self) -> list[str]:
        return self.filled[:: len(self.filled) // _LOOKED_AT + 1]

    @cached_property
    def kind(self) -> str:
        kinds = Counter(map(kind_of, self.spread))
        if not kinds:
            return "empty"
        kind, count = kinds.most_common(1)[0]
        if count >= 0.8 * len(self.spread):
            return kind
        return "words" if "words" in kinds else "code"

    @cached_property
    def width(self) -> float:
        return median(map(width, self.spread)) if self.spread else 0

    @cached_property
    def distinct(self) -> int:
        return len(set(self.filled))

    @property
    def is_unique(self) -> bool:
        return self.distinct == len(self.filled) > 1

    @cached_property
    def is_keywords(self) -> bool:
        return sum(bool(_KEYWORDS.fullmatch(v)) for v in self.spread) > 0.6 * len(self.spread)

    @cached_property
    def is_flags(self) -> bool:
        return sum(value.lower() in FLAGS for value in self.filled) > 0.98 * len(self.filled)

    @property
    def is_prose(self) -> bool:
        varied = self.distinct > len(self.filled) / 2 or self.width > _LONGEST_LABEL
        return self.kind == "words" and self.width >= 12 and varied and not self.is_keywords

    @cached_property
    def may_be_labels(self) -> bool:
        whole = sum(bool(WHOLE_NUMBER.fullmatch(value)) for value in self.spread)
        if self.kind == "number" and whole < 0.75 * len(self.spread) and not self._lists_numbers():
            return False
        if self.kind in ("empty", "date", "link"):
            return False
        parts = [part for value in self.filled for part in ANY_SEPARATOR.split(value[:500])]
        if median(map(width, parts)) > _LONGEST_LABEL:
            return False
        return len(self.filled) <= FEW_ROWS or len(set(parts)) <= len(parts) / 2

    def _lists_numbers(self) -> bool:
        return all(re.fullmatch(r"\d{1,3}(,\d{1,2})*", value) for value in self.spread)

    def mirrors(self, other: "Values") -> bool:
        """Whether the two are the same labels, such as a number and its name."""
        if self.distinct != other.distinct:
            return False
        pairs = set(zip(self.cells, other.cells, strict=True))
        return len(pairs) == len(set(self.cells)) == len(set(other.cells))


def by_column(rows: list[list[str]], count: int) -> list[Values]:
    return [Values(i, [row[i] if i < len(row) else "" for row in rows]) for i in range(count)]


def names_of(codes: Values, names: Values) -> bool:
    coded = codes.kind in ("number", "code") and names.kind == "words"
    return coded and codes.mirrors(names)


def without_codes(columns: list[Values]) -> list[Values]:
    """Of a label's number and its name, the name; of two copies, the first."""
    kept: list[Values] = []
    for column in columns:
        is_code = any(names_of(column, other) for other in columns)
        if not is_code and not any(column.cells == other.cells for other in kept):
            kept.append(column)
    return kept
