"""From a label cell to names, and back."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from classifier.errors import gettext_noop
from classifier.files import limits
from classifier.files.rows import ChoiceError
from classifier.files.tables import SAMPLE_ROWS, cell_text, python_literal
from classifier.files.text import label_key, unescape
from classifier.han import HAN

_SURE_SEPARATOR = re.compile(r"[|｜;；]|(?<=>) (?=<)| (?=https?://)")  # Annif's addresses.
_COMMA = re.compile(r"[,，、]|\b#\b")  # doccano's CSV joins labels with #.
_BARE_COMMA = re.compile(r",(?!\s|\d{3}\b)")  # As programs write it, and names do not.
ANY_SEPARATOR = re.compile(r"[|｜;；,，、\n#]")
_KEYWORD_COMMA = re.compile(r"[，、\n]|(?<!\d),|,(?!\d{3}(?!\d))")
_HAN_GAP = re.compile(rf"[{HAN}]\s+[{HAN}]")
_CONJUNCTION = re.compile(r"\b(?:and|or)\b| & |\w[和与與及]\w")
WHOLE_NUMBER = re.compile(r"-?\d{1,9}(\.0+|\.?\d{0,20}[eE]\+0?\d)?")
_MISSING = {"nan", "NaN", "null", "NULL", "#N/A", "#VALUE!", "#REF!", "\\N"}
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")
_TUPLE_OR_SET = re.compile(r"[({]'.*',?[)}]")
_NUMPY_GAP = re.compile(r"(?<=')\s+(?=['\"])|(?<=[\d.])\s+(?=\d[\d.\s]{0,400}\])")
_LONGEST_CELL = 20_000
_CELLS_REMEMBERED = 50_000


def flat_cell(cell: Any) -> Any:
    """A list of names as one cell that reads back as exactly those; anything else as it is."""
    return _join(tuple(map(cell_text, cell))) if isinstance(cell, list | tuple) else cell


@lru_cache(maxsize=4096)
def _join(names: tuple[str, ...]) -> str:
    return "|".join(names) if all(map(_is_plain, names)) else cell_text(names)


@lru_cache(maxsize=_CELLS_REMEMBERED)
def _is_plain(name: str) -> bool:
    is_marked = ANY_SEPARATOR.search(name) or name.startswith(("[", "(", "{"))
    return not is_marked and _tidy(name) == name


def _tidy(name: str) -> str:
    name = name.strip().removeprefix("__label__")
    if not name[:1].isascii() and not name[0].isdecimal():
        return name
    if (found := WHOLE_NUMBER.fullmatch(name)) and found[1]:
        return cell_text(float(name))
    return "" if name in _MISSING else name


def _as_list(cell: str) -> list[str] | None:
    """The items of a list as JSON or Python writes one."""
    if cell.startswith('{"choices":'):  # In Label Studio's CSV.
        cell = cell.partition(":")[2].removesuffix("}").strip()
    if cell[:1] + cell[-1:] != "[]" and not _TUPLE_OR_SET.fullmatch(cell):
        return None
    try:
        items = json.loads(cell)
    except (ValueError, RecursionError):
        items = python_literal(_NUMPY_GAP.sub(",", cell))
    if not isinstance(items, list):
        return None
    # doccano marks spans as [start, end, label].
    names = [cell_text(i[-1] if isinstance(i, list) and i else i) for i in items]
    if len(names) > 2 and set(names) <= {"0", "1"}:  # A place for each label number.
        return [str(number) for number, name in enumerate(names) if name == "1"]
    return [_UNSTORABLE.sub("", name).strip() for name in names]


def _pieces(cell: str) -> list[str]:
    return [piece.strip() for piece in _SURE_SEPARATOR.split(unescape(cell))]


def _between(gap: str, counts: Counter[str]) -> re.Pattern[str] | None:
    """What finds a cell's labels, if the gap joins labels that also occur by themselves."""
    cells_with = defaultdict(list)
    for cell in counts:
        for part in set(cell.split(gap)):
            cells_with[part].append(cell)
    # A name such as Sci/Tech holds the gap too, but has a part that occurs nowhere else.
    names = [
        re.escape(cell)
        for cell in sorted(counts, key=len, reverse=True)
        if counts.keys().isdisjoint(parts := cell.split(gap))
        and any(all(cell in other for other in cells_with[part]) for part in parts)
    ]
    pattern = re.compile(f"(?:{'|'.join([*names, f'[^{gap}]+'])})(?![^{gap}])")
    joined = [parts for parts in map(pattern.findall, counts) if len(parts) > 1]
    lists = sum(all(part.strip() in counts for part in parts) for parts in joined)
    return pattern if lists > max(2, len(joined) / 3) else None


def _keyword_gap(sample: Sequence[str], gaps: bool) -> re.Pattern[str]:
    """Chinese keywords often have only spaces between them."""
    spaced = sum(bool(_HAN_GAP.search(cell)) for cell in sample)
    marked = sum(bool(ANY_SEPARATOR.search(cell)) for cell in sample)
    return re.compile(r"[\s,，、]") if gaps and spaced > marked else _KEYWORD_COMMA


class LabelSplitter:
    """Splits the cells of one column.

    A comma may also be part of a name, as in "crime, law and justice". It separates where the
    column shows that the parts have a life of their own. Keywords seldom recur, so between them
    a comma always separates.
    """

    def __init__(
        self,
        sample: Sequence[str],
        separator: str | None,
        *,
        gaps: bool = True,
        keywords: bool = False,
    ) -> None:
        self.separator = separator
        self.keyword_gap = _keyword_gap(sample, gaps) if keywords else None
        self.cells_by_part: Counter[str] = Counter()
        self.seen: set[str] = set()
        self.combinations: set[tuple[str, ...]] = set()
        counts = Counter(piece for cell in sample for piece in _pieces(cell[:_LONGEST_CELL]))
        if keywords:
            counts.clear()
        for piece in counts:
            self._learn(piece)
        with_commas = [c for c in counts if _COMMA.search(c) and not _CONJUNCTION.search(c)]
        recurring = sum(any(self._recurring(_COMMA.split(cell))) for cell in with_commas)
        too_few_to_recur = len(sample) < SAMPLE_ROWS / 20 and all(
            counts[cell] == 1 and ", " not in cell for cell in with_commas
        )
        self.between = next(filter(None, (_between(gap, counts) for gap in "\n /" if gaps)), None)
        self.commas_separate = recurring > len(with_commas) / 2 or too_few_to_recur

    def split(self, cell: str) -> list[str]:
        if len(cell) > _LONGEST_CELL:
            return [cell]
        if (items := _as_list(cell)) is not None:
            return items
        cell = unescape(cell)
        if self.separator is not None:
            parts = cell.split(self.separator) if self.separator else [cell]
        elif cell in _MISSING:
            parts = [cell]
        elif cell.startswith("__label__"):
            parts = cell.split("__label__")
        elif self.keyword_gap:
            parts = _SURE_SEPARATOR.split(cell)
            parts = parts if parts[1:] else self.keyword_gap.split(cell)
        elif self.between and not (_COMMA.search(cell) or _SURE_SEPARATOR.search(cell)):
            parts = self.between.findall(cell)
        else:
            parts = [name for piece in _pieces(cell) for name in self._weigh(piece)]
        return list(map(_tidy, parts))

    def _learn(self, cell: str) -> None:
        if cell not in self.seen and len(self.seen) < _CELLS_REMEMBERED:
            self.seen.add(cell)
            parts = tuple(map(label_key, ANY_SEPARATOR.split(cell)))
            if parts not in self.combinations:
                self.combinations.add(parts)
                self.cells_by_part.update(set(parts))

    def _recurring(self, parts: list[str]) -> list[bool]:
        return [self.cells_by_part[label_key(part)] > 1 for part in parts if part.strip()]

    def _weigh(self, cell: str) -> list[str]:
        self._learn(cell)
        if len(parts := ANY_SEPARATOR.split(cell)) == 1:
            return parts
        recurring = self._recurring(parts)
        if len(recurring) < 2:
            return [cell]
        if all(recurring) and not _CONJUNCTION.search(parts[-1]):
            return parts
        if _CONJUNCTION.search(cell):
            alone = all(part.strip() in self.seen for part in parts)
            return parts if alone or (self.commas_separate and all(recurring)) else [cell]
        is_list = self.commas_separate or any(recurring) or _BARE_COMMA.search(cell)
        return _COMMA.split(cell) if is_list else [cell]


class LabelBook:
    """The labels of one source: one spelling for each, and names in place of numbers."""

    def __init__(
        self, place: str, names: Mapping[str, str], every_number_named: bool, keywords: bool = False
    ) -> None:
        self.place, self.keywords = place, keywords
        self.names = {_code_key(code): name for code, name in names.items()}
        self.every_number_named = every_number_named
        self.spellings: dict[str, str] = {}
        self.spelling = lru_cache(maxsize=limits.MAX_KEYWORDS)(self._spelling)

    def labels(self, parts: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self.spelling, parts))))

    def _spelling(self, part: str) -> str:
        if not (key := label_key(part)):
            return ""
        code = _code_key(key) if self.names else key
        if self.every_number_named and code.isdecimal() and code not in self.names:
            raise ChoiceError(
                gettext_noop(
                    "%(name)s has the label %(label)s, but the %(count)s names given do not "
                    "cover it. Give a name for every number, from 0."
                ),
                name=self.place,
                label=part,
                count=len(self.names),
            )
        name = self.names.get(code, part)
        spelling = self.spellings.setdefault(key if name is part else label_key(name), name)
        limit = limits.MAX_KEYWORDS if self.keywords else limits.MAX_LABELS
        if len(self.spellings) > limit:
            raise ChoiceError(
                gettext_noop(
                    "%(name)s is over the limit of %(limit)s labels. "
                    "Check that the label column is the right one."
                ),
                name=self.place,
                limit=limit,
                **(
                    {} if self.keywords else {"option": "--field COL:keywords if they are keywords"}
                ),
            )
        return spelling


def _code_key(code: str) -> str:
    key = label_key(code)
    return (key.lstrip("0") or "0") if key.isdecimal() else key
