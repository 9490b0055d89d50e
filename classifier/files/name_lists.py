"""Label names as people write them down."""

import csv
import json
import re
from collections.abc import Iterable

from classifier.errors import UserError, gettext_noop
from classifier.files.columns.header import known_roles
from classifier.files.tables import cell_text

LabelNames = list[str] | dict[str, str]

_CODE = r"[A-Za-z]{0,3}\d+"
_BETWEEN = r"(?:\s*[\t:：=,，;、.)]\s*|\s+-\s+|\s+)"
_CODE_FIRST = re.compile(rf"(?P<code>{_CODE}){_BETWEEN}(?P<name>\S.*)")
_CODE_LAST = re.compile(rf"(?P<name>.*?\S){_BETWEEN}(?P<code>\d+)")
_ANY_PAIR = re.compile(r"(?P<code>[^\t=]+?)\s*[\t=]\s*(?P<name>\S.*)")
# Its address and name.
ANNIF_SUBJECT = re.compile(r"^(<\w+:[^\s<>]+>|https?://\S+)(?:\t([^\t\n]*))?", re.M)
ANNIF_VOCABULARY = re.compile(r"uri,(?:notation,)?label_\w")  # The header of its CSV form.
_HEADINGS = {"label", "labels", "class", "category", "name", "标签", "类别", "分类", "名称"}
_LONGEST_ITEM = 500


def parse_label_names(text: str) -> LabelNames:
    """Names in order ("新闻, 体育", or one a line), or by code ("0 新闻", "体育: 1", JSON)."""
    text = text.strip().lstrip("\ufeff")
    if (from_json := _from_json(text)) is not None:
        return from_json
    if ANNIF_SUBJECT.match(text) and "\t" in text:
        return _by_address(ANNIF_SUBJECT.findall(text))
    if ANNIF_VOCABULARY.match(text):
        header, *rows = csv.reader(text.splitlines())
        # It has a column for each language.
        at = next(at for at, name in enumerate(header) if name.startswith("label_"))
        return _by_address((row[0], row[at]) for row in rows if len(row) > at)
    items = text.splitlines()
    if len(items) == 1:
        items = re.split(r"[,，、;；|\t]", text.strip("[]{}"))
        if len(items) == 1:
            items = re.findall(r"(?:\d+[.:：=]? +)?\S+", text)
    items = [item.strip(" \t\u3000,，;；'\"")[:_LONGEST_ITEM] for item in items]
    items = list(filter(None, items))
    for pattern in (_CODE_FIRST, _CODE_LAST, _ANY_PAIR):
        pairs = [pattern.fullmatch(item) for item in items]
        if pairs[1:] and (pairs[0] is None or _is_header(items[0])) and all(pairs[1:]):
            pairs = pairs[1:] if _is_header(items[0]) or len(pairs) > 3 else pairs
        if pairs and all(pairs):
            return _by_code((p["code"], p["name"].strip("'\"")) for p in pairs if p)
    return items[1:] if items and items[0].lower() in _HEADINGS else items


def _is_header(item: str) -> bool:
    words = re.split(r"[\s,，;]+", item)
    return bool(known_roles(words) & {"label", "id"}) and not any(map(str.isdecimal, item))


def _from_json(text: str) -> LabelNames | None:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if isinstance(found, list):
        return [cell_text(name) for name in found]
    if not isinstance(found, dict):
        return None
    pairs = [(key, cell_text(value)) for key, value in found.items()]
    names_first = all(value.isdecimal() for _, value in pairs)
    return _by_code((value, key) if names_first else (key, value) for key, value in pairs)


def _by_address(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    return _by_code((f"<{address.strip('<>')}>", name.strip()) for address, name in pairs if name)


def _by_code(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    names: dict[str, str] = {}
    for code, name in pairs:
        if names.setdefault(code, name) != name:
            raise UserError(
                gettext_noop("The label %(code)s is given two names: %(first)s and %(second)s."),
                code=code,
                first=names[code],
                second=name,
            )
    return names
