"""Which untagged texts to tag first."""

from collections.abc import Sequence

import numpy as np

from classifier.ml.answers import EMPTY, Answers
from classifier.ml.arrays import Array
from classifier.ml.protocol import Settings
from classifier.ml.text.features import Featuriser
from classifier.ml.text.shared_features import Pool
from classifier.ml.text.vocabulary import Vocabulary

_CANDIDATES = 1500
_HEAD = 3000  # characters enough to tell a text's topic
_TOPICS = 50


def order_untagged(
    texts: Sequence[str], answers: Answers | None, count: int, seed: int
) -> list[int]:
    """The indexes of the `count` texts that would teach a model most, best first.

    The hardest texts alone are oddities that teach little. So candidates are drawn by how
    unsure the model is, and ordered so that each stands for the most others not yet stood for.
    Without answers all are equally unsure, and the order spreads over the topics.
    """
    if count <= 0 or not len(texts):
        return []
    random = np.random.default_rng(seed)
    need = np.ones(len(texts)) if answers is None else _need(answers)
    # Adding Gumbel noise to log weights and sorting draws without replacement.
    drawn = np.argsort(-np.log(need**2 + 1e-30) - random.gumbel(size=len(need)))
    candidates = drawn[:_CANDIDATES]
    topics = _topics([texts[row][:_HEAD] for row in candidates.tolist()], random)
    likeness = np.maximum(topics @ topics.T, 0) ** 2
    picked = _cover(likeness, np.sqrt(need[candidates]), min(count, len(candidates)))
    return [*candidates[picked].tolist(), *drawn[_CANDIDATES:count].tolist()]


def _need(answers: Answers) -> Array:
    """How close each answer came to being another, raised for the labels that are rare."""
    probabilities = answers.probabilities.astype(np.float64) + 1e-9
    if probabilities.shape[1] < 2:
        return np.ones(len(answers))
    if np.allclose(probabilities.sum(1), 1, atol=1e-4):
        second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
        closeness = second / first
    else:
        # Each label is its own yes or no, and the top one may be given however unlikely it is.
        wrong = np.where(answers.chosen, 1 - probabilities, probabilities).max(1).clip(0, 0.5)
        closeness = wrong / (1 - wrong)
    rarity = probabilities @ probabilities.mean(0) ** -0.5 / probabilities.sum(1)
    return closeness * np.sqrt(rarity) * (answers.doubts != EMPTY)


def _topics(texts: list[str], random: np.random.Generator) -> Array:
    """[n, topics] unit rows: the texts along the main directions of their features."""
    counts = Featuriser(Settings()).count(texts)
    vocabulary = Vocabulary.learn([counts], label_count=1)
    matrix = Pool(vocabulary, vocabulary.rows(counts)).matrix
    # With a direction for every text, no two would be alike.
    topics = random.standard_normal((len(texts), min(_TOPICS, 2 + len(texts) // 5)), np.float32)
    for _ in range(2):
        topics = np.linalg.qr(matrix @ (matrix.T @ topics))[0]
    topics[np.diff(matrix.indptr) == 0] = 0
    return topics / (np.linalg.norm(topics, axis=1, keepdims=True) + 1e-9)


def _cover(likeness: Array, worth: Array, count: int) -> list[int]:
    """Greedy facility location. A reprint of a picked text covers nothing new, so comes last."""
    covered = np.zeros(len(likeness), np.float32)
    gains = likeness.sum(1, np.float64)
    picked = []
    for _ in range(count):
        best = int(np.argmax(np.where(gains > -1, gains.clip(0) * worth, -1)))
        nearer = np.flatnonzero(likeness[best] > covered)
        rise = likeness[best, nearer] - covered[nearer]
        gains -= np.clip(likeness[nearer] - covered[nearer, None], 0, rise[:, None]).sum(0)
        covered[nearer] += rise
        gains[best] = -np.inf
        picked.append(best)
    return picked
