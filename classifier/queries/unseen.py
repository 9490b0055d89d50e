"""A version's answers for the documents that it learnt from, each by a fold that did not see it.

The version itself would repeat nearly every tag, right or wrong, with great confidence.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from classifier.ml.answers import Answers
from classifier.ml.outcomes import Array
from classifier.models import Version
from classifier.queries.report_files import stored_arrays

# Label ids, likeliest first; the confidence; whether it is doubted.
StoredAnswer = tuple[list[int], float, bool]


class Unseen(NamedTuple):
    """In the order of the version's `Learnt`, and kept in the same file."""

    label_ids: Array  # every document's, end to end
    starts: Array  # [n + 1] into `label_ids`
    confidence: Array
    doubted: Array


def unseen_of(answers: Answers, label_ids: Sequence[int]) -> Unseen:
    rows, columns = answers.chosen.nonzero()
    order = np.lexsort((-answers.probabilities[rows, columns], rows))
    return Unseen(
        np.array(label_ids, np.int64)[columns[order]],
        np.searchsorted(rows, np.arange(len(answers) + 1)),
        answers.confidence,
        answers.doubts != "",
    )


def unseen_answers(version: Version, first: int, last: int) -> dict[tuple[int, int], StoredAnswer]:
    """For a range of ids, by id and digest, so that a document edited since has none."""
    names = "ids", "digests", *Unseen._fields
    if version.uploaded or not (arrays := stored_arrays(version, names)):
        return {}
    ids, digests, unseen = arrays[0], arrays[1], Unseen(*arrays[2:])
    return {
        (int(ids[row]), int(digests[row])): (
            unseen.label_ids[unseen.starts[row] : unseen.starts[row + 1]].tolist(),
            float(unseen.confidence[row]),
            bool(unseen.doubted[row]),
        )
        for row in np.flatnonzero((ids >= first) & (ids <= last)).tolist()
    }
