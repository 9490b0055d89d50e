"""A desk's own list of keywords: a row for each, with its kind and its other names if any."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

from classifier.errors import UserError, gettext_noop
from classifier.files import limits
from classifier.files.decoding import read_text
from classifier.files.formats import WORKBOOKS, find_format
from classifier.files.readers.sheets import read_workbook
from classifier.files.rows import Source
from classifier.files.sources import source_file
from classifier.files.tables import cell_text, damaged_file, empty_file
from classifier.files.text import label_key

_KINDS = {
    word: kind
    for kind, words in {
        "person": "person|people|per|人物|人名|人",
        "organisation": "organisation|organization|org|company|机构|组织|公司|企业|機構|組織",
        "place": "place|location|loc|gpe|地点|地名|地区|地點|地區",
        "": "other|none|topic|其他|其它|无",
    }.items()
    for word in words.split("|")
}
_HEADINGS = {
    "name": re.compile(
        r"(keyword|term|name|label|tag|entity)s?|关键[词字]|關鍵[詞字]|名称|词条|标签"
    ),
    "kind": re.compile(r"kind|type|category|类[型别]|种类|類[型別]"),
    "others": re.compile(
        r"(other[ _]names?|alias(es)?|synonyms?|english( name)?"
        r"|[别別][名称]|其他名称|同义词|简称|英文名?)"
        r" ?\d*"
    ),
}
_BETWEEN_NAMES = re.compile(r"[|｜;；，、\n]|,(?! ?(?:Inc|Ltd|Jr)\b|\d{3}\b)")
_HEADING_ROWS = 5


class Listed(NamedTuple):
    name: str
    kind: str | None  # None if the row does not say
    other_names: list[str]


def read_keywords(source: Source) -> list[Listed]:
    """With no headings, a row is a keyword and then, in any order, its kind and other names."""
    rows = [(number, cells) for number, cells in list_rows(source) if any(cells)]
    roles: list[str] = []
    for place, (_, cells) in enumerate(rows[:_HEADING_ROWS]):
        found = list(map(_role, cells))
        if "name" in found and (not place or sum(map(bool, found)) > 1):
            roles, rows = found, rows[place + 1 :]
            break
    if len(rows) > limits.MAX_KEYWORDS:
        raise UserError(
            gettext_noop("There are %(count)s keywords, and a field can have %(most)s."),
            count=len(rows),
            most=limits.MAX_KEYWORDS,
        )
    listed = [_listed(source, number, cells, roles) for number, cells in rows]
    if not (listed := [one for one in listed if label_key(one.name)]):
        raise empty_file(source.name)
    return listed


def _role(heading: str) -> str:
    return next(
        (role for role, words in _HEADINGS.items() if words.fullmatch(label_key(heading))), ""
    )


def _listed(source: Source, number: int, cells: list[str], roles: list[str]) -> Listed:
    if not roles:
        cells = list(filter(None, cells))
        roles = ["name", *("kind" if label_key(c) in _KINDS else "others" for c in cells[1:])]
    name, kind, others = "", None, []
    for role, cell in zip(roles, cells, strict=False):
        if role == "name" and not name:
            name = cell
        elif role == "kind" and cell:
            kind = _KINDS.get(label_key(cell), "")
        elif role in ("name", "others"):
            others += [other.strip() for other in _BETWEEN_NAMES.split(cell) if label_key(other)]
    if max(map(len, [name, *others])) > limits.MAX_LABEL_CHARACTERS:
        raise UserError(
            gettext_noop("Row %(row)s of %(name)s has a keyword of over %(limit)s characters."),
            row=number,
            name=source.name,
            limit=limits.MAX_LABEL_CHARACTERS,
        )
    return Listed(name, kind, others)


def list_rows(source: Source) -> Iterator[tuple[int, list[str]]]:
    file = source_file(source)
    limits.check_size(file.name, file.size, limits.MAX_WHOLE_BYTES)
    kind = find_format(file)
    if kind in WORKBOOKS:
        with ExitStack() as stack:
            for sheet in read_workbook(file, kind, stack)[:1]:
                for number, cells in sheet.records():
                    if isinstance(cells, UserError):
                        raise cells
                    yield number, [cell_text(cell).replace("\0", "").strip() for cell in cells]
        return
    if kind in ("zip", "docx", "json", "html", "feed"):
        raise damaged_file(source.name, ".csv")
    text = read_text(file).replace("\0", "")
    first_lines = text[:10_000].splitlines()[:20]
    separator = max("\t,;", key=lambda mark: sum(mark in line for line in first_lines))
    # In a plain list, a comma or a quotation mark is part of the name.
    is_table = file.suffix in (".csv", ".tsv") or separator == "\t"
    is_table |= sum(separator in line for line in first_lines) > len(first_lines) / 2
    quoting: Any = csv.QUOTE_MINIMAL if file.suffix in (".csv", ".tsv") else csv.QUOTE_NONE
    lines = io.StringIO(text, newline="")
    try:
        rows = csv.reader(lines, delimiter=separator if is_table else "\t", quoting=quoting)
        yield from ((rows.line_num, [cell.strip() for cell in cells]) for cells in rows)
    except csv.Error as error:
        raise damaged_file(source.name, ".csv") from error
