"""The confidence from which answers are right as often as a target asks."""

from collections.abc import Iterable
from itertools import takewhile
from typing import Any, NamedTuple, Self

import numpy as np

from classifier.ml.answers import Answers
from classifier.ml.arrays import Array

RISK = 0.1  # the bounds are one-sided, at 90%
# However good the other answers are, one that is more likely wrong than right is not sure.
LEAST_SURE = 0.5
# Tags are held to this share of the errors that the target allows: 97% right for 95%.
ERRORS_SPENT = 0.6
# Audits are tested after every answer, so a false alarm must be rarer each time.
ALARM_RISK = 0.02
FOLDS = 10
# Bit 0 of the flags is `right`, and bit 1 is `further`.
_STORED = np.dtype([("confidence", "<f8"), ("flags", "u1")])


class Sample(NamedTuple):
    """n answers whose truth is known, most confident first. A doubted one has confidence -1.

    Each keyword is an answer, and all but a document's surest are `further` ones.
    """

    confidence: Array
    right: Array
    further: Array

    @classmethod
    def of(cls, confidence: Any, right: Any, further: Any = False) -> Self:
        confidence = np.asarray(confidence, np.float64)
        order = np.argsort(-confidence, kind="stable")
        further = np.broadcast_to(np.asarray(further, bool), order.shape)
        return cls(confidence[order], np.asarray(right, bool)[order], further[order])

    @classmethod
    def of_answers(cls, answers: Answers, truth: Array, rows: Any = slice(None)) -> Self:
        """`truth` is [n, K] bool. An answer is right if its whole set of labels is."""
        confidence = np.where(answers.may_be_sure, answers.confidence, -1)
        return cls.of(confidence[rows], (answers.chosen == truth).all(1)[rows])

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        stored = np.frombuffer(data, _STORED)
        return cls(stored["confidence"], stored["flags"] & 1 > 0, stored["flags"] & 2 > 0)

    def to_bytes(self) -> bytes:
        columns = [self.confidence, self.right + 2 * self.further]
        return np.rec.fromarrays(columns, _STORED).tobytes()

    def part(self, rows: Array) -> Self:
        return type(self)(*(column[rows] for column in self))

    def above(self, threshold: float | None) -> tuple[int, int]:
        """How many answers are sure, and how many of those are right."""
        sure = 0 if threshold is None else int((self.confidence >= threshold).sum())
        return sure, int(self.right[:sure].sum())


def sure_enough(chances: Iterable[float]) -> list[float]:
    """Of keywords' chances, the likeliest first, those that a threshold could let through."""
    return [round(chance, 4) for chance in takewhile(lambda one: one >= LEAST_SURE, chances)]


def find_threshold(sample: Sample, target: float) -> float | None:
    """The lowest confidence at which the binomial lower bound of precision reaches the target.

    With n documents and e errors, that is when P(Binomial(n, 1 - target) <= e) <= RISK. The
    keywords of one document tend to fail together, so e is n times their share of errors.
    """
    from scipy.special import betainc

    counts, errors = _cuts(sample, target)
    documents = np.cumsum(~sample.further)[counts - 1]
    errors = errors * documents / counts
    return _lowest(sample, counts[betainc(documents - errors, errors + 1, target) <= RISK])


def tags_needed(target: float) -> int:
    """The fewest answers that can reach the target, if all of them are right."""
    return int(np.ceil(np.log(RISK) / np.log(target)))


def falls_short(count: int, right: int, target: float) -> bool:
    """Whether so many errors are unlikely to be chance, at a precision that meets the target."""
    from scipy.special import bdtr

    return count > right and bool(bdtr(right, count, target) <= ALARM_RISK)


def tagging_threshold(sample: Sample, target: float) -> float | None:
    """As `find_threshold`, with room for the chance errors of one batch and for slight drift."""
    sure = find_threshold(sample, target)
    roomy = _lowest(sample, _cuts(sample, 1 - ERRORS_SPENT * (1 - target))[0])
    return None if sure is None or roomy is None else max(sure, roomy)


def cross_validated(sample: Sample, target: float) -> Sample:
    """The answers that would be tagged, each by a threshold that was chosen without it."""
    folds = np.random.default_rng(0).permutation(len(sample.right)) % FOLDS
    cuts = [tagging_threshold(sample.part(folds != fold), target) for fold in range(FOLDS)]
    return sample.part(sample.confidence >= np.array([cut or np.inf for cut in cuts])[folds])


def _cuts(sample: Sample, target: float) -> tuple[Array, Array]:
    """Where a threshold could fall and the answers above it meet the target: counts and errors."""
    ends = np.flatnonzero(np.diff(sample.confidence, append=-1) < 0)
    counts, errors = ends + 1, np.cumsum(~sample.right)[ends]
    met = (errors <= counts * (1 - target) + 1e-9) & (sample.confidence[ends] >= LEAST_SURE)
    return counts[met], errors[met]


def _lowest(sample: Sample, counts: Array) -> float | None:
    return float(sample.confidence[counts[-1] - 1]) if len(counts) else None
