"""Base learners fitted for every label and fold, LANES at a time, on all cores."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import LANES
from classifier.ml.protocol import Progress, RawScores, TrainingSet
from classifier.ml.recipes.base_learners import BaseLearner
from classifier.ml.recipes.subproblems import NO_FOLD, Lane, TrainingMatrix
from classifier.ml.text.features import Counts, entries_of
from classifier.ml.text.vocabulary import EARLINESS, Rows, Vocabulary, log_counts
from classifier.ml.threads import in_threads

_MEMORY = 1_200_000_000  # bytes for the blocks of lanes that are worked on at one time
_NO_ROWS = np.zeros(0, np.int64)
_LEAST_WEIGHT = 0.01  # of an SVM, whose margin is 1

Result = TypeVar("Result")


class OneVsRest:
    def __init__(self, rows: Rows, training_set: TrainingSet, seed: int) -> None:
        self.rows, self.training_set = rows, training_set
        self.whole = TrainingMatrix(rows, training_set, seed)
        self._labels = list(range(self.whole.label_count))
        if self.whole.is_sparse:  # a block's cost follows its largest label, so like sizes share
            self._labels = np.argsort(-self.whole.sizes, kind="stable").tolist()

    def held_out_scores(
        self, learners: Sequence[BaseLearner], held_out: Array, progress: Progress
    ) -> Array:
        """[learners, len(held_out), K]: each row's scores by fits that leave out its fold."""
        fold_of = self.training_set.folds[held_out]
        places = {fold: np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of).tolist()}
        scores = np.empty((len(learners), len(self._labels), len(held_out)), np.float32)

        def score(lanes: list[Lane]) -> None:
            lane_folds, labels = np.array(lanes).T
            folds = sorted(set(lane_folds.tolist()))
            wanted = np.concatenate([places[fold] for fold in folds])
            problems, rows = self.whole.problems(lanes, held_out[wanted])
            own = {fold: np.flatnonzero(fold_of[wanted] == fold) for fold in folds}
            for learner, table in zip(learners, scores, strict=True):
                weights, bias = learner.solve(problems)
                products = problems.products(rows, weights) + bias
                for fold in folds:
                    its = np.flatnonzero(lane_folds == fold)
                    table[labels[its, None], places[fold]] = products[own[fold]][:, its].T

        self._run(list(places), score, progress)
        return scores.transpose(0, 2, 1)

    def weights(
        self, learners: Sequence[BaseLearner], shares: Array, progress: Progress
    ) -> tuple[Any, Array]:
        """Weights [F, K] and bias [K] of the learners' weighted sum, fitted on all rows.

        With many labels, the weights are a SciPy sparse array.
        """
        shape, is_sparse = (self.rows.width, len(self._labels)), self.whole.is_sparse
        dense, bias = (
            np.empty(0 if is_sparse else shape, np.float32),
            np.zeros(shape[1], np.float32),
        )

        def fit(lanes: list[Lane]) -> tuple[Array, Array, Array] | None:
            problems, _ = self.whole.problems(lanes, _NO_ROWS)
            labels, total = np.array([label for _, label in lanes], np.int32), problems.table()
            for learner, share in zip(learners, shares.tolist(), strict=True):
                own_weights, own_bias = learner.solve(problems)
                own_weights *= share
                total += own_weights
                bias[labels] += share * own_bias[: len(lanes)]
            if not is_sparse:
                dense[:, labels[0] : labels[-1] + 1] = total[:, : len(lanes)]
                return None
            cells = np.flatnonzero(np.abs(total) > _LEAST_WEIGHT * shares.sum())
            return problems.columns[cells // LANES], labels[cells % LANES], total.ravel()[cells]

        blocks = self._run([NO_FOLD], fit, progress)
        if not is_sparse:
            return dense, bias
        from scipy import sparse

        features, labels, weights = map(np.concatenate, zip(*filter(None, blocks), strict=True))
        return sparse.csr_array((weights, (features, labels)), shape), bias

    def lead(self, counts: Counts, vocabulary: Vocabulary) -> float:
        """How much more the start of a text should count: news says it first, a review may not.

        A feature's evidence is how far its other documents agree with its own on their labels.
        The lead follows the slope of evidence on earliness, relative to the evidence late on.
        """
        largest = np.argsort(-self.whole.sizes, kind="stable")[:LANES]
        problems, _ = self.whole.problems([(NO_FOLD, label) for label in largest], _NO_ROWS)
        truth = self.training_set.truth[:, largest]
        sample = np.flatnonzero(truth.any(1))[:: 1 + len(counts.keys) // 200_000]
        entries = entries_of(counts.starts, sample)
        is_known, columns = vocabulary.find(counts.keys[entries])
        lanes = truth[sample].argmax(1).repeat(np.diff(counts.starts)[sample])[is_known]
        sides, places = problems.documents, np.zeros(self.rows.width, np.int32)
        places[problems.columns] = np.arange(len(problems.columns))
        share = (sides.inside_total / (sides.inside_total + sides.outside_total + 1))[lanes]
        agreeing = sides.tallies.inside[places[columns], lanes] - 1
        others = self.rows.frequencies[columns] - np.float32(1)
        evidence = (agreeing - share * others) / (others + 2)
        weights = vocabulary.idf[columns] * (others > 0)
        slope, late = _line(EARLINESS[counts.places[entries[is_known]]], evidence, weights)
        return float(np.clip(0.8 * slope / max(late, 1e-3), 0, 2))

    def _run(
        self, folds: list[int], work: Callable[[list[Lane]], Result], progress: Progress
    ) -> list[Result]:
        """`work` on each block of lanes. There is a lane for each fold to leave out and label."""
        runs = [[(fold, label) for label in self._labels] for fold in folds]
        if not self.whole.is_sparse:  # every block reads all rows, so folds may share one
            runs = [[lane for run in runs for lane in run]]
        blocks = [run[i : i + LANES] for run in runs for i in range(0, len(run), LANES)]
        block_bytes = 1 + LANES * 4 * (6 * self.rows.width + 4 * len(self.rows.words))
        results = []
        for result in in_threads(work, blocks, 1 + _MEMORY // block_bytes):
            results.append(result)
            progress(len(results) / len(blocks))
        return results


def held_out_raw_scores(
    scores: Array, held_out: Array, tagged: Rows, everything: Rows, word_count: int
) -> RawScores:
    """The raw scores of these tagged rows, with each left out of the counts, as a new text is.

    Any other row makes a word known, but only tagged rows make a feature common: untagged texts
    say nothing of how often answers are right.
    """
    is_shared = np.zeros(tagged.width, np.uint8)
    is_shared[:word_count] = everything.frequencies[:word_count] > 1
    known = tagged.add_up(is_shared).astype(np.int32)
    commonness = tagged.commonness(log_counts(tagged.frequencies - 1))
    return RawScores(scores, tagged.words[held_out], known[held_out], commonness[held_out])


def _line(x: Array, y: Array, weights: Array) -> tuple[float, float]:
    """The slope and intercept of weighted least squares, the slope shrunk when data is thin."""
    total = weights.sum() + 1e-9
    x_mean, y_mean = (weights * x).sum() / total, (weights * y).sum() / total
    slope = (weights * (x - x_mean) * y).sum() / ((weights * (x - x_mean) ** 2).sum() + 100)
    return slope, y_mean - slope * x_mean
