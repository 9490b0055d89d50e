"""What is said about the labels, as weights of features: names, hints and the lexicon's words."""

import re
from typing import Any

import numpy as np
from scipy import sparse

from classifier.ml.kernels.layout import LONG_STEM, PAIR, SHORT_STEM, SINGLE
from classifier.ml.protocol import TrainingSet
from classifier.ml.text.features import Featuriser
from classifier.ml.text.lexicon import topic_words
from classifier.ml.text.shared_features import as_sparse
from classifier.ml.text.vocabulary import Vocabulary

_WORD = re.compile(r"[^\W_]+")
# What a word's own feature, its pair and its stems count for, alone and within a longer term.
_ALONE, _WITHIN = np.zeros((2, 4), np.float32)
_ALONE[[SINGLE, SHORT_STEM, LONG_STEM]] = 1, 0.3, 0.5
_WITHIN[[SINGLE, PAIR]] = 0.1, 1


def seed_words(training_set: TrainingSet) -> list[list[str]]:
    """For each label: the words of its name and its hint, and its topic's.

    A word that editors added to one label no longer comes to another from the lexicon.
    """
    names, given = training_set.names, training_set.topic_words
    said = [f"{name} {hint}" for name, hint in zip(names, training_set.hints, strict=True)]
    taken = {word.lower() for words in added_words(training_set) for word in words}
    left = ([word for word in words if word.lower() not in taken] for words in topic_words(names))
    return [
        [*_WORD.findall(said[label]), *(usual if (own := given.get(label)) is None else own)]
        for label, usual in enumerate(left)
    ]


def added_words(training_set: TrainingSet) -> list[list[str]]:
    """For each label: the words that editors gave it, and the lexicon does not."""
    return [
        sorted(set(training_set.topic_words.get(label) or ()).difference(usual))
        for label, usual in enumerate(topic_words(training_set.names))
    ]


def seed_weights(featuriser: Featuriser, vocabulary: Vocabulary, words: list[list[str]]) -> Any:
    """Sparse [F, K], from 0 to 1. A Chinese word or a phrase counts through its pairs of units."""
    (_, ends), keys = featuriser.keys([word for listed in words for word in listed])
    lengths = np.diff(ends)
    labels = np.arange(len(words)).repeat(list(map(len, words))).repeat(lengths)
    pairs = (lengths - 1).repeat(lengths)[:, None]
    values = np.where(pairs == 0, _ALONE, _WITHIN / np.sqrt(np.maximum(pairs, 1)))
    is_known, columns = vocabulary.find(keys)
    places = columns, labels[is_known.nonzero()[0]]
    shape = len(vocabulary.keys), len(words)
    weights = sparse.coo_array((values[is_known], places), shape, np.float32).tocsr()
    return weights.minimum(1)


def hint_weights(featuriser: Featuriser, vocabulary: Vocabulary, hints: list[str]) -> Any:
    """Sparse [F, K]. Each line of a hint speaks for its label, however many tags there are."""
    lines = [(line, label) for label, hint in enumerate(hints) for line in hint.splitlines()]
    rows = as_sparse(vocabulary.rows(featuriser.count([line for line, _ in lines])))
    owners = sparse.eye_array(len(hints), format="csr")[[label for _, label in lines]]
    return rows.T @ owners
