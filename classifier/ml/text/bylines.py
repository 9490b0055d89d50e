"""The names of reporters and editors, found where articles credit them."""

import re
from collections import Counter
from collections.abc import Sequence

from classifier.han import HAN

EDGE = 300  # characters at each end of an article, where its credits are
FEWEST_TEXTS = 3

_HAN_NAME = f"[{HAN}]{{2,4}}?"
_HAN_ROLE = "(?:编辑|編輯|责编|責編|记者|記者|通讯员|通訊員|作者|实习生|撰文|编译|摄影|校对)"
_HAN_NAMES = rf"({_HAN_NAME}(?:[ \u3000、/]+{_HAN_NAME})*?)"
_HAN_END = rf" ?(?:报道|報導|摄)?(?=[)）】\]］\r\n]|\Z| *{_HAN_ROLE})"
_NAME = r"[A-Z][\w'’-]{1,30}(?: [A-Z]\.)?(?: [A-Z][\w'’-]{1,30}){1,2}"
_WORK = "(?i:reporting|editing|edited|writing|written|story|photos?)"
_ROLE = rf"(?:{_WORK} (?i:by)|\bB[Yy]:?|(?:Editor|Author|Reporter):)"
_CHINESE = re.compile(rf"{_HAN_ROLE}[：:/|｜ \u3000]*{_HAN_NAMES}{_HAN_END}")
_ENGLISH = re.compile(rf"{_ROLE} +({_NAME}(?:(?:, | and | AND | & ){_NAME})*)")
_OUTSIDE_A_SENTENCE = re.compile(rf"(?<![\w,] ){_ENGLISH.pattern}")  # not "Sued By Jane Okoro"
_ANY_NAME = re.compile(_NAME)
_BETWEEN_CHINESE = re.compile("[ \u3000、/]+")
_BETWEEN_ENGLISH = re.compile(", | and | AND | & ")


def credited_names(text: str) -> set[str]:
    chinese = (_BETWEEN_CHINESE.split(names) for names in _CHINESE.findall(text))
    english = (_BETWEEN_ENGLISH.split(names) for names in _ENGLISH.findall(text))
    return {name for names in (*chinese, *english) for name in names}


def without_credits(text: str) -> str:
    """With a bar in place of each credit near its ends."""
    if len(text) > 2 * EDGE:
        return without_credits(text[:EDGE]) + text[EDGE:-EDGE] + without_credits(text[-EDGE:])
    text = _CHINESE.sub("|", text)
    # Looking for an English credit is slow, and Chinese seldom has a name that could be in one.
    return _OUTSIDE_A_SENTENCE.sub("|", text) if _ANY_NAME.search(text) else text


def find_bylines(edges: Sequence[str], most: int = 200) -> list[tuple[str, int]]:
    """Names, each with the number of articles that credit it, the largest first.

    `edges` are the articles' ends. A name that is as often in their sentences is left out: it is
    in the news, or no name at all.
    """
    credits = Counter(name for text in edges for name in sorted(credited_names(text)))
    everything = "\n".join(edges)
    return [
        (name, count)
        for name, count in credits.most_common(most)
        if count >= FEWEST_TEXTS and everything.count(name) < 2 * count
    ]
