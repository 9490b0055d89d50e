"""How the arrays that kernels share with their callers are laid out."""

import numpy as np

from classifier.ml.arrays import Array

Matrix = tuple[Array, Array, Array]  # sparse rows: starts, columns and values

HASH, STEM_4, STEM_6, KIND, START, STOP = range(6)  # the columns of `units`
SINGLE, PAIR, SHORT_STEM, LONG_STEM = range(4)  # the columns of `keys`
KEY_COUNT = 1 << 24
WORD_KEYS = 1 << 22  # keys below this are words and Han characters; 0 is no feature
LAST_PLACE = 255
LANES = 16


def lane_table(rows: int) -> Array:
    """[rows, LANES] zeros, each row in a cache line of its own."""
    memory = np.zeros((rows + 1) * LANES, np.float32)
    start = -memory.ctypes.data // memory.itemsize % LANES
    return memory[start : start + rows * LANES].reshape(rows, LANES)
