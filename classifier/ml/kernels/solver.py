"""Compiled passes over a sparse matrix, for LANES classifiers at once.

A table has LANES columns. `base_learners.py` gives the formulas.
"""

from typing import Any

from numba import njit, uint64

from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import Matrix
from classifier.ml.kernels.simd import (
    any_lane,
    at_least_zero,
    load,
    log,
    prefetch,
    prefetch_item,
    spread,
    square_root,
    store,
)

_AHEAD = 32  # entries

Tallies = tuple[Array, Array, Array]  # see `subproblems.Tallies`


@njit(nogil=True, cache=True)
def take(matrix: Matrix, rows: Array, new_columns: Array, part: Matrix) -> None:
    """part = matrix[rows], with its columns renumbered. Those that become -1 are left out."""
    starts, columns, values = matrix
    ends, kept_columns, kept_values = part
    count = 0
    for place, row in enumerate(rows):
        for entry in range(uint64(starts[row]), uint64(starts[row + 1])):
            column = new_columns[uint64(columns[entry])]
            kept_columns[uint64(count)], kept_values[uint64(count)] = column, values[entry]
            count += column >= 0
        ends[place + 1] = count


@njit(nogil=True, cache=True)
def add_by_fold(matrix: Matrix, weighted: bool, folds: Array, totals: Array) -> None:
    """Add each row, or a 1 for each of its entries, to its fold's row of `totals`."""
    starts, columns, values = matrix
    for row in range(len(starts) - 1):
        own = totals[folds[row]]
        for entry in range(uint64(starts[row]), uint64(starts[row + 1])):
            own[uint64(columns[entry])] += values[entry] if weighted else 1


@njit(nogil=True, cache=True)
def tally(matrix: Matrix, weighted: bool, signs: Array, inside: Array, total: Array) -> None:
    """Add each row, or a 1 for each of its entries, to the lanes in which its sign is 1."""
    starts, columns, values = matrix
    for row in range(len(starts) - 1):
        is_inside, added = at_least_zero(load(signs, row)), spread(0)
        if any_lane(is_inside):
            for entry in range(uint64(starts[row]), uint64(starts[row + 1])):
                prefetch(inside, _coming(columns, entry))
                value = spread(values[entry] if weighted else 1) * is_inside
                store(inside, columns[entry], load(inside, columns[entry]) + value)
                added = added + value
            store(total, 0, load(total, 0) + added)


@njit(inline="always")
def _coming(columns: Array, entry: int) -> Any:
    return columns[min(entry + uint64(_AHEAD), uint64(len(columns) - 1))]


@njit(inline="always")
def _sides(tallies: Tallies, feature: int) -> Any:
    """How much of the feature is in the rows that have each lane's label, and in the others."""
    inside, by_fold, taught = tallies
    total = spread(0)
    for fold in range(len(by_fold)):
        total = total + spread(by_fold[fold, feature]) * load(taught, fold)
    return load(inside, feature), at_least_zero(total - load(inside, feature))


@njit(nogil=True, cache=True)
def emphasise(
    tallies: Tallies, share: Array, smoothing: float, against: float, power: float, table: Array
) -> None:
    """The table of each feature's emphasis. The power is a multiple of ½."""
    prior = spread(smoothing) * load(share, 0)
    odds = load(share, 0) / (spread(1) - load(share, 0))
    for feature in range(len(table)):
        inside, outside = _sides(tallies, feature)
        ratio = log((inside + prior) / (outside * odds + prior))
        base = spread(1 + against) * at_least_zero(ratio) - spread(against) * ratio + spread(0.3)
        emphasis = square_root(base) if power != int(power) else spread(1)
        for _ in range(int(power)):
            emphasis = emphasis * base
        store(table, feature, emphasis)


@njit(nogil=True, cache=True)
def log_shares(
    tallies: Tallies, complement: bool, added: Array, scale: Array, table: Array
) -> None:
    """The table of Naive Bayes weights. A feature that a lane has not met gets 0."""
    for feature in range(len(table)):
        inside, outside = _sides(tallies, feature)
        is_met = (inside + outside) / (inside + outside + spread(1e-20))
        weight = log(((outside if complement else inside) + load(added, 0)) * load(scale, 0))
        store(table, feature, spread(-1 if complement else 1) * is_met * weight)


@njit(nogil=True, cache=True)
def multiply(matrix: Matrix, squared: bool, rows: Array, table: Array, products: Array) -> None:
    """products = matrix[rows] @ table, with the matrix's entries squared if asked."""
    starts, columns, values = matrix
    for place, row in enumerate(rows):
        total = spread(0)
        for entry in range(uint64(starts[row]), uint64(starts[row + 1])):
            prefetch(table, _coming(columns, entry))
            value = values[entry] * values[entry] if squared else values[entry]
            total = total + spread(value) * load(table, columns[entry])
        store(products, place, total)


@njit(nogil=True, cache=True)
def descend(
    matrix: Matrix,
    order: Array,
    by_row: tuple[Array, Array, Array, Array],
    by_lane: tuple[Array, Array, Array],
    costs: tuple[float, float],
    emphasis: Array,
    weights: Array,
) -> None:
    """One pass of dual coordinate descent on the squared hinge. It updates `duals` and `bias`."""
    starts, columns, values = matrix
    signs, squares, importance, duals = by_row
    scale, own_slack, bias = by_lane
    cost, bias_emphasis = costs
    final = len(order) - 1
    for place, row in enumerate(order):
        # The order is random, so each thing is fetched a few rows before it is needed.
        prefetch_item(starts, order[min(place + 6, final)])
        soon, following = order[min(place + 3, final)], order[min(place + 1, final)]
        for entry in range(starts[soon], min(starts[soon + 1] + 15, starts[soon] + 96), 16):
            prefetch_item(columns, entry)
            prefetch_item(values, entry)
        prefetch(signs, soon)
        prefetch(squares, soon)
        prefetch(duals, soon)
        prefetch_item(importance, soon)

        first, last = uint64(starts[row]), uint64(starts[row + 1])
        ahead = min(uint64(_AHEAD), last - first)
        score = load(bias, 0)
        for entry in range(first, last):
            coming = entry + ahead
            coming = coming if coming < last else coming - last + uint64(starts[following])
            column = columns[min(coming, uint64(len(columns) - 1))]
            prefetch(weights, column)
            prefetch(emphasis, column)
            score = score + spread(values[entry]) * load(weights, columns[entry])
        sign, old = load(signs, row), load(duals, row)
        slack = spread(1) + at_least_zero(sign) * (load(own_slack, 0) - spread(1))
        slack = slack * spread(0.5 / (cost * importance[row]))
        rate = sign * sign / (load(squares, row) * load(scale, 0) + spread(bias_emphasis) + slack)
        new = at_least_zero(old - (sign * score - spread(1) + slack * old) * rate)
        step = (new - old) * sign
        if any_lane(step):
            store(duals, row, new)
            store(bias, 0, load(bias, 0) + step * spread(bias_emphasis))
            step = step * load(scale, 0)
            for entry in range(first, last):
                column = columns[entry]
                change = step * spread(values[entry]) * load(emphasis, column)
                store(weights, column, load(weights, column) + change)
