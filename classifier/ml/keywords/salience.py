"""How much a phrase stands out, from its text and the project's archive alone."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.keywords import lexicon
from classifier.ml.keywords.candidates import Candidates, Reading, group, pair_keys
from classifier.ml.keywords.lexicon import BREAK, PART_COUNT
from classifier.ml.keywords.spans import KeyTable
from classifier.ml.model_file import SavedArrays, require
from classifier.ml.text.features import batches

_MOST_PHRASES = 300_000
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
            starts, stops = reading.phrases
            keys = np.append(reading.passages.keys(starts, stops), reading.word_keys)
            owners = np.append(reading.passages.owners[starts], reading.word_owners)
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
    of_words = archive.others(reading.word_keys, own)
    rarest = np.minimum(of_words[first], of_words[last])
    cohesion = (size > 1) * np.minimum(in_others / (rarest + 2), 1)
    spread = np.log1p(40 * in_others / (archive.size + 20))
    uses, place = np.log(found.uses), np.log1p((starts - origins) / 10)
    has_title = passages.lines[origins] != passages.lines[passages.ends[owners + 1] - 1]
    in_title = has_title & (passages.lines[starts] == passages.lines[origins])
    is_name = np.maximum(2 * found.capitals - 1, 0)
    length = np.log(np.diff(passages.ends)[owners])

    salience = -2.2 + 0.7 * part + 0.3 * least + 1.7 * is_name + 0.25 * name_odds
    salience += 1.3 * uses - 0.25 * place + 0.8 * in_title - 0.9 * spread - 0.07 * commonness
    salience += (size > 1) * (2.0 * cohesion + 0.4 * uses + 1.2 * is_name) - 0.9 * (size - 1)
    salience += 0.4 * ((size == 1) & (signs > 2)) + 0.3 * (in_others > 0) - 1.5 * cuts
    salience = np.where(found.is_quoted, np.maximum(salience, 0.5 + uses), salience)
    salience = np.where(listed & (cuts == 0), np.maximum(salience + 2, uses), salience)
    rival = _best_rival(salience, starts, stops, len(passages))

    padded = np.append(words.parts, BREAK)
    before = np.where(words.starts[first] == origins, BREAK, padded[first - 1])
    after = np.where(words.stops[last] == passages.ends[owners + 1], BREAK, padded[last + 1])
    gaps = mean(words.parts == lexicon.STOP_WORD)
    crowd = np.log(np.bincount(owners)[owners])
    parts = np.arange(PART_COUNT - 2, dtype=np.int8)[:, None]
    figures = [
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
    # Of phrases that overlap, only the best is worth giving.
    return np.where(rival > salience, np.minimum(salience, 0) - 2, salience), figures


def _name_odds(reading: Reading, starts: Array, stops: Array) -> Array:
    """The mean, over its Han characters, of how much likelier each is in a name."""
    if not reading.signs[-1]:
        return np.zeros(len(starts))
    odds = lexicon.dictionary().name_odds[reading.passages.folded].clip(-3, 3)
    sums = np.append(0, (odds * np.diff(reading.signs)).cumsum())
    means: Array = (sums[stops] - sums[starts]) / (stops - starts)
    return means


def _best_rival(scores: Array, starts: Array, stops: Array, units: int) -> Array:
    """The best score of the candidates that share a unit with each, itself among them."""
    sizes = stops - starts
    firsts = sizes.cumsum() - sizes
    covered = np.arange(sizes.sum()) + (starts - firsts).repeat(sizes)
    best = np.full(units, -np.inf)
    np.maximum.at(best, covered, scores.repeat(sizes))
    rivals: Array = np.maximum.reduceat(best[covered], firsts)
    return rivals
