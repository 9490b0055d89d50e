"""Kernel ridge regression on embeddings: scores = k(x, S) (k(S, S) + penalties)⁻¹ targets.

k(a, b) = exp(−|a − b|²), on vectors that are standardised and then scaled to unit length.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.model_file import SavedArrays, require

_BATCH = 1000


@dataclass(frozen=True)
class KernelRidge:
    centre: Array  # [D]
    scale: Array  # [D]
    support: Array  # [m, D] the training vectors, standardised
    coefficients: Array  # [m, K]

    @property
    def width(self) -> int:
        return len(self.centre)

    def scores(self, vectors: Array) -> Array:
        """[n, K]: about 1 for a text's own label, and -1 for the others."""
        points = _standardised(vectors, self.centre, self.scale)
        batches = np.split(points, range(_BATCH, len(points), _BATCH))
        return 2 * np.vstack([_kernel(b, self.support) @ self.coefficients for b in batches]) - 1

    def to_arrays(self) -> dict[str, Array]:
        return vars(self) | {"support": self.support.astype(np.float16)}

    @classmethod
    def restore(cls, saved: SavedArrays, label_count: int) -> Self:
        centre = saved.array("centre", np.float32, None)
        scale = saved.array("scale", np.float32, len(centre))
        support = saved.array("support", np.float16, None, len(centre)).astype(np.float32)
        require((scale > 1e-9).all() and (np.square(support).sum(1) < 1.1).all())
        return cls(
            centre,
            scale,
            support,
            saved.array("coefficients", np.float32, len(support), label_count),
        )


class Solver:
    """Fits on any of these [m, D] vectors. A row with a higher penalty is believed less."""

    def __init__(self, vectors: Array, penalties: Array) -> None:
        self._centre, spreads = vectors.mean(0), vectors.std(0)
        self._scale = spreads + 0.1 * spreads.mean() + 1e-6
        points = _standardised(vectors, self._centre, self._scale)
        # Rounded as in the model file, so that a loaded model gives the same scores.
        self._points = points.astype(np.float16).astype(np.float32)
        self._system = _kernel(self._points, self._points)
        self._system[np.diag_indices(len(points))] += penalties

    def fit(self, targets: Array) -> KernelRidge:
        """`targets` is [m, K], from 0 to 1."""
        coefficients = _solve(self._system.copy(), targets)
        return KernelRidge(self._centre, self._scale, self._points, coefficients)

    def held_out(self, held: Array, targets: Array) -> Array:
        """The scores of the rows where `held` is true, by a fit on the others."""
        coefficients = _solve(self._system[np.ix_(~held, ~held)], targets[~held])
        return 2 * self._system[np.ix_(held, ~held)] @ coefficients - 1


def _standardised(vectors: Array, centre: Array, scale: Array) -> Array:
    points = (vectors - centre) / scale
    return points / (
        np.sqrt(np.square(points, dtype=np.float64).sum(1, keepdims=True)) + 1e-9
    ).astype(np.float32)


def _kernel(points: Array, support: Array) -> Array:
    """For vectors of unit length, −|a − b|² is 2 (a·b − 1)."""
    table = (2 * points) @ support.T
    table -= 2
    return np.exp(table, out=table)


def _solve(system: Array, targets: Array) -> Array:
    """It overwrites `system`."""
    # Loading a model and answering need not wait for SciPy.
    from scipy.linalg import cho_factor, cho_solve

    factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
    return np.ascontiguousarray(cho_solve(factor, targets.astype(np.float32), check_finite=False))
