"""A file that is one article: docx, HTML or plain text."""

import re
from typing import Any

from classifier.files import limits
from classifier.files.decoding import read_text
from classifier.files.readers.archives import member_file, open_zip
from classifier.files.readers.syndication import refuse_entities
from classifier.files.tables import File, Records, Table, damaged_file
from classifier.files.text import html_to_text

HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
ROLES = {"title": "title", "text": "text"}
_AROUND_AN_ARTICLE = "//head|//nav|//aside|//footer|//script|//style|//select|//button|/*/*/header"
_WORD_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_WORD_TITLE = re.compile(r"title|heading ?1|标题 ?1?|1", re.I)  # Chinese Word numbers its styles.


def read_article(file: File, kind: str, encoding: str | None) -> Table:
    cells = list(title_and_text(file, kind, encoding))

    def records() -> Records:
        yield 1, cells

    return Table(file.name, kind, records, encoding=encoding or "", header=[*ROLES], roles=ROLES)


def title_and_text(file: File, kind: str, encoding: str | None) -> tuple[str, str]:
    if kind == "docx":
        return _docx(file)
    text = read_text(file, encoding)
    return _html(file, text) if kind == "html" else ("", text)


def _parse_html(file: File, markup: str) -> Any:
    from lxml import etree, html

    try:
        parser = html.HTMLParser(encoding="utf-8", huge_tree=True)
        return html.document_fromstring(markup.replace("\0", "").encode(), parser)
    except etree.LxmlError:
        raise damaged_file(file.name, "HTML") from None


def _words(element: Any) -> str:
    from lxml import html

    return html_to_text(html.tostring(element, encoding="unicode", with_tail=False))


def _html(file: File, markup: str) -> tuple[str, str]:
    page = _parse_html(file, markup)
    named = " ".join((page.findtext(".//title") or "").split())
    # <title> often adds the site's name to the headline; <h1> is sometimes the site's name alone.
    headings = [(" ".join(_words(one).split()), one) for one in page.xpath("//h1")[:5]]
    fitting = [pair for pair in headings if pair[0] and named.startswith(pair[0])]
    title, heading = (fitting or [p for p in headings if p[0] not in named] or [(named, None)])[0]
    for element in [*page.xpath(_AROUND_AN_ARTICLE), heading]:
        if element is not None and element.getparent() is not None:
            element.tag, element.text, element[:] = "p", None, []
    bodies = page.xpath("//article[not(ancestor::article)]") or page.xpath("//main")[:1] or [page]
    return title, max(map(_words, bodies), key=len)


def read_html_table(file: File, encoding: str) -> Table:
    """What many content systems export under the name .xls."""
    page = _parse_html(file, read_text(file, encoding))
    rows = [[_words(cell) for cell in row.xpath("td|th")] for row in page.iter("tr")]
    if not rows:
        raise damaged_file(file.name, file.suffix)

    def records() -> Records:
        yield from enumerate((cells if any(cells) else [] for cells in rows), 1)

    return Table(file.name, "html", records, lambda number: number / len(rows), encoding)


def _docx(file: File) -> tuple[str, str]:
    from lxml import etree

    with open_zip(file) as archive:
        if "word/document.xml" not in archive.namelist():
            raise damaged_file(file.name, ".docx")
        member = archive.getinfo("word/document.xml")
        limits.check_size(file.name, member.file_size, limits.MAX_WHOLE_BYTES)
        content = member_file(archive, member, file.name).whole()
    refuse_entities(file.name, content)
    try:
        body = etree.fromstring(content, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.LxmlError:
        raise damaged_file(file.name, ".docx") from None
    # A text box is stored twice, and moved text in both its places.
    etree.strip_elements(body, "{*}Fallback", "{*}moveFrom", with_tail=False)
    paragraphs = [(p, text) for p in body.iter("{*}p") if (text := _paragraph(p)).strip()]
    style = paragraphs[0][0].find("{*}pPr/{*}pStyle") if paragraphs else None
    has_title = style is not None and any(map(_WORD_TITLE.fullmatch, style.attrib.values()))
    texts = [text for _, text in paragraphs]
    return texts.pop(0) if has_title else "", "\n".join(texts)


def _paragraph(paragraph: Any) -> str:
    pieces = []
    for run in paragraph.iter("{*}r"):
        if next(run.iterancestors("{*}p")) is paragraph:
            for part in run.iterchildren("{*}*"):
                tag = part.tag.rpartition("}")[2]
                pieces.append(part.text or "" if tag == "t" else _WORD_MARKS.get(tag, ""))
    return "".join(pieces)
