"""The keywords that a desk has, each under all of its names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.keywords.spans import NameIndex, Passages, Spans, keys_of


class Term(NamedTuple):
    name: str
    other_names: Sequence[str] = ()
    # On the desk's own list. A term that is known only from tags must not say so, or a model
    # would learn that whatever is listed gets tagged.
    listed: bool = True


class Terms:
    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        self.names = [term.name for term in terms]
        others = [(name, n) for n, term in enumerate(terms) for name in term.other_names]
        self._index = NameIndex([*self.names, *(name for name, _ in others)])
        self._owners = np.array([*range(len(terms)), *(n for _, n in others), -1])
        self.keys = self._index.keys[: len(terms)]
        self.listed = np.array([term.listed for term in terms], bool)

    def __len__(self) -> int:
        return len(self.names)

    def number(self, names: Sequence[str]) -> Array:
        """Which term each name means, or -1."""
        return self.having(keys_of(names))

    def having(self, keys: Array) -> Array:
        numbers: Array = self._owners[self._index.number(keys)]
        return numbers

    def find(self, passages: Passages) -> Spans:
        starts, stops, numbers = self._index.find(passages)
        return Spans(starts, stops, self._owners[numbers])
