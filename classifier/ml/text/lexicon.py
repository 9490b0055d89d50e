"""The telling words of common news topics, found by a label's name. The data is `lexicon.txt`."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

import opencc

_BORROWED = 10  # words in each language that a broad topic takes from each of its parts
_FILLERS = {"and", "the", "of", "news", "section", "channel", "desk", "和", "与", "及", "类"}
_CHINESE_FILLERS = re.compile("新闻|频道|资讯|要闻|动态|栏目|快讯|专区")
_SEPARATORS = re.compile(r"[/&,;:|>+、，·()]|\band\b")
_TOKEN = re.compile(r"[a-z0-9]+|[^\W_]")
_PLURAL = re.compile(r"(?<=[a-z]{2}[^s])s$")

Key = tuple[str, ...]


@dataclass(eq=False)
class Topic:
    names: list[str]
    chinese: list[str]
    english: list[str]
    parts: list["Topic"] = field(default_factory=list)


def topic_words(names: Sequence[str]) -> list[list[str]]:
    """The words for each of a set of labels, Chinese first. A name that is no topic has none.

    A broad topic also takes words from its parts, except from those that are labels themselves.
    """
    found = [find_topics(name) for name in names]
    taken = {topic for topics in found for topic in topics}
    return [_words(topics, taken) for topics in found]


@lru_cache(maxsize=4096)
def find_topics(name: str) -> tuple[Topic, ...]:
    """The topic of this name or, failing that, those of its parts, as in "Health & Science"."""
    if topic := _index().get(_key(name)):
        return (topic,)
    parts = _SEPARATORS.split(_fold(name))
    return tuple(dict.fromkeys(topic for part in parts for topic in _topics_within(_key(part))))


@cache
def all_topics() -> list[Topic]:
    text = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
    lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    topics: list[Topic] = []
    path: list[Topic] = []
    for heading, *word_lines in zip(lines[::3], lines[1::3], lines[2::3], strict=True):
        level, names = heading.split(" ", 1)
        chinese, english = ([w.replace("_", " ") for w in line.split()] for line in word_lines)
        topics.append(Topic(names.split(" | "), chinese, english))
        path[len(level) - 1 :] = topics[-1:]
        if len(path) > 1:
            path[-2].parts.append(topics[-1])
    return topics


@cache
def _index() -> dict[Key, Topic]:
    return {_key(name): topic for topic in all_topics() for name in topic.names}


def _topics_within(key: Key) -> list[Topic]:
    """The longest names in it from left to right, if they make up at least half of it."""
    topics, start, covered = [], 0, 0
    while start < len(key):
        stops = range(min(len(key), start + 8), start, -1)
        if stop := next((stop for stop in stops if key[start:stop] in _index()), 0):
            topics.append(_index()[key[start:stop]])
            covered += stop - start
        start = stop or start + 1
    return topics if 2 * covered >= len(key) else []


def _words(topics: Sequence[Topic], taken: set[Topic]) -> list[str]:
    sources = [(topic, None) for topic in topics] + [
        (part, _BORROWED) for topic in topics for part in _free_parts(topic, taken)
    ]
    chinese = [word for topic, count in sources for word in topic.chinese[:count]]
    english = [word for topic, count in sources for word in topic.english[:count]]
    return list(dict.fromkeys(chinese + english))


def _free_parts(topic: Topic, taken: set[Topic]) -> Iterator[Topic]:
    for part in topic.parts:
        if part not in taken:
            yield part
            yield from _free_parts(part, taken)


def _key(name: str) -> Key:
    """A name's words and Han characters, less case, script, plurals and words such as "news"."""
    plain = _CHINESE_FILLERS.sub(" ", _fold(name).replace("u.s", "us").replace("'s", ""))
    tokens = [token for token in _TOKEN.findall(plain) if token not in _FILLERS]
    return tuple(_PLURAL.sub("", re.sub("y$", "ie", t)) for t in tokens)


def _fold(name: str) -> str:
    return str(_simplifier().convert(unicodedata.normalize("NFKC", name).lower()))


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")
