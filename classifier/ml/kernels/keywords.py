"""Compiled loops for keywords: finding names, cutting Chinese, and the nearest rows of a matrix.

Only `ml.keywords` imports them, so a site with no keywords field never compiles them.
"""

import numpy as np
from numba import njit

from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import Matrix


@njit(nogil=True, cache=True)
def find_keys(table: Array, firsts: Array, shift: int, keys: Array, places: Array) -> None:
    """Each key's place in `table`, or -1. The table rises, and ends with the largest number.

    `firsts[key >> shift]` is where the keys with those top bits begin.
    """
    # Two loops, so that the processor waits for many reads of memory at once.
    for row in range(len(keys)):
        places[row] = firsts[keys[row] >> np.uint64(shift)]
    for row in range(len(keys)):
        place, key = np.uint64(places[row]), keys[row]
        place += np.uint64(table[place] < key)
        while table[place] < key:
            place += np.uint64(1)
        places[row] = np.int64(place) if table[place] == key else -1


@njit(nogil=True, cache=True)
def best_cut(
    listed: tuple[Array, Array, Array],
    spelling: Array,
    longest: Array,
    best: Array,
    sources: Array,
    lengths: Array,
) -> None:
    """The likeliest way to cut a row of units into words, by Viterbi's algorithm.

    `listed` has the dictionary's words: starts (rising), stops and log probabilities. A word that
    it lacks may be spelt by model m, up to `longest[m]` units, with the log probabilities
    `spelling[unit, m]` for a first and for a later unit. Model 0 spells every single unit.

    `best` starts as 0 and then -inf. Where a word stops, `lengths` gets its length (elsewhere a
    negative number) and `sources` its place in `listed`, or -1 - m.
    """
    starts, stops, chances = listed
    count, entry = len(spelling), 0
    for start in range(count):
        while entry < len(starts) and starts[entry] == start:
            stop, score = stops[entry], best[start] + chances[entry]
            if score > best[stop]:
                best[stop], sources[stop], lengths[stop] = score, entry, start - stop
            entry += 1
        for model in range(len(longest)):
            score = best[start] + spelling[start, model, 0]
            for stop in range(start + 1, min(start + longest[model], count) + 1):
                if stop > start + 1:
                    score += spelling[stop - 1, model, 1]
                if score > best[stop] and (model == 0 or stop > start + 1):
                    best[stop], sources[stop], lengths[stop] = score, -1 - model, start - stop
    while count > 0:
        lengths[count] = -lengths[count]
        count -= lengths[count]


@njit(nogil=True, cache=True)
def top_products(
    left: Matrix, right: Matrix, sums: Array, touched: Array, columns: Array, values: Array
) -> None:
    """The largest entries of each row of `left @ right`, largest first. All entries are positive.

    `sums` (zeros) and `touched` have room for a row of the product, and one more.
    `columns` and `values` (zeros) are [rows, as many as are wanted].
    """
    last, (starts, others, weights) = columns.shape[1] - 1, right
    for row in range(len(columns)):
        # Unsigned indices spare Numba a test for negative ones.
        count, room = np.uint64(0), np.uint64(len(touched) - 1)
        for entry in range(left[0][row], left[0][row + 1]):
            inner, weight = left[1][entry], left[2][entry]
            for other in range(np.uint64(starts[inner]), np.uint64(starts[inner + 1])):
                column = np.uint32(others[other])
                touched[count] = column
                count = min(count + np.uint64(sums[column] == 0), room)
                sums[column] += weight * weights[other]
        for column in touched[:count]:
            total, sums[column] = sums[column], 0
            if total > values[row, last]:
                place = last
                while place and values[row, place - 1] < total:
                    values[row, place] = values[row, place - 1]
                    columns[row, place] = columns[row, place - 1]
                    place -= 1
                values[row, place], columns[row, place] = total, column
