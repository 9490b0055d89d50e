"""The stretches of a text that could be keywords, and what the text alone says about each."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.keywords import lexicon
from classifier.ml.keywords.boilerplate import without_boilerplate
from classifier.ml.keywords.capitals import read_capitals
from classifier.ml.keywords.lexicon import BREAK, DOT, NUMBER, STOP_WORD, is_one_of
from classifier.ml.keywords.spans import LONGEST, Passages, Spans, pair_keys
from classifier.ml.text.characters import SIGN

MOST_CHARACTERS = 20_000  # that are read of one text
_MOST_WORDS = 3
_MOST_SIGNS = 8  # Han characters in a phrase that is neither quoted nor a known term
_MOST_LETTERS = 60


def passages_of(texts: Sequence[str]) -> Passages:
    return Passages([without_boilerplate(text[:MOST_CHARACTERS]) for text in texts])


class Reading:
    """A batch of texts, cut into words."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.count = len(texts)
        self.passages = passages = passages_of(texts)
        words = lexicon.cut(passages)
        self.word_owners = passages.owners[words.starts]
        self.word_at = np.repeat(np.arange(len(words.starts)), words.stops - words.starts)
        self.capitals = read_capitals(passages, words, self.word_at)
        self.words = words._replace(parts=self.capitals.parts)
        self.signs = np.append(0, (passages.kinds == SIGN).cumsum())

    @cached_property
    def phrases(self) -> tuple[Array, Array]:
        """The starts and stops of names, and of a few words with no stop word at either end."""
        starts, stops, parts = self.words[:3]
        runs, breaks = self.passages.runs[starts], np.append(0, (parts == BREAK).cumsum())
        # "Bank of England" has a stop word inside. In Chinese, such a word ends the phrase.
        is_gap = (parts == STOP_WORD) & (self.passages.kinds[starts] == SIGN)
        breaks += np.append(0, is_gap.cumsum())
        found = []
        for size in range(1, _MOST_WORDS + 1):
            first = np.flatnonzero(parts[: max(len(parts) - size + 1, 0)] < STOP_WORD)
            last = first + size - 1
            begin, end = starts[first], stops[last]
            kept = (parts[last] < STOP_WORD) & (breaks[last] == breaks[first])
            kept &= (runs[first] == runs[last]) & self._is_short(begin, end)
            if size == 1:
                width = self.passages.stops[end - 1] - self.passages.starts[begin]
                kept &= (parts[first] != NUMBER) & (width > 1)
            else:
                kept &= (self.signs[end] - self.signs[begin] <= _MOST_SIGNS) | (
                    parts[last - 1] == DOT
                )
            found.append((begin[kept], end[kept]))
        first, last = self.capitals.names
        begin, end = starts[first], stops[last]
        kept = (last - first >= _MOST_WORDS) & self._is_short(begin, end)
        found += [(begin[kept], end[kept]), self.quoted]
        begin, end = map(np.concatenate, zip(*found, strict=True))
        return begin, end

    @cached_property
    def quoted(self) -> tuple[Array, Array]:
        """What stands between Chinese title marks."""
        written, lines = self.passages.written, self.passages.lines
        marks = np.flatnonzero(is_one_of(written, "《》"))
        begin, end = marks[:-1] + 1, marks[1:]
        kept = (written[begin - 1] == ord("《")) & (written[end] == ord("》")) & (end > begin)
        kept &= (lines[begin - 1] == lines[end]) & self._is_short(begin, end)
        return begin[kept], end[kept]

    def _is_short(self, starts: Array, stops: Array) -> Array:
        width = self.passages.stops[stops - 1] - self.passages.starts[starts]
        return (stops - starts <= LONGEST) & (width <= _MOST_LETTERS)


class Candidates(NamedTuple):
    """One for each distinct phrase or known term of each text, at its first use."""

    owners: Array
    starts: Array
    stops: Array
    keys: Array
    terms: Array  # which known term it is, or -1
    uses: Array
    last_starts: Array
    capitals: Array  # the mean over its uses, of its first and last words
    is_phrase: Array  # False for a term that only its being known brought in
    is_quoted: Array
    in_term: Array  # the share of its uses that lie inside a longer known term
    as_name: Array  # the share that are a whole name, by their capitals
    splits_name: Array  # the share that begin or end in the middle of one


def find_candidates(reading: Reading, known: Spans, term_keys: Array) -> Candidates:
    passages, (phrase_starts, phrase_stops) = reading.passages, reading.phrases
    places = np.append(phrase_starts, known.starts) << 5
    places |= np.append(phrase_stops - phrase_starts, known.stops - known.starts)
    places, inverse = np.unique(places, return_inverse=True)
    starts, stops = places >> 5, (places >> 5) + (places & 31)
    of_phrases, of_terms = inverse[: len(phrase_starts)], inverse[len(phrase_starts) :]
    keys, terms = passages.keys(starts, stops), np.full(len(places), -1)
    keys[of_terms], terms[of_terms] = term_keys[known.numbers], known.numbers
    is_phrase, is_quoted = np.zeros((2, len(places)), bool)
    is_phrase[of_phrases] = True
    is_quoted[of_phrases[len(of_phrases) - len(reading.quoted[0]) :]] = True

    in_term = known.enclose(starts, stops, len(passages))
    capitals, name_numbers = reading.capitals.sureness, reading.capitals.name_numbers
    heads, tails = reading.word_at[starts], reading.word_at[stops - 1]
    goes_on = reading.capitals.goes_on
    splits_name = goes_on[heads - 1] | goes_on[tails]
    as_name = (name_numbers[heads] == name_numbers[tails]) & (name_numbers[heads] > 0)

    owners = passages.owners[starts]
    order, firsts = group(pair_keys(owners, keys))
    uses = np.diff(firsts, append=len(order))
    first = np.minimum.reduceat(order, firsts)

    def mean(values: Array) -> Array:
        means: Array = np.add.reduceat(values[order], firsts, dtype=float) / uses
        return means

    return Candidates(
        owners[first],
        starts[first],
        stops[first],
        keys[first],
        terms[first],
        uses,
        starts[np.maximum.reduceat(order, firsts)],
        mean(np.minimum(capitals[heads], capitals[tails])),
        mean(is_phrase) > 0,
        mean(is_quoted) > 0,
        mean(in_term),
        mean(as_name & ~splits_name),
        mean(splits_name),
    )


def group(keys: Array) -> tuple[Array, Array]:
    """The order that sorts the keys, and where in it each run of equal ones begins."""
    order = np.argsort(keys)
    ordered = keys[order]
    return order, np.flatnonzero(np.diff(ordered, prepend=~ordered[:1]))
