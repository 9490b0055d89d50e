"""A desk's own labels: a pasted list, or a sheet with a row for each."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from classifier.errors import UserError, gettext_noop
from classifier.files import limits
from classifier.files.decoding import read_text
from classifier.files.keyword_lists import list_rows
from classifier.files.rows import Source
from classifier.files.sources import source_file
from classifier.files.tables import empty_file
from classifier.files.text import label_key
from classifier.han import HAN

_HEADINGS = {
    "name": r"(label|topic|category|section|tag)s?( name)?|name|"
    r"(标签|分类|栏目|类别)名?称?|名称|標籤|名稱",
    "parent": r"parent( (label|name|code|category))?|broader|"
    r"(上级|父级?|上級)(标签|分类|栏目|名称|代码|类)?",
    "description": r"description|definition|scope note|说明|描述|定义|說明|定義",
    "code": r"q?code|代码|编码|编号|代碼|編碼",
    "others": r"(other names?|alias(es)?|synonyms?|[别別][名称]|其他名称|同义词|简称) ?\d*",
    "zh": r"chinese( name)?|(name )?\(?zh(-\w+)?\)?|中文(名称?)?",
    "en": r"english( name)?|(name )?\(?en(-\w+)?\)?|英文(名称?)?",
    "level": r"level ?\d|[一二三四五六1-6]级(标签|分类|栏目|类目)?",
}
_HEADING_ROWS = 5
_BULLET = re.compile(r"[-*+] +|[•·] *|\d{1,3}(?:[.)] +|[、．）] *|\.(?=[^\x00-\x7f]))")
# What is in quotation marks or brackets is never cut.
_PIECE = r"""(?:"[^"\n]{1,200}"|“[^”\n]{1,200}”|[(（][^)）\n]{1,200}[)）]|[^%s])+"""
_ITEM = re.compile(_PIECE % "\t;；，|｜")
_PART = re.compile(_PIECE % ",、")
_PART_OF_CHINESE = re.compile(_PIECE % "、")
# The end of "crime, law and justice" or of "犯罪、法律与司法".
_LAST_OF_A_PHRASE = re.compile(rf"\b(and|or)\s|\s&\s|[{HAN}]{{2}}[和与與及][{HAN}]{{2}}")
_LONGEST_PHRASE = 4


@dataclass
class ListedLabel:
    name: str
    parent: str = ""  # Its name or its code.
    description: str = ""
    code: str = ""
    other_names: list[str] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)  # By language: "zh" or "en".


def parse_labels(text: str) -> list[ListedLabel]:
    """A line goes under the last one that is indented less. Cells of a sheet may be pasted too."""
    lines = [(n, line) for n, line in enumerate(text.replace("\0", "").splitlines(), 1)]
    lines = [(number, line) for number, line in lines if line.strip()]
    _check_count(len(lines))
    cells = [(number, [cell.strip() for cell in line.split("\t")]) for number, line in lines]
    if len(lines) > 1 and "\t" in lines[0][1].strip() and (listed := _by_headings(cells)):
        return listed
    outline = []
    for number, line in lines:
        indent = line[: len(line) - len(line.lstrip())].replace("\u3000", "  ").expandtabs(4)
        names = split_names(line, is_alone=len(lines) == 1)
        outline += [(number, len(indent), name) for name in names]
    return _nested(outline)


def split_names(line: str, is_alone: bool = True) -> list[str]:
    """Among other lines, an English comma is part of a name, as in "Washington, D.C."."""
    names = []
    for item in _ITEM.findall(line):
        cuts_commas = is_alone or re.search(f"[{HAN}]", item)
        item = item.strip()
        item = item[bullet.end() :] if (bullet := _BULLET.match(item)) else item
        parts = (_PART if cuts_commas else _PART_OF_CHINESE).findall(item)
        is_phrase = 1 < len(parts) <= _LONGEST_PHRASE and _LAST_OF_A_PHRASE.search(parts[-1])
        names += [item] if is_phrase else parts
    tidy = (re.sub(r'^["“](.*)["”]$', r"\1", name.strip(" \u3000,。")) for name in names)
    return [name for name in tidy if label_key(name)]


def read_labels(source: Source) -> list[ListedLabel]:
    """With no headings, a row has one name, and one that is further right goes under it."""
    rows = [(number, cells) for number, cells in list_rows(source) if any(cells)]
    _check_count(len(rows) - _HEADING_ROWS)
    listed = _by_headings(rows)
    if listed is None and (file := source_file(source)).suffix == ".txt":
        listed = parse_labels(read_text(file))
    if listed is None:
        outline = [(n, at, cell) for n, cells in rows for at, cell in enumerate(cells) if cell]
        if len(outline) > len(rows) > 1:
            raise UserError(
                gettext_noop(
                    "%(name)s has several columns, so it needs headings: name, and any of parent, "
                    "description, code and other names."
                ),
                name=source.name,
            )
        listed = _nested((n, at if len(rows) > 1 else 0, cell) for n, at, cell in outline)
    if not listed:
        raise empty_file(source.name)
    return listed


def _nested(outline: Iterable[tuple[int, int, str]]) -> list[ListedLabel]:
    """From each name's line, indent and text."""
    listed: list[tuple[int, ListedLabel]] = []
    above: list[tuple[int, str]] = []
    for number, indent, name in outline:
        while above and above[-1][0] >= indent:
            above.pop()
        listed.append((number, ListedLabel(name, above[-1][1] if above else "")))
        above.append((indent, name))
    return _checked(listed)


def _by_headings(rows: list[tuple[int, list[str]]]) -> list[ListedLabel] | None:
    for place, (_, headings) in enumerate(rows[:_HEADING_ROWS]):
        roles = list(map(_role, headings))
        # 英文 and English may well be labels themselves.
        needed = 1 if not place and "name" in roles else 2
        if {"name", "level", "zh", "en"} & set(roles) and sum(map(bool, roles)) >= needed:
            path: list[str] = []
            body = rows[place + 1 :]
            return _checked([(n, one) for n, cells in body for one in _row(roles, cells, path)])
    return None


def _role(heading: str) -> str:
    key = label_key(heading.replace("_", " "))
    return next((role for role, words in _HEADINGS.items() if re.fullmatch(words, key)), "")


def _row(roles: list[str], cells: list[str], path: list[str]) -> list[ListedLabel]:
    """With a column for each level, `path` is the row above, from which empty cells are filled."""
    pairs = list(zip(roles, cells, strict=False))
    said = {role: cell for role, cell in reversed(pairs) if cell}
    names = {role: cell for role, cell in pairs if role in ("zh", "en") and cell}
    levels = [cell for role, cell in pairs if role == "level"]
    listed = []
    for depth, name in enumerate([*levels, said.get("name", "")]):
        if name and path[depth : depth + 1] != [name]:
            path[depth:] = [""] * (depth - len(path)) + [name]
        if name:
            listed.append(ListedLabel(name, next(filter(None, reversed(path[:depth])), "")))
    listed = listed or [ListedLabel(name) for name in list(names.values())[:1]]
    for label in listed[-1:]:
        label.parent, label.names = said.get("parent", label.parent), names
        label.description, label.code = said.get("description", ""), said.get("code", "")
        others = (cell for role, cell in pairs if role == "others")
        label.other_names = [n for c in others for one in c.splitlines() for n in split_names(one)]
    return listed


def _checked(listed: list[tuple[int, ListedLabel]]) -> list[ListedLabel]:
    parents: dict[str, str] = {}
    for number, label in listed:
        longest = max(map(len, [label.name, *label.other_names, *label.names.values()]))
        if longest > limits.MAX_LABEL_CHARACTERS:
            template = gettext_noop("Line %(row)s has a name of over %(limit)s characters.")
            raise UserError(template, row=number, limit=limits.MAX_LABEL_CHARACTERS)
        first = parents.setdefault(label_key(label.name), label.parent) if label.parent else ""
        if label_key(first) != label_key(label.parent):
            template = gettext_noop(
                "Line %(row)s puts “%(name)s” under “%(parent)s”, but it is under “%(other)s” "
                "already. Each label needs a name of its own."
            )
            raise UserError(template, row=number, name=label.name, parent=label.parent, other=first)
    _check_count(len({label_key(label.name) for _, label in listed}))
    return [label for _, label in listed]


def _check_count(count: int) -> None:
    if count > limits.MAX_LABELS:
        template = gettext_noop("The list is too long: a field can have %(limit)s labels.")
        raise UserError(template, limit=limits.MAX_LABELS)
