"""What a file really is, and which reader takes it."""

import re
from contextlib import ExitStack, suppress

from classifier.errors import UserError, gettext_noop
from classifier.files.decoding import DAMAGED, find_encoding, not_text, open_text
from classifier.files.readers import (
    archives,
    articles,
    json_records,
    lines,
    parquet,
    sheets,
    syndication,
    wires,
    wordpress_export,
    xml_records,
)
from classifier.files.readers.streams import TextFile
from classifier.files.rows import ChoiceError, Choices
from classifier.files.tables import File, Table, damaged_file, empty_file, unknown_format

WORKBOOKS = ("xlsx", "xlsb", "xls", "ods")
_ZIP_MEMBERS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "word/document.xml": "docx"}
_UNREADABLE = {
    b"%PDF-": "PDF",
    b"\x89PNG": "PNG",
    b"\xff\xd8\xff": "JPEG",
    b"GIF89a": "GIF",
    b"Rar!\x1a": "RAR",
    b"BZh91AY&SY": "bzip2",
    b"\xfd7zXZ": "xz",
    b"\x28\xb5\x2f\xfd": "Zstandard",
    b"7z\xbc\xaf": "7z",
    b"{\\rtf": "RTF",
    b"SQLite format": "SQLite",
}
# What a file of each name may turn out to be. Excel itself opens text and HTML that are named .xls.
_EXPECTED = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".ods", ".et"], WORKBOOKS),
    ".xls": (*WORKBOOKS, "html", "text"),
    **dict.fromkeys([".csv", ".tsv"], ("text",)),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], ("json",)),
    **dict.fromkeys([".rss", ".atom", ".rdf"], ("feed",)),
    ".xml": ("feed", "wordpress", "xml"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], ("html", "text")),
    ".txt": ("text", "json", "html", "feed", "wordpress", "xml"),
    ".parquet": ("parquet",),
    ".tar": ("tar",),
    **dict.fromkeys(archives.GZIP_SUFFIXES, ("gz",)),
    ".docx": ("docx",),
    ".zip": ("zip", "docx", *WORKBOOKS),
}
_HEAD = 4096
_JSON = re.compile(rb'\s*(\{\s*["\'}]|\[\s*(\{\s*"|\[|"[^\n]*"\s*[,\]]\s*("|$)|\]\s*$))')
_PROLOG = rb"\s*+(?:(?><!--.*?-->|<[?!](?:[^>\[]|\[.*?\])*+>)\s*+)*"
_FEED = re.compile(_PROLOG + rb"<(\w+:)?(rss|feed|RDF)[\s>]", re.S)
_XML = re.compile(
    rb"\s*+<(?:\?xml|!doctype|!--|(?!(?:div|p|h\d|article|section|ul|b|span|a)\b)"
    rb"[\w\x80-\xff.:-]++(?:\s[^<>]*+)?>\s*+<[\w\x80-\xff!])",
    re.I,
)
_DECLARED = re.compile(rb"\s*<\?xml[^>]*encoding=[\"']([\w-]+)")
_HTML = re.compile(_PROLOG + rb"<(!doctype html|html|head|body|table|meta)\b", re.S | re.I)


def find_format(file: File) -> str:
    """One of WORKBOOKS, "text", "json", "xml", "feed" or another name in `_EXPECTED`."""
    found = _by_content(file)
    expected = _EXPECTED.get(file.suffix, (found,))
    if found == "text" and expected == ("json",):
        return "json"  # Its reader says where the JSON goes wrong.
    if found == "xml" and file.suffix in (".csv", ".tsv", *articles.HTML_SUFFIXES):
        return "text"  # Markup in its first cell, or XHTML.
    if found == "text" and file.suffix == ".xml" and _markup(file).lstrip().startswith(b"<"):
        return "xml"
    if found not in expected:
        if "xml" in (found, file.suffix[1:]) and found != "gz":
            raise unknown_format(file.name, "XML")
        raise UserError(
            gettext_noop(
                "%(name)s is not really a %(suffix)s file: it looks like %(found)s. "
                "Give it the right ending, or save it again as %(suffix)s."
            ),
            name=file.name,
            suffix=file.suffix,
            found={"text": ".txt / .csv", "feed": ".xml", "wordpress": ".xml"}.get(
                found, f".{found}"
            ),
        )
    return found


def _by_content(file: File) -> str:
    head = file.head(_HEAD)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _kind_of_zip(file)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        if file.suffix in (".doc", ".wps", ".ppt"):
            raise unknown_format(file.name, file.suffix)
        return "xls"
    if head.startswith((b"\x1f\x8b", b"PAR1\x15")):
        return "parquet" if head.startswith(b"PAR1") else "gz"
    if head.startswith((b"ustar\0", b"ustar  \0"), 257):
        return "tar"
    for signature, kind in _UNREADABLE.items():
        if head.startswith(signature):
            raise unknown_format(file.name, kind)
    head = _markup(file)
    if _FEED.match(head) and wordpress_export.SIGNATURE.search(head):
        return "wordpress"
    if not head.strip() and file.size <= _HEAD:
        raise empty_file(file.name)
    for kind, pattern in (("json", _JSON), ("feed", _FEED), ("html", _HTML), ("xml", _XML)):
        if pattern.match(head):
            return kind
    return "text"


def _markup(file: File) -> bytes:
    """Without byte-order marks and NULs, markup looks the same in every encoding."""
    return file.head(_HEAD).lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")


def is_xml(file: File) -> bool:
    return _by_content(file) in ("xml", "wordpress", "feed")


def _kind_of_zip(file: File) -> str:
    with archives.open_zip(file) as archive:
        names = set(archive.namelist())
    for member, kind in _ZIP_MEMBERS.items():
        if member in names:
            return kind
    if {"mimetype", "content.xml"} <= names and file.suffix not in (".odt", ".odp"):
        return "ods"
    if names & {"mimetype", "[Content_Types].xml"} and file.suffix not in _EXPECTED:
        raise unknown_format(file.name, file.suffix)
    return "zip"


def read_tables(file: File, choices: Choices, stack: ExitStack) -> list[Table]:
    """A table for each sheet of a workbook; one for any other file."""
    kind = find_format(file)
    if kind in WORKBOOKS:
        return sheets.read_workbook(file, kind, stack)
    if kind in ("zip", "tar", "gz"):
        raise UserError(
            gettext_noop("%(name)s is an archive inside an archive. Unpack it first."),
            name=file.name,
        )
    if kind == "feed":
        return [syndication.read_feed(file, choices.encoding)]
    if kind == "docx":
        return [articles.read_article(file, kind, None)]
    if kind == "parquet":
        return [parquet.read_parquet(file)]
    encoding = find_encoding(file, choices.encoding or _declared_encoding(file))
    with open_text(file, encoding) as stream:
        head = stream.read(_HEAD)
    if len(re.findall(rf"[\0\x02-\x08\x0e-\x19{DAMAGED}]", head)) > 8 + len(head) / 10:
        raise not_text(file)
    if kind == "wordpress":
        return [wordpress_export.read_export(TextFile(file, encoding), choices.sheet)]
    if kind == "xml":
        xml = TextFile(file, encoding)
        return [wires.read_wire(xml) if wires.is_wire(xml) else xml_records.read_records(xml)]
    if kind == "json":
        return [json_records.read_json(file, encoding)]
    if kind == "html" and file.suffix == ".xls":
        return [articles.read_html_table(file, encoding)]
    if kind == "html" or file.suffix in articles.HTML_SUFFIXES:
        return [articles.read_article(file, "html", encoding)]
    table = lines.read_text_file(file, encoding, choices)
    if file.suffix == ".xls" and not table.separator:
        raise damaged_file(file.name, file.suffix)
    # Under an ending that we do not know, only a plain table shows that the file is ours to read.
    is_table = table.format in ("fasttext", "annif") or table.separator.strip(" :：@\u3000")
    is_text = file.suffix in (*_EXPECTED, ".pos", ".neg") or lines.TEXT_SUFFIX.fullmatch(
        file.suffix
    )
    if not (is_table or is_text) and choices.lines is None:
        raise unknown_format(file.name, file.suffix)
    return [table]


def _declared_encoding(file: File) -> str | None:
    """What XML says of itself, unless detection does better: "GB2312" often means GB18030."""
    found = _DECLARED.match(file.head(200))
    name = found[1].decode().lower() if found else ""
    with suppress(ChoiceError):
        if name and not name.startswith(("utf", "gb", "big5", "us-ascii")):
            return find_encoding(file, "cp1252" if name == "iso-8859-1" else name)
    return None
