import re

from classifier.errors import UserError, gettext_noop
from classifier.integrations import outbound

LINK = re.compile(r"https?://\S+", re.IGNORECASE)


def article_at(pasted: str) -> tuple[str, str] | None:
    """The article that a pasted text leads to, if that is nothing but a link."""
    return fetch_article(pasted) if LINK.fullmatch(pasted) else None


def fetch_article(url: str) -> tuple[str, str]:
    """The title and the plain text of the article on a web page."""
    import trafilatura

    reply = outbound.request(url)
    reply.require_success()
    article = trafilatura.bare_extraction(reply.content, with_metadata=True, include_comments=False)
    title, text = getattr(article, "title", None) or "", getattr(article, "text", None) or ""
    if not text.strip():
        raise UserError(gettext_noop("No article was found on that page."))
    return title, text
