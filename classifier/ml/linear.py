"""The `linear` recipe: Naive Bayes weights under a linear SVM."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from classifier.ml.features import Featuriser
from classifier.ml.model_file import Parts
from classifier.ml.passages import gather_passages
from classifier.ml.protocol import Array, HeldOut, Lesson, Passage, Reading, Settings, cross_read
from classifier.ml.svm_kernels import descend
from classifier.ml.text_kernels import KEY_COUNT, PAIR, WORD_KEYS


class Linear:
    splitter = None

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.featuriser = Featuriser(settings)

    def fit(self, lesson: Lesson) -> HeldOut:
        matrix = self._matrix(lesson.texts)
        held_out = self._cross_read(matrix, lesson, 1000)
        lesson.progress(0.5)
        self._learn(matrix, lesson.truth)
        return held_out

    def out_of_fold(self, lesson: Lesson) -> Reading:
        return self._cross_read(self._matrix(lesson.texts), lesson, None).reading

    def read(self, texts: Sequence[str]) -> Reading:
        return self._read(self._matrix(texts))

    def explain(self, text: str, column: int) -> list[Passage]:
        units, keys = self.featuriser.keys([text])
        shares = self._weights_of(keys)[..., column]
        weights = shares.sum(1) - shares[:, PAIR] / 2
        weights[:-1] += shares[1:, PAIR] / 2
        return gather_passages(text, units.rows, weights, self.settings.dictionary)

    def word_weights(self, words: Sequence[str]) -> Array:
        return self._known(self._matrix(words)) @ self.weights

    def parts(self) -> dict[str, Array]:
        return {"keys": self.keys, "idf": self.idf, "ratios": self.ratios, "weights": self.weights}

    def restore(self, parts: Parts, label_count: int) -> None:
        self.keys = parts.array("keys", np.int32, None)
        self.idf = parts.array("idf", np.float32, len(self.keys))
        self.ratios = parts.array("ratios", np.float32, len(self.keys), label_count)
        self.weights = parts.array("weights", np.float32, len(self.keys), label_count)

    def _matrix(self, texts: Sequence[str]) -> Any:
        starts, keys, values = self.featuriser.count(texts)
        return sparse.csr_array((values, keys, starts), (len(texts), KEY_COUNT))

    def _columns(self, keys: Array) -> tuple[Array, Array]:
        columns = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return columns, (self.keys[columns] == keys) * self.idf[columns]

    def _weights_of(self, keys: Array) -> Array:
        columns, idf = self._columns(keys)
        return self.weights[columns] * idf[..., None]

    def _known(self, matrix: Any) -> Any:
        columns, idf = self._columns(matrix.indices)
        shape = (matrix.shape[0], len(self.keys))
        return sparse.csr_array((matrix.data * idf, columns, matrix.indptr), shape)

    def _scales(self, known: Any) -> Array:
        return 1 / np.sqrt(known.power(2) @ self.ratios + np.float32(1e-9))

    def _read(self, matrix: Any) -> Reading:
        known = self._known(matrix)
        words = self._known(matrix)
        is_word = matrix.indices < WORD_KEYS
        totals = [
            np.append(0, a.cumsum())[matrix.indptr] for a in (is_word, is_word & (words.data > 0))
        ]
        return Reading(known @ self.weights * self._scales(known), *map(np.diff, totals))

    def _cross_read(self, matrix: Any, lesson: Lesson, enough: int | None) -> HeldOut:
        def read_fold(train: Array, test: Array) -> Reading:
            fold = Linear(self.settings)
            fold._learn(matrix[train], lesson.truth[train])
            return fold._read(matrix[test])

        return cross_read(lesson, read_fold, enough)

    def _learn(self, matrix: Any, truth: Array) -> None:
        keys, frequencies = np.unique(np.append(matrix.indices, [0, 0]), return_counts=True)
        kept = frequencies >= (2 if len(keys) > 200_000 else 1)
        self.keys = keys[kept].astype(np.int32)
        self.idf = (np.log((len(truth) + 2) / frequencies[kept]) + 1).astype(np.float32)
        known = self._known(matrix)
        inside = (known > 0).T @ truth.astype(np.float32)
        outside = frequencies[kept, None] - inside + 1
        inside += 1
        ratios = np.log(inside / inside.sum(0) / (outside / outside.sum(0)))
        self.ratios = np.ascontiguousarray(np.abs(ratios), np.float32)
        self.weights = np.zeros_like(self.ratios)
        scales, duals = self._scales(known), np.zeros(truth.shape, np.float32)
        rows = known.indptr.astype(np.int64), known.indices.astype(np.int32), known.data
        random = np.random.default_rng(self.settings.seed)
        for _ in range(5):
            order = random.permutation(len(truth))
            descend(*rows, truth, order, self.ratios, scales, duals, self.weights)
