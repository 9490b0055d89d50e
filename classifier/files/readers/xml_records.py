"""XML of repeated records, with or without a root, such as Sogou's <doc> or a database's <row>."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element

from classifier.files.columns.names import meaning
from classifier.files.labels import flat_cell
from classifier.files.readers.json_shapes import KeyedRecords, name_of
from classifier.files.readers.streams import TextFile
from classifier.files.readers.xml_stream import Ancestry, elements, local_name, paragraphs
from classifier.files.tables import Records, Table, unknown_format

_SAMPLE_CHARACTERS = 500_000
_MARKUP = {"p", "para", "paragraph", "br", "div", "blockquote", "ul", "h2", "h3"}
_FIELD_ROLES = ("text", "title", "label", "id")
_ALSO_HTML = ("article", "section")
# MySQL, Solr and their like write <field name="title"> for <title>.
_FIELDS = {"field", "column", "col", "property", "str", "arr", "int", "long", "date"}
_NOT_RECORDS = {"Workbook", "wordDocument", "document-content", "svg", "schema"}
Level = list[Element]  # The elements that have one path.


def read_records(text: TextFile) -> Table:
    top = Element("")
    top[:] = [element for _, element in elements(text, lambda path: True, _SAMPLE_CHARACTERS)]
    depth, model = _find_records(text.name, top)
    keys, columns = set(map(_key, model)), KeyedRecords(text.name)

    def is_record(element: Element) -> bool:
        """It may be a <brief> among <story> elements."""
        return element.tag == model.tag or len(keys.intersection(map(_key, element))) > 1

    def records() -> Records:
        found = elements(text, lambda path: len(path) == depth)
        for number, (path, element) in enumerate((f for f in found if is_record(f[1])), 1):
            cells = columns.cells(_groups(path) | _record(element))
            yield number, list(map(flat_cell, cells)) or [""]

    return Table(text.name, "xml", records, text.share_read, text.encoding, columns.header)


def _find_records(name: str, top: Element) -> tuple[int, Element]:
    """The depth of the records, and the fullest of them. They repeat, and hold most of the text."""
    levels = [[top]]
    while children := _children(e for e in levels[-1] if not _is_leaf(e)):
        levels.append(max(children.values(), key=_volume))
    if len(levels) == 1 or local_name(levels[1][0].tag) in _NOT_RECORDS:
        raise unknown_format(name, "XML")
    repeated = [n for n in range(1, len(levels)) if len(levels[n]) > len(levels[n - 1])]
    # <section name="sport"> repeats too, but only groups the records.
    while repeated[1:] and _only_groups(levels[repeated[0]][0], levels[repeated[1]][0]):
        repeated.pop(0)
    lone = (n for n in range(1, len(levels)) if _names_a_text(levels[n][0]))
    depth = repeated[0] if repeated else next(lone, 0)
    siblings = _children(levels[depth - 1]).values() if depth else []
    # Fields that repeat with no element around each record cannot be told from a list of texts.
    unwrapped = _is_leaf(levels[depth][0]) and sum(len(s) > 1 for s in siblings) > 2
    if not depth or unwrapped:
        raise unknown_format(name, "XML")
    return depth, max(levels[depth], key=len)


def _children(parents: Iterable[Element]) -> dict[str, Level]:
    children = defaultdict(list)
    for parent in parents:
        for child in parent:
            children[_key(child)].append(child)
    return children


def _volume(level: Level) -> int:
    inner = (one for element in level for one in element.iter())
    return sum(len((e.text or "").strip()) + sum(map(len, e.attrib.values())) for e in inner)


def _only_groups(outer: Element, inner: Element) -> bool:
    has_fields = bool(inner.attrib) or not _is_leaf(inner)
    return has_fields and not _names_a_text(outer, besides=inner.tag)


def _names_a_text(element: Element, besides: str = "") -> bool:
    fields = (_key(child) for child in element if child.tag != besides and _is_leaf(child))
    return any(meaning(key)[0] in ("text", "title") for key in fields)


def _key(element: Element) -> str:
    tag = local_name(element.tag)
    return element.get("name", tag) if tag.lower() in _FIELDS else tag


def _is_leaf(element: Element) -> bool:
    """Whether it holds a value or running text, rather than fields."""
    if not len(element):
        return True
    keys = [_key(child).lower() for child in element]
    if any(meaning(key)[0] in _FIELD_ROLES for key in keys if key not in _ALSO_HTML):
        return False
    texts = (element.text, *(child.tail for child in element))
    return any(text and not text.isspace() for text in texts) or not _MARKUP.isdisjoint(keys)


def _attributes(attributes: dict[str, str]) -> dict[str, Any]:
    return {k: v for k, v in attributes.items() if not k.startswith(("xmlns", "xsi:"))}


def _groups(path: Ancestry) -> dict[str, Any]:
    """What the elements around a record, but for the root, say about it."""
    return {local_name(tag): _attributes(attributes) for tag, attributes in path[1:-1]}


def _record(element: Element) -> dict[str, Any]:
    record = _attributes(element.attrib)
    if _is_leaf(element):
        return record | ({"text": text} if (text := _text(element)) else {})
    markup, counts = Element("div"), Counter(map(_key, element))
    values: dict[str, Any] = {key: [] for key, count in counts.items() if count > 1}
    for child in element:
        if (key := _key(child)).lower() in _MARKUP:
            markup.append(child)
        elif counts[key] > 1:
            values[key].append(_value(child))
        elif isinstance(value := _value(child), dict) and meaning(key) == ("text", 0):
            # <text><title/><body/></text> in one record may be a plain <text> in the next.
            body = next((name for name in value if meaning(name) == ("text", 0)), "")
            values[key] = value.pop(body, "")
            values |= {f"{key}.{name}": inner for name, inner in value.items()}
        else:
            values[key] = value
    return record | values | ({"text": paragraphs(markup)} if len(markup) else {})


def _value(element: Element) -> Any:
    if _is_leaf(element):
        attributes = {} if _key(element) == element.get("name") else _attributes(element.attrib)
        only = next(iter(attributes.values())) if len(attributes) == 1 else name_of(attributes)
        return _text(element) or only or ""
    inner, *others = set(map(_key, element))
    # A list, as in <categories><category>, but not <meta><category>.
    is_list = meaning(_key(element))[0] in ("label", "other") or not meaning(inner)[0]
    return list(map(_value, element)) if is_list and not others else _record(element)


def _text(element: Element) -> str:
    return paragraphs(element) if len(element) else (element.text or "").strip()
