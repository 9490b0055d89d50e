"""The compiled solver."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]


@njit(nogil=True, cache=True, fastmath=True)
def descend(
    starts: Array,
    columns: Array,
    values: Array,
    truth: Array,
    order: Array,
    ratios: Array,
    scales: Array,
    duals: Array,
    weights: Array,
) -> None:
    """One pass of dual coordinate descent on the squared hinge, for every label at once."""
    labels = weights.shape[1]
    steps = np.zeros(labels, np.float32)
    for row in order:
        steps[:] = 0
        for entry in range(starts[row], starts[row + 1]):
            for label in range(labels):
                steps[label] += values[entry] * weights[columns[entry], label]
        for label in range(labels):
            sign = 1 if truth[row, label] else -1
            old = duals[row, label]
            slope = sign * steps[label] * scales[row, label] - 1 + 0.5 * old
            duals[row, label] = max(old - slope / 1.5, 0)
            steps[label] = (duals[row, label] - old) * sign * scales[row, label]
        for entry in range(starts[row], starts[row + 1]):
            column = columns[entry]
            for label in range(labels):
                weights[column, label] += steps[label] * values[entry] * ratios[column, label]
