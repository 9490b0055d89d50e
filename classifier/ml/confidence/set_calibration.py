"""Raw scores to probabilities and thresholds for several labels per text."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.confidence.calibration import score_spread
from classifier.ml.model_file import SavedArrays, require
from classifier.ml.optimise import minimise
from classifier.ml.protocol import RawScores

_USUAL = np.array([4.0, 0, 0, 0, 0])  # the coefficients before any evidence
_USUAL_FOR_SETS = np.array([1.0, 0, 0])
_CANDIDATES = 8  # per text on average: lower scores teach nothing
_OFFSET_PULL = 2.0
_PRIOR_DOCUMENTS = 20
_LEAST_BESIDE_NONE = 1 / 3  # by F1 alone, a model that knows nothing would give every label
_UNCHECKED_SPREAD = 3.5  # at which the usual curve leaves log odds much as they are


@dataclass(frozen=True)
class SetCalibration:
    """A logistic curve for each label, with shared slopes and an offset of its own.

    It sees the label's score and how that stands to the text's top score. A second curve turns
    the product of the labels' probabilities into the chance that the whole set is right,
    and a third into the chance that no label fits, for a model that may answer so.
    """

    multi_label = True

    spread: float
    humility: float  # no set is surer than 1 minus this, as the evidence is finite
    coefficients: Array
    offsets: Array  # [K]
    thresholds: Array  # [K] the probability at which each label is given
    set_coefficients: Array
    none_coefficients: Array | None = None

    @classmethod
    def learn(cls, held_out: RawScores, truth: Array, may_have_none: bool = False) -> Self:
        if not len(truth):  # nothing was checked, so no answer gets more than one half
            even = np.full(truth.shape[1], 0.5)
            curves = _USUAL_FOR_SETS, _USUAL_FOR_SETS
            return cls(_UNCHECKED_SPREAD, 0.5, _USUAL, 0 * even, even, *curves)
        spread, label_count = score_spread(held_out.scores), truth.shape[1]
        scores = np.arcsinh(held_out.scores / spread)
        likely = scores >= np.quantile(scores, max(0, 1 - _CANDIDATES / label_count))
        traits = np.stack([np.broadcast_to(t, truth.shape)[likely] for t in _traits(scores)])
        coefficients, offsets = _logistic(
            traits, truth[likely], _USUAL, np.nonzero(likely)[1], label_count
        )
        probabilities = _probabilities(scores, coefficients, offsets)
        thresholds = _thresholds(probabilities, truth)
        none = None
        if may_have_none:
            thresholds = np.maximum(thresholds, _LEAST_BESIDE_NONE)
            none = _learn_sets(probabilities, np.zeros_like(truth), truth)
        chosen = probabilities >= thresholds
        labelled = ~_is_none(probabilities, chosen, none)
        chosen[np.arange(len(chosen)), probabilities.argmax(1)] = True
        sets = _learn_sets(probabilities[labelled], chosen[labelled], truth[labelled])
        return cls(spread, 1 / (len(truth) + 2), coefficients, offsets, thresholds, sets, none)

    def probabilities(self, raw: RawScores) -> Array:
        scores = np.arcsinh(raw.scores / self.spread)
        return _probabilities(scores, self.coefficients, self.offsets)

    def chosen(self, probabilities: Array) -> Array:
        return probabilities >= self.thresholds

    def is_none(self, probabilities: Array, chosen: Array) -> Array:
        return _is_none(probabilities, chosen, self.none_coefficients)

    def confidence(self, probabilities: Array, chosen: Array) -> Array:
        chances = _set_chances(probabilities, chosen, self.set_coefficients)
        if self.none_coefficients is not None:
            none = ~chosen.any(1)
            chances[none] = _set_chances(probabilities[none], chosen[none], self.none_coefficients)
        return (1 - self.humility) * chances

    def to_arrays(self) -> dict[str, Array]:
        return {name: np.asarray(value) for name, value in vars(self).items() if value is not None}

    @classmethod
    def restore(cls, saved: SavedArrays, label_count: int) -> Self:
        spread, humility = (float(saved.array(name, np.float64)) for name in ("spread", "humility"))
        require(spread > 1e-9 and 0 <= humility < 1)
        return cls(
            spread,
            humility,
            saved.array("coefficients", np.float64, len(_USUAL)),
            saved.array("offsets", np.float64, label_count),
            saved.array("thresholds", np.float64, label_count),
            saved.array("set_coefficients", np.float64, len(_USUAL_FOR_SETS)),
            saved.array("none_coefficients", np.float64, len(_USUAL_FOR_SETS))
            if "none_coefficients" in saved
            else None,
        )


def _is_none(probabilities: Array, chosen: Array, coefficients: Array | None) -> Array:
    """[n] bool: no label reaches its threshold, and having none is likelier than the top one."""
    if coefficients is None:
        return np.zeros(len(chosen), bool)
    is_likelier = _set_chances(probabilities, chosen, coefficients) > probabilities.max(
        1, initial=0
    )
    return is_likelier & ~chosen.any(1)


def _learn_sets(probabilities: Array, chosen: Array, truth: Array) -> Array:
    if not len(truth):
        return _USUAL_FOR_SETS
    is_right = (chosen == truth).all(1)
    return _logistic(_set_traits(probabilities, chosen), is_right, _USUAL_FOR_SETS, None, 0)[0]


def _set_chances(probabilities: Array, chosen: Array, coefficients: Array) -> Array:
    return _sigmoid(np.einsum("t,tn->n", coefficients, _set_traits(probabilities, chosen)))


def _traits(scores: Array) -> list[Array]:
    top = scores.max(1, keepdims=True)
    return [scores, np.minimum(scores, 0), np.ones_like(top), scores == top, top - scores]


def _probabilities(scores: Array, coefficients: Array, offsets: Array) -> Array:
    terms = (c * trait for c, trait in zip(coefficients.tolist(), _traits(scores), strict=True))
    return _sigmoid(sum(terms, offsets.astype(np.float32)).astype(np.float64))


def _set_traits(probabilities: Array, chosen: Array) -> Array:
    product = np.clip(np.where(chosen, probabilities, 1 - probabilities).prod(1), 1e-6, 1 - 1e-6)
    sizes = np.maximum(chosen.sum(1), 1)
    return np.stack([np.log(product / (1 - product)), np.ones(len(chosen)), np.log(sizes)])


def _thresholds(probabilities: Array, truth: Array) -> Array:
    """With calibrated probabilities, F1 is highest at a threshold of half that F1.

    A rare label's F1 is drawn towards that of all labels together.
    """
    chosen = probabilities >= 0.5
    right, counted = 2 * (chosen & truth).sum(0), chosen.sum(0) + truth.sum(0)
    overall = (right.sum() + 10) / (counted.sum() + 10)
    return (right + overall * _PRIOR_DOCUMENTS) / (counted + _PRIOR_DOCUMENTS) / 2


def _logistic(
    traits: Array, outcomes: Array, usual: Array, labels: Array | None, label_count: int
) -> tuple[Array, Array]:
    """Coefficients for `traits` [T, n], drawn towards the usual, and an offset for each label."""
    pull = np.append(np.full(len(usual), 0.5), np.full(label_count, _OFFSET_PULL))
    pull += 100 / len(outcomes)  # the folds of a handful of texts mislead
    wanted = (outcomes * len(outcomes) + 1) / (len(outcomes) + 2)

    def objective(point: Array) -> tuple[float, Array]:
        logits = np.einsum("t,tn->n", usual + point[: len(usual)], traits)
        if labels is not None:
            logits += point[len(usual) :][labels]
        chances = _sigmoid(logits)
        errors = chances - wanted
        gradient = np.einsum("tn,n->t", traits, errors)
        if labels is not None:
            gradient = np.append(gradient, np.bincount(labels, errors, label_count))
        loss = ((1 - wanted) * logits - np.log(chances)).sum()
        return loss + pull @ point**2 / 2, gradient + pull * point

    point = minimise(objective, np.zeros(len(pull)), steps=50)
    return usual + point[: len(usual)], point[len(usual) :]


def _sigmoid(logits: Array) -> Array:
    return 1 / (1 + np.exp(np.minimum(-logits, 50)))
