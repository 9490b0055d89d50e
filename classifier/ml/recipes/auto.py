"""The `auto` recipe: the ensemble, semi-supervised by untagged texts and the labels' words.

`docs/method.md` says how it works.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.model_file import SavedArrays
from classifier.ml.protocol import HeldOut, RawScores, TrainingSet
from classifier.ml.recipes.ensemble import Ensemble, learn_ensemble, learn_set_ensemble
from classifier.ml.recipes.linear_model import LinearModel
from classifier.ml.recipes.seeded import Seeded
from classifier.ml.recipes.weight_tables import as_dense
from classifier.ml.text.vocabulary import MANY_LABELS

if TYPE_CHECKING:
    from classifier.ml.recipes.semi_supervised import SemiSupervised


_FEW_TAGS = 30  # for each label: with fewer, the propagated labels start with nearly all the say
_MOST_UNTAGGED = 30_000
_MOST_GUESSES = 1_500_000  # untagged texts × labels
_FEW_AMONG_MANY = 100_000  # tagged texts × labels
_REACH = 0.6  # of the labels that evenly drawn tags would reach
_PLENTY_OF_SETS = 2000  # with several labels per text, more tags leave nothing to gain


class Auto(Seeded):
    """Adds the weights of propagated labels and of hints to the tags', to keep one model."""

    mix: Ensemble | None = None  # None if there was nothing to add

    def fit(self, training_set: TrainingSet) -> HeldOut:
        training_set = replace(training_set, untagged=self._sample(training_set))
        if not _suits_propagation(training_set):
            return super().fit(training_set)
        semi = self._with_untagged(training_set)
        if _tags_can_teach(training_set):
            weights, bias, rows, scores = self._mix_with_tags(semi, training_set)
        else:
            rows, label_count = np.arange(len(training_set.texts)), len(training_set.names)
            scores = semi.spread_by_folds(rows)
            weights, bias = semi.spread()
            self.ensemble = Ensemble(np.ones(len(self.learners)), np.zeros(label_count))
            self.mix = Ensemble(np.array([0.0, 1.0]), np.zeros(label_count))
        semi.add_hints(weights, scores)
        if not training_set.multi_label:
            weights -= np.einsum("fk->f", weights)[:, None] / len(bias)
        self.model = LinearModel.of(self.settings, semi.vocabulary, semi.tagged, weights, bias)
        return HeldOut(rows, semi.raw_scores(rows, scores))

    def out_of_fold(self, training_set: TrainingSet) -> RawScores:
        if self.mix is None:
            return super().out_of_fold(training_set)
        semi = self._with_untagged(replace(training_set, untagged=self._sample(training_set)))
        own = self.read_folds(semi.vocabulary, semi.tagged, _halved(training_set)).scores
        rows = np.arange(len(own))
        spread = semi.spread_by_folds(rows)
        _fill_untaught(own, spread, _ratio(own, spread, training_set), training_set)
        return semi.raw_scores(rows, self.mix.of(np.stack([own, spread])))

    def _mix_with_tags(
        self, semi: SemiSupervised, training_set: TrainingSet
    ) -> tuple[Array, Array, Array, Array]:
        """Weights [F, K], a bias [K], the rows that were held out and their scores."""
        weights, bias, (rows, own) = self.solve(semi.vocabulary, semi.tagged, _halved(training_set))
        weights = as_dense(weights)
        spread_scores = semi.spread_by_folds(rows)
        spread_weights, spread_bias = semi.spread()
        ratio = _ratio(own.scores, spread_scores, training_set)
        for pair in (weights, spread_weights), (bias, spread_bias), (own.scores, spread_scores):
            _fill_untaught(*pair, ratio, training_set)
        scores = np.stack([own.scores, spread_scores])
        learn_mix = learn_set_ensemble if training_set.multi_label else _mix_for_one
        learn_mix = _mix_for_none if training_set.often_has_none else learn_mix
        self.mix = learn_mix(scores, training_set.truth[rows])
        own_share, spread_share = self.mix.shares.tolist()
        weights *= own_share
        spread_weights *= spread_share
        weights += spread_weights
        bias = own_share * bias + spread_share * spread_bias + self.mix.bias
        return weights, bias, rows, self.mix.of(scores)

    def to_arrays(self) -> dict[str, Array]:
        if self.mix is None:
            return super().to_arrays()
        return super().to_arrays() | {"mix_shares": self.mix.shares, "mix_bias": self.mix.bias}

    def restore(self, saved: SavedArrays, label_count: int) -> None:
        super().restore(saved, label_count)
        if "mix_shares" in saved:
            shares = saved.array("mix_shares", np.float64, 2)
            self.mix = Ensemble(shares, saved.array("mix_bias", np.float64, label_count))

    def _sample(self, training_set: TrainingSet) -> list[str]:
        """Some of the untagged texts, or none if they are too few to add to the tags."""
        if training_set.multi_label and len(training_set.texts) >= _PLENTY_OF_SETS:
            return []
        most = min(_MOST_UNTAGGED, _MOST_GUESSES // len(training_set.names))
        texts = [text for text in training_set.untagged if text and not text.isspace()]
        rows = np.random.default_rng(self.settings.seed).permutation(len(texts))[:most]
        if len(rows) < len(training_set.texts) / 4 and not _has_new_label(training_set):
            return []
        return [texts[row] for row in np.sort(rows).tolist()]

    def _with_untagged(self, training_set: TrainingSet) -> SemiSupervised:
        # It brings in SciPy, which loading a model and predicting need not wait for.
        from classifier.ml.recipes.semi_supervised import SemiSupervised

        return SemiSupervised(training_set, self)


def _halved(training_set: TrainingSet) -> TrainingSet:
    """The training set, for a step that is the first half of the work."""
    return replace(training_set, progress=training_set.stage(0.1, 0.5))


def _suits_propagation(training_set: TrainingSet) -> bool:
    """Its work grows with labels × features, so with many labels it stops once tags are many.

    It also gives every label a share of the texts, which is wrong where most are hardly used.
    """
    if len(training_set.names) > MANY_LABELS and (
        training_set.truth.size > _FEW_AMONG_MANY or _uses_few_labels(training_set)
    ):
        return False
    return bool(training_set.untagged or any(training_set.hints) or _has_new_label(training_set))


def _uses_few_labels(training_set: TrainingSet) -> bool:
    """Whether the tags reach far fewer labels than as many tags drawn evenly would."""
    counts = training_set.truth.sum(0)
    if_even = len(counts) * (1 - (1 - 1 / len(counts)) ** counts.sum())
    return _tags_can_teach(training_set) and bool(np.count_nonzero(counts) < _REACH * if_even)


def _has_new_label(training_set: TrainingSet) -> bool:
    return not np.all(training_set.truth[:, list(training_set.topic_words)].any(0))


def _tags_can_teach(training_set: TrainingSet) -> bool:
    return bool(training_set.truth.any(0).sum() > 1)


def _ratio(own: Array, spread: Array, training_set: TrainingSet) -> float:
    """How much larger the scores by the tags alone are than those by the propagated labels."""
    if not _tags_can_teach(training_set):
        return 0.0
    taught = training_set.truth.any(0)
    return float(own[:, taught].std(1).mean() / (spread[:, taught].std(1).mean() + 1e-3))


def _fill_untaught(own: Array, spread: Array, ratio: float, training_set: TrainingSet) -> None:
    """The tags say nothing of a label that has none, so the propagated labels speak for them."""
    taught = training_set.truth.any(0)
    if taught.any() and not taught.all():
        lead = spread[..., ~taught] - spread[..., taught].mean(-1, keepdims=True)
        own[..., ~taught] = own[..., taught].mean(-1, keepdims=True) + ratio * lead


def _mix_for_none(scores: Array, truth: Array) -> Ensemble:
    """The propagated labels' log odds stand, and the tags' scores join in as tags come."""
    tags = truth.sum()
    usual = np.array([2 * (tags + 1) / (tags + _FEW_TAGS), 1])
    # An SVM's plain "no" is -1, which should add nothing.
    shares, bias = learn_set_ensemble(scores + np.array([1, 0])[:, None, None], truth, usual)
    return Ensemble(shares, bias + shares[0])


def _mix_for_one(scores: Array, truth: Array) -> Ensemble:
    """`scores` is [2, n, K]: by the tags alone, and by the propagated labels.

    The propagated labels lead, unless a sign test finds them worse. That is so where tags are
    plentiful, or where the labels are not topics, and they must then earn any share.
    """
    own_right, spread_right = truth[np.arange(len(truth)), scores.argmax(2)]
    wins, losses = (spread_right & ~own_right).sum(), (own_right & ~spread_right).sum()
    trust = np.exp(2 * np.clip((wins - losses) / np.sqrt(wins + losses + 1), -2.5, 0))
    own = 1.5 - trust * (1 + 0.5 * _FEW_TAGS / (_FEW_TAGS + len(truth) / truth.shape[1]))
    return learn_ensemble(scores, truth, np.array([own, 1.5 * trust]))
