"""Scores of a model's answers. `truth` and `chosen` are [n, K] tables of bool."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from classifier.ml.arrays import Array

Z_95 = 1.959964
BINS = 10

SMALLEST = 20
POINTS = 5
# Errors are not assumed to fall faster than with the square root of the tags.
STEEPEST = 0.5


def interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share seen in `count` independent texts."""
    if not count:
        return 0.0, 1.0
    spread = Z_95**2 / count
    middle = (share + spread / 2) / (1 + spread)
    reach = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return max(min(middle - reach, share), 0.0), min(max(middle + reach, share), 1.0)


def ratio(part: Array, whole: Array) -> Array:
    """0 where the whole is 0."""
    return part / np.maximum(whole, 1)


class LabelScores(NamedTuple):
    """Counts for each label: texts that have it, that were given it, and both."""

    support: Array
    called: Array
    right: Array

    @property
    def precision(self) -> Array:
        return ratio(self.right, self.called)

    @property
    def recall(self) -> Array:
        return ratio(self.right, self.support)

    @property
    def f1(self) -> Array:
        return ratio(2 * self.right, self.support + self.called)

    @property
    def micro_f1(self) -> float:
        return float(ratio(2 * self.right.sum(), self.support.sum() + self.called.sum()))

    @property
    def macro_f1(self) -> float:
        """The mean over the labels that some text has or was given."""
        used = self.support + self.called > 0
        return float(ratio(self.f1.sum(), used.sum()))


def label_scores(truth: Array, chosen: Array) -> LabelScores:
    return LabelScores(truth.sum(0), chosen.sum(0), (truth & chosen).sum(0))


def confusion(truth: Array, chosen: Array) -> Array:
    """[K, K]: cell (i, i) counts label i found, and cell (i, j) label i missed for label j.

    With one label for each text, this is the usual confusion matrix.
    """
    matrix = np.diag((truth & chosen).sum(0))
    missed, added = truth & ~chosen, chosen & ~truth
    for column in np.flatnonzero(missed.any(0)):
        matrix[column] += added[missed[:, column]].sum(0)
    return matrix


def in_cell(truth: Array, chosen: Array, row: int, column: int) -> Array:
    """[n] the texts that a cell of `confusion` counts."""
    both = truth[:, row] & chosen[:, column]
    return both if row == column else both & ~chosen[:, row] & ~truth[:, column]


def commonest_answer(truth: Array) -> tuple[Array, float]:
    """The columns of the most frequent set of labels, and the accuracy of always giving it."""
    packed = np.ascontiguousarray(np.packbits(truth, 1))
    sets = packed.view(f"V{packed.shape[1]}").ravel()
    _, firsts, counts = np.unique(sets, return_index=True, return_counts=True)
    return np.flatnonzero(truth[firsts[counts.argmax()]]), float(counts.max() / len(truth))


def confidence_bins(confidence: Array) -> Array:
    return np.minimum((confidence * BINS).astype(np.int64), BINS - 1)


def calibration_error(confidence: Array, right: Array) -> float:
    """The mean gap between confidence and accuracy, over equal bins of confidence."""
    gaps = np.bincount(confidence_bins(confidence), confidence - right, BINS)
    return float(np.abs(gaps).sum() / max(len(right), 1))


def clearly_lower(right: int, count: int, other_right: int, other_count: int) -> bool:
    """Whether one share is below another, of other texts, by more than chance (Newcombe)."""
    share, other = right / count, other_right / other_count
    high, other_low = interval(share, count)[1], interval(other, other_count)[0]
    return other - share > math.hypot(high - share, other - other_low)


def curve_sizes(largest: int) -> list[int]:
    """Each is twice the one before."""
    return [size for step in reversed(range(POINTS)) if (size := largest >> step) >= SMALLEST]


def expected_gain(sizes: Sequence[int], accuracies: Sequence[float], now: int, more: int) -> float:
    """What `more` tags add to `now`, if error = a · size^-b holds as on the last three points."""
    errors = np.maximum(1 - np.array(accuracies[-3:]), 1e-6)
    slope = np.polyfit(np.log(sizes[-3:]), np.log(errors), 1)[0]
    power = float(np.clip(-slope, 0, STEEPEST))
    error_now = float(errors[-1]) * (now / sizes[-1]) ** -power
    return error_now * (1 - (1 + more / now) ** -power)
