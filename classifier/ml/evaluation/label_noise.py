"""The chance that each tag is a slip, for one label per text.

A model's probabilities are for the tag as given, slips included, and they carry its leanings
between labels. With s a text's log probabilities, this fits

    P(true label) = q = softmax(a·s + s·W + b)
    P(given label y) = (1 - e)·q[y] + e·(1 - q[y]) / (K - 1)

to the given tags, where e is the share of slips and W is kept small.
"""

from typing import NamedTuple

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.optimise import minimise

_SAMPLE = 20_000
_MOST_LABELS = 100  # W has K × K entries, so more labels go without it
_PULL = 50.0
_W_SCALE = 0.1  # so that all parameters are of about one size
_CELLS = 1_000_000  # texts × labels that are worked on at a time


class Noise(NamedTuple):
    share: float
    log_odds: Array  # [n] that each tag is a slip


def estimate_noise(probabilities: Array, given: Array) -> Noise:
    """`probabilities` [n, K] are out-of-fold, and `given` [n] has each text's column."""
    count, label_count = probabilities.shape
    if not count:
        return Noise(0.0, np.empty(0))
    batch = 1 + _CELLS // label_count
    step = 1 + count // min(_SAMPLE, batch)
    sample = _centred_logs(probabilities[::step])
    spread = float(sample.std()) or 1.0
    point = _fit(sample / spread, given[::step], spread)
    share = 1 / (1 + np.exp(-point[0]))
    own = np.empty(count)
    for start in range(0, count, batch):
        rows = slice(start, start + batch)
        true = _true_chances(point, _centred_logs(probabilities[rows]) / spread)
        own[rows] = true[np.arange(len(true)), given[rows]]
    own = own.clip(1e-300, 1 - 1e-15)
    # No more tags can have slipped into a label than it has.
    slips = np.minimum(share / (label_count - 1), np.bincount(given)[given] / count)
    return Noise(float(share), np.log(slips * (1 - own)) - np.log((1 - share) * own))


def _centred_logs(probabilities: Array) -> Array:
    logs = np.log(probabilities + 1e-30)
    return logs - logs.mean(1, keepdims=True)


def _true_chances(point: Array, logs: Array) -> Array:
    label_count = logs.shape[1]
    scores = point[1] * logs + point[2 : 2 + label_count]
    if label_count <= _MOST_LABELS:
        scores += logs @ (_W_SCALE * point[2 + label_count :].reshape(label_count, -1))
    odds = np.exp(scores - scores.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


def _fit(logs: Array, given: Array, spread: float) -> Array:
    """The point is [logit e, a, b…, W…]. It starts at the model's own probabilities."""
    own, label_count = (np.arange(len(given)), given), logs.shape[1]
    mixing = label_count**2 if label_count <= _MOST_LABELS else 0
    start = np.concatenate([[-3, spread], np.zeros(label_count + mixing)])
    pull = np.concatenate([np.ones(2 + label_count), np.full(mixing, _PULL * _W_SCALE**2)])

    def objective(point: Array) -> tuple[float, Array]:
        share, true = 1 / (1 + np.exp(-point[0])), _true_chances(point, logs)
        slip = (1 - true[own]) / (label_count - 1)
        likelihood = (1 - share) * true[own] + share * slip
        rates = (1 - share - share / (label_count - 1)) * true[own] / likelihood
        slopes = true * rates[:, None]
        slopes[own] -= rates
        gradient = [
            [((true[own] - slip) / likelihood).sum() * share * (1 - share), (slopes * logs).sum()],
            slopes.sum(0),
            _W_SCALE * (logs.T @ slopes).ravel() if mixing else [],
        ]
        away = point - start
        loss = pull @ away**2 / 2 - np.log(likelihood).sum()
        return loss, np.concatenate(gradient) + pull * away

    return minimise(objective, start, steps=60)
