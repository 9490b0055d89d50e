"""A training set's tagged texts, untagged texts and seed words, over one vocabulary."""

from dataclasses import replace

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.protocol import RawScores, TrainingSet
from classifier.ml.recipes.label_propagation import (
    SHARPNESS,
    LabelPropagation,
    OneVsRestPropagation,
)
from classifier.ml.recipes.linear import Linear
from classifier.ml.recipes.one_vs_rest import held_out_raw_scores
from classifier.ml.recipes.seed_words import added_words, hint_weights, seed_weights, seed_words
from classifier.ml.recipes.self_training import self_train, suits_self_training
from classifier.ml.text.features import Counts, Featuriser
from classifier.ml.text.lexicon import find_topics
from classifier.ml.text.shared_features import as_sparse
from classifier.ml.text.vocabulary import Vocabulary
from classifier.ml.threads import in_threads

_HINT_WEIGHT = 2.5  # in standard deviations of the scores, for a text that is just the hint
_MOST_WEIGHTS = 64_000_000  # features × labels
_NEWS_LEAD = 1.0  # for labels that are news topics, until tags say what it should be
_LEAD_TAGS = 100


class SemiSupervised:
    def __init__(self, training_set: TrainingSet, recipe: Linear) -> None:
        self._training_set, self._seed = training_set, recipe.settings.seed
        featuriser, words = Featuriser(recipe.settings), seed_words(training_set)
        about = [
            "\n".join([hint, *own]) for hint, own in zip(training_set.hints, words, strict=True)
        ]
        tags, texts = len(training_set.texts), len(training_set.texts) + len(training_set.untagged)
        counts = featuriser.count([*training_set.texts, *training_set.untagged, *about])
        training_set.progress(0.1)
        vocabulary = _vocabulary(counts, tags, texts)
        lead = recipe.with_lead(vocabulary, _first(counts, tags), training_set).lead if tags else 0
        topical = np.mean([bool(find_topics(name)) for name in training_set.names])
        lead += (_NEWS_LEAD - lead) * topical * _LEAD_TAGS / (_LEAD_TAGS + tags)
        self.vocabulary = vocabulary.with_lead(float(lead))
        self.tagged = self.vocabulary.rows(_first(counts, tags))
        self._everything = self.vocabulary.rows(_first(counts, texts))
        seeds = seed_weights(featuriser, self.vocabulary, words)
        added = seed_weights(featuriser, self.vocabulary, added_words(training_set))
        given = self.vocabulary, self._everything, training_set.truth, seeds
        self._propagation = (
            OneVsRestPropagation(*given)
            if training_set.often_has_none
            else LabelPropagation(*given, added)
        )
        self._hint_weights = hint_weights(featuriser, self.vocabulary, training_set.hints)

    def spread_by_folds(self, rows: Array) -> Array:
        """[len(rows), K]: each tagged row's scores by labels that were spread without its fold."""
        training_set, propagation = self._training_set, self._propagation
        fold_of, matrix = training_set.folds[rows], as_sparse(self.tagged)[rows]
        is_listed = np.isin(np.arange(len(training_set.names)), list(training_set.topic_words))

        def score(fold: int) -> Array:
            # A label that is known only by this fold's tags would not exist. Its name must not find
            # it, or the calibration would overlook the texts whose labels nobody has used yet.
            unknown = ~(training_set.truth[training_set.folds != fold].any(0) | is_listed)
            spread = propagation.spread(training_set.folds == fold, unknown)
            scores = propagation.scores(spread, matrix[fold_of == fold])
            scores[:, unknown] = scores.min(1, keepdims=True)
            return scores

        folds = np.unique(fold_of).tolist()
        scores = np.empty((len(rows), len(training_set.names)), np.float32)
        for done, fold_scores in enumerate(in_threads(score, folds)):
            scores[fold_of == folds[done]] = fold_scores
            training_set.progress(0.5 + 0.3 * (done + 1) / len(folds))
        return scores

    def spread(self) -> tuple[Array, Array]:
        """Weights [F, K] and a bias [K] of the labels that are spread from all the tags."""
        training_set, propagation = self._training_set, self._propagation
        spread = propagation.spread(*(np.zeros(size, bool) for size in training_set.truth.shape))
        if not suits_self_training(self._everything, training_set):
            return propagation.weights(spread), spread.bias
        scores = propagation.scores(spread, as_sparse(self._everything))
        last_step = replace(training_set, progress=training_set.stage(0.8, 0.95))
        return self_train(self._everything, last_step, scores, spread.shares, self._seed)

    def add_hints(self, weights: Array, scores: Array) -> None:
        """Add the hints' weights, at a size that suits these held-out scores."""
        hints = self._hint_weights.tocoo()
        weights[hints.coords] += _hint_scale(scores) * hints.data

    def raw_scores(self, rows: Array, scores: Array) -> RawScores:
        """Held-out scores of these tagged rows, with the hints added."""
        hinted = (as_sparse(self.tagged)[rows] @ self._hint_weights).toarray()
        scores, word_count = scores + _hint_scale(scores) * hinted, self.vocabulary.word_count
        return held_out_raw_scores(scores, rows, self.tagged, self._everything, word_count)


def _first(counts: Counts, texts: int) -> Counts:
    starts, *entries = counts
    return Counts(starts[: texts + 1], *(field[: starts[texts]] for field in entries))


def _vocabulary(counts: Counts, tags: int, texts: int) -> Vocabulary:
    """Less the features that only one untagged text has, which could get no weight."""
    whole = Vocabulary.learn([counts], len(counts.starts) - 1 - texts, _MOST_WEIGHTS)
    kept = whole.idf < np.float32(whole.unknown_idf)
    for keys in counts.keys[: counts.starts[tags]], counts.keys[counts.starts[texts] :]:
        kept[whole.find(keys)[1]] = True
    return Vocabulary(whole.keys[kept], whole.idf[kept], whole.unknown_idf, whole.lead)


def _hint_scale(scores: Array) -> float:
    if not len(scores):
        return _HINT_WEIGHT * SHARPNESS
    return _HINT_WEIGHT * float((scores - scores.mean(1, keepdims=True)).std())
