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
from classifier.ml.text.shared_features import as_sparse
from classifier.ml.text.vocabulary import Rows

_STEPS = 6
_LARGEST_HALF = 3500
_LONG_TEXT = 300  # features
_TEXTS_PER_LABEL = 300
_SVM = Svm(smoothing=15.0, power=1.0, cost=0.1, passes=2)


def suits_self_training(rows: Rows, training_set: TrainingSet) -> bool:
    """With short texts or few of them, the SVM learns the guesses' mistakes instead."""
    (tagged, label_count), texts = training_set.truth.shape, len(rows.words)
    is_plenty = texts >= max(_TEXTS_PER_LABEL * label_count, 3 * tagged)
    return not training_set.multi_label and is_plenty and np.median(rows.features) > _LONG_TEXT


def self_train(
    rows: Rows, training_set: TrainingSet, scores: Array, shares: Array, seed: int
) -> tuple[Array, Array]:
    """Weights [F, K] and a bias [K], from first `scores` [n, K] of the tagged and untagged rows."""
    truth, random = training_set.truth, np.random.default_rng(seed)
    untagged = len(truth) + random.permutation(len(scores) - len(truth))[: 2 * _LARGEST_HALF]
    halves = [
        _subset(rows, np.append(np.arange(len(truth)), h)) for h in (untagged[::2], untagged[1::2])
    ]
    guesses = scores[untagged[::2]].argmax(1)
    for step in range(_STEPS):
        labels = np.concatenate([truth, np.eye(len(shares), dtype=bool)[guesses]])
        guessed = replace(training_set, truth=labels, folds=np.zeros(len(labels), np.int8))
        learnt, _ = OneVsRest(halves[step % 2], guessed, seed).weights(
            [_SVM], np.ones(1), lambda _: None
        )
        other = (as_sparse(halves[1 - step % 2]) @ learnt)[len(truth) :]
        scale = SHARPNESS / deviation(other - other.mean(1, keepdims=True))
        centre = other.mean(0)
        probabilities, offsets = balance((other - centre) * scale, shares)
        guesses = probabilities.argmax(1)
        # The last two steps, one on each half, make the model.
        if step == _STEPS - 2:
            weights, bias = learnt * (scale / 2), (offsets - centre * scale) / 2
        training_set.progress((step + 1) / _STEPS)
    return weights + learnt * (scale / 2), bias + (offsets - centre * scale) / 2


def _subset(rows: Rows, chosen: Array) -> Rows:
    matrix = as_sparse(rows)[chosen]
    entries = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data
    return Rows(*entries, rows.words[chosen], rows.known[chosen], rows.features[chosen], rows.width)
