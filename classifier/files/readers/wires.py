"""What news agencies send: NewsML-G2, the older NewsML 1, NITF, and Xinhua's CNML."""

import re
from base64 import b64decode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import Element

from classifier.errors import UserError, gettext_noop
from classifier.files.labels import flat_cell
from classifier.files.readers.streams import TextFile
from classifier.files.readers.xml_stream import Ancestry, elements, local_name, paragraphs, words
from classifier.files.rows import ROLES
from classifier.files.tables import Records, Table
from classifier.files.text import plain_text
from classifier.files.writers.ninjs import topic_code, withdrawal

Item = dict[str, Any]
_SIGNATURE = re.compile(
    r"<(?:\w+:)?(?:nitf|NewsML|CNML)[\s>]|[\"']http://iptc\.org/std/nar/|<newsMessage[\s>]"
)
_HEADER = [*ROLES, "byline", "keywords", "names", "language", "embargoed"]
# Subjects that are places, people or organisations, rather than topics. The last is Reuters' place.
_NAMED_THING = re.compile(
    r"geo|poi\b|person|organi[sz]ation|company|country|city|event|cptType:5$", re.I
)
_MEDIA = re.compile("picture|photo|image|graphic|video|audio|animat", re.I)
_NOT_TEXT = UserError(gettext_noop("The item is a picture, a video or a sound, and no story."))
_REPLACED = UserError(gettext_noop("A later version of the item replaces or withdraws it."))
_NOT_THE_STORY = {"media", "figure", "header", "footer", "aside", "head", "body.head", "body.end"}


def is_wire(text: TextFile) -> bool:
    start = re.sub(r"<!--.*?(?:-->|\Z)", "", text.head(100_000), flags=re.S)
    return bool(_SIGNATURE.search(start[:4096]))


def read_wire(text: TextFile) -> Table:
    roles = {role: role for role in ROLES}
    return Table(text.name, "newswire", _Wire(text), text.share_read, text.encoding, _HEADER, roles)


def share_versions(tables: Iterable[Table]) -> None:
    """An agency sends each update or kill of a story as a file of its own."""
    wires = [table.records for table in tables if isinstance(table.records, _Wire)]
    latest = _highest(pair for wire in wires for pair in wire.latest.items())
    for wire in wires:
        wire.latest = latest


class _Wire:
    """A file's rows. Of each story, only the latest version is a document."""

    def __init__(self, text: TextFile) -> None:
        self.text = text

    def __call__(self) -> Records:
        for number, element in enumerate(self._items(), 1):
            story, version = _version(element)
            item = _READERS[element.tag](element)
            for column in ("keywords", "names"):
                item[column] = flat_cell(item.get(column))
            problem = withdrawal(item) or (_NOT_TEXT if item.get("is_media") else None)
            problem = problem or (_REPLACED if version < self.latest.get(story, 0) else None)
            yield number, problem or [item.get(column) for column in _HEADER]

    @cached_property
    def latest(self) -> dict[str, int]:
        return _highest(map(_version, self._items()))

    def _items(self) -> Iterator[Element]:
        for _, element in elements(self.text, _is_item):
            for inner in element.iter():
                inner.tag = local_name(inner.tag)
            yield element


def _is_item(path: Ancestry) -> bool:
    """Outside CNML, an <Item> is only a wrapper."""
    tag = local_name(path[-1].tag)
    return tag in _READERS and (tag != "Item" or local_name(path[0].tag) == "CNML")


def _highest(versions: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Only of stories that have more than a first version."""
    highest: dict[str, int] = {}
    for story, version in versions:
        if story and version > highest.get(story, 1):
            highest[story] = version
    return highest


def _version(item: Element) -> tuple[str, int]:
    """What all versions of a story share, and this one's number. NITF numbers none."""
    if item.tag == "nitf":
        withdrawn = withdrawal({"pubstatus": _attribute(item, ".//docdata", "management-status")})
        return _attribute(item, ".//doc-id", "id-string"), 2 if withdrawn else 1
    story, number = item.get("guid", ""), item.get("version", "")
    if (named := item.find("Identification/NewsIdentifier")) is not None:
        story = "".join(words(named.find(tag)) for tag in ("ProviderId", "DateId", "NewsItemId"))
        number = words(named.find("RevisionId"))
    return story, int(number) if re.fullmatch(r"[0-9]{1,30}", number) else 1


def _newsml_g2(item: Element) -> Item:
    language = _attribute(item, "contentMeta/language", "tag") or item.get("xml:lang", "")
    asserted = {_code(one): one for one in item.iterfind("assert")}

    def name(concept: Element | None) -> str:
        """In the item's language. Without a name, the code finds the label that has it."""
        if concept is None:
            return ""
        names = concept.findall("name") or asserted.get(_code(concept), concept).findall("name")
        names.sort(key=lambda one: one.get("xml:lang", language)[:2] != language[:2])
        names.sort(key=lambda one: one.get("role", "").endswith(("mnemonic", "short")))
        return _first(map(words, names)) or _code(concept)

    subjects = item.findall("contentMeta/subject")
    things = [s for s in subjects if _NAMED_THING.search(_kind(s))]
    headlines = sorted(item.findall("contentMeta/headline"), key=lambda one: "role" in one.attrib)
    nitf = item.find("contentSet/inlineXML/nitf")
    inner = {} if nitf is None else _nitf(nitf)
    bodies = [*item.iterfind("contentSet/inlineXML"), *item.iterfind("contentSet/inlineData")]
    bodies = [one for one in bodies if re.match(r"$|text|.*(ml|nitf)", one.get("contenttype", ""))]
    dates = ("itemMeta/firstCreated", "contentMeta/contentCreated", "itemMeta/versionCreated")
    outer = {
        "id": item.get("guid"),
        "title": _first(map(words, headlines)),
        "text": inner.get("text")
        or _first(map(_story, [*bodies, *item.iterfind("contentMeta/description")])),
        "label": [name(subject) for subject in subjects if subject not in things],
        "names": list(map(name, things)),
        "date": _first(words(item.find(path)) for path in dates),
        "source": words(item.find("itemMeta/provider/name"))
        or words(item.find("rightsInfo/copyrightHolder/name"))
        or name(item.find("itemMeta/provider")).removeprefix("nprov:"),
        "byline": words(item.find("contentMeta/by")) or name(item.find("contentMeta/creator")),
        "keywords": list(map(words, item.iterfind("contentMeta/keyword"))),
        "language": language,
        "embargoed": words(item.find("itemMeta/embargoed")),
        "pubstatus": _term(item, "itemMeta/pubStatus"),
        "is_media": _MEDIA.match(_term(item, "itemMeta/itemClass")),
    }
    return inner | {column: value for column, value in outer.items() if value}


def _newsml_1(item: Element) -> Item:
    nitf = item.find(".//nitf")
    inner = {} if nitf is None else _nitf(nitf)
    for part in item.iter("NewsComponent"):
        if _attribute(part, "Role", "FormalName").lower() == "caption":
            part.clear()
    text = inner.get("text") or _first(map(_story, item.iter("DataContent")))
    codes = [one.get("FormalName", "") for one in item.iterfind(".//SubjectCode/*")]
    outer = {
        "id": words(item.find(".//NewsItemId")),
        "title": words(item.find(".//HeadLine")),
        "text": text,
        "is_media": not text and _MEDIA.match(_attribute(item, ".//MediaType", "FormalName")),
        "label": [f"subj:{code}" if code.isdecimal() else code for code in codes],
        "date": words(item.find(".//FirstCreated")),
        "source": _attribute(item, ".//Provider/Party", "FormalName"),
        "byline": words(item.find(".//ByLine")),
        "keywords": list(map(words, item.iter("KeywordLine"))),
        "language": _attribute(item, ".//Language", "FormalName"),
        "pubstatus": _attribute(item, "NewsManagement/Status", "FormalName"),
    }
    return inner | {column: value for column, value in outer.items() if value}


def _nitf(item: Element) -> Item:
    labels = []
    for subject in item.iter("tobject.subject"):
        names = [subject.get(f"tobject.subject.{part}") for part in ("type", "matter", "detail")]
        number = subject.get("tobject.subject.refnum", "")
        labels += list(filter(None, names)) or ([f"subj:{number}"] if number.strip("0") else [])
    classifiers = [words(one) or one.get("value", "") for one in item.iter("classifier")]
    metas = item.iterfind("head/meta")
    categories = [m.get("content", "") for m in metas if m.get("name", "").endswith("category")]
    dates = (("date.issue", "norm"), ("pubdata", "date.publication"), ("story.date", "norm"))
    return {
        "id": _attribute(item, ".//doc-id", "id-string"),
        "title": words(item.find(".//hl1")) or words(item.find("head/title")),
        "text": _first(map(_story, [*item.iter("body.content"), *item.iter("abstract")])),
        "label": labels or classifiers or categories,
        "date": _first(_attribute(item, f".//{tag}", name) for tag, name in dates),
        "link": _attribute(item, ".//pubdata", "ex-ref"),
        "source": words(item.find(".//distributor"))
        or _attribute(item, ".//doc.copyright", "holder"),
        "byline": " ".join(" ".join(t for e in item.iter("byline") for t in e.itertext()).split()),
        "keywords": [one.get("key", "") for one in item.iter("keyword")],
        "language": item.get("xml:lang"),
        "pubstatus": _attribute(item, ".//docdata", "management-status"),
    }


def _cnml(item: Element) -> Item:
    return {
        "title": words(item.find(".//Titles/HeadLine")),
        "text": _first(map(_story, item.iter("DataContent"))),
        "label": [words(code.find("Name")) for code in item.iterfind(".//SubjectCode/MainCode")],
        "date": words(item.find(".//FirstCreateTime")),
        "byline": words(item.find(".//Creators//FullName")),
        "keywords": list(map(words, item.iterfind(".//Keywords/Keyword"))),
    }


def _story(body: Element) -> str:
    """Without its pictures' captions, and without the header, where agencies list its subjects."""
    if body.get("encoding", "").endswith("base64"):
        with suppress(ValueError):
            return plain_text(b64decode(body.text or "").decode()).strip()
        return ""
    if not len(body):
        return plain_text(body.text or "").strip()
    for element in body.iter():
        if element.tag in _NOT_THE_STORY:
            element.text, element[:] = None, []
    return paragraphs(body)


def _code(concept: Element) -> str:
    return concept.get("qcode") or topic_code(concept.get("uri", "")) or concept.get("literal", "")


def _kind(subject: Element) -> str:
    return subject.get("type") or subject.get("typeuri") or subject.get("qcode", "")


def _term(item: Element, path: str) -> str:
    """The last part of a code, or of its address: "canceled" for "stat:canceled"."""
    code = _attribute(item, path, "qcode") or _attribute(item, path, "uri")
    return re.split("[:/]", code.strip())[-1]


def _attribute(item: Element, path: str, name: str) -> str:
    return _first(one.get(name, "") for one in item.iterfind(path))


def _first(values: Iterable[str]) -> str:
    return next(filter(None, values), "")


_READERS = {"newsItem": _newsml_g2, "NewsItem": _newsml_1, "nitf": _nitf, "Item": _cnml}
