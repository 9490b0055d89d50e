"""Members fitted for every label and fold, LANES at a time, on all cores."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import LANES, lane_table
from classifier.ml.protocol import RawScores, TrainingSet
from classifier.ml.recipes.base_learners import BaseLearner, Problems
from classifier.ml.text.features import Counts
from classifier.ml.text.vocabulary import EARLINESS, Rows, Vocabulary, log_counts
from classifier.ml.threads import in_threads

_NO_FOLD = -1
_MEMORY = 1_200_000_000  # bytes for the blocks of lanes that are worked on at one time


@dataclass(frozen=True)
class OneVsRest:
    rows: Rows
    training_set: TrainingSet
    seed: int

    def held_out_scores(
        self, members: Sequence[BaseLearner], held_out: Array, progress: Callable[[float], object]
    ) -> Array:
        """[members, len(held_out), K]: each row's scores by fits that leave out its fold."""
        label_count, fold_of = self.training_set.truth.shape[1], self.training_set.folds[held_out]
        lanes = [(fold, label) for fold in np.unique(fold_of) for label in range(label_count)]
        scores = np.empty((len(members), label_count, len(held_out)), np.float32)

        def score(problems: Problems, block: list[tuple[int, int]]) -> None:
            wanted = np.flatnonzero((fold_of >= block[0][0]) & (fold_of <= block[-1][0]))
            for member, member_scores in zip(members, scores, strict=True):
                weights, bias = member.solve(problems)
                products = problems.products(held_out[wanted], weights) + bias
                for lane, (fold, label) in enumerate(block):
                    own = fold_of[wanted] == fold
                    member_scores[label, wanted[own]] = products[own, lane]

        self._run(lanes, score, progress)
        return scores.transpose(0, 2, 1)

    def weights(
        self, members: Sequence[BaseLearner], shares: Array, progress: Callable[[float], object]
    ) -> tuple[Array, Array]:
        """Weights [F, K] and bias [K] of the members' weighted sum, fitted on all rows."""
        label_count = self.training_set.truth.shape[1]
        weights = np.empty((self.rows.width, label_count), np.float32)
        bias = np.zeros(label_count, np.float32)

        def fit(problems: Problems, block: list[tuple[int, int]]) -> None:
            labels, total = slice(block[0][1], block[-1][1] + 1), problems.table()
            for member, share in zip(members, shares.tolist(), strict=True):
                member_weights, member_bias = member.solve(problems)
                member_weights *= share
                total += member_weights
                bias[labels] += share * member_bias[: len(block)]
            weights[:, labels] = total[: len(weights), : len(block)]

        self._run([(_NO_FOLD, label) for label in range(label_count)], fit, progress)
        return weights, bias

    def lead(self, counts: Counts, vocabulary: Vocabulary) -> float:
        """How much more the start of a text should count: news says it first, a review may not.

        A feature's evidence is how far its other documents agree with its own on their labels.
        The lead is half the slope of evidence on earliness, relative to the evidence late on.
        """
        truth = self.training_set.truth
        largest = np.argsort(-truth.sum(0), kind="stable")[:LANES]
        problems = self._problems([(_NO_FOLD, label) for label in largest])
        sample = np.flatnonzero(truth[:, largest].any(1))[:: 1 + len(counts.keys) // 200_000]
        rows, entries = _entries(counts.starts, sample)
        is_known, columns = vocabulary.find(counts.keys[entries])
        lanes = truth[sample][:, largest].argmax(1)[rows[is_known]]
        sides = problems.documents
        share = (sides.inside_total / (sides.inside_total + sides.outside_total + 1))[lanes]
        agreeing = sides.inside[columns, lanes] - 1
        others = agreeing + sides.outside[columns, lanes]
        evidence = (agreeing - share * others) / (others + 2)
        weights = vocabulary.idf[columns] * (others > 0)
        slope, late = _line(EARLINESS[counts.places[entries[is_known]]], evidence, weights)
        return float(np.clip(slope / 2 / max(late, 1e-3), 0, 1.2))

    def _run(
        self,
        lanes: list[tuple[int, int]],
        work: Callable[[Problems, list[tuple[int, int]]], None],
        progress: Callable[[float], object],
    ) -> None:
        blocks = [lanes[start : start + LANES] for start in range(0, len(lanes), LANES)]
        block_bytes = LANES * 4 * (8 * self.rows.width + 7 * len(self.training_set.truth))
        finished: Iterator[None] = in_threads(
            lambda block: work(self._problems(block), block), blocks, 1 + _MEMORY // block_bytes
        )
        for count, _ in enumerate(finished, 1):
            progress(count / len(blocks))

    def _problems(self, block: list[tuple[int, int]]) -> Problems:
        """A lane for each (fold to leave out, label)."""
        truth, signs = self.training_set.truth, lane_table(len(self.training_set.truth))
        folds, labels = np.array(block).T
        taught = self.training_set.folds[:, None] != folds
        signs[:, : len(block)] = (truth[:, labels].view(np.int8) * 2 - 1) * taught
        typical_size = max(np.count_nonzero(truth) / truth.shape[1], 1.0)
        return Problems(self.rows, signs, float(typical_size), self.seed)


def held_out_reading(
    scores: Array, held_out: Array, tagged: Rows, everything: Rows, word_count: int
) -> RawScores:
    """The reading of these tagged rows, with each left out of the counts, as a new text is.

    Any other row makes a word known, but only tagged rows make a feature common: untagged texts
    say nothing of how often answers are right.
    """
    is_shared = np.zeros(tagged.width, np.uint8)
    is_shared[:word_count] = everything.frequencies[:word_count] > 1
    known = tagged.add_up(is_shared).astype(np.int32)
    commonness = tagged.commonness(log_counts(tagged.frequencies - 1))
    return RawScores(scores, tagged.words[held_out], known[held_out], commonness[held_out])


def _entries(starts: Array, rows: Array) -> tuple[Array, Array]:
    """For all entries of these rows: which of the rows it is in, and its index."""
    lengths = starts[rows + 1] - starts[rows]
    owners = np.arange(len(rows)).repeat(lengths)
    return owners, np.arange(len(owners)) + (starts[rows] - lengths.cumsum() + lengths)[owners]


def _line(x: Array, y: Array, weights: Array) -> tuple[float, float]:
    """The slope and intercept of weighted least squares, the slope shrunk when data is thin."""
    total = weights.sum() + 1e-9
    x_mean, y_mean = (weights * x).sum() / total, (weights * y).sum() / total
    slope = (weights * (x - x_mean) * y).sum() / ((weights * (x - x_mean) ** 2).sum() + 100)
    return slope, y_mean - slope * x_mean
