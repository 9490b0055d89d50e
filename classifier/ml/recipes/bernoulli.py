"""Bernoulli Naive Bayes: n texts, each a set drawn from V words, and K labels."""

from typing import Any, NamedTuple, Self

import numpy as np

from classifier.ml.arrays import Array


class Tally(NamedTuple):
    """All that Naive Bayes learns. The last column counts every text, whatever its labels."""

    holding: Array  # [V, K + 1] the label's texts that hold the word
    sizes: Array  # [K + 1] the label's texts

    @classmethod
    def of(cls, present: Any, truth: Array) -> Self:
        """`present` is sparse, [n, V], of ones. `truth` is [n, K] bool."""
        columns = np.column_stack([truth, np.ones(len(truth))]).astype(np.int32)
        return cls((present.T @ columns).astype(np.int32), columns.sum(0, np.int32))


class Side(NamedTuple):
    """The smoothed counts of K labels, or of the rest of the texts beside each label."""

    holding: Array  # [V, K] texts that hold the word
    sizes: Array  # [K]
    k: float
    lacking: Array  # [V, K] texts that lack the word, plus smoothing
    whole: Array  # [K] or [V, K]: the size, plus smoothing
    log_prior: Array  # [K]

    @property
    def present(self) -> Array:
        """[V, K] P(word | label)"""
        return (self.holding + self.k) / self.whole

    @property
    def absent(self) -> Array:
        return self.lacking / self.whole


def sides(tally: Tally, k: float, *, like_nltk: bool, multi_label: bool) -> list[Side]:
    """P(word | label) = (holding + k) / (size + bins * k).

    `bins` is the number of labels and there is no prior, unless `like_nltk`. With several labels
    per text, each label and the rest make a pair, and the rest are a second side.
    """
    counts = [(tally.holding[:, :-1], tally.sizes[:-1])]
    if multi_label:
        counts.append((tally.holding[:, -1:] - counts[0][0], tally.sizes[-1] - counts[0][1]))
    label_count = 2 if multi_label else len(tally.sizes) - 1
    # NLTK has a bin for each value that it saw, so only one for a word that no text lacks.
    bins = np.where(tally.holding[:, -1:] == tally.sizes[-1], 1, 2) if like_nltk else label_count

    def side(holding: Array, sizes: Array) -> Side:
        lacking = sizes - holding + k * (1 if like_nltk else label_count - 1)
        prior = (sizes + k) / (tally.sizes[-1] + k * label_count)
        log_prior = np.log(prior) if like_nltk else np.zeros(len(sizes))
        return Side(holding, sizes, k, lacking, sizes + k * bins, log_prior)

    return [side(*pair) for pair in counts]


class Bernoulli(NamedTuple):
    """The scores of texts are `present @ weights + bias`."""

    weights: Array  # [V, K]
    bias: Array  # [K]

    @classmethod
    def of(cls, own: Side, rest: Side | None = None) -> Self:
        """A score sums log P over the words present and log(1 - P) over those absent.

        The score of the rest, if they are given, is taken from it.
        """
        weights = np.log((own.holding + own.k) / own.lacking)
        bias = np.log(own.absent).sum(0) + own.log_prior
        if rest is None:
            return cls(weights, bias)
        against = cls.of(rest)
        return cls(weights - against.weights, bias - against.bias)

    def scores(self, present: Any) -> Array:
        """[n, K]"""
        return present @ self.weights + self.bias
