"""Texts reduced to the features that tie them to one another."""

from typing import Any

import numpy as np
from scipy import sparse

from classifier.ml.arrays import Array
from classifier.ml.text.vocabulary import Rows, Vocabulary

# A long text's many weak features tie it to everything, and cost most of the time.
_FEATURES_PER_TEXT = 80


def as_sparse(rows: Rows) -> Any:
    starts = rows.starts.astype(np.int32) if rows.starts[-1] < 2**31 else rows.starts
    return sparse.csr_array((rows.values, rows.columns, starts), (len(starts) - 1, rows.width))


class Pool:
    """`matrix` is sparse, [n, P]: unit rows of each text's strongest features that others share.

    Its columns are the vocabulary's `columns`, multiplied by `emphasis`.
    """

    def __init__(self, vocabulary: Vocabulary, rows: Rows) -> None:
        frequencies = np.bincount(rows.columns, minlength=rows.width)
        # The vocabulary's idf is milder, since a classifier can learn what to ignore.
        rarity = np.log((len(rows.words) + 1) / np.maximum(frequencies, 1)) * (frequencies > 1)
        emphasis = (rarity / vocabulary.idf).astype(np.float32)
        matrix = as_sparse(rows).copy()
        matrix.data *= emphasis[matrix.indices]
        _keep_strongest(matrix)
        lengths = np.sqrt(matrix.power(2).sum(1))
        matrix.data /= lengths.repeat(np.diff(matrix.indptr))
        self.columns: Array = np.flatnonzero(np.bincount(matrix.indices))
        self.emphasis: Array = emphasis[self.columns]
        self.matrix = matrix[:, self.columns]


def _keep_strongest(matrix: Any) -> None:
    for row in np.flatnonzero(np.diff(matrix.indptr) > _FEATURES_PER_TEXT).tolist():
        values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        values[values.argpartition(-_FEATURES_PER_TEXT)[:-_FEATURES_PER_TEXT]] = 0
    matrix.eliminate_zeros()
