"""A lesson's tagged texts, label hints and untagged texts, over one vocabulary."""

from typing import Any

import numpy as np
from scipy import sparse

from classifier.ml.features import Counts, Featuriser
from classifier.ml.linear import Linear
from classifier.ml.pool import as_sparse
from classifier.ml.protocol import Array, Lesson, Reading
from classifier.ml.spreading import Spreader
from classifier.ml.threads import in_threads
from classifier.ml.training import held_out_reading
from classifier.ml.vocabulary import Vocabulary

_NAME_WORTH = 0.4  # in tags; a name with a hint is worth one
_HINT_WEIGHT = 2.5  # in standard deviations of the scores, for a text that is just the hint


class WiderLesson:
    def __init__(self, lesson: Lesson, recipe: Linear) -> None:
        self._lesson = lesson
        featuriser = Featuriser(recipe.settings)
        about = [f"{name}\n{hint}" for name, hint in zip(lesson.names, lesson.hints, strict=True)]
        counts = featuriser.count([*lesson.texts, *about, *lesson.untagged])
        lesson.progress(0.1)
        tagged = _first(counts, len(lesson.texts))
        vocabulary = _vocabulary(counts, len(lesson.texts) + len(about), len(about))
        self.vocabulary = recipe.with_lead(vocabulary, tagged, lesson)
        self.tagged = self.vocabulary.rows(tagged)
        self._everything = self.vocabulary.rows(counts)
        self._is_hinted = np.array([bool(hint) for hint in lesson.hints])
        worths = np.where(self._is_hinted, 1.0, _NAME_WORTH)
        self._spreader = Spreader(self.vocabulary, self._everything, lesson.truth, worths)
        self._hint_weights = _hint_weights(featuriser, self.vocabulary, lesson.hints)

    def spread_by_folds(self, rows: Array) -> Array:
        """[len(rows), K]: each tagged row's scores by labels that were spread without its fold."""
        lesson, spreader = self._lesson, self._spreader
        fold_of, matrix = lesson.folds[rows], as_sparse(self.tagged)[rows][:, spreader.columns]

        def score(fold: int) -> Array:
            # A label with no hint and no other tag would not exist. Its name must not find it, or
            # the calibration would overlook the texts whose labels nobody has used yet.
            unknown = ~(lesson.truth[lesson.folds != fold].any(0) | self._is_hinted)
            weights, bias = spreader.spread(left_out=np.append(lesson.folds == fold, unknown))
            scores = matrix[fold_of == fold] @ weights + bias
            scores[:, unknown] = scores.min(1, keepdims=True)
            return scores

        folds = np.unique(fold_of).tolist()
        scores = np.empty((len(rows), len(lesson.names)), np.float32)
        for done, fold_scores in enumerate(in_threads(score, folds)):
            scores[fold_of == folds[done]] = fold_scores
            lesson.progress(0.5 + 0.4 * (done + 1) / len(folds))
        return scores

    def add_weights(self, weights: Array, bias: Array, share: float, scores: Array) -> None:
        """Add this share of the labels spread from all tags, and hints to suit such `scores`."""
        spread = self._spreader.spread(left_out=np.zeros(sum(self._lesson.truth.shape), bool))
        weights[self._spreader.columns] += share * spread.weights
        bias += share * spread.bias
        hints = self._hint_weights.tocoo()
        weights[hints.coords] += _hint_scale(scores) * hints.data

    def reading(self, rows: Array, scores: Array) -> Reading:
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
