"""What a WordPress post says, whether it comes in an export or from the site."""

import re

from classifier.files.text import html_to_text, label_key

_COMMENT = re.compile(r"<!--[^-]*+(?:-(?!->)[^-]*+)*+(?:-->)?")
# Each stops at the next of its kind, so that one left open costs neither text nor time.
_CAPTION = re.compile(
    r"\[((?:wp_)?caption|embed)[\s\]](?:(?!\[/?\1[\s\]]).)*+\[/\1\]"
    r"|<(figcaption|caption)[\s>](?:(?!</?\2[\s>]).)*+</\2>"
    r"|<(p|dd|div|span)\s[^<>]*?wp-caption-text(?:(?!</?\3[\s>]).)*+</\3>",
    re.S,
)
_BRACKETS = re.compile(r"\[(\[?)/?([A-Za-z][\w-]*+)((?:[\s=/][^\[\]]*+)?)\](\]?)", re.A)
_CLOSED = re.compile(r"\[/([\w-]++)\]")
_ARGUMENTS = re.compile(r"[\w-]=|^=|^\s++https?://|/$")
_BUILT_IN = {"audio", "caption", "embed", "gallery", "playlist", "video"}
_TAG_OF_SEVERAL_LINES = re.compile(r"(<[^<>\n]*+\n[^<>]*+>)")
_EMBEDDED_ADDRESS = re.compile(r"https?://[!-~]++")
_UNCATEGORIZED = {"uncategorized", "uncategorised", "未分类", "未分類"}

# The first columns of an export's table. Other taxonomies follow.
EXPORT_COLUMNS = ("id", "title", "text", "date", "link", "categories", "tags", "author", "post_id")


def bare_address(url: str) -> str:
    """A site that has moved to https, or to www, still has the same posts."""
    return url.partition("://")[2].removeprefix("www.")


def post_text(content: str) -> str:
    """A post's stored or rendered HTML, less its shortcodes, block comments and captions."""
    content = _COMMENT.sub("", content)
    if "caption" in content or "[embed" in content:
        content = _CAPTION.sub("\n", content)
    shortcodes = _BUILT_IN.union(_CLOSED.findall(content))

    def without_shortcode(found: re.Match[str]) -> str:
        """Only the site knows its shortcodes, and "[sic]" or "[the minister]" must stay."""
        before, name, rest, after = found.groups()
        if not (name in shortcodes or "_" in name or _ARGUMENTS.search(rest)):
            return found[0]
        return found[0][1:-1] if before and after else f"{before} {after}"

    content = _BRACKETS.sub(without_shortcode, content)
    # The classic editor stores line ends where the site shows <p> and <br>.
    parts = _TAG_OF_SEVERAL_LINES.split(content)
    parts[::2] = [part.replace("\n", "<br>") for part in parts[::2]]
    text = html_to_text("".join(parts))
    if "://" not in text:
        return text
    return "\n".join(line for line in text.split("\n") if not _EMBEDDED_ADDRESS.fullmatch(line))


def is_uncategorized(name: str) -> bool:
    """Whether the category is the one that WordPress gives to a post with none.

    Its slug tells nothing: a site that renames it, say to "News", keeps that.
    """
    return label_key(name) in _UNCATEGORIZED
