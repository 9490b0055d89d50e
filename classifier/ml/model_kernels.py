"""Compiled loops from counted features to scores. They check no bounds and allocate nothing."""

import math
from typing import Any

from numba import njit, uint64
from numpy.typing import NDArray

from classifier.ml.text_kernels import WORD_KEYS

Array = NDArray[Any]


@njit(nogil=True, cache=True)
def weigh(
    counts: tuple[Array, Array, Array, Array],
    index: tuple[Array, Array, Array],
    unknown_idf: float,
    rows: tuple[Array, Array, Array, Array, Array],
) -> None:
    """Fill `rows` from `counts`: see `vocabulary.Vocabulary`."""
    starts, keys, frequencies, places = counts
    directory, idf, boosts = index
    ends, columns, values, words, known = rows
    count = 0
    for text in range(len(starts) - 1):
        first = count
        square = 1e-12
        for entry in range(starts[text], starts[text + 1]):
            key = keys[entry]
            value = frequencies[entry] * boosts[places[entry]]
            cell = directory[key >> 5]
            words[text] += key < WORD_KEYS
            if cell >> (key & 31) & 1:
                # Count the bits below the key's own. LLVM makes this one instruction.
                bits = uint64(cell & (1 << (key & 31)) - 1)
                column = cell >> 32
                while bits:
                    bits &= bits - uint64(1)
                    column += 1
                value *= idf[column]
                columns[count] = column
                values[count] = value
                count += 1
                known[text] += key < WORD_KEYS
            else:
                value *= unknown_idf
            square += value * value
        scale = 1 / math.sqrt(square)
        for entry in range(first, count):
            values[entry] *= scale
        ends[text + 1] = count


@njit(nogil=True, cache=True, fastmath=True)
def add_scores(
    matrix: tuple[Array, Array, Array], steps: Array, levels: Array, scores: Array
) -> None:
    """scores += matrix @ (steps[:, None] * levels)"""
    starts, columns, values = matrix
    for text in range(len(starts) - 1):
        for entry in range(starts[text], starts[text + 1]):
            column = uint64(columns[entry])
            value = values[entry] * steps[column]
            for label in range(levels.shape[1]):
                scores[text, label] += value * levels[column, label]
