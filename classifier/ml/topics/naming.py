"""What to call a cluster: its telling words, and the lexicon's topic that sums it up."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
import opencc

from classifier.han import HAN_CHARACTER
from classifier.ml.arrays import Array
from classifier.ml.protocol import Settings
from classifier.ml.text.lexicon import all_topics
from classifier.ml.text.stop_words import CHINESE_STOP_WORDS, ENGLISH_STOP_WORDS
from classifier.ml.text.word_index import WordIndex, pairs
from classifier.ml.text.words import JiebaWords

WORDS = 30
_TEXTS_READ = 300  # of each cluster
_CHARACTERS_READ = 200
# A whole word that starts with a letter, and is no part of a web address or an HTML entity.
_WORD = re.compile(r"(?<![\w&#/.])[^\W\d_]\w{1,29}(?![\w=]|\.\w)")
_LEAST_PART = 0.25  # of what sets a cluster apart, for a topic to be part of its name
_LEAST_WHOLE = 0.55  # for a topic to be its whole name
_LEAST_PEAK = 0.6  # a named topic's branch, beside the branch that the cluster has most of
_LEAST_TEXTS = 0.3  # the share of a cluster's texts that must touch a named topic


def cluster_words(texts: Sequence[str], clusters: Array, settings: Settings) -> list[list[str]]:
    """Each cluster's telling words, as they are most often spelt."""
    count, splitter = clusters.max() + 1, JiebaWords(settings.dictionary)
    ignored = {word.lower() for word in (*(settings.stop_words or ()), *settings.muted_words)}
    ignored |= CHINESE_STOP_WORDS | ENGLISH_STOP_WORDS
    members = [np.flatnonzero(clusters == number) for number in range(count)]
    rows = [row for own in members for row in own[:: 1 + len(own) // _TEXTS_READ].tolist()]
    split = [_words(texts[row][:_CHARACTERS_READ], splitter) for row in rows]
    uses = Counter(word for words in split for word in words)
    spellings = {word.lower(): word for word, _ in reversed(uses.most_common())}
    index = WordIndex().adding(
        (row, 0, dict.fromkeys(map(str.lower, words)))
        for row, words in zip(rows, split, strict=True)
    )
    index = index.tagged(pairs((row, clusters[row]) for row in rows))
    telling = index.telling_words(lambda word: word not in ignored, WORDS)
    return [[spellings[word] for word, _ in words] for _, _, words in telling]


def cluster_names(
    texts: Sequence[str], clusters: Array, topic_scores: Array, words: list[list[str]]
) -> list[str]:
    """Distinct names. Where the lexicon has none, or the same for two, words make or end them."""
    sample = "".join(text[:100] for text in texts[:: 1 + len(texts) // 200])
    chinese = len(HAN_CHARACTER.findall(sample)) > len(sample) / 5
    comma, colon = ("、", "：") if chinese else (", ", ": ")
    titles = [
        comma.join(_title(topic, chinese) for topic in _topics_of(topic_scores, clusters == number))
        for number in range(len(words))
    ]
    if chinese and _is_traditional(sample):
        titles = list(map(opencc.OpenCC("s2t").convert, titles))
    names: list[str] = []
    for number, (title, own) in enumerate(zip(titles, words, strict=True)):
        others = [word for word in own if word.lower() not in title.lower()]
        if not title:
            name = comma.join(own[:3]) or f"#{number + 1}"
        elif titles.count(title) > 1 and others:
            name = title + colon + comma.join(others[:2])
        else:
            name = title
        names.append(f"{name} ({number + 1})" if name in names else name)
    return names


@cache
def ancestry() -> Array:
    """[T, T] for the lexicon's topics: how many levels the column's is above the row's, or inf."""
    topics = all_topics()
    levels = np.where(np.eye(len(topics)), 0, np.inf).astype(np.float32)
    for number, topic in enumerate(topics):  # a topic comes before its parts
        for part in map(topics.index, topic.parts):
            levels[part] = np.minimum(levels[part], levels[number] + 1)
    return levels


def _topics_of(scores: Array, inside: Array) -> list[int]:
    """The narrowest of the lexicon's topics that covers the cluster, or else two, or none."""
    own, within = scores[inside], np.isfinite(ancestry())
    excess = own.mean(0) - scores[~inside].sum(0) / max((~inside).sum(), 1)
    excess = np.maximum(excess, 0) ** 2
    shares = excess @ within / (excess.sum() + 1e-9)
    # A score under a third of a text's best comes from single characters and stems.
    touched = (own > own.max(1, keepdims=True) / 3).astype(np.float32) @ within > 0
    shares[touched.mean(0) < _LEAST_TEXTS] = 0
    depths = within.sum(1)
    # Within sport, "season" and "game" set a cluster apart, but do not make it television.
    peaks = (own.mean(0)[:, None] * within).max(0)
    shares[within @ (peaks * (depths == 1)) < _LEAST_PEAK * peaks.max()] = 0
    if (shares >= _LEAST_WHOLE).any():
        return [int(np.argmax(depths * (shares >= _LEAST_WHOLE)))]
    return [
        int(np.argmax(depths * within[:, broad] * (shares >= _LEAST_WHOLE * shares[broad])))
        for broad in np.argsort(-shares * (depths == 1))[:2]
        if shares[broad] >= _LEAST_PART
    ]


def _title(topic: int, chinese: bool) -> str:
    """The first of a topic's names that is as short as a section's."""
    names = [
        name for name in all_topics()[topic].names if bool(HAN_CHARACTER.search(name)) == chinese
    ]
    short = (name for name in names if not re.search("[,、]", name) and len(name.split()) < 4)
    name = next(short, names[0])
    return name.upper() if len(name) < 3 else name[0].upper() + name[1:]


def _words(text: str, splitter: JiebaWords) -> list[str]:
    if HAN_CHARACTER.search(text):
        return [word for word in splitter.split(text) if _WORD.fullmatch(word)]
    return _WORD.findall(text)


def _is_traditional(text: str) -> bool:
    simplified = opencc.OpenCC("t2s").convert(text)
    return sum(a != b for a, b in zip(text, simplified, strict=False)) > len(text) / 20
