"""Words that far more new texts hold than old ones, grouped by the texts that they share.

Chinese is counted as pairs of characters, which is quick and finds names that no dictionary has
yet. jieba reads only the surroundings of the pairs that rise.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from math import log
from typing import NamedTuple

from classifier.han import HAN
from classifier.ml.protocol import Settings
from classifier.ml.text.stop_words import CHINESE_STOP_WORDS, ENGLISH_STOP_WORDS
from classifier.ml.text.words import JiebaWords

LEAD = 240  # the characters of a text that are read
_CHARACTERS = 200_000  # read on each side
FEWEST_TEXTS = 3
_CANDIDATES = 150
_WORDS = 5  # of a group
_SAME_GROUP = 0.5  # the share of a word's texts that a group must have to take the word
_SPELLINGS = 10  # the texts that are read to spell a word
_LONGEST = 34  # characters of a phrase, so that a group fits in a search
_AROUND = 6  # the characters that jieba reads on each side of a pair
_LETTER = rf"[^\W\d_{HAN}]"
_WORD = re.compile(_LETTER + "{2,30}")
_PAIR = re.compile(f"(?=([{HAN}]{{2}}))")
# Every period has dates of its own.
_CALENDAR = """january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec 月份 日电 日電 日讯 日訊"""
_IGNORED = CHINESE_STOP_WORDS | ENGLISH_STOP_WORDS | frozenset(_CALENDAR.split())


class Group(NamedTuple):
    words: list[str]  # the fastest rising first, as they are most often spelt
    share: float  # of the new texts, those that hold one of the words


def rising_groups(
    new: Sequence[str],
    old: Sequence[str],
    settings: Settings = Settings(),  # noqa: B008
    *,
    ratio: float = 2,
    evidence: float = 0,
) -> list[Group]:
    """The fastest rising first. A word's share of the texts must have grown by `ratio`, and its
    log-likelihood ratio G² must pass, by `evidence`, the 2 ln n that the luckiest of n words has.

    Texts past a limit are not read, so give them in random order.
    """
    new, old = _leads(new), _leads(old)
    if not new or not old:
        return []
    ignored = _IGNORED | {w.lower() for w in (*(settings.stop_words or ()), *settings.muted_words)}
    terms, splitter = [_terms(text) for text in new], JiebaWords(settings.dictionary)
    counts, before = (Counter(chain.from_iterable(side)) for side in (terms, map(_terms, old)))
    tested = {term: count for term, count in counts.items() if count >= FEWEST_TEXTS}
    scores = {
        term: _log_likelihood(count, len(new), before[term], len(old))
        for term, count in tested.items()
        if count / len(new) >= ratio * before[term] / len(old) and term not in ignored
    }
    found: dict[str, set[int]] = {}
    for term in sorted(scores, key=lambda term: (-scores[term], term))[:_CANDIDATES]:
        if scores[term] < evidence + 2 * log(len(tested) + 20):
            break
        places = [place for place, own in enumerate(terms) if term in own]
        parts = _as_written(term, [new[place] for place in places[:_SPELLINGS]], splitter)
        if parts and ignored.isdisjoint(map(str.lower, parts)):
            word = "".join(parts)
            found.setdefault(word, {at for at in places if word.lower() in new[at].lower()})
    return [Group(words, len(places) / len(new)) for words, places in _grouped(found)]


def _leads(texts: Iterable[str]) -> list[str]:
    """Reprints count once, or one story sent three times would rise."""
    by_end = {text[:LEAD].strip()[-80:]: text[:LEAD] for text in texts}
    sized = zip(by_end.values(), accumulate(map(len, by_end.values())), strict=True)
    return [unicodedata.normalize("NFKC", lead) for lead, size in sized if size <= _CHARACTERS]


def _terms(text: str) -> set[str]:
    return {*_WORD.findall(text.lower()), *_PAIR.findall(text)}


def _log_likelihood(new: int, of_new: int, old: int, of_old: int) -> float:
    """Dunning's G² = 2 Σ O ln(O / E), over the texts with and without the word on both sides."""
    share = (new + old) / (of_new + of_old)
    cells = (
        (new, of_new * share),
        (old, of_old * share),
        (of_new - new, of_new * (1 - share)),
        (of_old - old, of_old * (1 - share)),
    )
    return 2 * sum(seen * log(seen / expected) for seen, expected in cells if seen)


def _as_written(term: str, texts: list[str], splitter: JiebaWords) -> tuple[str, ...]:
    """A word's phrase, or the one or two words that a pair mostly stands in."""
    if not _PAIR.match(term):
        return (_phrase(term, texts),)
    ((parts, count),) = Counter(_covering(term, text, splitter) for text in texts).most_common(1)
    # A lone character beside a word is the end of something else.
    is_whole = len({len(part) > 1 for part in parts}) == 1
    return parts if is_whole and count >= len(texts) / 2 else ()


def _phrase(word: str, texts: list[str]) -> str:
    """With the words that nearly always stand beside it, as in Hong Kong. As mostly spelt."""

    def commonest(pattern: str) -> tuple[str, int]:
        whole = re.compile(rf"(?<!{_LETTER}){pattern}(?!{_LETTER})", re.IGNORECASE)
        found = Counter(match[0] for text in texts if (match := whole.search(text)))
        best = max(found, key=found.__getitem__, default=word)
        return best, sum(n for one, n in found.items() if one.lower() == best.lower())

    phrase = commonest(re.escape(word))[0]
    for shape in ("{0} {1}", "{0} {1}", "{1} {0}", "{1} {0}"):
        longer, count = commonest(shape.format(re.escape(phrase), _WORD.pattern))
        is_name = _IGNORED.isdisjoint(longer.lower().split()) and len(longer) <= _LONGEST
        if is_name and count >= 0.8 * len(texts):
            phrase = longer
    return phrase


def _covering(pair: str, text: str, splitter: JiebaWords) -> tuple[str, ...]:
    at = text.index(pair)
    low = max(at - _AROUND, 0)
    spans = splitter.spans(text[low : at + 2 + _AROUND])
    return tuple(word for word, start, end in spans if start < at - low + 2 and end > at - low)


def _grouped(places_of: dict[str, set[int]]) -> list[tuple[list[str], set[int]]]:
    """Each word joins the group that has most of its texts. The commonest words begin groups."""
    groups: list[tuple[list[str], set[int]]] = []
    for word, places in sorted(places_of.items(), key=lambda item: -len(item[1])):
        words, held = max(groups, key=lambda group: len(group[1] & places), default=([], set()))
        if len(held & places) < _SAME_GROUP * len(places):
            groups.append(([word], set(places)))
        elif all(_terms(word).isdisjoint(_terms(other)) for other in words):
            words.append(word)
            held |= places
    rank = {word: place for place, word in enumerate(places_of)}
    best = [sorted(words, key=rank.__getitem__)[:_WORDS] for words, _ in groups]
    best.sort(key=lambda words: rank[words[0]])
    return [(words, set().union(*map(places_of.__getitem__, words))) for words in best]
