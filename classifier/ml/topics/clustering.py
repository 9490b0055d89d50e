"""Texts sorted into clusters: k-means on short vectors, then sharpened by shared features.

Two headlines on one subject seldom share a word. So a text's vector says which of the lexicon's
topics it touches and where it lies in the graph of shared features, and is mixed with those of its
neighbours in that graph.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from classifier.ml.arrays import Array
from classifier.ml.recipes.label_propagation import balance, deviation

_DIMENSIONS = 32
_GRAPH_WEIGHT = 0.6  # beside 1 for the lexicon's topics
_SENTENCE_WEIGHT = 2.0  # beside 1 for shared features
_RIDGE_PENALTY = 3
_K_MEANS_TEXTS = 3000
_COUNTS = (2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 22)  # tried when none is given
_SHARPNESS = 4.5
_LEAST_SHARE = 0.15  # of an even share, so that no cluster dwindles to a few odd texts
_ANCHOR = 0.5  # the weight of k-means in every round of sharpening


class Graph:
    """Texts, tied by the features that they share. `matrix` is a `Pool`'s."""

    def __init__(self, matrix: Any, smoothing: float) -> None:
        typical = matrix.data.mean() if matrix.nnz else 1
        self._matrix = matrix
        self._damping = (1 / (matrix.sum(0) + smoothing * typical)).astype(np.float32)[:, None]
        self._own = matrix.power(2) @ self._damping

    def neighbours(self, values: Array) -> Array:
        """[n, D]: for each text, a weighted sum of the other texts' values."""
        return self._matrix @ (self._matrix.T @ values * self._damping) - values * self._own


def cluster(
    matrix: Any, topic_scores: Array, sentence_vectors: Array | None, count: int | None, seed: int
) -> tuple[Array, Array]:
    """[n] each text's cluster, and [n] how typical of it the text is. No cluster is empty."""
    random = np.random.default_rng(seed)
    vectors = _embed(Graph(matrix, 5), topic_scores, random)
    sample = random.permutation(vectors)[:_K_MEANS_TEXTS]
    count = min(count or _best_count(sample, random), len(vectors))
    likeness = vectors @ _k_means(sample, count, random, tries=12).T
    scores = _sharpen(Graph(matrix, count / 2), likeness, sentence_vectors)
    clusters = _nearest(scores)
    centres = _unit(_sums(vectors, clusters, count))
    return clusters, (vectors * centres[clusters]).sum(1)


def _embed(graph: Graph, topic_scores: Array, random: Any) -> Array:
    views = [
        _scaled(_principal(_unit(topic_scores, 0.1))),
        _GRAPH_WEIGHT * _scaled(_spectral(graph, len(topic_scores), random)),
    ]
    vectors = own = _scaled(np.hstack(views))
    for _ in range(2):
        around = _unit(_centred(graph.neighbours(vectors)), 0.5)
        vectors = _centred(_unit(own + _scaled(around), 0.5))
    return _unit(_principal(vectors))


def _spectral(graph: Graph, texts: int, random: Any) -> Array:
    """The graph's leading eigenvectors, by subspace iteration.

    Rows are evened out at each step, or a few reprints of one story would take a whole direction.
    """
    vectors = random.standard_normal((texts, min(_DIMENSIONS, 2 + texts // 8)), np.float32)
    for _ in range(8):
        # Keeping a part of the last step favours positive eigenvalues over negative ones.
        vectors = _scaled(_centred(graph.neighbours(vectors))) + _scaled(vectors) / 4
        vectors = _principal(_unit(vectors, 0.5))
        vectors /= vectors.std(0) + 1e-6
    return vectors


def _k_means(vectors: Array, count: int, random: Any, tries: int) -> Array:
    """[count, D] unit centres: the best of several random starts of spherical k-means."""

    def attempt() -> Array:
        sums = _spread_out(vectors, count, random)
        for _ in range(12):
            sums = _sums(vectors, _nearest(vectors @ _unit(sums).T), count)
        return sums

    attempts = [attempt() for _ in range(tries)]
    return _unit(max(attempts, key=lambda sums: np.linalg.norm(sums, axis=1).sum()))


def _spread_out(vectors: Array, count: int, random: Any) -> Array:
    """The start of k-means++: each centre is drawn by its distance from those before it."""
    rows, distances = [], np.full(len(vectors), 2.0)
    for _ in range(count):
        rows.append(random.choice(len(vectors), p=distances / distances.sum()))
        distances = np.minimum(distances, 1 - vectors @ vectors[rows[-1]]).clip(1e-6)
    return vectors[rows]


def _best_count(vectors: Array, random: Any) -> int:
    """The number of clusters with the best silhouette, taken to the clusters' means."""

    def silhouette(count: int) -> float:
        clusters = _nearest(vectors @ _k_means(vectors, count, random, tries=4).T)
        sizes = np.bincount(clusters)
        means = _sums(vectors, clusters, count) / sizes[:, None]
        distances = np.sort(1 - vectors @ means.T)
        own, other = distances.clip(0).T[:2]
        return float(np.mean((1 - own / (other + 1e-6)) * (sizes[clusters] > 1)))

    counts = [count for count in _COUNTS if count**2 <= len(vectors)]
    # Two or three topics say little about a large archive.
    counts = counts[2:] if len(vectors) >= 500 else counts
    return max(counts, key=silhouette, default=1)


def _sharpen(graph: Graph, likeness: Array, sentences: Array | None) -> Array:
    """[n, K] probabilities, after label propagation from the likeness to each centre.

    Sentence vectors help here, where they need only learn the clusters. In k-means they did not.
    """
    anchor = likeness / deviation(likeness)
    scores = _SHARPNESS * anchor
    # Few texts share few features, so their neighbours count for less.
    weight = len(scores) / (len(scores) + 20 * scores.shape[1])
    shares = np.bincount(_nearest(scores)) / len(scores)
    ridge = None if sentences is None else _ridge(sentences)
    for _ in range(8):
        shares = (shares + softmax(scores + np.log(shares), axis=1).mean(0)) / 2
        shares = np.maximum(shares, _LEAST_SHARE / len(shares))
        guesses, _ = balance(scores, shares)
        scores = graph.neighbours(_centred(guesses))
        scores = weight * scores / deviation(scores) + _ANCHOR * anchor
        if ridge:
            fitted = ridge(_centred(guesses))
            scores += _SENTENCE_WEIGHT * weight * fitted / deviation(fitted)
        scores *= _SHARPNESS / deviation(scores)
    return balance(scores, shares)[0]


def _ridge(vectors: Array) -> Callable[[Array], Array]:
    """Gives each text's values as a ridge regression on the other texts' vectors predicts them."""
    vectors = _unit(_centred(vectors) / (vectors.std(0) + 1e-6))
    penalty = _RIDGE_PENALTY * np.eye(vectors.shape[1], dtype=np.float32)
    solved = vectors @ np.linalg.inv(vectors.T @ vectors + penalty)
    own = (solved * vectors).sum(1, keepdims=True)
    return lambda values: (solved @ (vectors.T @ values) - own * values) / (1 - own)


def _nearest(scores: Array) -> Array:
    """[n] the best column of each row. A column that none chose takes a row from the largest."""
    clusters = scores.argmax(1)
    for empty in np.flatnonzero(np.bincount(clusters, minlength=scores.shape[1]) == 0):
        rows = np.flatnonzero(clusters == np.bincount(clusters).argmax())
        clusters[rows[scores[rows].max(1).argmin()]] = empty
    return clusters


def _sums(vectors: Array, clusters: Array, count: int) -> Array:
    entries = np.ones(len(clusters), np.float32), clusters, np.arange(len(clusters) + 1)
    return sparse.csc_array(entries, (count, len(clusters))) @ vectors


def _principal(values: Array) -> Array:
    values = _centred(values)
    return values @ np.linalg.eigh(values.T @ values)[1][:, -_DIMENSIONS:]


def _unit(rows: Array, floor: float = 0) -> Array:
    """Rows of length 1. With a floor, as a share of the median length, short rows stay shorter."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / (lengths + (floor and floor * np.median(lengths)) + 1e-6)


def _scaled(rows: Array) -> Array:
    """So that the mean square of the rows' lengths is 1."""
    return rows / (np.linalg.norm(rows) / len(rows) ** 0.5 + 1e-6)


def _centred(rows: Array) -> Array:
    return rows - rows.mean(0)
