"""Compiled passes over a sparse matrix, for LANES classifiers at once.

Every 2-D array has LANES columns.
"""

from numba import njit

from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import Matrix
from classifier.ml.kernels.simd import any_lane, at_least_zero, load, prefetch, spread, store

_AHEAD = 24  # entries


@njit(nogil=True, cache=True)
def tally(matrix: Matrix, weighted: bool, signs: Array, inside: Array, outside: Array) -> None:
    """Add each row, or a 1 for each of its entries, to the side that its sign names."""
    starts, columns, values = matrix
    for row in range(len(starts) - 1):
        is_inside = at_least_zero(load(signs, row))
        is_outside = is_inside - load(signs, row)
        for entry in range(starts[row], starts[row + 1]):
            coming = columns[min(entry + _AHEAD, len(columns) - 1)]
            prefetch(inside, coming)
            prefetch(outside, coming)
            column = columns[entry]
            value = spread(values[entry] if weighted else 1)
            store(inside, column, load(inside, column) + value * is_inside)
            store(outside, column, load(outside, column) + value * is_outside)


@njit(nogil=True, cache=True)
def multiply(matrix: Matrix, squared: bool, rows: Array, table: Array, products: Array) -> None:
    """products = matrix[rows] @ table, with the matrix's entries squared if asked."""
    starts, columns, values = matrix
    for place in range(len(rows)):
        total = spread(0)
        for entry in range(starts[rows[place]], starts[rows[place] + 1]):
            prefetch(table, columns[min(entry + _AHEAD, len(columns) - 1)])
            value = values[entry] * values[entry] if squared else values[entry]
            total = total + spread(value) * load(table, columns[entry])
        store(products, place, total)


@njit(nogil=True, cache=True)
def descend(
    matrix: Matrix,
    order: Array,
    problem: tuple[Array, Array, Array, Array, float],
    duals: Array,
    weights: Array,
    bias: Array,
) -> None:
    """One pass of dual coordinate descent on the squared hinge: see `members.Svm`."""
    starts, columns, values = matrix
    signs, slacks, rates, emphasis, bias_emphasis = problem
    for place in range(len(order)):
        row, following = order[place], order[min(place + 1, len(order) - 1)]
        first, last = starts[row], starts[row + 1]
        score = load(bias, 0)
        for entry in range(first, last):
            coming = entry + _AHEAD
            if coming >= last:
                coming = min(starts[following] + coming - last, len(columns) - 1)
            prefetch(weights, columns[coming])
            score = score + spread(values[entry]) * load(weights, columns[entry])
        sign, old = load(signs, row), load(duals, row)
        slope = sign * score - spread(1) + load(slacks, row) * old
        new = at_least_zero(old - slope * load(rates, row))
        step = (new - old) * sign
        if any_lane(step):
            store(duals, row, new)
            store(bias, 0, load(bias, 0) + step * spread(bias_emphasis))
            for entry in range(first, last):
                prefetch(emphasis, columns[min(entry + _AHEAD, last - 1)])
                column = columns[entry]
                change = step * spread(values[entry]) * load(emphasis, column)
                store(weights, column, load(weights, column) + change)
