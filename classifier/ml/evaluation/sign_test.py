"""Two models on the same texts: is the new one better?"""

import math

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.evaluation.metrics import LabelScores

SIGNIFICANCE = 0.05
# A label has collapsed when its F1 has halved, and it was found often enough before to know.
COLLAPSE = 0.5
FOUND_BEFORE = 5


def sign_test(wins: int, losses: int) -> float:
    """The chance of a split at least this uneven if both models were as good (exact McNemar)."""
    count = wins + losses
    steps = np.arange(1, min(wins, losses) + 1)
    log_ways = np.concatenate([[0], np.cumsum(np.log(count - steps + 1) - np.log(steps))])
    return min(1.0, 2 * float(np.exp(log_ways - count * math.log(2)).sum()))


def sign_flip_test(gains: Array) -> float:
    """As `sign_test`, for gains that differ in size (normal approximation)."""
    spread = math.sqrt(2 * float(gains @ gains))
    return math.erfc(abs(float(gains.sum())) / spread) if spread else 1.0


def votes(old_right: Array, new_right: Array, groups: Array) -> tuple[int, int]:
    """The new model's wins and losses. A group has one vote: reprints are no new evidence."""
    gains = np.bincount(groups, new_right.astype(np.int64) - old_right)
    return int((gains > 0).sum()), int((gains < 0).sum())


def collapsed(old: LabelScores, new: LabelScores) -> Array:
    """The columns of the labels that have collapsed."""
    return np.flatnonzero((old.right >= FOUND_BEFORE) & (new.f1 < COLLAPSE * old.f1))
