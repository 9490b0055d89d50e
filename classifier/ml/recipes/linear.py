"""The `linear` and `auto` recipes. `docs/method.md` says how they work."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import LANES
from classifier.ml.model_file import SavedArrays
from classifier.ml.protocol import HeldOut, Passage, RawScores, Settings, TrainingSet
from classifier.ml.recipes.base_learners import BaseLearner, Bayes, Svm
from classifier.ml.recipes.ensemble import Ensemble, learn_ensemble
from classifier.ml.recipes.linear_model import LinearModel
from classifier.ml.recipes.one_vs_rest import OneVsRest, held_out_raw_scores
from classifier.ml.text.features import Counts, Featuriser
from classifier.ml.text.vocabulary import MANY_LABELS, Rows, Vocabulary

_ENOUGH_HELD_OUT = 2500
_MOST_HELD_OUT = 10_000
# With many labels, each held-out fold is much work for little, so fewer texts are enough.
_ENOUGH_SCORES, _MOST_SCORES = 240_000, 4_000_000
_FEWEST_HELD_OUT = 1200
# On its own features alone, a label says "no" by its bias, and needs less stretching.
_FOR_MANY_LABELS = Svm(smoothing=1.0, power=1.0, cost=0.35, usual_bias=-1.0)


class Solution(NamedTuple):
    weights: Any  # [F, K]; a SciPy sparse array if there are over MANY_LABELS
    bias: Array  # [K]
    held_out: HeldOut


class Linear:
    """Naive Bayes weights under a linear SVM."""

    splitter = None
    # Each with its usual share, most useful first: not every training set gets them all.
    learners: dict[BaseLearner, float] = {Svm(smoothing=1.0, power=1.5, cost=1.0): 1.0}

    model: LinearModel
    ensemble: Ensemble

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def fit(self, training_set: TrainingSet) -> HeldOut:
        vocabulary, rows = self._vocabulary_and_rows(training_set)
        weights, bias, held_out = self.solve(vocabulary, rows, training_set)
        self.model = LinearModel.of(self.settings, vocabulary, rows, weights, bias)
        return held_out

    def solve(self, vocabulary: Vocabulary, rows: Rows, training_set: TrainingSet) -> Solution:
        """Choose the ensemble on held-out folds, then fit it on all the training rows."""
        training, learners = (
            OneVsRest(rows, training_set, self.settings.seed),
            self._learners(training_set),
        )
        held_out = _rows_to_hold_out(training_set, self.settings.seed)
        scores = training.held_out_scores(learners, held_out, training_set.stage(0.2, 0.6))
        shares, offsets = np.ones(len(learners)), np.zeros(training_set.truth.shape[1])
        if len(learners) > 1:
            usual = np.array([self.learners[learner] for learner in learners])
            shares, offsets = learn_ensemble(scores, training_set.truth[held_out], usual)
        self.ensemble = Ensemble(np.pad(shares, (0, len(self.learners) - len(learners))), offsets)
        weights, bias = training.weights(learners, shares, training_set.stage(0.6, 0.95))
        bias = bias + offsets
        if not training_set.multi_label and isinstance(weights, np.ndarray):
            # Only differences between labels count, so let 0 mean "neither for nor against".
            weights -= np.einsum("fk->f", weights)[:, None] / len(bias)
            bias -= bias.mean()
        raw = self._combined(scores, vocabulary, training, held_out)
        return Solution(weights, bias, HeldOut(held_out, raw))

    def out_of_fold(self, training_set: TrainingSet) -> RawScores:
        return self.read_folds(*self._vocabulary_and_rows(training_set), training_set)

    def read_folds(
        self, vocabulary: Vocabulary, rows: Rows, training_set: TrainingSet
    ) -> RawScores:
        """Every row by a fit on the other folds, in the ensemble that `solve` chose."""
        training, everything = (
            OneVsRest(rows, training_set, self.settings.seed),
            np.arange(len(rows.words)),
        )
        scores = training.held_out_scores(
            self._learners(training_set), everything, training_set.stage(0.1, 1)
        )
        return self._combined(scores, vocabulary, training, everything)

    def read(self, texts: Sequence[str]) -> RawScores:
        return self.model.read(texts)

    def explain(self, text: str, column: int) -> list[Passage]:
        return self.model.explain(text, column)

    def word_weights(self, words: Sequence[str]) -> Array:
        return self.model.word_weights(words)

    def to_arrays(self) -> dict[str, Array]:
        return self.model.to_arrays() | {
            "shares": self.ensemble.shares,
            "offsets": self.ensemble.bias,
        }

    def restore(self, saved: SavedArrays, label_count: int) -> None:
        self.model = LinearModel.restore(self.settings, saved, label_count)
        # A file from 0.1.0 has no saturation, and was made with four learners at most.
        count = (
            len(self.learners) if self.model.vocabulary.saturation else min(len(self.learners), 4)
        )
        shares = saved.array("shares", np.float64, count)
        shares = np.pad(shares, (0, len(self.learners) - len(shares)))
        self.ensemble = Ensemble(shares, saved.array("offsets", np.float64, label_count))

    def with_lead(
        self, vocabulary: Vocabulary, counts: Counts, training_set: TrainingSet
    ) -> Vocabulary:
        """The vocabulary with the lead that suits the training texts, given their counts."""
        training = OneVsRest(vocabulary.rows(counts), training_set, self.settings.seed)
        return vocabulary.with_lead(training.lead(counts, vocabulary))

    def _vocabulary_and_rows(self, training_set: TrainingSet) -> tuple[Vocabulary, Rows]:
        counts = Featuriser(self.settings).count(training_set.texts)
        training_set.progress(0.1)
        vocabulary = Vocabulary.learn([counts], training_set.truth.shape[1])
        vocabulary = self.with_lead(vocabulary, counts, training_set)
        return vocabulary, vocabulary.rows(counts)

    def _learners(self, training_set: TrainingSet) -> list[BaseLearner]:
        if training_set.truth.shape[1] > MANY_LABELS:
            return [_FOR_MANY_LABELS]
        return list(self.learners)[: 1 if training_set.multi_label else None]

    def _combined(
        self, scores: Array, vocabulary: Vocabulary, training: OneVsRest, held_out: Array
    ) -> RawScores:
        combined = self.ensemble.of(scores) if len(scores) > 1 else np.ascontiguousarray(scores[0])
        if not training.training_set.multi_label:
            combined -= combined.mean(1, keepdims=True)
        rows = training.rows
        return held_out_raw_scores(combined, held_out, rows, rows, vocabulary.word_count)


class LinearEnsemble(Linear):
    """Such SVMs for rare telling features, for common ones and for noisy tags, and Naive Bayes."""

    learners = {
        Svm(smoothing=1.0, power=1.5, cost=1.0): 0.7,
        Bayes(smoothing=1.0, complement=True): 0.35,
        Bayes(smoothing=0.15): 0.15,
        Svm(smoothing=15.0, power=2.0, cost=1.5): 0.6,
        Svm(smoothing=15.0, power=2.0, cost=0.12, passes=1): 0.5,
    }


def _rows_to_hold_out(training_set: TrainingSet, seed: int) -> Array:
    """The rows of as few folds as give enough, and of any more that spare lanes can take."""
    folds, sizes = np.unique(training_set.folds, return_counts=True)
    label_count = training_set.truth.shape[1]
    enough = np.clip(_ENOUGH_SCORES // label_count, _FEWEST_HELD_OUT, _ENOUGH_HELD_OUT)
    needed = int(np.searchsorted(sizes.cumsum(), enough)) + 1
    if label_count <= MANY_LABELS:
        needed = -(-needed * label_count // LANES) * LANES // label_count
    rows = np.flatnonzero(np.isin(training_set.folds, folds[:needed]))
    most = np.clip(_MOST_SCORES // label_count, _FEWEST_HELD_OUT, _MOST_HELD_OUT)
    return np.sort(np.random.default_rng(seed).permutation(rows)[:most])
