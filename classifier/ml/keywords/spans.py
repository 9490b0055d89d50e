"""Stretches of text as 64-bit keys, and finding many names in many texts at once."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.kernels.keywords import find_keys
from classifier.ml.kernels.layout import HASH, KIND, START, STOP
from classifier.ml.text.characters import KIND_BITS, SIGN, character_table, code_points
from classifier.ml.text.features import split_units

LONGEST = 31  # units in a name that can be found in a text
_BASE = 0x9E3779B97F4A7C15


class Spans(NamedTuple):
    """Each is the units from its start up to its stop."""

    starts: Array
    stops: Array
    numbers: Array  # which name each is

    def enclose(self, starts: Array, stops: Array, size: int) -> Array:
        """Which of these stretches, among `size` units, lie inside a longer span."""
        reach = np.zeros(size + 1, np.int64)  # of the spans that start before each unit
        np.maximum.at(reach, self.starts + 1, self.stops)
        inside: Array = np.maximum.accumulate(reach)[starts] >= stops
        return inside | (reach[starts + 1] > stops)


class Passages:
    """Texts as one row of units: words, Han characters and marks.

    A stretch has the same key in any width, case or spacing, and in either Chinese script.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        rows, self.ends = split_units(texts)
        self.text = "".join(texts)
        self.kinds = rows[:, KIND]
        self.starts, self.stops = rows[:, START].astype(np.int64), rows[:, STOP].astype(np.int64)
        self.owners = np.repeat(np.arange(len(texts)), np.diff(self.ends))  # each unit's text
        self.codes = code_points([self.text])[0]
        self.written = self.codes[self.starts]  # each unit's first character
        self.folded = character_table().take(self.written, mode="clip") >> KIND_BITS
        sizes = (self.stops - self.starts).astype(np.uint64)
        hashes = rows[:, HASH] | self.folded.astype(np.uint64) << 32 | sizes << 52
        hashes *= np.uint64(_BASE)
        hashes ^= hashes >> 29
        self._sums = np.append(np.uint64(0), (hashes * _powers(_BASE, len(rows))).cumsum())
        self._inverses = _powers(pow(_BASE, -1, 1 << 64), len(rows) + 1)

    def __len__(self) -> int:
        return len(self.kinds)

    @cached_property
    def lines(self) -> Array:
        """For each unit, a number that rises at each line break, and at each text."""
        lines: Array = np.append(0, (self.codes == ord("\n")).cumsum())[self.starts] + self.owners
        return lines

    @cached_property
    def runs(self) -> Array:
        """As `lines`, and rising at a space between Han characters too. No phrase spans two."""
        is_sign = self.kinds == SIGN
        gaps = np.zeros(len(self), bool)
        gaps[1:] = is_sign[1:] & is_sign[:-1] & (self.starts[1:] > self.stops[:-1])
        runs: Array = self.lines + gaps.cumsum()
        return runs

    def keys(self, starts: Array, stops: Array) -> Array:
        """The polynomial hash of each stretch of units."""
        keys: Array = (self._sums[stops] - self._sums[starts]) * self._inverses[starts]
        return keys

    def spell(self, starts: Array, stops: Array) -> list[str]:
        places = zip(self.starts[starts].tolist(), self.stops[stops - 1].tolist(), strict=True)
        return [" ".join(self.text[start:stop].split()) for start, stop in places]


def keys_of(names: Sequence[str]) -> Array:
    passages = Passages(names)
    return passages.keys(passages.ends[:-1], passages.ends[1:])


def pair_keys(owners: Array, keys: Array) -> Array:
    """One key for a text and a stretch. Sorting them keeps each text's together."""
    paired: Array = owners.astype(np.uint64) << 46 | keys >> 18
    return paired


class KeyTable:
    """Finds the places of keys among distinct ones that rise."""

    def __init__(self, keys: Array) -> None:
        self.keys = keys
        # Keys are spread evenly, so their top bits say within a place or two where each is.
        bits = len(keys).bit_length() + 1
        self._shift = 64 - bits
        sizes = np.bincount((keys >> self._shift).astype(np.int64), minlength=1 << bits)
        self._firsts = (sizes.cumsum() - sizes).astype(np.int32)
        self._padded = np.append(keys, np.uint64((1 << 64) - 1))

    def find(self, keys: Array) -> Array:
        """Each key's place, or -1."""
        places = np.empty(len(keys), np.int64)
        find_keys(self._padded, self._firsts, self._shift, keys, places)
        return places


class NameIndex:
    """Of names with one key, the first is found."""

    def __init__(self, names: Sequence[str]) -> None:
        passages = Passages(names)
        firsts, stops = passages.ends[:-1], passages.ends[1:]
        self.keys = passages.keys(firsts, stops)
        beginnings = passages.keys(firsts[passages.owners], np.arange(len(passages)) + 1)
        ordered = np.sort(np.append(beginnings, self.keys))
        self._table = KeyTable(ordered[np.diff(ordered, prepend=~ordered[:1]) != 0])
        self._numbers = np.full(len(self._table.keys) + 1, -1, np.int32)
        self._numbers[self._table.find(self.keys)[::-1]] = np.arange(len(names))[::-1]

    def number(self, keys: Array) -> Array:
        """Which name has each key, or -1."""
        numbers: Array = self._numbers[self._table.find(keys)]
        return numbers

    def find(self, passages: Passages, starts: Array | None = None) -> Spans:
        """Every use of a name, or those at `starts`: overlapping ones too, the shortest first."""
        starts = np.arange(len(passages)) if starts is None else starts
        limits = passages.ends[1:][passages.owners]
        found = []
        for length in range(1, LONGEST + 1):
            places = self._table.find(passages.keys(starts, starts + length))
            begun = np.flatnonzero(places >= 0)
            starts, numbers = starts[begun], self._numbers[places[begun]]
            whole = np.flatnonzero(numbers >= 0)
            found.append((starts[whole], starts[whole] + length, numbers[whole]))
            starts = starts[starts + length < limits[starts]]
            if not len(starts):
                break
        return Spans(*map(np.concatenate, zip(*found, strict=True)))


def _powers(base: int, count: int) -> Array:
    factors = np.full(count, base, np.uint64)
    factors[:1] = 1
    return factors.cumprod()
