"""How a desk's word lists steer a keyword model."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from classifier.han import HAN
from classifier.ml.arrays import Array
from classifier.ml.keywords.candidates import Candidates
from classifier.ml.keywords.spans import NameIndex, Passages, keys_of
from classifier.ml.keywords.terms import Term, Terms
from classifier.ml.text.features import batches

# A frequency and a part of speech, as jieba takes them. "Boeing 737" is a name.
_NOTES = re.compile(rf"(?<=[{HAN}])( \d+)?( [a-z]+)?$")
# It ends a phrase, so that the words on either side of a muted one are not joined.
_GAP = " ; "


@dataclass(frozen=True)
class WordLists:
    stop_words: Sequence[str] = ()  # never a keyword, though one may hold them
    dictionary: Sequence[str] = ()  # candidates wherever they stand, and only whole
    muted_words: Sequence[str] = ()  # taken out of every text, and part of no keyword

    def without_muted(self, texts: list[str]) -> list[str]:
        if not self.muted_words:
            return texts
        return [text for part in batches(texts) for text in self._without_muted(part)]

    def allowed(self, lists: Sequence[Sequence[str]]) -> list[list[str]]:
        """Of each list, the names that may be keywords."""
        barred = self._barred({name for names in lists for name in names})
        return [[name for name in names if name not in barred] for names in lists]

    def barred_keys(self, terms: Sequence[Term]) -> Array:
        """Those of the stop words, and of every name of a term that may not be given."""
        barred = self._barred(term.name for term in terms)
        others = (name for term in terms if term.name in barred for name in term.other_names)
        return keys_of([*self.stop_words, *barred, *others])

    def with_dictionary(self, terms: list[Term]) -> list[Term]:
        if not (own := self._own_words):
            return terms
        numbers = Terms(terms).number(own).tolist()
        listed = set(numbers)
        terms = [
            term._replace(listed=True) if n in listed else term for n, term in enumerate(terms)
        ]
        return terms + [Term(word) for word, n in zip(own, numbers, strict=True) if n < 0]

    def in_dictionary_word(self, passages: Passages, found: Candidates) -> Array:
        """Which candidates stand only as a part of a longer word of the dictionary."""
        inside = self._own.find(passages).enclose(found.starts, found.stops, len(passages))
        parts: Array = inside & (found.in_term == 1)
        return parts

    def _barred(self, names: Iterable[str]) -> set[str]:
        if not (self.stop_words or self.muted_words):
            return set()
        names = list(names)
        passages = Passages(names)
        keys = passages.keys(passages.ends[:-1], passages.ends[1:])
        is_barred = np.isin(keys, keys_of(self.stop_words))
        is_barred[passages.owners[self._muted.find(passages).starts]] = True
        return set(compress(names, is_barred))

    @cached_property
    def _own_words(self) -> list[str]:
        return [_NOTES.sub("", line) for line in self.dictionary]

    @cached_property
    def _own(self) -> NameIndex:
        return NameIndex(self._own_words)

    @cached_property
    def _muted(self) -> NameIndex:
        return NameIndex(self.muted_words)

    def _without_muted(self, texts: Sequence[str]) -> list[str]:
        passages = Passages(texts)
        found = self._muted.find(passages)
        offsets = np.cumsum([0, *map(len, texts)]).tolist()
        places = (
            passages.owners[found.starts],
            passages.starts[found.starts],
            passages.stops[found.stops - 1],
        )
        pieces: list[list[str]] = [[] for _ in texts]
        done = offsets[:-1]
        for row, start, stop in sorted(zip(*(column.tolist() for column in places), strict=True)):
            pieces[row].append(passages.text[done[row] : start])
            done[row] = max(done[row], stop)
        rests = (passages.text[start:stop] for start, stop in zip(done, offsets[1:], strict=True))
        return [_GAP.join([*own, rest]) for own, rest in zip(pieces, rests, strict=True)]


NO_LISTS = WordLists()
