"""Guessed labels made better by a classifier that learns from them.

Label propagation sees only a text's strongest features, and adds them up. A long text has much
more to go on, which an SVM can use. It learns from one half of the texts and corrects the other.
"""

from dataclasses import replace

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.protocol import TrainingSet
from classifier.ml.recipes.base_learners import Svm
from classifier.ml.recipes.label_propagation import SHARPNESS, balance, deviation
from classifier.ml.recipes.one_vs_rest import OneVsRest
from classifier.ml.recipes.weight_tables import as_dense
from classifier.ml.text.shared_features import as_sparse
from classifier.ml.text.vocabulary import Rows

_STEPS = 8
_TAGS_WORTH = 500  # a few tags are repeated to count for up to this many guesses
_LARGEST_HALF = 3500
_LONG_TEXT = 300  # features
_TEXTS_PER_LABEL = 300
_MOST_TAGS = 50  # for each label: with more, the tags alone teach as much
_SVM = Svm(smoothing=15.0, power=2.0, cost=0.1, passes=2)


def suits_self_training(rows: Rows, training_set: TrainingSet) -> bool:
    """With short texts or few of them, the SVM learns the guesses' mistakes instead."""
    (tagged, label_count), texts = training_set.truth.shape, len(rows.words)
    is_plenty = texts >= _TEXTS_PER_LABEL * label_count and tagged < _MOST_TAGS * label_count
    return not training_set.multi_label and is_plenty and np.median(rows.features) > _LONG_TEXT


def self_train(
    rows: Rows, training_set: TrainingSet, scores: Array, shares: Array, seed: int
) -> tuple[Array, Array]:
    """Weights [F, K] and a bias [K], from first `scores` [n, K] of the tagged and untagged rows."""
    truth = training_set.truth
    tagged = np.arange(len(truth)).repeat(np.clip(_TAGS_WORTH // (len(truth) + 1), 1, 6))
    drawn = len(truth) + np.random.default_rng(seed).permutation(len(scores) - len(truth))
    first, second = drawn[::2][:_LARGEST_HALF], drawn[1::2][:_LARGEST_HALF]
    taught, judged = (_subset(rows, np.append(tagged, half)) for half in (first, second))
    guesses = scores[first].argmax(1)
    models: list[tuple[Array, Array]] = []
    for step in range(_STEPS):
        labels = np.concatenate([truth[tagged], np.eye(len(shares), dtype=bool)[guesses]])
        guessed = replace(training_set, truth=labels, folds=np.zeros(len(labels), np.int8))
        weights, _ = OneVsRest(taught, guessed, seed).weights([_SVM], np.ones(1), lambda _: None)
        weights = as_dense(weights)
        scores = (as_sparse(judged) @ weights)[len(tagged) :]
        scale = SHARPNESS / deviation(scores - scores.mean(1, keepdims=True))
        probabilities, offsets = balance((scores - scores.mean(0)) * scale, shares)
        guesses, taught, judged = probabilities.argmax(1), judged, taught
        weights *= scale
        models = [*models[-1:], (weights, offsets - scores.mean(0) * scale)]
        training_set.progress((step + 1) / _STEPS)
    # The mean of the last two steps has learnt from both halves.
    (weights, bias), (other_weights, other_bias) = models
    return (weights + other_weights) / 2, (bias + other_bias) / 2


def _subset(rows: Rows, chosen: Array) -> Rows:
    matrix = as_sparse(rows)[chosen]
    entries = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data
    return Rows(*entries, rows.words[chosen], rows.known[chosen], rows.features[chosen], rows.width)
