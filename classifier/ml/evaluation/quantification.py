"""How many texts have each label, given a model's answers, its known mistakes, and some checks.

The constants were chosen on later months of training files. `benchmarks.coverage` measures them.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from classifier.ml.arrays import Array

# Answers from this confidence up are a stratum of their own.
CONFIDENT = 0.7
# So many of the latest tagged texts tell the model's mistakes, beside at least so many held out.
LATEST, _HELD_OUT = 1000, 200
_ROUNDS = 3
# The part of the correction that is made. The mistakes of today's news are not quite those known.
_TRUST = 0.5
# Added to the right answers, so that a label with few tagged texts is taken at its word.
_BENEFIT = 2
# In a stratum, the known mistakes count as so many checks.
_PRIOR_CHECKS = 6
# Not being given a label is many answers in one, and so has more of them.
_OTHER_ANSWERS = 4
# News drifts in all strata at once. This is that variance, for each squared unchecked mistake.
_DRIFT = 0.3


class Strata(NamedTuple):
    """Groups of texts that got the same answer, and of which people checked a random sample."""

    answer: Array  # [S] a label's number
    size: Array  # [S] the texts whose labels are unknown
    confidence: Array  # [S] their mean
    checked: Array  # [S, K] the sample's texts, by their true label


class Sample:
    """Sorts texts and checks into strata: by origin, answer, and whether that is `CONFIDENT`."""

    def __init__(self, labels: int) -> None:
        self.sums: dict[tuple[str, int, bool], list[float]] = defaultdict(lambda: [0, 0])
        self.checked: dict[tuple[str, int, bool], Array] = defaultdict(lambda: np.zeros(labels))

    def add(self, origin: str, answer: int, confident: bool, size: int, confidence: float) -> None:
        sums = self.sums[origin, answer, confident]
        sums[0] += size
        sums[1] += size * confidence

    def check(
        self, origins: Iterable[str], answer: int, confident: bool, true: int, count: int = 1
    ) -> None:
        """It was drawn from the texts of these origins, and says nothing of others."""
        for origin in origins:
            self.checked[origin, answer, confident][true] += count

    def strata(self) -> Strata:
        keys = [key for key, (size, _) in self.sums.items() if size]
        sizes, confidences = np.array([self.sums[key] for key in keys], float).T
        answers = np.array([answer for _, answer, _ in keys])
        return Strata(
            answers, sizes, confidences / sizes, np.array([self.checked[k] for k in keys])
        )


def known_mistakes(held_out: Array, latest: Array) -> Array:
    """One confusion matrix of two. The latest texts are most like today's, so they count most."""
    room = _HELD_OUT + max(LATEST - latest.sum(), 0)
    return latest + held_out * min(room / max(held_out.sum(), 1), 1)


def estimated_counts(
    strata: Strata, confusion: Array, prior: Array | float = _PRIOR_CHECKS
) -> tuple[Array, Array]:
    """[K] the expected number of texts of each label, rounded, and [K] its variance.

    `confusion[i, j]` tagged texts of label i were given label j. A stratum's shares are the
    Dirichlet mean q = (prior × expected + checked) / w, with w = prior + Σ checked. So they are the
    corrected answers with no checks, and tend to the unbiased stratified estimate with many.
    A stratum of n adds the Dirichlet-multinomial variance n q (1 - q) (n + w) / (1 + w).
    """
    answer, size, confidence, checked = strata
    weight = prior + checked.sum(1)
    unchecked = prior / weight
    shares = unchecked[:, None] * _expected(strata, confusion) + checked / weight[:, None]
    counts = size @ shares
    variance = (size * (size + weight) / (1 + weight)) @ (shares * (1 - shares))
    # While few texts are tagged, few mistakes are known, and the model's own doubt stands in.
    unseen = (1 + (1 - confidence) * len(confusion)) / (confusion.sum() + len(confusion))
    wrong = 1 - shares[np.arange(len(size)), answer] + unseen
    mistakes = (size * unchecked) @ wrong
    drift = _DRIFT * mistakes * (mistakes + 10) * (counts / size.sum() + 1 / len(confusion))
    return _whole(counts), variance + drift


def estimated_count(strata: Strata, confusion: Array) -> tuple[float, float]:
    """For one label of several that a text may have: 1 is to have it, and 0 not to."""
    prior = _PRIOR_CHECKS * np.where(strata.answer, 1, _OTHER_ANSWERS)
    counts, variance = estimated_counts(strata, confusion, prior)
    # A label can grow through stories that the model misses, which two classes hardly show.
    return float(counts[1]), 2 * float(variance[1])


def _whole(counts: Array) -> Array:
    """By largest remainders. In a short period, tenths of a text for rare labels only add error."""
    whole = np.floor(counts)
    whole[np.argsort(whole - counts, kind="stable")[: round(counts.sum() - whole.sum())]] += 1
    return whole


def _expected(strata: Strata, confusion: Array) -> Array:
    """[S, K] P(label | stratum), from the known mistakes alone.

    EM moves the labels' shares p from the known ones towards the maximum of
    Σ_j answered[j] ln Σ_i p[i] P(j | i). It stops early, since the maximum itself magnifies the
    matrix's errors. An answer's mistakes then go to its strata in proportion to their doubt.
    """
    answer, size, confidence, _ = strata
    labels, rows = len(confusion), np.arange(len(size))
    answered = np.bincount(answer, size, labels)
    trust = _TRUST * confusion.sum() / (confusion.sum() + _BENEFIT * labels)
    confusion = confusion + _BENEFIT * np.eye(labels)
    rates, counts = confusion / confusion.sum(1, keepdims=True), confusion.sum(1)
    for _ in range(_ROUNDS - 1):
        counts = counts * (rates @ (answered / np.maximum(counts @ rates, 1e-12)))
    shares = trust * counts * rates[:, answer].T / (counts @ rates)[answer, None]
    shares[rows, answer] = 0
    doubt = 1.02 - confidence
    doubt *= answered[answer] / np.bincount(answer, size * doubt)[answer]
    shares *= np.minimum(doubt, 1 / np.maximum(shares.sum(1), 1e-12))[:, None]
    shares[rows, answer] = np.maximum(1 - shares.sum(1), 0)
    return shares
