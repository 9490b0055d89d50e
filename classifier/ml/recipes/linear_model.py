"""A fitted linear model: scores = rows @ weights + bias."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import LANES, PAIR, Matrix
from classifier.ml.model_file import SavedArrays, prefixed
from classifier.ml.protocol import Passage, RawScores, Settings, join_scores
from classifier.ml.recipes.attribution import gather_passages
from classifier.ml.recipes.weight_tables import DenseWeights, SparseWeights
from classifier.ml.text.features import Counts, Featuriser
from classifier.ml.text.vocabulary import MANY_LABELS, Rows, Vocabulary, log_counts

_SPARSE_WEIGHTS = 2_000_000
_WEIGHTS_PER_TEXT = 40  # if that makes more


@dataclass(frozen=True)
class LinearModel:
    featuriser: Featuriser
    vocabulary: Vocabulary
    weights: DenseWeights | SparseWeights
    bias: Array  # [K] float32
    log_counts: Array  # [F] uint8: of the tagged texts that have the feature

    @classmethod
    def of(
        cls, settings: Settings, vocabulary: Vocabulary, tagged: Rows, weights: Any, bias: Array
    ) -> Self:
        """`weights` is [F, K]: a NumPy array, or a SciPy sparse one."""
        table: DenseWeights | SparseWeights
        most = max(_SPARSE_WEIGHTS, _WEIGHTS_PER_TEXT * len(tagged.words))
        # A sparse weight takes three bytes, and a dense one takes one.
        if isinstance(weights, np.ndarray) and (
            len(bias) <= MANY_LABELS or weights.size < 3 * most
        ):
            table = DenseWeights.of(weights)
        else:
            table = SparseWeights.of(weights, tagged.frequencies, most)
        counts = log_counts(tagged.frequencies)
        return cls(Featuriser(settings), vocabulary, table, bias.astype(np.float32), counts)

    def read(self, texts: Sequence[str]) -> RawScores:
        return join_scores(self.featuriser.map_batches(self._read_batch, texts))

    def _read_batch(self, counts: Counts) -> RawScores:
        rows = self.vocabulary.rows(counts)
        scores = self._times_weights(rows.matrix) + self.bias
        return RawScores(scores, rows.words, rows.known, rows.commonness(self.log_counts))

    def _times_weights(self, matrix: Matrix) -> Array:
        label_count = len(self.bias)
        scores = np.zeros((len(matrix[0]) - 1, label_count + -label_count % LANES), np.float32)
        self.weights.add_scores(matrix, scores)
        return scores[:, :label_count]

    def explain(self, text: str, column: int) -> list[Passage]:
        """The passages' weights and the label's bias add up to its score."""
        rows = self.vocabulary.rows(self.featuriser.count_batch([text]))
        order = np.argsort(rows.columns)
        columns = rows.columns[order]
        totals = rows.values[order] * self.weights.of_label(columns, column)
        units, keys = self.featuriser.keys([text])
        is_known, used = self.vocabulary.find(keys)
        features = np.searchsorted(columns, used)
        shares = np.zeros(keys.shape)
        shares[is_known] = (totals / np.bincount(features, minlength=len(totals)))[features]
        shares[:, PAIR] /= 2  # the other half is for the unit before
        weights = shares.sum(1)
        weights[:-1] += shares[1:, PAIR]
        return gather_passages(text, units.rows, weights, self.featuriser.settings.dictionary)

    def word_weights(self, words: Sequence[str]) -> Array:
        counts = self.featuriser.count(words)
        is_known, columns = self.vocabulary.find(counts.keys)
        starts = np.concatenate([[0], is_known.cumsum()])[counts.starts]
        values = counts.values[is_known] * self.vocabulary.idf[columns]
        return self._times_weights((starts, columns.astype(np.int32), values))

    def to_arrays(self) -> dict[str, Array]:
        own = vars(self.weights) | {"bias": self.bias, "log_counts": self.log_counts}
        return own | prefixed("vocabulary", self.vocabulary.to_arrays())

    @classmethod
    def restore(cls, settings: Settings, saved: SavedArrays, label_count: int) -> Self:
        vocabulary = Vocabulary.restore(saved.under("vocabulary"))
        counts = np.zeros(len(vocabulary.keys), np.uint8)
        if "log_counts" in saved:  # not in a file from 0.1.0
            counts = saved.array("log_counts", np.uint8, len(counts))
        table = SparseWeights if "starts" in saved else DenseWeights
        return cls(
            Featuriser(settings),
            vocabulary,
            table.restore(saved, len(vocabulary.keys), label_count),
            saved.array("bias", np.float32, label_count),
            counts,
        )
