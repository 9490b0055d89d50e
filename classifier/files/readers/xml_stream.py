"""The elements of an XML file, one at a time.

Corpora and exports are often not quite XML: no root, bare ampersands, HTML's entities, control
characters. Those are mended on the way to the parser. It never sees a DTD, so it expands no entity.
"""

import html
import re
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

from classifier.errors import UserError, gettext_noop
from classifier.files import limits
from classifier.files.decoding import BLOCK
from classifier.files.readers.streams import TextFile
from classifier.files.readers.syndication import refuse_entities
from classifier.files.text import html_to_text, unescape

_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufeff\ufffe\uffff]")
_TO_MEND = re.compile(
    r"<(?:!\[CDATA\[(?:[^\]]++|\](?!\]>))*+(?:\]\]>|\Z)|!--.*?(?:-->|\Z)"
    r"|\?xml\s[^<>]*+>|!(?i:doctype)[^<>\[]*+(?:\[[^\[\]]*+\]\s*+)?>|(?![^\W\d]|[/!?]))"
    r"|&(?!amp;|lt;|gt;|quot;)(?:#?\w{1,32};)?",
    re.S,
)
_SECTIONS = {"<![CDATA[": "]]>", "<!--": "-->"}
_ROOT = "whole-file"


class Opening(NamedTuple):
    tag: str
    attributes: dict[str, str]


Ancestry = tuple[Opening, ...]  # From the outermost element down to the one in question.


def elements(
    text: TextFile, is_wanted: Callable[[Ancestry], bool], sample: int | None = None
) -> Generator[tuple[Ancestry, Element], None, None]:
    """The outermost wanted elements. With `sample`, what that many characters hold of them."""
    walk = _Walk(text.name, is_wanted)
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.Parse(f"<{_ROOT}>")
    parser.StartElementHandler, parser.EndElementHandler = walk.start, walk.end
    parser.CharacterDataHandler = walk.data
    read = 0
    try:
        for block in _mended(text):
            parser.Parse(block)
            read, walk.characters = read + len(block), walk.characters + len(block)
            if walk.characters > limits.MAX_RECORD_CHARACTERS:
                raise limits.record_too_long(text.name)
            is_enough = sample is not None and read > sample
            while is_enough and walk.path:
                walk.end(walk.path[-1].tag)
            yield from walk.found
            walk.found.clear()
            if is_enough:
                return
        parser.EndElementHandler = None
        parser.Parse(f"</{_ROOT}>", True)
    except expat.ExpatError as error:
        template = gettext_noop(
            "Line %(line)s of %(name)s is not valid XML, or the file is cut off there. "
            "Mend it, or export it again."
        )
        raise UserError(template, line=error.lineno, name=text.name) from None


class _Walk:
    """Builds the wanted elements and no others, so memory does not grow with the file."""

    def __init__(self, name: str, is_wanted: Callable[[Ancestry], bool]) -> None:
        self.name, self.is_wanted = name, is_wanted
        self.path: list[Opening] = []
        self.found: list[tuple[Ancestry, Element]] = []
        self.builder: TreeBuilder | None = None
        self.depth = 0  # Of the element being built.
        self.characters = 0  # Since it began, or else since the last tag.

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.path.append(Opening(tag, attributes))
        if len(self.path) > limits.MAX_NESTING:
            raise limits.nested_too_deeply(self.name)
        if not self.builder:
            self.depth, self.characters = len(self.path), 0
            self.builder = TreeBuilder() if self.is_wanted(tuple(self.path)) else None
        if self.builder:
            self.builder.start(tag, attributes)

    def data(self, text: str) -> None:
        if self.builder:
            self.builder.data(text)

    def end(self, tag: str) -> None:
        if self.builder:
            element = self.builder.end(tag)
            if len(self.path) == self.depth:
                self.found.append((tuple(self.path), element))
                self.builder = None
        del self.path[-1:]


def _mended(text: TextFile) -> Iterator[str]:
    """Blocks that end after a ">". A section that is open there is closed, and opened again."""
    rest = ""

    def mend(found: re.Match[str]) -> str:
        nonlocal rest
        piece = found[0]
        for start, end in _SECTIONS.items():
            if piece.startswith(start):
                if piece.endswith(end):
                    return piece
                rest = start + rest
                return piece + end
        if piece.startswith(("<!", "<?")):
            refuse_entities(text.name, piece.encode())
            return "\n" * piece.count("\n")
        return html.escape(_CONTROL.sub("", unescape(piece)))

    with text.open() as stream:
        while block := stream.read(max(BLOCK, len(rest))):
            block, mark, rest = (rest + _CONTROL.sub("", block)).rpartition(">")
            if len(rest) > limits.MAX_RECORD_CHARACTERS:
                raise limits.record_too_long(text.name)
            yield _TO_MEND.sub(mend, block + mark)
    yield rest


def local_name(tag: str) -> str:
    return tag.rpartition(":")[2]


def words(element: Element | None) -> str:
    """An element's text on one line."""
    return "" if element is None else " ".join("".join(element.itertext()).split())


def paragraphs(element: Element) -> str:
    """The text of an element that holds markup such as XHTML's, a line for each block."""
    for inner in element.iter():
        inner.attrib.clear()
        tag = local_name(inner.tag).lower()
        inner.tag = "p" if tag in ("para", "paragraph", "hl2", "dt", "dd") else tag
        if not inner.tag.isalnum() or not inner.tag.isascii():
            inner.tag = "span"
    element.tag, element.tail = "div", None
    return html_to_text(tostring(element, "unicode"))
