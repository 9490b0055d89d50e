"""A linear model's [F, K] weights. Each is its feature's step times a level from -127 to 127."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from classifier.ml import kernels
from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import LANES, Matrix
from classifier.ml.model_file import SavedArrays, require
from classifier.ml.text.features import entries_of

_CHUNK = 1 << 16  # weights that are rounded at a time


@dataclass(frozen=True)
class DenseWeights:
    steps: Array  # [F] float32
    levels: Array  # [F + LANES, K] int8: `add_scores` needs the spare rows

    @classmethod
    def of(cls, weights: Array) -> Self:
        steps = np.empty(len(weights), np.float32)
        levels = np.zeros((len(weights) + LANES, weights.shape[1]), np.int8)
        size = 1 + _CHUNK // weights.shape[1]
        for start in range(0, len(weights), size):
            # NumPy is slow along a short last axis, so work on the transpose.
            chunk = np.array(weights[start : start + size].T, np.float32, order="C")
            steps[start : start + size] = step = np.abs(chunk).max(0) / 127 + 1e-20
            levels[start : start + len(step)] = np.rint(chunk / step).astype(np.int8).T
        return cls(steps, levels)

    def add_scores(self, matrix: Matrix, scores: Array) -> None:
        kernels.add_scores(matrix, self.steps, self.levels, scores)

    def of_label(self, features: Array, label: int) -> Array:
        return self.steps[features] * self.levels[features, label]

    @classmethod
    def restore(cls, saved: SavedArrays, width: int, label_count: int) -> Self:
        levels = saved.array("levels", np.int8, width + LANES, label_count)
        return cls(saved.array("steps", np.float32, width), levels)


@dataclass(frozen=True)
class SparseWeights:
    """Feature f has the labels and levels from starts[f] to starts[f + 1]."""

    steps: Array  # [F] float32
    starts: Array  # [F + 1] int32
    labels: Array  # uint16, or uint32 if they need it
    levels: Array  # int8

    @classmethod
    def of(cls, weights: Any, frequencies: Array, most: int) -> Self:
        """About the `most` weights that matter most. `frequencies` counts each feature's texts."""
        from scipy import sparse

        # A small weight changes more answers if its feature is common.
        reach = (frequencies + np.float32(1)).astype(np.float32) ** 0.25
        rows = sparse.csr_array(weights, dtype=np.float32)
        if rows.nnz > most:
            effects = np.abs(rows.data) * reach.repeat(np.diff(rows.indptr))
            least = np.quantile(effects[:: 1 + rows.nnz // 100_003], 1 - most / rows.nnz)
            rows = sparse.csr_array(
                (rows.data * (effects >= least), rows.indices, rows.indptr), rows.shape, copy=True
            )
            rows.eliminate_zeros()
        lengths, steps = np.diff(rows.indptr), np.zeros(rows.shape[0], np.float32)
        peaks = np.maximum.reduceat(np.abs(rows.data), rows.indptr[:-1][lengths > 0])
        steps[lengths > 0] = peaks / 127 + 1e-20
        levels = np.rint(rows.data / steps.repeat(lengths)).astype(np.int8)
        labels = rows.indices.astype(_label_type(rows.shape[1]))
        return cls(steps, rows.indptr.astype(np.int32), labels, levels)

    def add_scores(self, matrix: Matrix, scores: Array) -> None:
        table = self.starts, self.labels, self.levels
        kernels.add_sparse_scores(matrix, self.steps, table, scores)

    def of_label(self, features: Array, label: int) -> Array:
        cells = entries_of(self.starts, features)
        cells = cells[self.labels[cells] == label]
        levels = np.zeros(len(self.steps), np.int8)
        levels[np.searchsorted(self.starts, cells.astype(np.int32), "right") - 1] = self.levels[
            cells
        ]
        return self.steps[features] * levels[features]

    @classmethod
    def restore(cls, saved: SavedArrays, width: int, label_count: int) -> Self:
        starts = saved.array("starts", np.int32, width + 1)
        require(starts[0] == 0 and (starts[1:] >= starts[:-1]).all())
        labels = saved.array("labels", _label_type(label_count), int(starts[-1]))
        require(int(labels.max(initial=0)) < label_count)
        levels = saved.array("levels", np.int8, len(labels))
        return cls(saved.array("steps", np.float32, width), starts, labels, levels)


def as_dense(weights: Any) -> Array:
    return weights if isinstance(weights, np.ndarray) else weights.toarray()


def _label_type(label_count: int) -> type[np.unsignedinteger[Any]]:
    return np.uint16 if label_count <= 1 << 16 else np.uint32
