"""Bernoulli Naive Bayes: n texts, each a set drawn from V words, and K labels."""

from typing import Any, NamedTuple, Self

import numpy as np

from classifier.ml.protocol import Array


class Tally(NamedTuple):
    """All that Naive Bayes learns. The last column counts every text, whatever its labels."""

    holding: Array  # [V, K + 1] the label's texts that hold the word
    sizes: Array  # [K + 1] the label's texts

    @classmethod
    def of(cls, present: Any, truth: Array) -> Self:
        """`present` is sparse, [n, V], of ones. `truth` is [n, K] bool."""
        columns = np.column_stack([truth, np.ones(len(truth))]).astype(np.int32)
        return cls((present.T @ columns).astype(np.int32), columns.sum(0, np.int32))


class Bernoulli(NamedTuple):
    """The scores of texts are `present @ weights + bias`."""

    weights: Array  # [V, K]
    bias: Array  # [K]

    @classmethod
    def estimate(cls, tally: Tally, k: float, *, like_nltk: bool, multi_label: bool) -> Self:
        """P(word | label) = (holding + k) / (size + bins * k).

        A score sums log P over the words present and log(1 - P) over those absent. `bins` is
        the number of labels and there is no prior, unless `like_nltk`. With several labels per
        text, each label and the rest make a pair, and the score is their difference.
        """
        holding, sizes = tally.holding[:, :-1], tally.sizes[:-1]
        label_count = 2 if multi_label else len(sizes)
        # NLTK has a bin for each value that it saw, so only one for a word that no text lacks.
        bins = np.where(tally.holding[:, -1:] == tally.sizes[-1], 1, 2)

        def side(holding: Array, sizes: Array) -> tuple[Array, Array]:
            whole = sizes + k * (bins if like_nltk else label_count)
            lacking = sizes - holding + k * (1 if like_nltk else label_count - 1)
            bias = np.log(lacking / whole).sum(0)
            if like_nltk:
                bias += np.log((sizes + k) / (tally.sizes[-1] + k * label_count))
            return np.log((holding + k) / lacking), bias

        weights, bias = side(holding, sizes)
        if not multi_label:
            return cls(weights, bias)
        rest_weights, rest_bias = side(tally.holding[:, -1:] - holding, tally.sizes[-1] - sizes)
        return cls(weights - rest_weights, bias - rest_bias)

    def scores(self, present: Any) -> Array:
        """[n, K]"""
        return present @ self.weights + self.bias
