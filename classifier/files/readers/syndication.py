"""RSS and Atom."""

import io
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urljoin

from classifier.errors import UserError, gettext_noop
from classifier.files.dates import parse_date
from classifier.files.decoding import find_encoding, not_text
from classifier.files.tables import File, Records, Table
from classifier.files.text import html_to_text, plain_text

_ROLES = {role: role for role in ("id", "title", "text", "label", "date", "link", "source")}
# A feed that says UTF-8, GBK or Big5 often holds bytes that are not, so only others are believed.
_DECLARES_ANOTHER = re.compile(rb"""encoding=["'](?!utf|gb|big5)""", re.I)
# Some Java servers write an emoji as two of these, and feedparser then gives up on the whole feed.
_HALF_A_PAIR = re.compile(
    rb"&#(?:xd[89a-f][0-9a-f]{2}|5(?:529[6-9]|5[3-9]\d\d|6\d{3}|7[0-2]\d\d|73[0-3]\d|734[0-3]));",
    re.IGNORECASE,
)


def read_feed(file: File, encoding: str | None, base_url: str = "") -> Table:
    """The table's name is the feed's title."""
    import feedparser

    content = file.whole()
    refuse_entities(file.name, content)
    headers = {}
    if encoding or not _DECLARES_ANOTHER.search(content[:100]):
        headers["content-type"] = f"application/xml; charset={find_encoding(file, encoding)}"
    try:
        # As a stream: feedparser would take bytes for the name of a file.
        feed = feedparser.parse(
            io.BytesIO(_HALF_A_PAIR.sub(b"", content.lstrip())),
            response_headers=headers,
            sanitize_html=False,
            resolve_relative_uris=False,
        )
    except Exception:  # Its lenient parser fails in many ways on broken input.
        feed = {}
    if not feed.get("version") or (feed.get("bozo") and not feed.get("entries") and not feed.feed):
        raise UserError(gettext_noop("%(name)s is not an RSS or Atom feed."), name=file.name)
    if isinstance(feed.get("bozo_exception"), feedparser.CharacterEncodingOverride) and (
        feed.encoding != "utf-8"  # feedparser has fallen back on a Western encoding.
    ):
        raise not_text(file)
    title = _words(feed.feed.get("title_detail"))
    rows = [_cells(entry, title, base_url) for entry in feed.entries]

    def records() -> Records:
        yield from enumerate(rows, 1)

    header = [*_ROLES, "author"]
    return Table(
        file.name, "feed", records, lambda number: number / len(rows), feed.get("encoding", ""),
        header, _ROLES, title,
    )  # fmt: skip


def refuse_entities(name: str, content: bytes) -> None:
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise UserError(
            gettext_noop("%(name)s declares XML entities, which are not read, for safety."),
            name=name,
        )


def _cells(entry: Any, source: str, base_url: str) -> list[Any]:
    bodies = [*entry.get("content", []), entry.get("summary_detail")]
    text = max(map(_words, bodies), key=len) or plain_text(entry.get("summary", ""))
    labels = [tag.get("label") or tag.get("term") or "" for tag in entry.get("tags", [])]
    link = entry.get("link", "")
    with suppress(ValueError):
        link = link and urljoin(base_url, link)
    title = " ".join(_words(entry.get("title_detail")).split())
    author = entry.get("author", "")
    return [entry.get("id", ""), title, text, labels, _date(entry), link, source, author]


def _words(detail: Any) -> str:
    value = detail.get("value", "") if detail else ""
    return html_to_text(value) if value and "html" in detail.get("type", "") else value


def _date(entry: Any) -> datetime | None:
    """Ours first: feedparser takes a time with no zone for UTC, but knows more zones' names."""
    key = "published" if "published" in entry else "updated"
    spelt, parsed = dict.get(entry, key, ""), dict.get(entry, f"{key}_parsed")
    found = parse_date(spelt)
    zone_is_named = spelt[-3:].isalpha()
    if parsed and (not found or (zone_is_named and not found.tzinfo)):
        with suppress(ValueError):
            return datetime(*parsed[:5], min(parsed[5], 59), tzinfo=UTC)  # type: ignore[misc]
    return found
