"""Texts as hashed features: units (words, Han characters, marks), their pairs and stems."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from classifier.ml import kernels
from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import HASH, KEY_COUNT, KIND, SINGLE
from classifier.ml.protocol import Settings
from classifier.ml.text.characters import SIGN, character_table, code_points
from classifier.ml.threads import in_threads

_BATCH_CHARACTERS = 100_000  # so that a batch's arrays stay in the processor's cache

Result = TypeVar("Result")


class Units(NamedTuple):
    rows: Array  # [units, 6]: see `kernels.layout`
    ends: Array  # [n + 1]: text i has rows ends[i] to ends[i + 1]


class Counts(NamedTuple):
    """The rows of a sparse matrix: text i has the entries from starts[i] to starts[i + 1]."""

    starts: Array  # [n + 1] int64
    keys: Array  # int32, below KEY_COUNT
    values: Array  # float32: 1 + log count
    places: Array  # uint8: how many units into the text the feature is first found

    def stretch(self, start: int, stop: int) -> "Counts":
        starts, entries = self.starts[start : stop + 1], slice(*self.starts[[start, stop]])
        return Counts(starts - starts[0], *(field[entries] for field in self[1:]))

    def take(self, rows: Array) -> "Counts":
        starts = np.append(0, np.diff(self.starts)[rows].cumsum())
        entries = entries_of(self.starts, rows)
        return Counts(starts, *(field[entries] for field in self[1:]))


def join_counts(parts: Sequence[Counts]) -> Counts:
    if len(parts) == 1:
        return parts[0]
    starts, *entries = zip(*parts, strict=True)
    lengths = np.concatenate([[0], *map(np.diff, starts)])
    return Counts(lengths.cumsum(), *map(np.concatenate, entries))


def entries_of(starts: Array, rows: Array) -> Array:
    """The indexes of all entries in these rows of a sparse matrix."""
    lengths = starts[rows + 1] - starts[rows]
    shifts = (starts[rows] - lengths.cumsum() + lengths).repeat(lengths)
    return shifts + np.arange(len(shifts))


class _Memo:
    """The texts that have been counted with one set of stop words and muted words."""

    def __init__(self, texts: Sequence[str], counts: Counts) -> None:
        self._texts, self._counts = list(texts), counts

    def count(self, texts: Sequence[str], afresh: Callable[[Sequence[str]], Counts]) -> Counts:
        if texts == self._texts:
            return self._counts
        rows = {text: row for row, text in enumerate(self._texts)}
        if new := [text for text in texts if text not in rows]:
            rows |= {text: row for row, text in enumerate(new, len(self._texts))}
            self._texts, self._counts = self._texts + new, join_counts([self._counts, afresh(new)])
        return self._counts.take(np.fromiter(map(rows.__getitem__, texts), np.int64, len(texts)))


_memos: ContextVar[dict[object, Any] | None] = ContextVar("memos", default=None)


@contextmanager
def sharing_features() -> Iterator[None]:
    """In this block and thread, a text is cut into features once, however many models read it.

    The features stay in memory until it ends. Models that ignore different words cannot share.
    """
    memos = _memos.get()
    token = _memos.set({} if memos is None else memos)
    try:
        yield
    finally:
        _memos.reset(token)


def shared_result(work: Callable[[Sequence[str]], Result], texts: Sequence[str]) -> Result:
    """`work(texts)`, done once for the same texts within `sharing_features`. Do not change it."""
    if (memos := _memos.get()) is None:
        return work(texts)
    if (key := (work, tuple(texts))) not in memos:
        memos[key] = work(texts)
    return memos[key]


class Featuriser:
    """Finds features, less those of the muted words and stop words.

    With no segmenter, a Chinese word is removed wherever its characters stand together. A stop
    word of one character would tear longer words apart, so it only loses its own feature.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @cached_property
    def _ignored(self) -> tuple[Array, list[tuple[Array, Array]]]:
        """The keys that only lose their own feature, and the phrases that are removed."""
        stop_words = self.settings.stop_words or ()
        signs = [word for word in stop_words if _is_one_sign(word)]
        phrases = {*stop_words}.difference(signs).union(self.settings.muted_words)
        return np.sort(_keys(split_units(signs))[:, SINGLE]), _phrases(phrases)

    def keys(self, texts: Sequence[str]) -> tuple[Units, Array]:
        """The units that are left, and the keys of the features that end at each."""
        silent_keys, phrases = self._ignored
        units = _without(split_units(texts), phrases) if phrases else split_units(texts)
        keys = _keys(units)
        if len(silent_keys):
            keys[_among(keys[:, SINGLE], silent_keys), SINGLE] = 0
        return units, keys

    def count_batch(self, texts: Sequence[str]) -> Counts:
        (_, ends), keys = self.keys(texts)
        longest = int((ends[1:] - ends[:-1]).max(initial=0)) * keys.shape[1]
        slots = np.full(min(2 << longest.bit_length(), KEY_COUNT), -1, np.int32)
        starts = np.zeros(len(ends), np.int64)
        entries = [np.empty(keys.size, dtype) for dtype in (np.int32, np.float32, np.uint8)]
        kernels.count_keys(keys, ends, slots, starts, *entries)
        return Counts(starts, *(field[: starts[-1]].copy() for field in entries))

    def count(self, texts: Sequence[str]) -> Counts:
        """Any number of texts, on all cores. The arrays may be shared: do not change them."""
        memos, ignored = _memos.get(), (self.settings.stop_words or (), self.settings.muted_words)
        if memos is not None and ignored in memos:
            return memos[ignored].count(texts, self._count_afresh)
        counts = self._count_afresh(texts)
        if memos is not None:
            memos[ignored] = _Memo(texts, counts)
        return counts

    def _count_afresh(self, texts: Sequence[str]) -> Counts:
        return join_counts(list(in_threads(self.count_batch, batches(texts))))

    def map_batches(self, work: Callable[[Counts], Result], texts: Sequence[str]) -> list[Result]:
        """`work` on the counts of each batch of the texts, on all cores."""
        shared = None if _memos.get() is None else self.count(texts)

        def run(batch: tuple[int, int]) -> Result:
            if shared is None:
                return work(self.count_batch(texts[slice(*batch)]))
            return work(shared.stretch(*batch))

        return list(in_threads(run, _batch_bounds(texts)))


def batches(texts: Sequence[str]) -> list[Sequence[str]]:
    return [texts[start:stop] for start, stop in _batch_bounds(texts)]


def _batch_bounds(texts: Sequence[str]) -> list[tuple[int, int]]:
    """Where each batch of the texts starts and stops. There is at least one."""
    if len(texts) < 2:
        return [(0, len(texts))]
    batch_of = (np.fromiter(map(len, texts), np.int64, len(texts)) + 1).cumsum()
    cuts = [0, *(np.flatnonzero(np.diff(batch_of // _BATCH_CHARACTERS)) + 1).tolist(), len(texts)]
    return list(pairwise(cuts))


def split_units(texts: Sequence[str]) -> Units:
    codes, bounds = code_points(texts)
    rows, ends = np.empty((len(codes), 6), np.uint32), np.zeros(len(bounds), np.int64)
    kernels.split_units(codes, bounds, character_table(), rows, ends)
    return Units(rows[: ends[-1]], ends)


def _keys(units: Units) -> Array:
    keys = np.empty((len(units.rows), 4), np.int32)
    kernels.hash_features(*units, keys)
    return keys


def _is_one_sign(word: str) -> bool:
    return len(word) == 1 and split_units([word]).rows[:, KIND].tolist() == [SIGN]


def _extend(prefixes: Array, hashes: Array) -> Array:
    return prefixes * np.uint64(0x9E3779B97F4A7C15) + hashes


def _phrases(words: Iterable[str]) -> list[tuple[Array, Array]]:
    """For 1, 2, 3… units: the hashes of the words' beginnings, and of the words that end there."""
    rows, ends = split_units(list(words))
    places, stops = ends[:-1], ends[1:]
    prefixes = np.zeros(len(places), np.uint64)
    levels = []
    while (going := places < stops).any():
        places, stops = places[going] + 1, stops[going]
        prefixes = _extend(prefixes[going], rows[places - 1, HASH])
        levels.append((np.unique(prefixes), np.unique(prefixes[places == stops])))
    return levels


def _without(units: Units, phrases: list[tuple[Array, Array]]) -> Units:
    rows, ends = units
    maybe_first = np.zeros(1 << 16, bool)
    maybe_first[phrases[0][0].astype(np.uint16)] = True
    firsts = np.flatnonzero(maybe_first[rows[:, HASH].astype(np.uint16)])
    limits = ends[np.searchsorted(ends, firsts, side="right")]
    prefixes = np.zeros(len(firsts), np.uint64)
    kept = np.ones(len(rows), bool)
    for offset, (beginnings, whole) in enumerate(phrases):
        if not len(firsts):
            break
        prefixes = _extend(prefixes, rows[firsts + offset, HASH])
        kept[firsts[_among(prefixes, whole), None] + np.arange(offset + 1)] = False
        going = _among(prefixes, beginnings) & (firsts + offset + 1 < limits)
        firsts, limits, prefixes = firsts[going], limits[going], prefixes[going]
    return Units(rows[kept], np.concatenate([[0], kept.cumsum()])[ends])


def _among(values: Array, ordered: Array) -> Array:
    if not len(ordered):
        return np.zeros(len(values), bool)
    return ordered.take(np.searchsorted(ordered, values), mode="clip") == values
