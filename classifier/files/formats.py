"""What a file really is, and which reader takes it."""

import re
from contextlib import ExitStack

from classifier.errors import UserError, gettext_noop
from classifier.files.decoding import DAMAGED, find_encoding, not_text, open_text
from classifier.files.readers import archives, articles, json_records, lines, sheets, syndication
from classifier.files.rows import Choices
from classifier.files.tables import File, Table, damaged_file, empty_file, unknown_format

WORKBOOKS = ("xlsx", "xlsb", "xls", "ods")
_ZIP_MEMBERS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "word/document.xml": "docx"}
_UNREADABLE = {
    b"%PDF-": "PDF",
    b"\x89PNG": "PNG",
    b"\xff\xd8\xff": "JPEG",
    b"GIF89a": "GIF",
    b"Rar!\x1a": "RAR",
    b"7z\xbc\xaf": "7z",
    b"\x1f\x8b": "gzip",
    b"{\\rtf": "RTF",
    b"PAR1\x15": "Parquet",
    b"SQLite format": "SQLite",
}
# What a file of each name may turn out to be. Excel itself opens text and HTML that are named .xls.
_EXPECTED = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".ods", ".et"], WORKBOOKS),
    ".xls": (*WORKBOOKS, "html", "text"),
    **dict.fromkeys([".csv", ".tsv"], ("text",)),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], ("json",)),
    **dict.fromkeys([".xml", ".rss", ".atom", ".rdf"], ("feed",)),
    **dict.fromkeys([".html", ".htm", ".xhtml"], ("html", "text")),
    ".txt": ("text", "json", "html", "feed"),
    ".docx": ("docx",),
    ".zip": ("zip", "docx", *WORKBOOKS),
}
_HEAD = 4096
_JSON = re.compile(rb'\s*(\{\s*["\'}]|\[\s*(\{\s*"|\[|"[^\n]*"\s*[,\]]\s*("|$)|\]\s*$))')
_FEED = re.compile(rb"\s*(<[?!].*?>\s*)?<(\w+:)?(rss|feed|RDF)[\s>]", re.S)
_HTML = re.compile(rb"\s*(<[?!].*?>\s*)?<(!doctype html|html|head|body|table|meta)\b", re.S | re.I)


def find_format(file: File) -> str:
    """One of WORKBOOKS, "docx", "zip", "feed", "html", "json" or "text"."""
    found = _by_content(file)
    expected = _EXPECTED.get(file.suffix, (found,))
    if found == "text" and expected == ("json",):
        return "json"  # Its reader says where the JSON goes wrong.
    if found not in expected:
        if file.suffix == ".xml":
            raise unknown_format(file.name, "XML")
        raise UserError(
            gettext_noop(
                "%(name)s is not really a %(suffix)s file: it looks like %(found)s. "
                "Give it the right ending, or save it again as %(suffix)s."
            ),
            name=file.name,
            suffix=file.suffix,
            found={"text": ".txt / .csv", "feed": ".xml"}.get(found, f".{found}"),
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
    for signature, kind in _UNREADABLE.items():
        if head.startswith(signature):
            raise unknown_format(file.name, kind)
    # Without byte-order marks and NULs, markup looks the same in every encoding.
    head = head.lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")
    if _FEED.match(head) and b"//wordpress.org/export/1." in head:
        raise unknown_format(file.name, "WordPress")
    if not head.strip() and file.size <= _HEAD:
        raise empty_file(file.name)
    for kind, pattern in (("json", _JSON), ("feed", _FEED), ("html", _HTML)):
        if pattern.match(head):
            return kind
    return "text"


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
    if kind == "zip":
        raise UserError(
            gettext_noop("%(name)s is an archive inside an archive. Unpack it first."),
            name=file.name,
        )
    if kind == "feed":
        return [syndication.read_feed(file, choices.encoding)]
    if kind == "docx":
        return [articles.read_article(file, kind, None)]
    encoding = find_encoding(file, choices.encoding)
    with open_text(file, encoding) as stream:
        head = stream.read(_HEAD)
    if len(re.findall(rf"[\0\x02-\x08\x0e-\x19{DAMAGED}]", head)) > 8 + len(head) / 10:
        raise not_text(file)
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
    is_table = table.format == "fasttext" or table.separator.strip(" :：@\u3000")
    is_text = file.suffix in (*_EXPECTED, ".pos", ".neg") or lines.TEXT_SUFFIX.fullmatch(
        file.suffix
    )
    if not (is_table or is_text) and choices.lines is None:
        raise unknown_format(file.name, file.suffix)
    return [table]
