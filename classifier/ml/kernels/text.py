"""Compiled loops from code points to counted features. `features.py` is their one caller.

A change here or in `characters.py` changes what saved models mean: raise `model_file.FORMAT` too.
"""

import math

import numpy as np
from numba import njit, uint64

from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import (
    HASH,
    KEY_COUNT,
    KIND,
    LAST_PLACE,
    LONG_STEM,
    PAIR,
    SHORT_STEM,
    SINGLE,
    START,
    STEM_4,
    STEM_6,
    STOP,
    WORD_KEYS,
)
from classifier.ml.text.characters import DIGIT, INVISIBLE, KIND_BITS, LETTER, SIGN, SPACE

_LOW = 0xFFFFFFFF
_PRIME = 0x5BD1E995
_DAMPED = 1 + np.log(np.arange(256, dtype=np.float32).clip(1))


@njit(nogil=True, cache=True)
def split_units(codes: Array, bounds: Array, table: Array, units: Array, ends: Array) -> None:
    """Fill a row of `units` for each word, Han character and mark, and `ends` for each text."""
    count = 0
    for text in range(len(bounds) - 1):
        length = 0  # of the word that is being read
        state = 0
        for place in range(bounds[text], bounds[text + 1]):
            code = codes[place]
            entry = table[code if code < len(table) else len(table) - 1]
            kind = entry & (1 << KIND_BITS) - 1
            if kind <= INVISIBLE:
                if kind == SPACE:
                    length = 0
                continue
            joins = (kind == LETTER) | (kind == DIGIT)
            if not (joins and length):
                units[count, STEM_4] = units[count, STEM_6] = 0
                units[count, KIND] = kind
                units[count, START] = place
                count += 1
                length = 0
                state = 0x2545F491
            elif kind == LETTER:
                units[count - 1, KIND] = LETTER
            state = (state ^ entry) * _PRIME & _LOW
            state ^= state >> 15
            units[count - 1, HASH] = state
            units[count - 1, STOP] = place + 1
            length += joins
            if length == 4:
                units[count - 1, STEM_4] = state
            elif length == 6:
                units[count - 1, STEM_6] = state
        ends[text + 1] = count


@njit(nogil=True, cache=True)
def hash_features(units: Array, ends: Array, keys: Array) -> None:
    """Fill each unit's row of `keys`: itself, its pair with the unit before, its two stems."""
    others = KEY_COUNT - WORD_KEYS
    for text in range(len(ends) - 1):
        before = 0
        for unit in range(ends[text], ends[text + 1]):
            own = units[unit, HASH] * _PRIME & _LOW
            if units[unit, KIND] >= SIGN:
                keys[unit, SINGLE] = 1 + (own * (WORD_KEYS - 1) >> 32)
            else:
                keys[unit, SINGLE] = WORD_KEYS + (own * others >> 32)
            pair = (before ^ before >> 13) * 0x2C1B3C6D + own & _LOW
            keys[unit, PAIR] = WORD_KEYS + (pair * others >> 32) if unit > ends[text] else 0
            for column, source in ((SHORT_STEM, STEM_4), (LONG_STEM, STEM_6)):
                stem = units[unit, source] * 0x297A2D39 & _LOW if units[unit, KIND] == LETTER else 0
                keys[unit, column] = WORD_KEYS + (stem * others >> 32) if stem else 0
            before = own


@njit(nogil=True, cache=True)
def count_keys(
    keys: Array,
    ends: Array,
    slots: Array,
    starts: Array,
    found: Array,
    values: Array,
    places: Array,
) -> None:
    """List each text's distinct keys in `found`, with 1 + log count in `values` and the unit
    at which each first ends in `places`.

    `slots` is a hash table of indexes into `found`. It starts as -1s, and its size is a power of
    two that is at least twice the keys of the longest text, or KEY_COUNT.
    """
    count, mask = 0, len(slots) - 1
    for text in range(len(ends) - 1):
        first = count
        for unit in range(ends[text], ends[text + 1]):
            place = min(unit - ends[text], LAST_PLACE)
            for column in range(LONG_STEM + 1):
                key = keys[uint64(unit), column]
                if key == 0:
                    continue
                # Whether a key is new cannot be predicted, so nothing branches on it.
                found[uint64(count)], values[uint64(count)], places[uint64(count)] = key, 0, place
                slot = key
                while True:
                    entry = slots[uint64(slot & mask)]
                    entry = count if entry < first else entry
                    if found[uint64(entry)] == key:
                        break
                    slot += 1
                slots[uint64(slot & mask)] = entry
                values[uint64(entry)] += 1
                count += entry == count
        for entry in range(first, count):
            times = values[uint64(entry)]
            values[uint64(entry)] = _DAMPED[uint64(times)] if times < 256 else 1 + math.log(times)
        starts[text + 1] = count
