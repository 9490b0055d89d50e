"""Which documents hold which words, and the words that tell a label from the others."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import IO, Any, Self

import numpy as np

from classifier.ml.arrays import Array


def _no_pairs() -> Array:
    return np.zeros((0, 2), np.int64)


def _no_numbers() -> Array:
    return np.zeros(0, np.int32)


@dataclass(frozen=True)
class WordIndex:
    """Document i holds the `sizes[i]` words that come next in `columns`."""

    words: list[str] = field(default_factory=list)
    documents: Array = field(default_factory=_no_pairs)  # ids, and the digests of texts
    sizes: Array = field(default_factory=_no_numbers)
    columns: Array = field(default_factory=_no_numbers)
    tags: Array = field(default_factory=_no_pairs)  # a document's row, and a label's id

    def keeping(self, documents: Array) -> Self:
        """Without the documents that are not among these, or whose text has changed."""
        places = _places(self.documents[:, 0], documents[:, 0])
        kept = places >= 0
        kept[kept] = documents[places[kept], 1] == self.documents[kept, 1]
        columns = self.columns[kept.repeat(self.sizes)]
        return type(self)(self.words, self.documents[kept], self.sizes[kept], columns)

    def lacking(self, documents: Array) -> list[int]:
        return documents[_places(documents[:, 0], self.documents[:, 0]) < 0, 0].tolist()

    def adding(self, new: Iterable[tuple[int, int, Iterable[str]]]) -> Self:
        """With more documents, each an id, a digest and its distinct words."""
        numbers = count()
        known = defaultdict(numbers.__next__, zip(self.words, numbers, strict=False))
        documents, ends, columns = array("q"), [0], array("i")
        for document_id, digest, words in new:
            documents.extend((document_id, digest))
            columns.extend(map(known.__getitem__, words))
            ends.append(len(columns))
        return type(self)(
            list(known),
            np.concatenate([self.documents, np.reshape(documents, (-1, 2))]),
            np.concatenate([self.sizes, np.diff(ends)]),
            np.concatenate([self.columns, columns], dtype=np.int32),
        )

    def tagged(self, tags: Array) -> Self:
        """With these pairs of a document's id and a label's id."""
        rows = _places(tags[:, 0], self.documents[:, 0])
        return replace(self, tags=np.column_stack([rows, tags[:, 1]])[rows >= 0])

    def rows_holding(self, word: str) -> Array:
        uses = np.flatnonzero(self.columns == self._column_of.get(word, -1))
        return np.searchsorted(self.sizes.cumsum(), uses, side="right")

    def rows_by_label(self, targets: Mapping[int, int]) -> dict[int, Array]:
        """`targets` gives the label that each one counts for today."""
        parts = defaultdict(list)
        for label in np.unique(self.tags[:, 1]).tolist():
            parts[targets[label]].append(self.tags[self.tags[:, 1] == label, 0])
        return {label: np.unique(np.concatenate(rows)) for label, rows in parts.items()}

    def telling_words(self, wanted: Callable[[str], bool], most: int) -> list[list[Any]]:
        """For each label: its id, its size, and [word, documents that hold it] pairs.

        With p and q the smoothed shares of documents that hold a word, inside the label and
        outside it, words are ranked by sqrt(p) * log(p / q): both common there and rare elsewhere.
        """
        everywhere = np.bincount(self.columns, minlength=len(self.words))
        starts, found = self.sizes.cumsum() - self.sizes, []
        for label in np.unique(self.tags[:, 1]).tolist():
            rows = self.tags[self.tags[:, 1] == label, 0]
            sizes = self.sizes[rows]
            entries = np.arange(sizes.sum()) + (starts[rows] - sizes.cumsum() + sizes).repeat(sizes)
            inside = np.bincount(self.columns[entries], minlength=len(self.words))
            columns = np.flatnonzero(inside >= min(2, len(rows)))
            p = inside[columns] / (len(rows) + 1)
            q = ((everywhere - inside)[columns] + 0.5) / (len(self.sizes) - len(rows) + 1)
            order = np.argsort(-np.sqrt(p) * np.log(p / q), kind="stable")
            best = columns[order[p[order] > q[order]]][: most * 10].tolist()
            listed = [[self.words[c], int(inside[c])] for c in best if wanted(self.words[c])]
            found.append([label, len(rows), listed[:most]])
        return found

    def save(self, file: IO[bytes]) -> None:
        words = np.frombuffer("\n".join(self.words).encode(), np.uint8)
        arrays = {name: getattr(self, name) for name in ("documents", "sizes", "columns", "tags")}
        np.savez(file, words=words, **arrays)

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        with np.load(file) as stored:
            arrays = dict(stored)
        listed = arrays.pop("words").tobytes().decode()
        return cls(listed.split("\n") if listed else [], **arrays)

    @cached_property
    def _column_of(self) -> dict[str, int]:
        return dict(zip(self.words, count()))


def pairs(rows: Iterable[tuple[int, int]]) -> Array:
    return np.fromiter(rows, np.dtype((np.int64, 2)))


def _places(values: Array, among: Array) -> Array:
    """Where each value is in `among`, or -1."""
    if not len(among):
        return np.full(len(values), -1)
    order = np.argsort(among)
    places = order.take(np.searchsorted(among, values, sorter=order), mode="clip")
    return np.where(among[places] == values, places, -1)
