"""LANES yes-or-no problems, and the part of the training matrix that they are solved on.

With many labels, that part follows the problems' own tags: the features of their rows, and the
other rows most likely to be mistaken for them (hard negatives), with a sample of the rest.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from classifier.ml import kernels
from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import Matrix, lane_table
from classifier.ml.protocol import TrainingSet
from classifier.ml.text.features import entries_of
from classifier.ml.text.vocabulary import MANY_LABELS, Rows

NO_FOLD = -1
_NEGATIVES = 3  # of each kind, for each tagged row
_FEWEST_NEGATIVES = 300

Lane = tuple[int, int]  # the fold to leave out, and the label


class Tallies(NamedTuple):
    """How much of each feature the rows hold: as a count of rows, or as a sum of values."""

    inside: Array  # [F, LANES] in the rows that teach the lane's label
    by_fold: Array  # [folds, F] in all rows
    taught: Array  # [folds, LANES] 1 where the lane learns from the fold


class Sides(NamedTuple):
    tallies: Tallies
    inside_total: Array  # [LANES] over all features
    outside_total: Array


class TrainingMatrix:
    """The rows and their labels, with what all problems need to know about them."""

    def __init__(self, rows: Rows, training_set: TrainingSet, seed: int) -> None:
        self.rows, self.seed = rows, seed
        self.folds = training_set.folds.astype(np.int8)
        self.fold_count = int(self.folds.max(initial=0)) + 1
        self.label_count = training_set.truth.shape[1]
        self.is_sparse = self.label_count > MANY_LABELS
        tagged, labels = np.divmod(np.flatnonzero(training_set.truth), self.label_count)
        self.sizes = np.bincount(labels, minlength=self.label_count)
        self.tagged = np.split(tagged[np.argsort(labels, kind="stable")], self.sizes.cumsum()[:-1])
        self.typical_size = max(len(tagged) / max(int(np.count_nonzero(self.sizes)), 1), 1.0)
        self._by_fold: dict[bool, tuple[Array, Array]] = {}

    def by_fold(self, weighted: bool) -> tuple[Array, Array]:
        """[folds, F] how much of each feature each fold holds, and [folds] of all features."""
        if weighted not in self._by_fold:
            totals = np.zeros((self.fold_count, self.rows.width), np.float32)
            kernels.add_by_fold(self.rows.matrix, weighted, self.folds, totals)
            self._by_fold[weighted] = totals, totals.sum(1)
        return self._by_fold[weighted]

    @cached_property
    def features_met(self) -> Array:
        """[folds + 1] how many features are in the rows outside each fold, and in any row."""
        counts = self.by_fold(weighted=False)[0]
        total = counts.sum(0)
        return np.array([*map(np.count_nonzero, counts < total), np.count_nonzero(total)])

    def problems(self, lanes: list[Lane], to_score: Array) -> tuple["Problems", Array]:
        """The lanes' problems, and where the rows `to_score` are among their rows."""
        rows = self.rows
        own = [self.tagged[label][self.folds[self.tagged[label]] != fold] for fold, label in lanes]
        if self.is_sparse:
            columns, importance = self._sample(lanes, own)
            used = np.flatnonzero(importance + np.bincount(to_score, minlength=len(importance)))
            matrix, importance = self._part(used, columns), importance[used]
            own = [np.searchsorted(used, each) for each in own]
            folds, to_score = self.folds[used], np.searchsorted(used, to_score)
        else:
            matrix, columns, folds = rows.matrix, np.arange(rows.width), self.folds
            importance = self._is_taught(lanes).astype(np.float32)
        taught, signs = lane_table(self.fold_count), lane_table(len(folds))
        taught[:, : len(lanes)] = np.arange(self.fold_count)[:, None] != [f for f, _ in lanes]
        np.take(-taught, folds, 0, signs, "clip")
        for lane, each in enumerate(own):
            signs[each, lane] = 1
        sizes = np.array([len(each) for each in own])
        return Problems(self, lanes, sizes, matrix, columns, signs, importance, taught), to_score

    def _is_taught(self, lanes: list[Lane]) -> Array:
        """[n] whether any of the lanes learns from the row."""
        left_out = {fold for fold, _ in lanes}
        return self.folds != (left_out.pop() if len(left_out) == 1 else NO_FOLD)

    def _sample(self, lanes: list[Lane], own: list[Array]) -> tuple[Array, Array]:
        """The columns of the lanes' own rows, and [n] how many rows each row stands for."""
        tagged, rows = np.unique(np.concatenate(own)), self.rows
        entries = entries_of(rows.starts, tagged)
        columns, counts = np.unique(rows.columns[entries], return_counts=True)
        is_taught = self._is_taught(lanes)
        wanted = max(_NEGATIVES * len(tagged), _FEWEST_NEGATIVES)
        if 3 * wanted > len(is_taught):
            return columns, is_taught.astype(np.float32)
        # A hard negative has a feature that is mostly found in the tagged rows.
        frequencies = rows.frequencies[columns]
        telling = np.argsort((frequencies + np.float32(3)) / counts.astype(np.float32))
        telling = telling[: np.searchsorted((frequencies - counts)[telling].cumsum(), wanted)]
        starts, holders = self._postings
        importance = np.zeros(len(is_taught), np.float32)
        importance[holders[entries_of(starts, columns[telling])]] = importance[tagged] = 1
        importance *= is_taught
        rest = np.flatnonzero(is_taught & (importance == 0))
        random = np.random.default_rng([self.seed, lanes[0][1]])
        drawn = random.choice(rest, min(wanted, len(rest)), replace=False, shuffle=False)
        importance[drawn] = len(rest) / max(len(drawn), 1)
        return columns, importance

    @cached_property
    def _postings(self) -> tuple[Array, Array]:
        """The rows that have each feature, as starts and row numbers."""
        from scipy import sparse

        starts, columns, _ = self.rows.matrix
        shape = len(self.folds), self.rows.width
        by_column = sparse.csr_array((np.ones(len(columns), bool), columns, starts), shape).tocsc()
        return by_column.indptr, by_column.indices

    def _part(self, used: Array, columns: Array) -> Matrix:
        new_columns = np.full(self.rows.width, -1, np.int32)
        new_columns[columns] = np.arange(len(columns))
        room = int(self.rows.features[used].sum())
        starts = np.zeros(len(used) + 1, np.int64)
        kept, values = np.empty(room, np.int32), np.empty(room, np.float32)
        kernels.take(self.rows.matrix, used, new_columns, (starts, kept, values))
        return starts, kept[: starts[-1]], values[: starts[-1]]


@dataclass
class Problems:
    """Up to LANES yes-or-no problems on the same m rows and P columns."""

    whole: TrainingMatrix
    lanes: list[Lane]
    sizes: Array  # [len(lanes)] how many rows teach each lane's label
    matrix: Matrix
    columns: Array  # [P] of the whole matrix
    signs: Array  # [m, LANES]: 1 if the row has the label, -1 if not, 0 if it is left out
    importance: Array  # [m] how many rows each stands for; 0 if it is only there to be scored
    taught: Array  # [folds, LANES]
    shared: dict[Any, Any] = field(default_factory=dict)  # what one learner leaves for the next

    def table(self) -> Array:
        return lane_table(len(self.columns))

    @cached_property
    def documents(self) -> Sides:
        return self._sides(weighted=False)

    @cached_property
    def values(self) -> Sides:
        return self._sides(weighted=True)

    def _sides(self, weighted: bool) -> Sides:
        inside, total = self.table(), lane_table(1)
        kernels.tally(self.matrix, weighted, self.signs, inside, total)
        by_fold, fold_totals = self.whole.by_fold(weighted)
        if self.whole.is_sparse:
            by_fold = by_fold.take(self.columns, 1)
        outside_total = np.maximum(fold_totals @ self.taught - total[0], 0)
        return Sides(Tallies(inside, by_fold, self.taught), total[0], outside_total)

    def products(self, rows: Array, table: Array, squared: bool = False) -> Array:
        products = lane_table(len(rows))
        kernels.multiply(self.matrix, squared, rows, table, products)
        return products
