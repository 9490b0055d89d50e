"""A small L-BFGS. SciPy's takes longer to import than these fits take to run."""

from collections.abc import Callable

import numpy as np

from classifier.ml.protocol import Array

Objective = Callable[[Array], tuple[float, Array]]  # a point's loss and gradient


def minimise(objective: Objective, start: Array, steps: int = 25) -> Array:
    """No step moves a parameter by more than 1, so give parameters of about that scale."""
    point, (loss, gradient) = start, objective(start)
    history: list[tuple[Array, Array]] = []
    for _ in range(steps):
        direction = -_scaled_by_curvature(gradient, history)
        direction /= max(1.0, np.abs(direction).max())
        for _ in range(12):
            new_loss, new_gradient = objective(point + direction)
            if new_loss < loss:
                break
            direction /= 3
        else:
            break
        if direction @ (new_gradient - gradient) > 1e-12:
            history = [*history[-7:], (direction, new_gradient - gradient)]
        gain = loss - new_loss
        point, loss, gradient = point + direction, new_loss, new_gradient
        if gain < 1e-5 * abs(loss) and len(history) > 3:
            break
    return point


def _scaled_by_curvature(gradient: Array, history: list[tuple[Array, Array]]) -> Array:
    result, factors = gradient.astype(np.float64), []
    for step, change in reversed(history):
        factors.append(step @ result / (step @ change))
        result -= factors[-1] * change
    if history:
        step, change = history[-1]
        result *= step @ change / (change @ change)
    for step, change in history:
        result += step * (factors.pop() - change @ result / (step @ change))
    return result
