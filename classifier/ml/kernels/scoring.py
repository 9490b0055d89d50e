"""Compiled loops from counted features to scores."""

import math

from numba import float32, njit, uint64

from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import LANES, WORD_KEYS, Matrix
from classifier.ml.kernels.simd import count_bits, load, load_bytes, spread, store


@njit(nogil=True, cache=True, error_model="numpy")
def weigh(
    counts: tuple[Array, Array, Array, Array],
    index: tuple[Array, Array, Array],
    unknown_idf: float,
    saturation: float,
    rows: tuple[Array, Array, Array, Array, Array],
) -> None:
    """Fill `rows` from `counts`: see `vocabulary.Vocabulary`."""
    starts, keys, frequencies, places = counts
    directory, idf, boosts = index
    ends, columns, values, words, known = rows
    count, one, bend = 0, float32(1), float32(saturation)
    for text in range(len(starts) - 1):
        first = count
        square, word_count, known_count = 1e-12, 0, 0
        # With no branch on whether a key is known, many look-ups are under way at once.
        for entry in range(uint64(starts[text]), uint64(starts[text + 1])):
            key = keys[entry]
            cell = directory[uint64(key >> 5)]
            is_known = cell >> (key & 31) & 1
            frequency = frequencies[entry]
            value = frequency * boosts[places[entry]] / (one + bend * (frequency - one))
            columns[uint64(count)] = (cell >> 32) + count_bits(cell & (1 << (key & 31)) - 1)
            values[uint64(count)] = value
            count += is_known
            square += (1 - is_known) * (value * unknown_idf) ** 2
            word_count += key < WORD_KEYS
            known_count += (key < WORD_KEYS) * is_known
        for entry in range(uint64(first), uint64(count)):
            values[entry] *= idf[uint64(columns[entry])]
            square += values[entry] * values[entry]
        scale = 1 / math.sqrt(square)
        for entry in range(uint64(first), uint64(count)):
            values[entry] *= scale
        ends[text + 1], words[text], known[text] = count, word_count, known_count


@njit(nogil=True, cache=True)
def add_scores(matrix: Matrix, steps: Array, levels: Array, scores: Array) -> None:
    """scores += matrix @ (steps[:, None] * levels)

    A row of `scores` is padded to a multiple of LANES. The spare lanes read on into the next
    rows of `levels`, which therefore has LANES rows to spare.
    """
    starts, columns, values = matrix
    label_count, blocks = levels.shape[1], scores.shape[1] // LANES
    for text in range(len(starts) - 1):
        for block in range(blocks):
            total = load(scores, text * blocks + block)
            for entry in range(uint64(starts[text]), uint64(starts[text + 1])):
                column = columns[entry]
                row = load_bytes(levels, column * label_count + block * LANES)
                total = total + spread(values[entry] * steps[uint64(column)]) * row
            store(scores, text * blocks + block, total)


@njit(nogil=True, cache=True)
def add_sparse_scores(matrix: Matrix, steps: Array, table: Matrix, scores: Array) -> None:
    """The same as `add_scores`, where the levels are sparse rows too."""
    starts, columns, values = matrix
    firsts, labels, levels = table
    for text in range(len(starts) - 1):
        own = scores[text]
        for entry in range(uint64(starts[text]), uint64(starts[text + 1])):
            column = columns[entry]
            value = values[entry] * steps[column]
            for cell in range(uint64(firsts[column]), uint64(firsts[column + 1])):
                own[labels[cell]] += value * float32(levels[cell])


@njit(nogil=True, cache=True)
def add_up(starts: Array, columns: Array, table: Array, totals: Array) -> None:
    """totals[i] = the sum of `table` over the columns of row i."""
    for text in range(len(starts) - 1):
        total = 0
        for entry in range(uint64(starts[text]), uint64(starts[text + 1])):
            total += table[uint64(columns[entry])]
        totals[text] = total


@njit(nogil=True, cache=True)
def count_columns(columns: Array, counts: Array) -> None:
    """`np.bincount`, which would first copy the columns to twice their size."""
    for column in columns:
        counts[uint64(column)] += 1
