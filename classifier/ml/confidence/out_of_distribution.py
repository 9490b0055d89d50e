"""Texts so unlike those a model learnt from that its confidence means nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from classifier.ml.answers import EMPTY, LANGUAGE, UNKNOWN, UNLIKE, WEAK
from classifier.ml.arrays import Array
from classifier.ml.model_file import SavedArrays
from classifier.ml.protocol import RawScores
from classifier.ml.text import characters

_HEAD = 300  # characters enough to tell a text's script
_SAMPLE = 5000
_BATCH = 4096
_LENGTHS = np.geomspace(1, 1 << 14, 43)  # in distinct words
_FEWEST_TEXTS = 20  # held out, to tell what is usual
# Roughly the words per character, except that kana weigh enough to tell Japanese from Chinese.
_SCRIPT_WEIGHTS = np.full(characters.SCRIPT_COUNT, 0.25)
_SCRIPT_WEIGHTS[[characters.HAN, characters.HANGUL, characters.KANA]] = 1, 1, 8


@dataclass(frozen=True)
class Familiarity:
    scripts: Array  # [SCRIPT_COUNT] bool: those that training texts are written in
    least_known: int  # a text must have this many known words
    least_share: float  # and they must be this share of its words
    least_commonness: Array  # for a text of each of _LENGTHS
    least_evidence: float

    @classmethod
    def learn(cls, texts: Sequence[str], held_out: RawScores) -> Self:
        amounts = _script_amounts(texts[:: 1 + len(texts) // _SAMPLE])
        main = (amounts > amounts.sum(1, keepdims=True) / 4).mean(0)
        if not len(held_out.words):
            return cls(main >= 0.03, 1, 0.0, np.zeros(len(_LENGTHS)), 0.0)
        shares = held_out.known / np.maximum(held_out.words, 1)
        least_known = int(np.clip(np.quantile(held_out.known, 0.05), 1, 3))
        least_share = min(0.7 * np.median(shares), np.quantile(shares, 0.05))
        limits = _least_commonness(held_out), _least_evidence(held_out)
        return cls(main >= 0.03, least_known, float(least_share), *limits)

    def doubts(self, texts: Sequence[str], raw: RawScores) -> Array:
        doubts = np.zeros(len(texts), "U8")
        doubts[_evidence(raw) < self.least_evidence] = WEAK
        doubts[raw.commonness < self._by_length.take(raw.words, mode="clip")] = UNLIKE
        doubts[raw.known < np.maximum(self.least_known, self.least_share * raw.words)] = UNKNOWN
        amounts = _script_amounts(texts)
        doubts[np.einsum("ns,s->n", amounts, self._script_votes) < 0] = LANGUAGE
        for row in (raw.words == 0).nonzero()[0].tolist():
            if is_empty(texts[row]):
                doubts[row] = EMPTY
        return doubts

    @cached_property
    def _by_length(self) -> Array:
        return np.interp(np.arange(_LENGTHS[-1]), _LENGTHS, self.least_commonness)

    @cached_property
    def _script_votes(self) -> Array:
        return np.where(self.scripts, 3.0, -1.0)

    def to_arrays(self) -> dict[str, Array]:
        return {
            "scripts": self.scripts,
            "least": np.array([self.least_known, self.least_share]),
            "least_commonness": self.least_commonness,
            "least_evidence": np.array(self.least_evidence),
        }

    @classmethod
    def restore(cls, saved: SavedArrays) -> Self:
        known, share = saved.array("least", np.float64, 2)
        commonness, evidence = np.zeros(len(_LENGTHS)), 0.0
        if "least_commonness" in saved or "least_evidence" in saved:  # not in a file from 0.1.0
            commonness = saved.array("least_commonness", np.float64, len(_LENGTHS))
            evidence = float(saved.array("least_evidence", np.float64))
        scripts = saved.array("scripts", bool, characters.SCRIPT_COUNT)
        return cls(scripts, int(known), float(share), commonness, evidence)


def _least_commonness(held_out: RawScores) -> Array:
    """For each of _LENGTHS, the commonness that 99 in 100 held-out texts reach.

    Its mean is a line in log length, since a longer text has more rare words. Its spread is
    a + b / √length, and at least 1 / √length, since a short text is a small sample.
    """
    has_words = held_out.words > 0
    words, commonness = held_out.words[has_words], held_out.commonness[has_words]
    if len(words) < _FEWEST_TEXTS:
        return np.zeros(len(_LENGTHS))
    lengths = np.append(words, _LENGTHS)
    # The line is not carried past the lengths that it was fitted on.
    log_lengths = np.log(lengths.clip(*np.quantile(words, [0.01, 0.99])))
    mean = np.polyval(_line(log_lengths[: len(words)], commonness), log_lengths)
    shortfall = mean[: len(words)] - commonness
    spread = np.polyval(_line(words**-0.5, np.abs(shortfall)).clip(0), lengths**-0.5)
    spread = np.maximum(spread, lengths**-0.5)
    # A few texts may have no outlier, so the limit is never closer than on a normal curve.
    reach = max(np.quantile(shortfall / spread[: len(words)], 0.99), 3)
    return (mean - reach * spread)[len(words) :]


def _line(x: Array, y: Array) -> Array:
    """The slope and intercept of least squares. The slope is 0 if x does not vary."""
    slope = np.mean((x - x.mean()) * y) / (x.var() + 1e-6)
    return np.array([slope, y.mean() - slope * x.mean()])


def _evidence(raw: RawScores) -> Array:
    """[n] how far the top score stands above the mean, times √words."""
    scores = np.ascontiguousarray(raw.scores.T)  # NumPy is quickest along the long axis
    return (scores.max(0) - scores.sum(0) / len(scores)) * np.sqrt(raw.words)


def _least_evidence(held_out: RawScores) -> float:
    """What 96 in 100 held-out texts reach, but well short of the usual if they are all alike."""
    if len(held_out.words) < _FEWEST_TEXTS:
        return 0.0
    low, usual = np.quantile(_evidence(held_out), [0.04, 0.5])
    return float(min(low, usual / 3))


def is_empty(text: str) -> bool:
    """Whether there is nothing to see in the text."""
    entries = characters.character_table().take(characters.code_points([text])[0], mode="clip")
    return bool((entries & (1 << characters.KIND_BITS) - 1 <= characters.INVISIBLE).all())


def _script_amounts(texts: Sequence[str]) -> Array:
    """[n, SCRIPT_COUNT]: how much of the start of each text is in each script."""
    width = characters.SCRIPT_COUNT + 1
    counts = np.empty((len(texts), width), np.int16)
    for start in range(0, len(texts), _BATCH):
        heads = [text.lstrip()[:_HEAD] for text in texts[start : start + _BATCH]]
        codes, bounds = characters.code_points(heads)
        cells = np.arange(0, len(heads) * width, width).repeat(bounds[1:] - bounds[:-1])
        cells += characters.script_table().take(codes, mode="clip")
        batch = np.bincount(cells, minlength=len(heads) * width)
        counts[start : start + _BATCH] = batch.reshape(-1, width)
    return counts[:, :-1] * _SCRIPT_WEIGHTS
