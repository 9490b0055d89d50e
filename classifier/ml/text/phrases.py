"""Phrases that count as one word, however a splitter has cut them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from classifier.han import HAN
from classifier.ml.text.words import Splitter

_UNIT = re.compile(rf"[^\W{HAN}]+|\S")


class Phrases:
    """A phrase matches a run of whole words, in any width or case. The longest match wins."""

    def __init__(self, splitter: Splitter, phrases: Iterable[str]) -> None:
        self._spellings: dict[str, str] = {}
        self._beginnings: set[str] = set()
        for phrase in filter(None, phrases):
            if words := splitter.split(phrase):
                key = "".join(map(_key, words))
                spelling = words[0] if len(words) == 1 else " ".join(phrase.split())
                self._spellings.setdefault(key, spelling)
                self._beginnings.update(key[: end.end()] for end in re.finditer(" ", key))

    def join(self, words: Sequence[str]) -> Sequence[str]:
        """The words, with each phrase as one, spelt as it was given."""
        if not self._spellings:
            return words
        joined: list[str] = []
        done = 0
        for phrase, start, stop in self.find(words):
            joined += [*words[done:start], phrase]
            done = stop
        return [*joined, *words[done:]]

    def find(self, words: Sequence[str]) -> Iterator[tuple[str, int, int]]:
        """Each phrase that is `words[start:stop]`, with those two places."""
        keys, done = list(map(_key, words)), 0
        for start in [place for place, key in enumerate(keys) if key in self._beginnings]:
            key, found = "", None
            for place in range(start, len(keys)):
                if start < done or (key := key + keys[place]) not in self._beginnings:
                    break
                if key in self._spellings:
                    found = self._spellings[key], start, place + 1
            if found:
                done = found[2]
                yield found


@lru_cache(maxsize=1 << 17)
def _key(word: str) -> str:
    """Its Han characters, marks and other words, each followed by a space."""
    return " ".join(_UNIT.findall(unicodedata.normalize("NFKC", word).lower())) + " "
