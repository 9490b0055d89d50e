"""RSS and Atom."""

import codecs
import io
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urljoin

from classifier.errors import UserError, gettext_noop
from classifier.files.dates import parse_date
from classifier.files.decoding import find_encoding
from classifier.files.tables import File, Records, Table
from classifier.files.text import html_to_text, plain_text
from classifier.han import HAN_CHARACTER

_ROLES = {role: role for role in ("id", "title", "text", "label", "date", "link", "source")}
_CHARSET = re.compile(r"""(?:charset|encoding)=["']?([\w-]+)""", re.IGNORECASE)
# Any bytes pass for these, so feedparser ends on one when a single character is wrong.
_WESTERN = ("cp1252", "iso8859-1", "iso8859-2")
# What feeds that name a Chinese encoding are really written in.
_SUPERSETS = {"gb2312": ["gb18030"], "gbk": ["gb18030"], "big5": ["cp950", "big5hkscs"]}
# feedparser would take a picture's caption for the entry's summary.
_CAPTION = re.compile(rb"<(/?)media:description\b[^<>]*?(/?)>")
_ADDRESS = re.compile(r"https?://|/", re.IGNORECASE)
# Some Java servers write an emoji as two of these, and feedparser then gives up on the whole feed.
_HALF_A_PAIR = re.compile(
    rb"&#(?:xd[89a-f][0-9a-f]{2}|5(?:529[6-9]|5[3-9]\d\d|6\d{3}|7[0-2]\d\d|73[0-3]\d|734[0-3]));",
    re.IGNORECASE,
)


def read_feed(
    file: File, encoding: str | None, content_type: str = "", base_url: str = ""
) -> Table:
    """The table's name is the feed's title. `content_type` is the HTTP header, if it had one."""
    content = file.whole()
    refuse_entities(file.name, content)
    feed = _parse(file.name, content, content_type)
    if encoding or (_codec(feed.get("encoding", "")) in _WESTERN and not content.isascii()):
        encoding = find_encoding(file, encoding or _nearly_valid(content, content_type))
        mended = content.decode(encoding, "replace").encode()
        feed = _parse(file.name, mended, "application/xml; charset=utf-8")
    if not feed.get("version") or (feed.get("bozo") and not feed.get("entries") and not feed.feed):
        raise _not_a_feed(file.name)
    title = _words(feed.feed.get("title_detail"))
    titles = title + "".join(entry.get("title", "") for entry in feed.entries)
    is_chinese = feed.feed.get("language", "").lower().startswith("zh") or (
        len(HAN_CHARACTER.findall(titles)) > len(titles) / 5
    )
    rows = [_cells(entry, title, base_url, is_chinese) for entry in feed.entries]

    def records() -> Records:
        yield from enumerate(rows, 1)

    header = [*_ROLES, "author"]
    return Table(
        file.name, "feed", records, lambda number: number / len(rows), encoding or feed.encoding,
        header, _ROLES, title,
    )  # fmt: skip


def _parse(name: str, content: bytes, content_type: str) -> Any:
    import feedparser

    content = _CAPTION.sub(rb"<\1media:caption\2>", _HALF_A_PAIR.sub(b"", content.lstrip()))
    try:
        # As a stream: feedparser would take bytes for the name of a file.
        return feedparser.parse(
            io.BytesIO(content),
            response_headers={"content-type": content_type} if content_type else {},
            sanitize_html=False,
            resolve_relative_uris=False,
        )
    except Exception:  # feedparser's lenient parser fails in many ways on broken input.
        raise _not_a_feed(name) from None


def _not_a_feed(name: str) -> UserError:
    return UserError(gettext_noop("%(name)s is not an RSS or Atom feed."), name=name)


def _codec(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return ""
    return codecs.lookup(name).name


def _nearly_valid(content: bytes, content_type: str) -> str | None:
    """Of UTF-8 and the encodings that the feed names, the one that few characters break."""
    named = map(_codec, _CHARSET.findall(f"{content[:100].decode('latin-1')} {content_type}"))
    candidates = ["utf-8", *(wider for name in named for wider in _SUPERSETS.get(name, [name]))]

    def damage(encoding: str) -> float:
        if encoding in _WESTERN:
            return 0.2  # Believed only if no other comes near.
        text = content.decode(encoding, "replace")
        return text.count("\ufffd") / max(len(text) - len(text.encode("ascii", "ignore")), 1)

    best = min(filter(None, candidates), key=damage)
    return best if damage(best) <= 0.2 else None


def refuse_entities(name: str, content: bytes) -> None:
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise UserError(
            gettext_noop("%(name)s declares XML entities, which are not read, for safety."),
            name=name,
        )


def _cells(entry: Any, source: str, base_url: str, is_chinese: bool) -> list[Any]:
    bodies = [*entry.get("content", []), entry.get("summary_detail")]
    text = max(map(_words, bodies), key=len) or plain_text(entry.get("summary", ""))
    text = text or plain_text(entry.get("media_caption", ""))  # All that a video's entry has.
    labels = [tag.get("label") or tag.get("term") or "" for tag in entry.get("tags", [])]
    link = entry.get("link", "")
    if entry.get("guidislink") and link == entry.get("id") and not _ADDRESS.match(link):
        link = ""  # feedparser takes any guid for a link.
    with suppress(ValueError):
        link = link and urljoin(base_url, link)
    title = " ".join(_words(entry.get("title_detail")).split())
    author = entry.get("author", "")
    date = _date(entry, is_chinese)
    return [entry.get("id", ""), title, text, labels, date, link, source, author]


def _words(detail: Any) -> str:
    value = detail.get("value", "") if detail else ""
    return html_to_text(value) if value and "html" in detail.get("type", "") else value


def _date(entry: Any, is_chinese: bool) -> datetime | None:
    """Ours first: feedparser takes a time with no zone for UTC, but knows more zones' names."""
    key = "published" if "published" in entry else "updated"
    spelt, parsed = dict.get(entry, key, ""), dict.get(entry, f"{key}_parsed")
    if is_chinese:  # China Standard Time, not America's Central.
        spelt = spelt.replace("CST", "+0800")
    found = parse_date(spelt)
    zone_is_named = spelt[-3:].isalpha()
    if parsed and (not found or (zone_is_named and not found.tzinfo)):
        with suppress(ValueError):
            return datetime(*parsed[:5], min(parsed[5], 59), tzinfo=UTC)  # type: ignore[misc]
    return found
