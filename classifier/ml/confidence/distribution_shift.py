"""Whether new texts differ from those that a threshold was measured on: a two-sample test."""

from collections.abc import Sequence

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.protocol import Settings
from classifier.ml.text.features import Featuriser
from classifier.ml.text.shared_features import Pool
from classifier.ml.text.vocabulary import Vocabulary

_SHUFFLES = 96
_AT_ONCE = 16


def shift_score(
    known: Sequence[str],
    known_confidence: Sequence[float],
    new: Sequence[str],
    new_confidence: Sequence[float],
) -> float:
    """In standard deviations of what chance gives: other words, less confidence, or both.

    Words show a new topic that the model is sure of. Confidence shows a small one sooner.
    """
    if not known or not new:
        return 0.0
    is_new = np.arange(len(known) + len(new)) >= len(known)
    words = _word_shift([*known, *new], is_new)
    confidence = _confidence_drop(np.array([*known_confidence, *new_confidence]), is_new)
    return max(words, confidence, (words + confidence) / 2**0.5)


def _word_shift(texts: list[str], is_new: Array) -> float:
    """The squared distance between the sides' mean features (linear MMD), against shuffles."""
    counts = Featuriser(Settings()).count(texts)
    vocabulary = Vocabulary.learn([counts], label_count=1)
    matrix = Pool(vocabulary, vocabulary.rows(counts)).matrix
    own = np.asarray(matrix.multiply(matrix).sum(1)).ravel()
    lengths = np.sqrt(own) + 1e-9

    def distances(sides: Array) -> Array:
        """`sides` is [n, tries]. A text's likeness to itself is left out."""
        sums = matrix.T @ (sides / lengths[:, None]).astype(np.float32)
        return (sums**2).sum(0, np.float64) - (own > 0) @ sides**2

    sides, random = is_new - is_new.mean(), np.random.default_rng(0)
    tiled = np.tile(sides[:, None], _AT_ONCE)
    by_chance = np.concatenate(
        [distances(random.permuted(tiled, axis=0)) for _ in range(_SHUFFLES // _AT_ONCE)]
    )
    return float((distances(sides[:, None])[0] - by_chance.mean()) / (by_chance.std() + 1e-3))


def _confidence_drop(confidence: Array, is_new: Array) -> float:
    """Mann and Whitney's rank test, positive where the new texts have less."""
    _, places, ties = np.unique(confidence, return_inverse=True, return_counts=True)
    ranks = (ties.cumsum() - ties / 2)[places]
    count, new = len(ranks), is_new.sum()
    spread = np.sqrt(ranks.var() * (count - new) / (new * (count - 1)))
    return float((ranks.mean() - ranks[is_new].mean()) / spread) if spread else 0.0
