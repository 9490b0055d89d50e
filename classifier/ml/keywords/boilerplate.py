"""What stands in an article and is not its story: credits, datelines, addresses and markup."""

import re

from classifier.han import HAN
from classifier.ml.text.bylines import EDGE, without_credits

_SHORTEST_STORY = 60  # characters. A headline has nothing of the kind
_AGENCY = rf"(?:(?<![{HAN}])[{HAN}]{{1,6}}?|新华|中新|人民)[社网报]"
_NAMES = r"(?: ?[(（][^()（）\n]{2,30}[)）])?"
# 新华社北京4月1日电, and 本报讯
_OPENING = re.compile(
    rf"{_AGENCY}[{HAN}]{{0,8}} ?\d\d?月\d\d?日 ?[电讯](?:记者[{HAN}]{{2,3}}报道)?{_NAMES}"
    rf"|{_AGENCY}(?:讯|消息|照片|专电){_NAMES}"
)
_PLACE = r"[A-Z][A-Z. ]{2,25}(?:, [\w. ]{2,20}){0,2}"
# "PARIS (AFP) -", and the "(AFP)" that ends a headline.
_DATELINE = re.compile(
    rf"^ *(?:(?:{_PLACE})? *\([\w. ]{{2,25}}\)|{_PLACE}|Reuters) *(?:--?|–|—) "
    r"|\((?:[A-Z][\w.]+ ?){1,3}\)$",
    re.MULTILINE,
)
_SOURCE = re.compile(rf"据[“《]?[{HAN}A-Za-z]{{2,12}}[”》]?(?:\d+月)?(?:\d+日)?(?:报道|消息)")
_CLOSING = re.compile(
    r"All [Rr]ights [Rr]eserved|(?:Copyright ©?|©) ?\d{4}[^.\n]{0,40}|来源[:：]\w{2,10}\b"
)
_MARKUP = re.compile(
    r"&lt;[^\n&]{0,200}&gt;|</?[a-zA-Z][^\n<>]{0,200}>|&nbsp;?|&[a-z]{2,6};|&?#\d+;| quot;"
    r"|https?://[!-~]+|www\.[!-~]+"
)
_SIGNS_OF_MARKUP = (";", "&", "<", "://", "www.")


def without_boilerplate(text: str) -> str:
    """With a bar in place of each piece, so that no phrase spans it."""
    if len(text) < _SHORTEST_STORY:
        return text
    if any(sign in text for sign in _SIGNS_OF_MARKUP):
        text = _MARKUP.sub("|", text)
    head = text[:EDGE]
    for pattern in (_DATELINE,) if head.isascii() else (_DATELINE, _OPENING, _SOURCE):
        head = pattern.sub("|", head)
    text = head + text[EDGE:]
    return without_credits(text[:-EDGE] + _CLOSING.sub("|", text[-EDGE:]))
