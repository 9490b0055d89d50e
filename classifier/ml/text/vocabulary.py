"""The features that a model knows, and texts as rows of unit length over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from classifier.ml import kernels
from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import KEY_COUNT, LAST_PLACE, WORD_KEYS
from classifier.ml.model_file import SavedArrays, require
from classifier.ml.text.features import Counts

MOST_FEATURES = 1_000_000
MANY_LABELS = 48  # with more, a label has weights only for the features that concern it
EARLINESS = 15 / (15 + np.arange(LAST_PLACE + 1))  # by place: 1 at the start, half at unit 15
_IDF_POWER = 0.8
_SATURATION = 0.25  # near BM25's curve with k1 = 1.5
_FEATURES_FOR_MANY_LABELS = 180_000  # or as many as there are texts
_MANY_WEIGHTS = 2_500_000
_LONG_TEXT = 64  # features
_LOG_STEPS = 16  # to one unit of a logarithm that is kept in a byte


@dataclass
class Rows:
    """A sparse [n, F] matrix: text i has the entries from starts[i] to starts[i + 1]."""

    starts: Array  # [n + 1] int64
    columns: Array  # int32
    values: Array  # float32
    words: Array  # [n] distinct words and Han characters
    known: Array  # [n] those of them that have a column
    features: Array  # [n] distinct features, known or not
    width: int  # F

    @property
    def matrix(self) -> tuple[Array, Array, Array]:
        return self.starts, self.columns, self.values

    @cached_property
    def frequencies(self) -> Array:
        """[F] how many rows have each feature."""
        counts = np.zeros(self.width, np.int32)
        kernels.count_columns(self.columns, counts)
        return counts

    def add_up(self, table: Array) -> Array:
        """[n] the sum of `table`, which is [F] uint8, over each row's features."""
        totals = np.empty(len(self.words))
        kernels.add_up(self.starts, self.columns, table, totals)
        return totals

    def commonness(self, log_counts: Array) -> Array:
        """[n] the mean of log(1 + count). An unknown feature has a count of 0."""
        return self.add_up(log_counts) / (_LOG_STEPS * self.features + 1e-9)


def log_counts(counts: Array) -> Array:
    """log(1 + count), in a byte each."""
    logs = np.log1p(np.arange(counts.max(initial=0) + 1))
    return np.rint(_LOG_STEPS * logs).clip(max=255).astype(np.uint8).take(counts, mode="clip")


class Vocabulary:
    """A feature's value is tf × idf × (1 + lead × earliness), over the row's length, where
    tf = (1 + log count) / (1 + saturation × log count).

    Unknown features count towards the length, so that a text full of them scores near zero.
    """

    def __init__(
        self,
        keys: Array,
        idf: Array,
        unknown_idf: float,
        lead: float,
        saturation: float = _SATURATION,
    ) -> None:
        self.keys = keys  # [F] int32, rising: words come first
        self.idf = idf  # [F] float32
        self.unknown_idf = unknown_idf
        self.lead = lead
        self.saturation = saturation
        self._directory = _directory(keys)
        self._boosts = (1 + lead * EARLINESS).astype(np.float32)

    @classmethod
    def learn(
        cls,
        counts: Sequence[Counts],
        label_count: int,
        most_weights: float = np.inf,
        lead: float = 0.0,
    ) -> Self:
        """The features of these texts, or the commonest if there are too many.

        `most_weights` limits features × labels, for a caller that needs a dense table of them.
        """
        texts = sum(len(part.starts) - 1 for part in counts)
        keys, frequencies = _kept_keys(counts, texts, label_count, most_weights)
        by_frequency = (np.log((texts + 1) / np.arange(1, texts + 2)) + 1) ** _IDF_POWER
        idf = by_frequency.astype(np.float32)[frequencies]
        return cls(keys, idf, float(by_frequency[min(texts, 1)]), lead)

    def with_lead(self, lead: float) -> "Vocabulary":
        return Vocabulary(self.keys, self.idf, self.unknown_idf, lead, self.saturation)

    def rows(self, counts: Counts) -> Rows:
        starts = np.zeros(len(counts.starts), np.int64)
        columns, values = np.empty_like(counts.keys), np.empty_like(counts.values)
        words, known = np.zeros((2, len(starts) - 1), np.int32)
        index = self._directory, self.idf, self._boosts
        filled = starts, columns, values, words, known
        kernels.weigh((*counts,), index, self.unknown_idf, self.saturation, filled)
        size = starts[-1]
        features = counts.starts[1:] - counts.starts[:-1]
        return Rows(starts, columns[:size], values[:size], words, known, features, len(self.keys))

    def find(self, keys: Array) -> tuple[Array, Array]:
        """Which of the keys are known, and the columns of those."""
        cells, bits = self._directory[keys >> 5], np.int64(1) << (keys & 31)
        is_known = (cells & bits).astype(bool)
        return is_known, ((cells >> 32) + np.bitwise_count(cells & bits - 1))[is_known]

    @property
    def word_count(self) -> int:
        return int(np.searchsorted(self.keys, np.int32(WORD_KEYS)))

    def to_arrays(self) -> dict[str, Array]:
        more, saturation = np.array([self.unknown_idf, self.lead]), np.array(self.saturation)
        return {"keys": self.keys, "idf": self.idf, "more": more, "saturation": saturation}

    @classmethod
    def restore(cls, saved: SavedArrays) -> Self:
        keys = saved.array("keys", np.int32, None)
        require(not len(keys) or (keys[0] > 0 and keys[-1] < KEY_COUNT))
        require((keys[1:] > keys[:-1]).all())
        unknown_idf, lead = saved.array("more", np.float64, 2).tolist()
        # A file from 0.1.0 has no saturation.
        saturation = float(saved.array("saturation", np.float64)) if "saturation" in saved else 0.0
        require(0 <= lead < 100 and 0 <= saturation <= 1)
        return cls(keys, saved.array("idf", np.float32, len(keys)), unknown_idf, lead, saturation)


def _kept_keys(
    counts: Sequence[Counts], texts: int, label_count: int, most_weights: float
) -> tuple[Array, Array]:
    """The keys in order, and how many texts have each."""
    entries = np.concatenate([part.keys for part in counts])
    entries.sort()
    firsts = np.flatnonzero(np.append(True, entries[1:] != entries[:-1])[: len(entries)])
    keys, frequencies = entries[firsts], np.diff(firsts, append=len(entries))
    merit = np.minimum(frequencies * np.where(keys < WORD_KEYS, 3, 1), 1 << 15).astype(np.uint16)
    limit = int(min(MOST_FEATURES, most_weights / label_count))
    if label_count > MANY_LABELS:
        limit = min(limit, max(_FEATURES_FOR_MANY_LABELS, texts))
        label_count = MANY_LABELS
    if len(keys) * label_count > _MANY_WEIGHTS and len(entries) > _LONG_TEXT * texts:
        # Pairs that occur once are most of the work, and only help texts that have little else.
        limit = min(limit, max(int(np.count_nonzero(merit > 1)), _MANY_WEIGHTS // 4 // label_count))
    if len(keys) <= limit:
        return keys, frequencies
    kept = np.sort(np.argsort(merit, kind="stable")[-limit:])
    return keys[kept], frequencies[kept]


def _directory(keys: Array) -> Array:
    """For each run of 32 keys: a bit for each that is known, under the column of the first.

    It takes 4 MB, where a column for every key would take 64 MB and miss the cache.
    """
    directory = np.zeros(KEY_COUNT >> 5, np.int64)
    runs = keys >> 5
    firsts = np.flatnonzero(np.diff(runs, prepend=np.int32(-1)))
    if len(keys):
        bits = np.bitwise_or.reduceat(np.uint32(1) << (keys & 31).view(np.uint32), firsts)
        directory[runs[firsts]] = firsts.astype(np.int64) << 32 | bits
    return directory
