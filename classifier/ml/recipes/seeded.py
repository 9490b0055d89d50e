"""The linear ensemble with a prior: what the labels' names, topics and hints say of each feature.

A seed word fades as it occurs in more tagged texts, which then tell its weight better. How much
seed words count is learnt from held-out texts, so a misleading name does no harm.
"""

from typing import Any, NamedTuple

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.model_file import Parts
from classifier.ml.protocol import HeldOut, RawScores, TrainingSet
from classifier.ml.recipes.linear import LinearEnsemble
from classifier.ml.recipes.linear_model import LinearModel
from classifier.ml.text.features import Featuriser
from classifier.ml.text.vocabulary import Rows, Vocabulary

_SHARES = np.array([0, 0.5, 1, 2, 4], np.float32)  # beside an SVM, whose margin is 1
_FADED_AT = 3  # tagged texts that halve a seed word's weight
_SURE_MARGIN = 0.1
_HINT_WEIGHT = 1.5


class _Prior(NamedTuple):
    """Two sparse [F, K] tables of weights."""

    seeds: Any  # of the labels that have tags
    fixed: Any  # of hints, and the seed words of labels that have no tag to judge them by


class Seeded(LinearEnsemble):
    seed_share = 0.0

    def fit(self, training_set: TrainingSet) -> HeldOut:
        vocabulary, rows, prior = self._with_prior(training_set)
        weights, bias, (held_out, own) = self.solve(vocabulary, rows, training_set)
        seeded, fixed = _scores(prior, rows, held_out)
        self.seed_share = _learn_share(own.scores + fixed, seeded, training_set.truth[held_out])
        added = self.seed_share * _faded(prior.seeds, rows.frequencies) + prior.fixed
        if isinstance(weights, np.ndarray):
            added = added.tocoo()
            weights[added.coords] += added.data
        else:
            weights = weights + added
        self.model = LinearModel.of(self.settings, vocabulary, rows, weights, bias)
        return HeldOut(held_out, own._replace(scores=own.scores + fixed + self.seed_share * seeded))

    def out_of_fold(self, training_set: TrainingSet) -> RawScores:
        vocabulary, rows, prior = self._with_prior(training_set)
        own = self.read_folds(vocabulary, rows, training_set)
        seeded, fixed = _scores(prior, rows, np.arange(len(own.scores)))
        own.scores[:] += fixed + self.seed_share * seeded
        return own

    def parts(self) -> dict[str, Array]:
        return super().parts() | {"seed_share": np.array(self.seed_share)}

    def restore(self, parts: Parts, label_count: int) -> None:
        super().restore(parts, label_count)
        if self.model.vocabulary.saturation:  # a file from 0.1.0 has neither
            self.seed_share = float(parts.array("seed_share", np.float64))

    def _with_prior(self, training_set: TrainingSet) -> tuple[Vocabulary, Rows, _Prior]:
        # It brings in SciPy, which loading a model and predicting need not wait for.
        from classifier.ml.recipes.seed_words import hint_weights, seed_weights, seed_words

        featuriser, words = Featuriser(self.settings), seed_words(training_set)
        counts = featuriser.count(training_set.texts)
        about = [
            "\n".join([hint, *own]) for hint, own in zip(training_set.hints, words, strict=True)
        ]
        training_set.progress(0.1)
        vocabulary = Vocabulary.learn(
            [counts, featuriser.count_batch([t for t in about if t])], len(words)
        )
        vocabulary = self.with_lead(vocabulary, counts, training_set)
        seeds, is_taught = seed_weights(featuriser, vocabulary, words), training_set.truth.any(0)
        hints = hint_weights(featuriser, vocabulary, training_set.hints)
        fixed = (_HINT_WEIGHT * (hints + seeds.multiply(~is_taught))).astype(np.float32).tocsr()
        return vocabulary, vocabulary.rows(counts), _Prior(seeds.multiply(is_taught).tocsr(), fixed)


def _faded(seeds: Any, frequencies: Array) -> Any:
    faded = seeds.copy()
    faded.data *= _FADED_AT / (_FADED_AT + frequencies.repeat(np.diff(seeds.indptr)))
    return faded


def _scores(prior: _Prior, rows: Rows, held_out: Array) -> tuple[Array, Array]:
    """What each table of the prior adds to these rows' scores, with each left out of the counts."""
    from classifier.ml.text.shared_features import as_sparse

    matrix = as_sparse(rows)[held_out]
    seeded = (matrix @ _faded(prior.seeds, rows.frequencies - 1)).toarray()
    return seeded, (matrix @ prior.fixed).toarray() if prior.fixed.nnz else np.zeros(1, np.float32)


def _learn_share(own: Array, seeded: Array, truth: Array) -> float:
    """The mean of _SHARES, each weighted by e to the number of texts that it gets right."""
    moved = seeded.any(1) & truth.any(1)
    if not moved.any():
        return float(_SHARES[1])
    own, seeded, (rows, labels) = own[moved], seeded[moved], truth[moved].nonzero()
    firsts, right = np.flatnonzero(np.diff(rows, prepend=-1)), []
    for share in _SHARES:
        scores = own + share * seeded
        best = np.maximum.reduceat(scores[rows, labels], firsts)
        scores[rows, labels] = -np.inf
        right.append(np.tanh((best - scores.max(1)) / _SURE_MARGIN).sum(dtype=np.float64) / 2)
    odds = np.exp(np.array(right) - max(right))
    return float(odds @ _SHARES / odds.sum())
