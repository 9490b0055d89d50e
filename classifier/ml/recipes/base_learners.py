"""The linear classifiers that the `linear` and `auto` recipes are made of."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from classifier.ml import kernels
from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import LANES, lane_table
from classifier.ml.recipes.subproblems import Problems


class BaseLearner(Protocol):
    def solve(self, problems: Problems) -> tuple[Array, Array]:
        """Weights [P, LANES] and a bias [LANES]."""


@dataclass(frozen=True)
class Svm:
    """NBSVM: one against the rest, on features stretched by how telling Naive Bayes finds them.

    It minimises ½ Σ w² / emphasis + cost Σ max(0, 1 − sign × score)². A feature's emphasis is
    (|log odds ratio| + 0.3) ^ power, with `smoothing` documents added in the label's proportion.
    """

    smoothing: float
    power: float  # a multiple of ½
    cost: float
    against: float = 0.6  # how much a ratio against the label counts, beside one for it
    passes: int = 3
    usual_bias: float = 0.0  # what the penalty draws the bias to

    def solve(self, problems: Problems) -> tuple[Array, Array]:
        whole, signs = problems.whole, problems.signs
        stretch = self.smoothing, self.against, self.power
        if stretch not in problems.shared:
            problems.shared.clear()
            problems.shared[stretch] = self._emphasis(problems)
        emphasis, squares, scale = problems.shared[stretch]
        # A mistake on a small label costs more, or the large ones would swallow it.
        own_slack = _lanes(np.sqrt(np.maximum(problems.sizes, 1) / whole.typical_size))
        # The more labels, the more of each one's "no" is the same for every text.
        bias_emphasis = min(max(len(whole.folds) / whole.typical_size / 150, 0.05), 1.0)
        weights, bias = problems.table(), lane_table(1) + np.float32(self.usual_bias)
        by_row = signs, squares, problems.importance, lane_table(len(signs))
        by_lane, costs = (scale, own_slack, bias), (self.cost, bias_emphasis)
        random, rows = np.random.default_rng(whole.seed), np.flatnonzero(problems.importance)
        for _ in range(self.passes):
            order = random.permutation(rows)
            kernels.descend(problems.matrix, order, by_row, by_lane, costs, emphasis, weights)
        return weights, bias[0]

    def _emphasis(self, problems: Problems) -> tuple[Array, Array, Array]:
        """The emphasis, each row's squared length under it, and what brings their mean to 1."""
        sides, emphasis = problems.documents, problems.table()
        share = (sides.inside_total + 1) / (sides.inside_total + sides.outside_total + 2)
        share = _lanes(np.minimum(share, 0.999))
        kernels.emphasise(
            (*sides.tallies,), share, self.smoothing, self.against, self.power, emphasis
        )
        squares = problems.products(np.arange(len(problems.signs)), emphasis, squared=True)
        counted = np.abs(problems.signs) * problems.importance[:, None]
        total = np.einsum("ij,ij->j", squares, counted)
        return emphasis, squares, _lanes((np.einsum("ij->j", counted) + 1e-6) / (total + 1e-6))


@dataclass(frozen=True)
class Bayes:
    """Multinomial Naive Bayes, or its complement form, which learns from all other labels."""

    smoothing: float  # as a share of what a typical label has of a typical feature
    complement: bool = False

    def solve(self, problems: Problems) -> tuple[Array, Array]:
        whole, sides, weights = problems.whole, problems.values, problems.table()
        features = _lanes(whole.features_met[[fold for fold, _ in problems.lanes]] + 1)[0]
        per_document = (sides.inside_total + sides.outside_total + 1) / max(len(whole.folds), 1)
        added = self.smoothing * per_document * whole.typical_size / features
        total = sides.outside_total if self.complement else sides.inside_total
        scale = features / (total + added * features)
        kernels.log_shares(
            (*sides.tallies,), self.complement, _lanes(added), _lanes(scale), weights
        )
        return weights, np.zeros(LANES, np.float32)


def _lanes(values: Array) -> Array:
    """[1, LANES], with 1 in the spare lanes."""
    table = np.ones((1, LANES), np.float32)
    table[0, : len(values)] = values
    return table
