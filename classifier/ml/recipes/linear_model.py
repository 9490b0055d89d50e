"""A fitted linear model: scores = rows @ weights + bias."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from classifier.ml import kernels
from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import LANES, PAIR
from classifier.ml.model_file import Parts, prefixed
from classifier.ml.protocol import Passage, RawScores, Settings, join_scores
from classifier.ml.recipes.attribution import gather_passages
from classifier.ml.text.features import Featuriser, batches
from classifier.ml.text.vocabulary import Rows, Vocabulary, log_counts
from classifier.ml.threads import in_threads

_CHUNK = 1 << 16  # weights that are rounded at a time


@dataclass(frozen=True)
class LinearModel:
    """A weight is its feature's step times a level from -127 to 127, so it takes one byte."""

    featuriser: Featuriser
    vocabulary: Vocabulary
    steps: Array  # [F] float32
    levels: Array  # [F + LANES, K] int8: `add_scores` needs the spare rows
    bias: Array  # [K] float32
    log_counts: Array  # [F] uint8: of the tagged texts that have the feature

    @classmethod
    def of(
        cls, settings: Settings, vocabulary: Vocabulary, tagged: Rows, weights: Array, bias: Array
    ) -> Self:
        steps = np.empty(len(weights), np.float32)
        levels = np.zeros((len(weights) + LANES, len(bias)), np.int8)
        size = 1 + _CHUNK // len(bias)
        for start in range(0, len(weights), size):
            # NumPy is slow along a short last axis, so work on the transpose.
            chunk = np.array(weights[start : start + size].T, np.float32, order="C")
            steps[start : start + size] = step = np.abs(chunk).max(0) / 127 + 1e-20
            levels[start : start + len(step)] = np.rint(chunk / step).astype(np.int8).T
        counts = log_counts(tagged.frequencies)
        return cls(Featuriser(settings), vocabulary, steps, levels, bias.astype(np.float32), counts)

    def read(self, texts: Sequence[str]) -> RawScores:
        return join_scores(list(in_threads(self._read_batch, batches(texts))))

    def _read_batch(self, texts: Sequence[str]) -> RawScores:
        rows = self.vocabulary.rows(self.featuriser.count_batch(texts))
        scores = self._times_weights(rows.matrix) + self.bias
        return RawScores(scores, rows.words, rows.known, rows.commonness(self.log_counts))

    def _times_weights(self, matrix: tuple[Array, Array, Array]) -> Array:
        label_count = len(self.bias)
        scores = np.zeros((len(matrix[0]) - 1, label_count + -label_count % LANES), np.float32)
        kernels.add_scores(matrix, self.steps, self.levels, scores)
        return scores[:, :label_count]

    def explain(self, text: str, column: int) -> list[Passage]:
        """The passages' weights and the label's bias add up to its score."""
        rows = self.vocabulary.rows(self.featuriser.count_batch([text]))
        order = np.argsort(rows.columns)
        columns = rows.columns[order]
        totals = rows.values[order] * self.steps[columns] * self.levels[columns, column]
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

    def parts(self) -> dict[str, Array]:
        own = {"steps": self.steps, "levels": self.levels, "bias": self.bias}
        own["log_counts"] = self.log_counts
        return own | prefixed("vocabulary", self.vocabulary.parts())

    @classmethod
    def restore(cls, settings: Settings, parts: Parts, label_count: int) -> Self:
        vocabulary = Vocabulary.restore(parts.under("vocabulary"))
        counts = np.zeros(len(vocabulary.keys), np.uint8)
        if "log_counts" in parts:  # not in a file from 0.1.0
            counts = parts.array("log_counts", np.uint8, len(counts))
        return cls(
            Featuriser(settings),
            vocabulary,
            parts.array("steps", np.float32, len(vocabulary.keys)),
            parts.array("levels", np.int8, len(vocabulary.keys) + LANES, label_count),
            parts.array("bias", np.float32, label_count),
            counts,
        )
