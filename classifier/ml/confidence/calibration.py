"""Raw scores to probabilities for one label per text, fitted on held-out scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.model_file import SavedArrays, require
from classifier.ml.optimise import minimise
from classifier.ml.protocol import RawScores

_TRAITS = 4
_MOST_RIVALS = 100
_PULL = np.array([0.5, 4.0, 4.0, 4.0, 4.0])  # towards 0, on each coefficient and on the bend
_UNCHECKED_SPREAD = 2.0
_WHOLE_SHARE = 0.2  # how much the whole distribution counts, beside the top label's chance


@dataclass(frozen=True)
class Calibration:
    """P(label) ∝ exp(−sharpness × gap ^ bend), where gap is how far it scores below the top.

    The sharpness is log-linear in the text's length, its share of known words and its top score.
    No label has an offset, so the labels keep their order.
    """

    multi_label = False

    spread: float  # the unit of scores
    humility: float  # the share of probability that is spread evenly, as the evidence is finite
    centres: Array  # [_TRAITS]
    coefficients: Array  # [_TRAITS + 1]; the last is log bend

    @classmethod
    def learn(cls, held_out: RawScores, truth: Array) -> Self:
        if not len(truth):  # nothing was checked, so no answer gets much more than one half
            return cls(_UNCHECKED_SPREAD, 0.5, np.zeros(_TRAITS), np.zeros(_TRAITS + 1))
        scores = held_out.scores
        spread = score_spread(scores - scores.mean(1, keepdims=True))
        gaps, traits = _gaps_and_traits(held_out, spread)
        centres = np.append(0, traits[1:].mean(1))
        traits -= centres[:, None]
        right = truth.argmax(1)
        # As in Platt scaling, a few texts that are all right do not make the model certain.
        humility = 1 / (len(truth) + 2)
        is_right = np.where(scores.argmax(1) == right, 1 - humility, humility)
        rivals, counts = _rivals(gaps)
        # The last row is the right label's gap, which is among the rivals' already if it is one.
        log_gaps = np.log(np.vstack([rivals, gaps[right, np.arange(len(right))]]).copy("C") + 1e-12)
        log_gaps, counts = log_gaps.astype(np.float32), np.append(counts, 0).astype(np.float32)

        def objective(point: Array) -> tuple[float, Array]:
            bent = log_gaps * np.float32(np.exp(point[-1]))
            log_sharpness = np.einsum("t,tn->n", point[:-1], traits).astype(np.float32)
            costs = np.exp(np.clip(bent + log_sharpness, -30, 4))
            odds = np.exp(-costs) * counts[:, None]
            against = odds.sum(0, np.float64)
            losses = (1 + _WHOLE_SHARE) * np.log1p(against) - (1 - is_right) * np.log(against)
            losses += _WHOLE_SHARE * costs[-1]
            rates = (1 - is_right) / against - (1 + _WHOLE_SHARE) / (1 + against)
            slopes = odds * rates.astype(np.float32)
            slopes[-1] += _WHOLE_SHARE
            slopes *= costs
            gradient = np.append(np.einsum("tn,n->t", traits, slopes.sum(0)), (slopes * bent).sum())
            return losses.sum() + _PULL @ point**2 / 2, gradient + _PULL * point

        return cls(
            spread, humility, centres, minimise(objective, np.zeros(_TRAITS + 1), has_logs=True)
        )

    def probabilities(self, raw: RawScores) -> Array:
        gaps, traits = _gaps_and_traits(raw, self.spread)
        shifts = np.einsum("t,tn->n", self.coefficients[:-1], traits - self.centres[:, None])
        sharpness = np.exp(np.minimum(np.maximum(shifts, -8), 8))
        odds = np.exp(np.maximum(-sharpness * gaps ** np.exp(self.coefficients[-1]), -50))
        shares = odds * ((1 - self.humility) / odds.sum(0)) + self.humility / len(odds)
        return np.ascontiguousarray(shares.T)

    def chosen(self, probabilities: Array) -> Array:
        """The labels that are given whether or not they are the top one."""
        return np.zeros(probabilities.shape, bool)

    def is_none(self, probabilities: Array, chosen: Array) -> Array:
        """[n] bool: the texts that not even the top label is given to."""
        return np.zeros(len(chosen), bool)

    def confidence(self, probabilities: Array, chosen: Array) -> Array:
        return probabilities[chosen] if probabilities.size else np.zeros(len(chosen))

    def to_arrays(self) -> dict[str, Array]:
        return {name: np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def restore(cls, saved: SavedArrays, label_count: int) -> Self:
        spread, humility = (float(saved.array(name, np.float64)) for name in ("spread", "humility"))
        coefficients = saved.array("coefficients", np.float64, _TRAITS + 1)
        require(spread > 1e-9 and 0 <= humility < 1 and abs(coefficients[-1]) < 30)
        return cls(spread, humility, saved.array("centres", np.float64, _TRAITS), coefficients)


def score_spread(scores: Array) -> float:
    """The typical size of a score. A handful of texts may give none above zero."""
    return float(np.abs(scores).mean()) + 1 / (len(scores) + 1)


def _rivals(gaps: Array) -> tuple[Array, Array]:
    """The gaps of all labels but the top one, in order, and how many labels each row stands for.

    Far down a long list, neighbours are so alike that one can stand for several.
    """
    edges = np.unique(np.rint(np.geomspace(1, len(gaps), _MOST_RIVALS)).astype(int))
    ordered = np.sort(np.array(gaps.T, np.float32, order="C"), 1)
    return ordered[:, (edges[:-1] + edges[1:] - 1) // 2].T, np.diff(edges)


def _gaps_and_traits(raw: RawScores, spread: float) -> tuple[Array, Array]:
    """[K, n] and [_TRAITS, n]: NumPy is quickest along the long axis."""
    scores = np.array(raw.scores.T, np.float64, order="C")
    gaps = (scores.max(0) - scores) / spread
    traits = np.empty((_TRAITS, len(raw.words)))
    traits[0] = 1
    traits[1] = np.log(raw.words + 3.0)
    traits[2] = 3 * (raw.known + 1.0) / (raw.words + 1.0)
    traits[3] = np.log(gaps.sum(0) / len(gaps) + 0.3)
    return gaps, traits
