"""What news agencies send: NewsML-G2, the older NewsML 1, and NITF."""

import re
from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element

from classifier.files.labels import flat_cell
from classifier.files.readers.streams import TextFile
from classifier.files.readers.xml_stream import elements, local_name, paragraphs, words
from classifier.files.rows import ROLES
from classifier.files.tables import Records, Table
from classifier.files.text import plain_text
from classifier.files.writers.ninjs import topic_code, withdrawal

Item = dict[str, Any]
SIGNATURE = re.compile(
    r"<(?:\w+:)?(?:nitf|NewsML)[\s>]|[\"']http://iptc\.org/std/nar/|<newsMessage[\s>]"
)
_HEADER = [*ROLES, "byline", "keywords", "names", "language", "embargoed"]
# Subjects that are places, people or organisations, rather than topics.
_NAMED_THING = re.compile(r"geo|poi\b|person|organi[sz]ation|company|country|city|event", re.I)
_NOT_THE_STORY = {"media", "figure", "header", "footer", "aside", "head", "body.head", "body.end"}


def read_wire(text: TextFile) -> Table:
    def records() -> Records:
        found = elements(text, lambda path: local_name(path[-1].tag) in _READERS)
        for number, (_, element) in enumerate(found, 1):
            for inner in element.iter():
                inner.tag = local_name(inner.tag)
            item = _READERS[element.tag](element)
            for column in ("keywords", "names"):
                item[column] = flat_cell(item.get(column))
            yield number, withdrawal(item) or [item.get(column) for column in _HEADER]

    roles = {role: role for role in ROLES}
    return Table(text.name, "newswire", records, text.share_read, text.encoding, _HEADER, roles)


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
    things = [s for s in subjects if _NAMED_THING.search(s.get("type") or s.get("qcode", ""))]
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
        "pubstatus": local_name(_attribute(item, "itemMeta/pubStatus", "qcode")),
    }
    return inner | {column: value for column, value in outer.items() if value}


def _newsml_1(item: Element) -> Item:
    nitf = item.find(".//nitf")
    inner = {} if nitf is None else _nitf(nitf)
    codes = [one.get("FormalName", "") for one in item.iterfind(".//SubjectCode/*")]
    outer = {
        "id": words(item.find(".//NewsItemId")),
        "title": words(item.find(".//HeadLine")),
        "text": inner.get("text") or _first(map(_story, item.iter("DataContent"))),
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
    dates = (("date.issue", "norm"), ("pubdata", "date.publication"), ("story.date", "norm"))
    return {
        "id": _attribute(item, ".//doc-id", "id-string"),
        "title": words(item.find(".//hl1")) or words(item.find("head/title")),
        "text": _first(map(_story, [*item.iter("body.content"), *item.iter("abstract")])),
        "label": labels or classifiers,
        "date": _first(_attribute(item, f".//{tag}", name) for tag, name in dates),
        "link": _attribute(item, ".//pubdata", "ex-ref"),
        "source": words(item.find(".//distributor"))
        or _attribute(item, ".//doc.copyright", "holder"),
        "byline": " ".join(" ".join(t for e in item.iter("byline") for t in e.itertext()).split()),
        "keywords": [one.get("key", "") for one in item.iter("keyword")],
        "language": item.get("xml:lang"),
        "pubstatus": _attribute(item, ".//docdata", "management-status"),
    }


def _story(body: Element) -> str:
    """Without its pictures' captions, and without the header, where agencies list its subjects."""
    if not len(body):
        return plain_text(body.text or "").strip()
    for element in body.iter():
        if element.tag in _NOT_THE_STORY:
            element.text, element[:] = None, []
    return paragraphs(body)


def _code(concept: Element) -> str:
    return concept.get("qcode") or topic_code(concept.get("uri", "")) or concept.get("literal", "")


def _attribute(item: Element, path: str, name: str) -> str:
    return _first(one.get(name, "") for one in item.iterfind(path))


def _first(values: Iterable[str]) -> str:
    return next(filter(None, values), "")


_READERS = {"newsItem": _newsml_g2, "NewsItem": _newsml_1, "nitf": _nitf}
