"""Labels spread from a few texts to many, through the features that they share.

Each round gives a feature the labels of the texts that hold it, and a text the labels of its
features, less its own part in them: else a text's rare features would only confirm a first guess.
"""

from typing import NamedTuple

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.text.shared_features import Pool, as_sparse
from classifier.ml.text.vocabulary import Rows, Vocabulary

_ROUNDS = 8
_FIRST_SHARPNESS = 2.0
_SHARPNESS = 3.5  # the standard deviation that scores are given before softmax
_SMOOTHING = 0.5  # for each label, in typical values of a feature
_GAUGE_SIZE = 2000


class Propagated(NamedTuple):
    weights: Array  # [P, K], for the propagation's `columns` of the vocabulary
    bias: Array  # [K]


class LabelPropagation:
    """The rows are tagged texts, then a text for each of the K labels, then untagged texts."""

    def __init__(self, vocabulary: Vocabulary, rows: Rows, truth: Array, worths: Array) -> None:
        """`worths` says how many tags each label's own text counts for, 1 at most."""
        self._pool = Pool(vocabulary, rows)
        self.columns = self._pool.columns
        matrix, (tagged, label_count) = self._pool.matrix, truth.shape
        seeds = np.concatenate([truth, np.diag(worths)], dtype=np.float32)
        self._seeds = seeds / np.maximum(seeds.sum(1, keepdims=True), 1)
        self._tagged, self._seed_rows = tagged, matrix[: len(seeds)]
        typical = matrix.data.sum() / max(matrix.nnz, 1)
        self._damping = 1 / (matrix.sum(0)[:, None] + _SMOOTHING * label_count * typical)
        self._own = matrix.power(2) @ self._damping
        # Whole rows score on another scale than the pool's, so a sample of them sets the last one.
        texts = np.delete(np.arange(matrix.shape[0]), np.arange(tagged, len(seeds)))
        self._gauge = texts[:: 1 + len(texts) // _GAUGE_SIZE]
        self._gauge_rows = as_sparse(rows)[self._gauge][:, self.columns]
        shared = self._gauge_rows.multiply(matrix[self._gauge])
        self._gauge_own = shared @ (self._damping * self._pool.emphasis[:, None])

    def spread(self, left_out: Array) -> Propagated:
        """Learn without the tags and the labels' texts that `left_out` marks."""
        matrix, seeds = self._pool.matrix, self._seeds.copy()
        seeds[left_out] = 0
        shares = _label_shares(seeds[: self._tagged].sum(0))
        scores = self._first_scores(seeds)
        for _ in range(_ROUNDS):
            guesses, _ = _balance(scores, shares)
            shares = (shares + guesses.mean(0)) / 2
            guesses[: len(seeds)] = seeds
            votes = guesses - guesses.sum(1, keepdims=True) * (
                guesses.sum(0) / (guesses.sum() + 1e-9)
            )
            weights = (matrix.T @ votes) * self._damping
            scores = matrix @ weights - votes * self._own
            scores *= _SHARPNESS / _deviation(scores)
        weights *= self._pool.emphasis[:, None]
        scores = self._gauge_rows @ weights - votes[self._gauge] * self._gauge_own
        scale = _SHARPNESS / _deviation(scores)
        return Propagated(weights * scale, _balance(scores * scale, shares)[1])

    def _first_scores(self, seeds: Array) -> Array:
        """Likeness to each label's texts, evened out between labels and between texts."""
        votes = seeds / (seeds.sum(0) + 1)
        votes -= seeds.any(1, keepdims=True) * (votes.sum(0) / max(seeds.any(1).sum(), 1))
        scores = self._pool.matrix @ (self._seed_rows.T @ votes)
        scores[: len(seeds)] -= votes
        scores -= scores.mean(0)
        scores /= scores.std(0) + 1e-9
        return _FIRST_SHARPNESS * scores / (np.sqrt(np.square(scores).mean(1))[:, None] + 1e-9)


def _label_shares(counts: Array) -> Array:
    """The labels' shares of the tags, evened out as far as chance explains their differences."""
    expected = max(counts.mean(), 1e-9)
    chi_square = np.square(counts - expected).sum() / expected
    even = min(1, (len(counts) - 1) / (chi_square + 1e-9)) ** 0.75
    return (even + (1 - even) * counts / expected) / len(counts)


def _deviation(scores: Array) -> float:
    return float(np.sqrt(np.square(scores - scores.mean(0)).mean())) + 1e-9


def _balance(scores: Array, shares: Array) -> tuple[Array, Array]:
    """Probabilities whose means are `shares`, and the bias that makes them so (Sinkhorn)."""
    powers = np.exp(np.clip(scores, -25, 25))
    factors = shares.astype(np.float32)
    for _ in range(10):
        factors = (shares / ((1 / (powers @ factors)) @ powers)).astype(np.float32)
        factors /= factors.max()
    powers *= factors
    return powers / powers.sum(1, keepdims=True), np.log(factors) - np.log(factors).mean()
