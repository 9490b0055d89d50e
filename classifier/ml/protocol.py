"""What a recipe is given and what it gives back.

A recipe turns texts into raw scores. `TextClassifier` does the rest for all of them: checking
input, naming labels, calibrating, doubting and saving.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.model_file import SavedArrays
from classifier.ml.text.words import Splitter

Progress = Callable[[float], object]

_OFTEN = 0.1


@dataclass(frozen=True)
class Settings:
    top_words: int | None = None
    k: float = 0.5
    stop_words: tuple[str, ...] | None = None  # None leaves the choice to the recipe
    dictionary: tuple[str, ...] = ()
    muted_words: tuple[str, ...] = ()
    seed: int = 0


class LabelHint(NamedTuple):
    """A hint, with words that take the place of those that the lexicon has for the label."""

    text: str = ""
    topic_words: Sequence[str] | None = None


LabelHints = Mapping[Any, str | LabelHint]


@dataclass(frozen=True)
class TrainingSet:
    """What a recipe learns from: n texts and K labels."""

    texts: list[str]
    truth: Array  # [n, K] bool
    multi_label: bool
    folds: Array  # [n] the cross-validation fold of each text
    names: list[str]  # [K] each label's name, or "" if it is a number
    hints: list[str]  # [K] what else was said about each label, or ""
    untagged: list[str]
    progress: Progress
    # For the column of each label in `label_hints`: its topic's words, or None for the lexicon's.
    topic_words: Mapping[int, Sequence[str] | None] = field(default_factory=dict)

    @property
    def often_has_none(self) -> bool:
        """Whether many texts may have no label. From names, it takes ten tags to deny that."""
        unlabelled = np.count_nonzero(~self.truth.any(1)) + bool(self.topic_words and self.untagged)
        return self.multi_label and bool(unlabelled >= _OFTEN * (len(self.truth) + 1))

    def stage(self, start: float, stop: float) -> Progress:
        """The progress of a step that is this stretch of the whole."""
        return lambda share: self.progress(start + (stop - start) * share)


class RawScores(NamedTuple):
    """What a recipe makes of n texts."""

    scores: Array  # [n, K] on any scale; with several labels, 0 divides yes from no
    words: Array  # [n] how many distinct words each text has
    known: Array  # [n] how many of those the recipe met in training
    commonness: Array  # [n] the mean, over its features, of log(1 + tagged texts that have it)


class HeldOut(NamedTuple):
    """Raw scores of some of the training texts, each by a fit that did not learn from it."""

    rows: Array
    raw: RawScores


class Passage(NamedTuple):
    """`text` is the explained text's `[start:end]`. A weight above 0 speaks for the label."""

    start: int
    end: int
    text: str
    weight: float


class Recipe(Protocol):
    """Made as `Recipe(settings)`, then either fitted or restored."""

    @property
    def splitter(self) -> Splitter | None: ...

    def fit(self, training_set: TrainingSet) -> HeldOut:
        """Learn from the whole training set. The held-out scores serve to calibrate."""

    def out_of_fold(self, training_set: TrainingSet) -> RawScores:
        """Read every text by a fit on the other folds, leaving this fit as it is."""

    def read(self, texts: Sequence[str]) -> RawScores: ...

    def explain(self, text: str, column: int) -> list[Passage]: ...

    def word_weights(self, words: Sequence[str]) -> Array:
        """[len(words), K]"""

    def to_arrays(self) -> dict[str, Array]:
        """The arrays of numbers that `restore` needs."""

    def restore(self, parts: SavedArrays, label_count: int) -> None:
        """Take up saved arrays. They may come from anyone: check all that `read` relies on."""


def cross_validate(
    training_set: TrainingSet,
    read_fold: Callable[[Array, Array], RawScores],
    enough: int | None = None,
) -> HeldOut:
    """Call `read_fold(rows to learn from, rows to read)` for each fold, and join the scores.

    It stops early once `enough` texts are read. The rows come back in rising order.
    """
    rows: list[Array] = []
    scores = []
    for fold in np.unique(training_set.folds):
        rows.append(np.flatnonzero(training_set.folds == fold))
        scores.append(read_fold(np.flatnonzero(training_set.folds != fold), rows[-1]))
        if enough is not None and sum(map(len, rows)) >= enough:
            break
    joined = np.concatenate(rows)
    order = np.argsort(joined)
    return HeldOut(joined[order], RawScores(*(column[order] for column in join_scores(scores))))


def join_scores(scores: Sequence[RawScores]) -> RawScores:
    if len(scores) == 1:
        return scores[0]
    return RawScores(*map(np.concatenate, zip(*scores, strict=True)))
