"""How accuracy grows with the number of tags."""

from collections.abc import Sequence

import numpy as np

SMALLEST = 20
POINTS = 5
# Errors are not assumed to fall faster than with the square root of the tags.
STEEPEST = 0.5


def curve_sizes(largest: int) -> list[int]:
    """Each is twice the one before."""
    return [size for step in reversed(range(POINTS)) if (size := largest >> step) >= SMALLEST]


def expected_gain(sizes: Sequence[int], accuracies: Sequence[float], now: int, more: int) -> float:
    """What `more` tags add to `now`, if error = a · size^-b holds as on the last three points."""
    errors = np.maximum(1 - np.array(accuracies[-3:]), 1e-6)
    slope = np.polyfit(np.log(sizes[-3:]), np.log(errors), 1)[0]
    power = float(np.clip(-slope, 0, STEEPEST))
    error_now = float(errors[-1]) * (now / sizes[-1]) ** -power
    return error_now * (1 - (1 + more / now) ** -power)
