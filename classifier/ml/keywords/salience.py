"""How much a phrase stands out, from its text and the project's archive alone."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.keywords import lexicon
from classifier.ml.keywords.candidates import Candidates, Reading, group
from classifier.ml.keywords.known_words import COMMON, Trait, traits_of
from classifier.ml.keywords.lexicon import BREAK, PART_COUNT
from classifier.ml.keywords.overlaps import best_rival, said_once
from classifier.ml.keywords.spans import KeyTable, pair_keys
from classifier.ml.model_file import SavedArrays, require
from classifier.ml.text.features import batches

_MOST_PHRASES = 300_000
# The archive also counts a word in lower case, and a phrase as a name, under keys changed by these.
_IN_LOWER_CASE, _AS_NAME = np.uint64(0x5851F42D4C957F2D), np.uint64(0xD1342543DE82EF95)
# By part of speech, in `lexicon`'s order: how much a word is like a keyword.
_PART_WEIGHTS = np.array(
    [1.9, 1.9, 2.2, 1.9, 1.2, 0.8, -0.8, -0.9, -1.2, 0.2, 0.0, -1.6, -0.6, 2.0, -2.0]
)


class Archive:
    """In how many of a project's texts each phrase stands, if it is in two or more."""

    def __init__(self, keys: Array, counts: Array, size: int) -> None:
        self._table, self._counts, self.size = KeyTable(keys), np.append(counts, np.int32(0)), size

    @classmethod
    def learn(cls, texts: Sequence[str]) -> Self:
        found = []
        for reading in map(Reading, batches(texts)):
            passages, words, (starts, stops) = reading.passages, reading.words, reading.phrases
            first, last = reading.capitals.names
            lower = reading.capitals.is_lower
            keys = np.concatenate([
                passages.keys(starts, stops), words.keys, words.keys[lower] ^ _IN_LOWER_CASE,
                passages.keys(words.starts[first], words.stops[last]) ^ _AS_NAME,
            ])  # fmt: skip
            places = np.concatenate(
                [starts, words.starts, words.starts[lower], words.starts[first]]
            )
            owners = passages.owners[places]
            order, firsts = group(pair_keys(owners, keys))
            found.append(keys[order[firsts]])
        keys, counts = np.unique(np.concatenate(found), return_counts=True)
        kept = np.flatnonzero(counts > 1)
        kept = np.sort(kept[np.argsort(-counts[kept], kind="stable")[:_MOST_PHRASES]])
        return cls(keys[kept], counts[kept].astype(np.int32), len(texts))

    def others(self, keys: Array, own: int) -> Array:
        """How many other texts have each. `own` is 1 if the archive has the text at hand.

        One other text counts as none, as it would for a text from outside the archive.
        """
        counts = self._counts[self._table.find(keys)] - own
        return np.where(counts > 1, counts, 0)

    def to_arrays(self) -> dict[str, Array]:
        return {"keys": self._table.keys, "counts": self._counts[:-1], "size": np.array(self.size)}

    @classmethod
    def restore(cls, saved: SavedArrays) -> Self:
        keys, size = saved.array("keys", np.uint64, None), int(saved.array("size", np.int64))
        require((keys[1:] > keys[:-1]).all() and size >= 0)
        return cls(keys, saved.array("counts", np.int32, len(keys)), size)


def describe(
    reading: Reading, found: Candidates, archive: Archive, own: int, listed: Array
) -> tuple[Array, list[Array]]:
    """Each candidate's salience, as rough log odds, and the figures that it is made from."""
    passages, words = reading.passages, reading.words
    starts, stops, owners = found.starts, found.stops, found.owners
    first, last = reading.word_at[starts], reading.word_at[stops - 1]
    size, origins = last - first + 1, passages.ends[owners]

    def mean(of_words: Array) -> Array:
        sums = np.append(0, of_words.cumsum())
        means: Array = (sums[last + 1] - sums[first]) / size
        return means

    weights = _PART_WEIGHTS[words.parts]
    part, least = mean(weights), np.minimum(weights[first], weights[last])
    commonness = mean(words.commonness)
    cuts = (words.starts[first] != starts).astype(float) + (words.stops[last] != stops)
    signs = reading.signs[stops] - reading.signs[starts]
    name_odds = _name_odds(reading, starts, stops)

    in_others = archive.others(found.keys, own)
    of_words = archive.others(reading.words.keys, own)
    rarest = np.minimum(of_words[first], of_words[last])
    cohesion = (size > 1) * np.minimum(in_others / (rarest + 2), 1)
    share = in_others / (archive.size + 20)
    spread = np.log1p(40 * share)
    uses, place = np.log(found.uses), np.log1p((starts - origins) / 10)
    has_title = passages.lines[origins] != passages.lines[passages.ends[owners + 1] - 1]
    in_title = has_title & (passages.lines[starts] == passages.lines[origins])
    length = np.log(np.diff(passages.ends)[owners])
    is_name, traits = _is_name(reading, found, archive, first, last), traits_of(found.keys)
    is_topical, is_known = traits & Trait.TOPICAL > 0, traits & Trait.NAME > 0
    ending = words.traits[last]
    is_empty = ending & (Trait.DATE | Trait.PEOPLE | Trait.ROLE) > 0
    is_empty |= (size == 1) & ((ending & Trait.NOUN > 0) | (ending & COMMON > 0) & (is_name > 0))
    is_empty |= (size == 1) & (ending & Trait.LANDMARK > 0) & (found.capitals > 0)
    is_empty &= ~is_known
    surname = _surname_odds(reading, starts, (signs == 3) & (words.stops[first] == starts + 1))

    # What it is.
    salience = -2.2 + 0.7 * part + 0.3 * least + 1.7 * is_name + 0.2 * name_odds + surname
    salience += 0.6 * is_topical + 0.8 * is_known - 2.5 * is_empty
    salience -= 0.07 * commonness + 0.5 * mean(words.traits & COMMON > 0)
    # How the text uses it. In a headline every word counts, and in an article one use is little.
    salience += 1.3 * uses - 0.25 * place + 0.8 * in_title + 0.3 * (length < 4)
    salience -= 0.6 * (found.uses == 1) * ~in_title * np.maximum(length - 4.5, 0)
    # How the archive does. A name may be news for months, but not in most of the texts.
    is_proper = np.maximum(
        is_name, is_known | (size == 1) & (words.parts[first] <= lexicon.GUESSED)
    )
    salience -= (1 - 0.5 * is_proper) * spread * archive.size / (archive.size + 50)
    salience -= 4 * (share > 0.5) * share
    salience += 0.3 * (in_others > 0)
    # Whether it is a whole.
    salience += (size > 1) * (2.0 * cohesion + 0.4 * uses + 1.2 * is_name - (least < -0.5))
    salience += (0.6 * is_name - 0.9) * (size - 1) + 0.3 * ((size == 2) & (least > 0.5))
    salience += 0.4 * ((size == 1) & (signs > 2)) - 1.5 * cuts - 2.5 * found.splits_name
    salience = np.where(found.is_quoted & ~is_empty, np.maximum(salience, 0.5 + uses), salience)
    salience = np.where(listed & (cuts == 0), np.maximum(salience + 2, uses), salience)
    rival = best_rival(salience, starts, stops, len(passages))

    padded = np.append(words.parts, BREAK)
    before = np.where(words.starts[first] == origins, BREAK, padded[first - 1])
    after = np.where(words.stops[last] == passages.ends[owners + 1], BREAK, padded[last + 1])
    gaps = mean(words.parts == lexicon.STOP_WORD)
    crowd = np.log(np.bincount(owners)[owners])
    parts = np.arange(PART_COUNT - 2, dtype=np.int8)[:, None]
    uses_of_words = _uses_of_words(reading)
    figures = [  # A saved ranker knows them by their places.
        is_name, found.splits_name, is_topical, is_known, is_empty, surname,
        uses_of_words[first], uses_of_words[last], words.stops[last] - words.starts[last] > 1,
        ending & Trait.VERB > 0, ending & Trait.MODIFIER > 0, ending & Trait.NOUN > 0,
        ending & Trait.DATE > 0,
        salience, rival - salience, rival > salience, part, least, commonness, cuts, name_odds,
        cohesion, spread, np.log1p(in_others), np.log1p(rarest), uses, place, in_title, length,
        listed, np.log1p(found.last_starts - starts), found.capitals, found.is_phrase,
        found.is_quoted, found.in_term, size == 1, size == 2, signs == 2, signs == 3,
        np.minimum(signs, 8), np.log(passages.stops[stops - 1] - passages.starts[starts]),
        stops - starts - signs > size, (starts - origins) / np.exp(length), gaps > 0, crowd,
        words.commonness[first], words.commonness[last],
        _PART_WEIGHTS[before], _PART_WEIGHTS[after], before == BREAK, after == BREAK,
        before == lexicon.CHARACTER, after == lexicon.CHARACTER,
        before == lexicon.CAPITALISED, after == lexicon.CAPITALISED,
        *(words.parts[first] == parts), *(words.parts[last] == parts),
    ]  # fmt: skip
    best = said_once(reading, found, salience, rival > salience, is_name * ~is_known, is_known)
    return np.where(listed & (rival <= salience), salience, best), figures


def _is_name(
    reading: Reading, found: Candidates, archive: Archive, first: Array, last: Array
) -> Array:
    """From 0 to 1. Where its capitals leave that open, by how the archive writes it."""
    is_name = np.where(found.as_name > 0, 1.0, 0.0)
    rows = np.flatnonzero((found.as_name == 0) & (found.capitals > 0))
    named = archive.others(found.keys[rows] ^ _AS_NAME, 0)
    ends = (reading.words.keys[words[rows]] ^ _IN_LOWER_CASE for words in (first, last))
    plain = np.maximum(*(archive.others(keys, 0) for keys in ends))
    is_name[rows] = (named + 0.4 * (last - first < 2)[rows]) / (named + plain + 1)
    return is_name


def _name_odds(reading: Reading, starts: Array, stops: Array) -> Array:
    """The mean, over its Han characters, of how much likelier each is in a name."""
    if not reading.signs[-1]:
        return np.zeros(len(starts))
    odds = lexicon.dictionary().name_odds[reading.passages.folded].clip(-3, 3)
    sums = np.append(0, (odds * np.diff(reading.signs)).cumsum())
    means: Array = (sums[stops] - sums[starts]) / (stops - starts)
    return means


def _uses_of_words(reading: Reading) -> Array:
    """For each word, the log of how often its text has it."""
    keys = pair_keys(reading.word_owners, reading.words.keys)
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.log(counts)[inverse]


def _surname_odds(reading: Reading, starts: Array, wanted: Array) -> Array:
    """From 0 to 3. The cut takes 周冬雨 for a character and a word."""
    odds = np.zeros(len(starts))
    if wanted.any():
        spelling = lexicon.dictionary().spelling[reading.passages.folded[starts[wanted]], 1, 0]
        odds[wanted] = (spelling - lexicon.RAREST_SURNAME).clip(0, 3)
    return odds
