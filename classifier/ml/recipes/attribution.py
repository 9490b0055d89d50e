"""The weights of a text's units, gathered into whole words."""

from collections.abc import Iterator

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import KIND, START, STOP
from classifier.ml.protocol import Passage
from classifier.ml.text.characters import SIGN
from classifier.ml.text.words import JiebaWords


def gather_passages(
    text: str, units: Array, weights: Array, dictionary: tuple[str, ...]
) -> list[Passage]:
    """A passage for each word that has any weight. Their weights add up to those of the units."""
    if not len(units):
        return []
    starts, stops = units[:, START].tolist(), units[:, STOP].tolist()
    firsts = np.arange(len(units))
    if (units[:, KIND] == SIGN).any():
        word_starts = [start for _, start, _ in JiebaWords(dictionary).spans(text)]
        words = np.searchsorted(word_starts, starts, side="right")
        firsts = np.flatnonzero(np.diff(words, prepend=-1))
    return list(_passages(text, starts, stops, firsts, np.add.reduceat(weights, firsts)))


def _passages(
    text: str, starts: list[int], stops: list[int], firsts: Array, weights: Array
) -> Iterator[Passage]:
    for first, after, weight in zip(firsts, [*firsts[1:], len(starts)], weights, strict=True):
        if weight:
            start, stop = starts[first], stops[after - 1]
            yield Passage(start, stop, text[start:stop], float(weight))
