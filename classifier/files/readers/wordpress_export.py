"""A WordPress export (WXR). Each kind of item, such as "draft post", counts as a sheet."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from classifier.errors import gettext_noop
from classifier.files.labels import flat_cell
from classifier.files.readers.streams import TextFile
from classifier.files.readers.xml_stream import elements
from classifier.files.rows import ChoiceError, Question
from classifier.files.tables import Records, Table, empty_file, left_out
from classifier.files.text import unescape
from classifier.files.wordpress import EXPORT_COLUMNS, is_uncategorized, post_text

SIGNATURE = re.compile(rb"<rss\s[^>]*//wordpress\.org/export/1\.")
PUBLISHED = "published post"
_ROLES = {role: role for role in ("id", "title", "text", "date", "link")} | {"label": "categories"}
_STATUSES = {"publish": "published", "future": "scheduled", "trash": "trashed"}
_NOT_WRITING = {"attachment": "attachment", "nav_menu_item": "menu item"}
_TAXONOMIES = {"category": "categories", "post_tag": "tags", "tag": "tags"}
_NOT_TAXONOMIES = ("post_format", "nav_menu")


def read_export(text: TextFile, sheet: str | None) -> Table:
    kinds = Counter[str]()
    taxonomies: dict[str, dict[str, list[str]]] = defaultdict(dict)  # By kind.
    authors: dict[str, str] = {}
    for element in _channel(text, "item", "wp:author"):
        fields = _fields(element)
        if element.tag == "wp:author":
            authors[fields["wp:author_login"]] = fields["wp:author_display_name"]
            continue
        kinds[kind := _kind(fields)] += 1
        taxonomies[kind] |= _terms(element)
    if not kinds:
        raise empty_file(text.name)
    sheets, wanted = [kind for kind, _ in kinds.most_common()], sheet or PUBLISHED
    shown = wanted if wanted in kinds else sheets[0]
    header = list(dict.fromkeys([*EXPORT_COLUMNS, *taxonomies[shown]]))

    def records() -> Records:
        items = (item for item in _channel(text, "item") if _kind(_fields(item)) == shown)
        for number, item in enumerate(items, 1):
            post = _post(item, authors)
            yield number, [post.get(column) for column in header]

    table = Table(text.name, "wordpress", records, text.share_read, text.encoding, header, _ROLES)
    table.name, table.sheets = shown, sheets
    table.notes = left_out(text.name, {k: kinds[k] for k in sheets if k != shown})
    if shown != wanted:
        template = gettext_noop("%(name)s has no “%(sheet)s”. Choose what to read: %(sheets)s.")
        listed = ", ".join(sheets)
        error = ChoiceError(template, name=text.name, sheet=wanted, sheets=listed, option="--sheet")
        table.questions.append(Question("sheet", sheets, error))
    return table


def _channel(text: TextFile, *tags: str) -> Iterator[Element]:
    return (found for _, found in elements(text, lambda path: path[-1].tag in tags))


def _fields(element: Element) -> dict[str, str]:
    return defaultdict(str, {child.tag: (child.text or "").strip() for child in element})


def _kind(fields: dict[str, str]) -> str:
    kind, status = fields["wp:post_type"] or "post", fields["wp:status"] or "publish"
    status = "password-protected" if fields["wp:post_password"] else _STATUSES.get(status, status)
    return _NOT_WRITING.get(kind, f"{status} {kind}")


def _terms(item: Element) -> dict[str, list[str]]:
    """By column. Early versions write each term twice."""
    terms = defaultdict(list)
    for term in item.iterfind("category"):
        taxonomy, name = term.get("domain", "category"), unescape(term.text or "").strip()
        if taxonomy not in _NOT_TAXONOMIES and not is_uncategorized(name):
            terms[_TAXONOMIES.get(taxonomy, taxonomy)].append(name)
    return {column: list(dict.fromkeys(names)) for column, names in terms.items()}


def _post(item: Element, authors: dict[str, str]) -> dict[str, Any]:
    fields, terms = _fields(item), _terms(item)
    utc = fields["wp:post_date_gmt"]  # All zeros until the post is published.
    return {column: flat_cell(names) for column, names in terms.items()} | {
        "id": fields["guid"] or fields["link"],
        "title": fields["title"],
        "text": post_text(fields["content:encoded"]) or post_text(fields["excerpt:encoded"]),
        "categories": terms.get("categories"),
        "date": f"{utc}Z" if utc.strip("0-: ") else fields["wp:post_date"] or fields["pubDate"],
        "link": fields["link"],
        "author": authors.get(fields["dc:creator"]) or fields["dc:creator"],
        "post_id": fields["wp:post_id"],
    }
