"""The linear classifiers that the `linear` and `auto` recipes are made of."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from classifier.ml import kernels
from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import LANES, lane_table
from classifier.ml.text.vocabulary import Rows

_CHUNK = 2048  # features whose tables fit in the processor's cache together
_WIDE = 64  # NumPy is slow along a short last axis, so this many features share a row


@dataclass(frozen=True)
class Sides:
    """How much of each feature is in the documents that have a label, and in the others."""

    inside: Array  # [F, LANES]
    outside: Array
    inside_total: Array  # [LANES]
    outside_total: Array

    def chunks(self, *tables: Array) -> Iterator[list[Array]]:
        """Both sides and the given tables, piece by piece, as [rows, LANES × _WIDE] views."""
        for start in range(0, len(self.inside), _CHUNK):
            yield [
                table[start : start + _CHUNK].reshape(-1, LANES * _WIDE)
                for table in (self.inside, self.outside, *tables)
            ]


@dataclass
class Problems:
    """LANES yes-or-no problems on the same rows."""

    rows: Rows
    signs: Array  # [n, LANES]: 1 if the document has the label, -1 if not, 0 if it is held out
    typical_size: float  # how many documents a label has on average
    seed: int

    def table(self) -> Array:
        return lane_table(-(-self.rows.width // _WIDE) * _WIDE)

    @cached_property
    def documents(self) -> Sides:
        return self._sides(weighted=False)

    @cached_property
    def values(self) -> Sides:
        return self._sides(weighted=True)

    def _sides(self, weighted: bool) -> Sides:
        inside, outside = self.table(), self.table()
        kernels.tally(self.rows.matrix, weighted, self.signs, inside, outside)
        return Sides(inside, outside, _lane_sums(inside), _lane_sums(outside))

    def products(self, rows: Array, table: Array, squared: bool = False) -> Array:
        products = lane_table(len(rows))
        kernels.multiply(self.rows.matrix, squared, rows, table, products)
        return products


class BaseLearner(Protocol):
    def solve(self, problems: Problems) -> tuple[Array, Array]:
        """Weights [F or more, LANES] and a bias [LANES]."""


@dataclass(frozen=True)
class Svm:
    """One against the rest, on features stretched by how telling Naive Bayes finds them.

    It minimises ½ Σ w² / emphasis + cost Σ max(0, 1 − sign × score)². A feature's emphasis is
    (|log odds ratio| + 0.3) ^ power, with `smoothing` documents added in the label's proportion.
    """

    smoothing: float
    power: float
    cost: float
    against: float = 0.6  # how much a ratio against the label counts, beside one for it
    passes: int = 3

    def solve(self, problems: Problems) -> tuple[Array, Array]:
        signs, emphasis = problems.signs, self._emphasis(problems)
        taught = np.abs(signs)
        squares = problems.products(np.arange(len(signs)), emphasis, squared=True)
        scale = (taught.sum(0) + 1e-6) / (np.einsum("ij,ij->j", squares, taught) + 1e-6)
        emphasis.reshape(-1, LANES * _WIDE)[:] *= _wide(scale)
        # A mistake on a small label costs more, or the large ones would swallow it.
        smallness = problems.typical_size / np.maximum((signs > 0).sum(0, np.float32), 1)
        slacks = np.where(signs > 0, 1 / np.sqrt(smallness), 1) * np.float32(0.5 / self.cost)
        # The more labels, the more of each one's "no" is the same for every text.
        bias_emphasis = min(max(len(signs) / problems.typical_size / 150, 0.05), 1.0)
        rates = np.divide(taught, squares * scale + bias_emphasis + slacks, out=taught)
        problem = signs, slacks, rates, emphasis, bias_emphasis
        duals, weights, bias = lane_table(len(signs)), problems.table(), lane_table(1)
        random = np.random.default_rng(problems.seed)
        for _ in range(self.passes):
            order = random.permutation(len(signs))
            kernels.descend(problems.rows.matrix, order, problem, duals, weights, bias)
        return weights, bias[0]

    def _emphasis(self, problems: Problems) -> Array:
        sides, emphasis = problems.documents, problems.table()
        share = _wide((sides.inside_total + 1) / (sides.inside_total + sides.outside_total + 2))
        share = np.minimum(share, 0.999)
        added_inside, added_outside = self.smoothing * share, self.smoothing * (1 - share)
        odds = share / (1 - share)
        for inside, outside, result in sides.chunks(emphasis):
            ratios = np.log((inside + added_inside) / ((outside + added_outside) * odds))
            np.power(np.maximum(ratios, -self.against * ratios) + 0.3, self.power, out=result)
        return emphasis


@dataclass(frozen=True)
class Bayes:
    """Multinomial Naive Bayes, or its complement form, which learns from all other labels."""

    smoothing: float  # as a share of what a typical label has of a typical feature
    complement: bool = False

    def solve(self, problems: Problems) -> tuple[Array, Array]:
        sides, weights = problems.values, problems.table()
        seen = sum(
            ((inside + outside) > 0).sum(0, np.float32) for inside, outside in sides.chunks()
        )
        features = _lane_sums(np.zeros(LANES * _WIDE, np.float32) + seen) + 1
        per_document = (sides.inside_total + sides.outside_total + 1) / len(problems.signs)
        added = self.smoothing * per_document * problems.typical_size / features
        total = sides.outside_total if self.complement else sides.inside_total
        added, scale = _wide(added), _wide(features / (total + added * features))
        for inside, outside, result in sides.chunks(weights):
            np.log(((outside if self.complement else inside) + added) * scale, out=result)
            result *= inside + outside > 0
        if self.complement:
            np.negative(weights, out=weights)
        return weights, np.zeros(LANES, np.float32)


def _wide(lanes: Array) -> Array:
    return np.tile(lanes.astype(np.float32), _WIDE)


def _lane_sums(table: Array) -> Array:
    return table.reshape(-1, LANES * _WIDE).sum(0).reshape(_WIDE, LANES).sum(0)
