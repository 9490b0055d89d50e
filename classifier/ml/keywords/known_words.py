"""What is known of a word or a name without any text. The data is `known_words.txt`."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.keywords.spans import KeyTable, NameIndex, keys_of
from classifier.ml.text.lexicon import all_topics

_BITS = [1 << place for place in range(13)]


class Trait:
    """A bit for each list, in the file's order, and one for the words of the topics' lexicon."""

    VERB, MODIFIER, NOUN, ROLE, DATE, PEOPLE, GIVEN_NAME, BODY, LANDMARK = _BITS[:9]
    PLACE, ORGANISATION, PERSON, TOPICAL = _BITS[9:]
    NAME = PLACE | ORGANISATION | PERSON


COMMON = Trait.VERB | Trait.MODIFIER | Trait.NOUN | Trait.ROLE | Trait.DATE


def traits_of(keys: Array) -> Array:
    table, traits = _table()
    found: Array = traits[table.find(keys)]
    return found


def listed(trait: int) -> list[str]:
    return _lists()[trait]


@cache
def known_names() -> NameIndex:
    return NameIndex(listed(Trait.PLACE) + listed(Trait.ORGANISATION))


@cache
def _lists() -> dict[int, list[str]]:
    sections = Path(__file__).with_suffix(".txt").read_text("utf-8").split("\n= ")[1:]
    lists = [[word.replace("_", " ") for word in s.partition("\n")[2].split()] for s in sections]
    lists.append([word for topic in all_topics() for word in topic.chinese + topic.english])
    return {1 << place: words for place, words in enumerate(lists)}


@cache
def _table() -> tuple[KeyTable, Array]:
    lists = dict(_lists())
    for trait in (Trait.NOUN, Trait.ROLE, Trait.PEOPLE, Trait.TOPICAL):
        lists[trait] = [*lists[trait], *map(_with_s, filter(str.isascii, lists[trait]))]
    lists[Trait.VERB] = [form for verb in lists[Trait.VERB] for form in _forms(verb)]
    keys = {trait: keys_of(words) for trait, words in lists.items()}
    table = KeyTable(np.unique(np.concatenate([*keys.values()])))
    traits = np.zeros(len(table.keys) + 1, np.int64)
    for trait, of_list in keys.items():
        traits[table.find(of_list)] |= trait
    traits[traits & Trait.NOUN > 0] &= ~Trait.TOPICAL
    return table, traits


def _with_s(word: str) -> str:
    if word.endswith(("s", "x", "ch", "sh")):
        return f"{word}es"
    return f"{word[:-1]}ies" if word[-1] == "y" and word[-2] not in "aeou" else f"{word}s"


def _forms(verb: str) -> Iterator[str]:
    """More than it has: one that is no word does no harm."""
    yield from (verb, _with_s(verb), f"{verb[:-1]}ied")
    for stem in (verb.removesuffix("e"), verb + verb[-1]):
        yield from (f"{stem}ed", f"{stem}ing")
