"""A model's answers for n texts and K labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from classifier.ml.arrays import Array

EMPTY = "empty"
LANGUAGE = "language"  # written in a script that the model did not learn from
UNKNOWN = "unknown"  # too few of its words are known
UNLIKE = "unlike"  # its wording is far rarer in the training texts than their own is
WEAK = "weak"  # it says far less for any label than the training texts do
RETIRED = "retired"  # its likeliest label was dropped
BROAD = "broad"  # it has a parent in place of children that the model cannot tell apart


@dataclass(frozen=True)
class Answers:
    probabilities: Array  # [n, K] float
    chosen: Array  # [n, K] bool; none for an empty text, or where no label fits
    confidence: Array  # [n] the chance that the whole chosen set is right
    doubts: Array  # [n] "", or the reason why the answer can never be sure

    def __len__(self) -> int:
        return len(self.confidence)

    @property
    def may_be_sure(self) -> Array:
        """[n] bool. "None of these" is not: it is so easy that it would hide wrong labels."""
        return (self.doubts == "") & self.chosen.any(1)


def join_answers(parts: Sequence[Answers]) -> Answers:
    return Answers(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
