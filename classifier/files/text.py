"""Plain text from HTML, and the key under which labels are one."""

import html
import re
import unicodedata
from html.entities import html5

_BLOCKS = (
    "address|article|aside|blockquote|body|br|caption|center|dd|div|dl|dt|figcaption|figure|footer"
    "|form|h[1-6]|head|header|hr|html|li|main|nav|ol|p|pre|section|table|tbody|tfoot|thead|title"
    "|tr|ul"
)
_INLINE = (
    "a|abbr|b|big|button|cite|code|del|em|embed|font|i|iframe|img|input|ins|label|link|mark|meta"
    "|object|s|script|small|span|strike|strong|style|sub|sup|td|th|u|video"
)
_ATTRIBUTES = r"""(?:[\s/](?:=\s*+"[^"<]*+"|=\s*+'[^'<]*+'|[^<>])*+)?"""
# An opening tag alone proves little: <A>, <P> and <BR> are also share tickers.
_EVIDENCE = re.compile(
    rf"<(?:(?i:/(?:{_BLOCKS}|{_INLINE})\s*+>|[bh]r\s*+/>|!doctype\s++html)|br>"
    rf"|(?i:(?:{_BLOCKS}|{_INLINE})\s++[a-z-]++=[^<>]*+>)|(?<![^\n。.]<)p>)"
)
_HIDDEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|noscript|template)[\s>].*?(?:</\1\s*>|\Z)", re.I | re.S
)
_PARAGRAPH_END = re.compile(r"</(?:p|div|li)>", re.I)
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCKS}){_ATTRIBUTES}>", re.I)
_CELL_END = re.compile(r"</t[dh]>", re.I)
_OTHER_TAG = re.compile(rf"</?(?:(?i:{_INLINE})|[a-z][a-z0-9:-]*+){_ATTRIBUTES}>|<[!?][^<>]*+>")
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|\w{1,32};)")
_SPACES = re.compile("  +")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))


def plain_text(text: str) -> str:
    """The words of a field that really is HTML; any other text with its entities read."""
    if "&" in text and not _EVIDENCE.search(text):
        text = unescape(text).strip()
    return html_to_text(text) if "<" in text and _EVIDENCE.search(text) else text


def unescape(text: str) -> str:
    """Only whole entities, unlike `html.unescape`, and those that were escaped twice as well."""
    return _ENTITY.sub(
        lambda found: (
            html5.get(found[1])
            or (html.unescape(f"&{found[1]}") if found[1][0] == "#" else f"&{found[1]}")
        ),
        text,
    )


def html_to_text(markup: str) -> str:
    """A line for each block of something known to be HTML."""
    text = _HIDDEN.sub("", markup)
    if _PARAGRAPH_END.search(text) and "<pre" not in text:
        text = text.replace("\n", " ")
    # Most tags are these, and `replace` is several times faster than the pattern.
    text = text.replace("<p>", "\n").replace("</p>", "\n").replace("<br>", "\n")
    text = _OTHER_TAG.sub("", _CELL_END.sub(" ", _BLOCK_TAG.sub("\n", text)))
    text = unescape(text)
    for space in "\t\r\f\xa0":
        text = text.replace(space, " ")
    text = "\n".join(filter(None, map(str.strip, _SPACES.sub(" ", text).split("\n"))))
    # Markup that the page only quoted must not be taken for HTML by a second conversion.
    return text.replace("<", "＜") if _EVIDENCE.search(text) else text


def label_key(name: str) -> str:
    """The same for names that differ only in width, case or spacing."""
    visible = name if name.isprintable() else name.translate(_INVISIBLE)
    folded = unicodedata.normalize("NFKC", visible).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())
