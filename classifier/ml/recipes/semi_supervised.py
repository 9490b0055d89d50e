"""A lesson's tagged texts, label hints and untagged texts, over one vocabulary."""

from typing import Any

import numpy as np
from scipy import sparse

from classifier.ml.arrays import Array
from classifier.ml.protocol import RawScores, TrainingSet
from classifier.ml.recipes.label_propagation import LabelPropagation
from classifier.ml.recipes.linear import Linear
from classifier.ml.recipes.one_vs_rest import held_out_reading
from classifier.ml.text.features import Counts, Featuriser
from classifier.ml.text.shared_features import as_sparse
from classifier.ml.text.vocabulary import Vocabulary
from classifier.ml.threads import in_threads

_NAME_WORTH = 0.4  # in tags; a name with a hint is worth one
_HINT_WEIGHT = 2.5  # in standard deviations of the scores, for a text that is just the hint


class SemiSupervised:
    def __init__(self, training_set: TrainingSet, recipe: Linear) -> None:
        self._training_set = training_set
        featuriser = Featuriser(recipe.settings)
        about = [
            f"{name}\n{hint}"
            for name, hint in zip(training_set.names, training_set.hints, strict=True)
        ]
        counts = featuriser.count([*training_set.texts, *about, *training_set.untagged])
        training_set.progress(0.1)
        tagged = _first(counts, len(training_set.texts))
        vocabulary = _vocabulary(counts, len(training_set.texts) + len(about), len(about))
        self.vocabulary = recipe.with_lead(vocabulary, tagged, training_set)
        self.tagged = self.vocabulary.rows(tagged)
        self._everything = self.vocabulary.rows(counts)
        self._is_hinted = np.array([bool(hint) for hint in training_set.hints])
        worths = np.where(self._is_hinted, 1.0, _NAME_WORTH)
        self._propagation = LabelPropagation(
            self.vocabulary, self._everything, training_set.truth, worths
        )
        self._hint_weights = _hint_weights(featuriser, self.vocabulary, training_set.hints)

    def spread_by_folds(self, rows: Array) -> Array:
        """[len(rows), K]: each tagged row's scores by labels that were spread without its fold."""
        training_set, propagation = self._training_set, self._propagation
        fold_of, matrix = (
            training_set.folds[rows],
            as_sparse(self.tagged)[rows][:, propagation.columns],
        )

        def score(fold: int) -> Array:
            # A label with no hint and no other tag would not exist. Its name must not find it, or
            # the calibration would overlook the texts whose labels nobody has used yet.
            unknown = ~(training_set.truth[training_set.folds != fold].any(0) | self._is_hinted)
            weights, bias = propagation.spread(
                left_out=np.append(training_set.folds == fold, unknown)
            )
            scores = matrix[fold_of == fold] @ weights + bias
            scores[:, unknown] = scores.min(1, keepdims=True)
            return scores

        folds = np.unique(fold_of).tolist()
        scores = np.empty((len(rows), len(training_set.names)), np.float32)
        for done, fold_scores in enumerate(in_threads(score, folds)):
            scores[fold_of == folds[done]] = fold_scores
            training_set.progress(0.5 + 0.4 * (done + 1) / len(folds))
        return scores

    def add_weights(self, weights: Array, bias: Array, share: float, scores: Array) -> None:
        """Add this share of the labels spread from all tags, and hints to suit such `scores`."""
        spread = self._propagation.spread(
            left_out=np.zeros(sum(self._training_set.truth.shape), bool)
        )
        weights[self._propagation.columns] += share * spread.weights
        bias += share * spread.bias
        hints = self._hint_weights.tocoo()
        weights[hints.coords] += _hint_scale(scores) * hints.data

    def reading(self, rows: Array, scores: Array) -> RawScores:
        """Held-out scores of these tagged rows, with the hints added."""
        hinted = (as_sparse(self.tagged)[rows] @ self._hint_weights).toarray()
        scores, word_count = scores + _hint_scale(scores) * hinted, self.vocabulary.word_count
        return held_out_reading(scores, rows, self.tagged, self._everything, word_count)


def _first(counts: Counts, texts: int) -> Counts:
    starts, *entries = counts
    return Counts(starts[: texts + 1], *(field[: starts[texts]] for field in entries))


def _vocabulary(counts: Counts, taught: int, label_count: int) -> Vocabulary:
    """Less the features that only one untagged text has, which could get no weight."""
    whole = Vocabulary.learn([counts], label_count)
    kept = whole.idf < np.float32(whole.unknown_idf)
    kept[whole.find(_first(counts, taught).keys)[1]] = True
    return Vocabulary(whole.keys[kept], whole.idf[kept], whole.unknown_idf, whole.lead)


def _hint_weights(featuriser: Featuriser, vocabulary: Vocabulary, hints: list[str]) -> Any:
    """Sparse [F, K]. Each line of a hint speaks for its label, however many tags there are."""
    lines = [(line, label) for label, hint in enumerate(hints) for line in hint.splitlines()]
    rows = as_sparse(vocabulary.rows(featuriser.count([line for line, _ in lines])))
    owners = sparse.eye_array(len(hints), format="csr")[[label for _, label in lines]]
    return rows.T @ owners


def _hint_scale(scores: Array) -> float:
    return _HINT_WEIGHT * float((scores - scores.mean(1, keepdims=True)).std())
