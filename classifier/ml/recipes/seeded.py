"""The linear ensemble with a prior: what the labels' names, topics and hints say of each feature.

A seed word fades as it occurs in more tagged texts, which then tell its weight better. How much
seed words count is learnt from held-out texts, so a misleading name does no harm.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.model_file import SavedArrays
from classifier.ml.protocol import HeldOut, RawScores, TrainingSet
from classifier.ml.recipes.linear import LinearEnsemble
from classifier.ml.recipes.linear_model import LinearModel
from classifier.ml.text.features import Featuriser
from classifier.ml.text.vocabulary import Rows, Vocabulary

# These are beside the scores of an SVM, whose margin is 1.
_SEED_SHARES = np.array([0, 0.5, 1, 2, 4], np.float32)
_UNTAUGHT_SHARES = np.array([0, 0.2, 0.4, 0.8, 1.5], np.float32)
_HINT_WEIGHT = 1.5
_AFFORDABLE = 0.005  # the share of right answers that labels with no tag may take
_FADED_AT = 3  # tagged texts that halve a seed word's weight
_SURE_MARGIN = 0.1


class _Prior(NamedTuple):
    """Sparse [F, K] tables of weights."""

    hints: Any  # of the labels that have tags
    seeds: Any  # the same labels' seed words
    untaught: Any  # both, of the labels that have none

    def weights(self, shares: Sequence[float], frequencies: Array) -> Any:
        """Their sum in these shares. `frequencies` counts each feature's tagged texts."""
        faded = self.seeds.copy()
        faded.data *= _FADED_AT / (_FADED_AT + frequencies.repeat(np.diff(faded.indptr)))
        parts = zip(shares, (self.hints, faded, self.untaught), strict=True)
        return sum(float(share) * table for share, table in parts)

    def scores(self, shares: Sequence[float], rows: Rows, held_out: Array) -> Any:
        """Sparse: what they add to these rows' scores, with each row left out of the counts."""
        from classifier.ml.text.shared_features import as_sparse

        return as_sparse(rows)[held_out] @ self.weights(shares, rows.frequencies - 1)


class Seeded(LinearEnsemble):
    prior_shares: Sequence[float] = (0, 0, 0)

    def fit(self, training_set: TrainingSet) -> HeldOut:
        vocabulary, rows, prior = self._with_prior(training_set)
        weights, bias, (held_out, own) = self.solve(vocabulary, rows, training_set)
        truth, shares = training_set.truth[held_out], []
        choices = lambda *_: _HINT_WEIGHT, _seed_share, _untaught_share
        for choose, alone in zip(choices, np.eye(3).tolist(), strict=True):
            added = prior.scores(alone, rows, held_out)
            shares.append(choose(own.scores, added, truth))
            _add(own.scores, shares[-1] * added)
        self.prior_shares = shares
        weights = _add(weights, prior.weights(shares, rows.frequencies))
        self.model = LinearModel.of(self.settings, vocabulary, rows, weights, bias)
        return HeldOut(held_out, own)

    def out_of_fold(self, training_set: TrainingSet) -> RawScores:
        vocabulary, rows, prior = self._with_prior(training_set)
        own = self.read_folds(vocabulary, rows, training_set)
        _add(own.scores, prior.scores(self.prior_shares, rows, np.arange(len(own.scores))))
        return own

    def to_arrays(self) -> dict[str, Array]:
        return super().to_arrays() | {"prior_shares": np.array(self.prior_shares, np.float64)}

    def restore(self, saved: SavedArrays, label_count: int) -> None:
        super().restore(saved, label_count)
        if self.model.vocabulary.saturation:  # a file from 0.1.0 has neither
            self.prior_shares = saved.array("prior_shares", np.float64, 3).tolist()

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
        tables = hints * is_taught, seeds * is_taught, (hints + seeds) * ~is_taught
        prior = _Prior(*(table.astype(np.float32).tocsr() for table in tables))
        return vocabulary, vocabulary.rows(counts), prior


def _add(table: Any, added: Any) -> Any:
    """The sum of a table and a sparse one. A dense table is changed in place."""
    if not isinstance(table, np.ndarray):
        return table + added
    added = added.tocoo()
    table[added.coords] += added.data
    return table


def _right_texts(own: Array, added: Any, truth: Array, shares: Array) -> Array:
    """For each share of the added scores, a smooth count of the texts whose top label is right.

    Texts that nothing is added to are not counted.
    """
    moved = np.flatnonzero((np.diff(added.indptr) > 0) & truth.any(1))
    if not len(moved):
        return np.zeros(len(shares))
    own, added, (rows, labels) = own[moved], added[moved].toarray(), truth[moved].nonzero()
    firsts, right = np.flatnonzero(np.diff(rows, prepend=-1)), []
    for share in shares:
        scores = own + share * added
        best = np.maximum.reduceat(scores[rows, labels], firsts)
        scores[rows, labels] = -np.inf
        right.append(np.tanh((best - scores.max(1)) / _SURE_MARGIN).sum(dtype=np.float64) / 2)
    return np.array(right)


def _seed_share(own: Array, added: Any, truth: Array) -> float:
    """The mean of the shares, each weighted by e to the number of texts that it gets right."""
    right = _right_texts(own, added, truth, _SEED_SHARES)
    odds = np.exp(right - right.max())
    return float(odds @ _SEED_SHARES / odds.sum())


def _untaught_share(own: Array, added: Any, truth: Array) -> float:
    """No held-out text can speak for such labels, so they get what costs the others little."""
    right = _right_texts(own, added, truth, _UNTAUGHT_SHARES)
    return float(np.interp(_AFFORDABLE * len(truth), right[0] - right, _UNTAUGHT_SHARES))
