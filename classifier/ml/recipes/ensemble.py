"""How much each of several classifiers should count, learnt from their held-out scores."""

from typing import NamedTuple

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.optimise import minimise

# The loss is -log(probability + this). It stops caring about texts that no ensemble gets right,
# so it follows accuracy more closely than the log loss does.
_FORGIVENESS = 0.15
_SHARE_PULL = 1.0
_BIAS_PULL = 10.0
_USUAL_SET_PULL = 8.0


class Ensemble(NamedTuple):
    shares: Array  # [learners], above 0
    bias: Array  # [K]

    def of(self, scores: Array) -> Array:
        """[learners, n, K] to [n, K]"""
        return np.einsum("m,mnk->nk", self.shares.astype(np.float32), scores) + self.bias


def learn_ensemble(scores: Array, truth: Array, usual: Array) -> Ensemble:
    """For one label per text. With little evidence the shares stay in the `usual` proportions.

    `scores` is [learners, n, K], and `usual` applies to scores of equal spread.
    """
    learners = len(scores)
    by_label = np.array(scores.transpose(0, 2, 1), np.float32, order="C")
    by_label -= by_label.mean(1, keepdims=True)
    spreads = np.sqrt(np.square(by_label).mean((1, 2))) + 1 / (len(truth) + 1)
    by_label /= spreads[:, None, None]
    right = truth.argmax(1), np.arange(len(truth))

    def objective(point: Array) -> tuple[float, Array]:
        shares, bias = usual * np.exp(point[:learners]), point[learners:]
        logits = np.einsum("m,mkn->kn", shares.astype(np.float32), by_label)
        logits += bias[:, None].astype(np.float32)
        slopes = np.exp(np.maximum(logits - logits.max(0), -40))
        slopes /= slopes.sum(0)
        chances = slopes[right]
        slopes[right] -= 1
        slopes *= chances / (chances + _FORGIVENESS)
        drift = point[:learners] - 0.9 * point[:learners].mean()
        loss = -np.log((chances + _FORGIVENESS) / (1 + _FORGIVENESS)).sum(dtype=np.float64)
        loss += (_SHARE_PULL * point[:learners] @ drift + _BIAS_PULL * bias @ bias) / 2
        share_slopes = shares * np.einsum("mkn,kn->m", by_label, slopes) + _SHARE_PULL * drift
        return loss, np.concatenate([share_slopes, slopes.sum(1) + _BIAS_PULL * bias])

    point = minimise(objective, np.zeros(learners + truth.shape[1]), has_logs=True)
    shares = usual * np.exp(point[:learners])
    unit = spreads[0] / shares.sum()  # the ensemble keeps about the scale of its first learner
    return Ensemble(shares / spreads * unit, point[learners:] * unit)


def learn_set_ensemble(scores: Array, truth: Array, usual: Array | None = None) -> Ensemble:
    """For several labels per text: one logistic regression, so that 0 divides yes from no.

    `scores` is [2, n, K]. With little evidence the shares stay `usual`, if those are known.
    """
    spreads = scores.std((1, 2)) + 1e-3 if usual is None else 1 / usual
    pull = 0.5 if usual is None else _USUAL_SET_PULL
    inputs = np.vstack([scores.reshape(2, -1) / spreads[:, None], np.ones(truth.size)])
    wanted = truth.ravel()

    def objective(point: Array) -> tuple[float, Array]:
        shares = np.exp(point[:2])
        logits = np.append(shares, point[2]) @ inputs
        loss = (np.logaddexp(0, logits) - wanted * logits).sum() + pull * point @ point / 2
        slopes = inputs @ (0.5 + 0.5 * np.tanh(logits / 2) - wanted)
        return loss, slopes * np.append(shares, 1) + pull * point

    point = minimise(objective, np.zeros(3), has_logs=True)
    return Ensemble(np.exp(point[:2]) / spreads, np.full(truth.shape[1], point[2]))
