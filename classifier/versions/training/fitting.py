"""Fitting models on parts of a project's data, and scoring them on the other parts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from classifier.jobs.runner import Progress
from classifier.ml import TextClassifier
from classifier.ml.arrays import Array
from classifier.ml.evaluation.holdout import deal
from classifier.ml.evaluation.outcomes import Outcomes, widen
from classifier.ml.inputs import FOLDS
from classifier.ml.recipes.registry import SEMANTIC
from classifier.models import Field, Label, Method
from classifier.predictions.analyses import prepared_texts, with_cached_vectors
from classifier.tags.samples import label_hints
from classifier.versions.training.examples import Examples
from classifier.versions.training.project_data import ProjectData, Split

if TYPE_CHECKING:
    from classifier.ml import TextClassifier


ANSWERED_AT_ONCE = 20_000
PROBABILITIES_AT_ONCE = 4_000_000
# So small a share hardly sways a model's own folds. Left ungrouped, it is the very model that the
# library fits on the same file.
FEW_REPRINTS = 0.05


class Fitted(NamedTuple):
    model: TextClassifier
    # The label behind each of the model's classes.
    label_ids: list[int]


@dataclass(frozen=True)
class Learner:
    """One recipe with its settings, and the project's data that it may learn from."""

    project_data: ProjectData
    new_model: Callable[[], TextClassifier]
    # The tagged texts, with whatever slow work the recipe needs already done on them.
    texts: Array
    untagged: Array

    @classmethod
    def prepare(
        cls, project_data: ProjectData, new_model: Callable[[], TextClassifier], progress: Progress
    ) -> Self:
        ids, texts = project_data.tagged.ids.tolist(), project_data.tagged.texts.tolist()
        prepared = np.empty(len(texts), object)
        prepared[:] = prepared_texts(new_model(), ids, texts, progress)
        untagged = project_data.untagged.texts.copy()
        if new_model().recipe == SEMANTIC:
            untagged[:] = with_cached_vectors(project_data.untagged.ids.tolist(), untagged.tolist())
        return cls(project_data, new_model, prepared, untagged)

    def can_fit(self, rows: Array) -> bool:
        """From these rows, if the others are scored."""
        project_data = self.project_data
        if project_data.tagged.truth[rows].any(0).sum() >= 2:
            return True
        from_names = project_data.can_start_from_names(self.new_model().recipe)
        return from_names and bool(len(project_data.untagged_apart_from(~rows)))

    def fit(self, rows: Array, progress: Progress, scored: Array | None = None) -> Fitted:
        """Learn from these rows, and from the untagged texts that are unlike the `scored` rows."""
        project_data = self.project_data
        untagged = self.untagged
        if scored is not None:
            untagged = untagged[project_data.untagged_apart_from(scored)]
        groups = project_data.groups[rows]
        reprints = len(groups) - np.count_nonzero(np.bincount(groups))
        model = self.new_model().fit(
            self.texts[rows].tolist(),
            self.labels_of(rows),
            untagged.tolist() or None,
            label_hints(project_data.labels),
            parents=_parents(project_data.labels),
            groups=groups if reprints > FEW_REPRINTS * len(groups) else None,
            progress=progress,
            multi_label=project_data.field.multi_label,
        )
        ids = {label.name: label.pk for label in project_data.labels}
        return Fitted(model, [ids[name] for name in model.classes_])

    def labels_of(self, rows: Array) -> list[Any]:
        truth = self.project_data.tagged.truth[rows]
        names = np.array([label.name for label in self.project_data.labels], object)
        if self.project_data.field.multi_label:
            return [names[row].tolist() for row in truth]
        return names[truth.argmax(1)].tolist()

    def score(self, rows: Array, fitted: Fitted, progress: Progress) -> Outcomes:
        return outcomes_on(
            self.project_data.tagged[rows], self.project_data.labels, fitted, progress
        )


def _parents(labels: list[Label]) -> dict[str, str]:
    names = {label.pk: label.name for label in labels}
    return {label.name: names[label.parent_id] for label in labels if label.parent_id in names}


def outcomes_on(
    examples: Examples, labels: list[Label], fitted: Fitted, progress: Progress
) -> Outcomes:
    """`labels` are the columns of the examples. A class that is none of them is never given."""
    columns = {label.pk: column for column, label in enumerate(labels)}
    targets = [columns.get(pk, -1) for pk in fitted.label_ids]
    texts = prepared_texts(fitted.model, examples.ids.tolist(), examples.texts.tolist())
    chosen, confidence, broad = answers_to(texts, fitted.model, targets, progress)
    return Outcomes(
        examples.ids, examples.truth, widen(chosen, len(labels)), confidence, {"broad": broad}
    )


def answers_to(
    texts: list[str], model: TextClassifier, targets: list[int], progress: Progress
) -> tuple[Array, Array, Array]:
    """The likeliest labels, the confidence, and 1 where in use a parent would stand for them.

    A report scores the likeliest labels, so that its figures compare with or without a tree.
    """
    parts, size = [], min(ANSWERED_AT_ONCE, 1 + PROBABILITIES_AT_ONCE // len(targets))
    for start in range(0, len(texts), size):
        progress(start / len(texts))
        batch = texts[start : start + size]
        exact = model.answer(batch, targets, broaden=False)
        in_use = model.answer(batch, targets) if model.parents_ else exact
        is_broad = (in_use.chosen != exact.chosen).any(1)
        parts.append((exact.chosen, exact.confidence, is_broad.astype(np.int8)))
    chosen, confidence, broad = map(np.concatenate, zip(*parts, strict=True))
    return chosen, confidence, broad


@dataclass(frozen=True)
class Check:
    method: Method
    # Fitted without the held-out share.
    fitted: Fitted
    rows: Array
    outcomes: Outcomes


def check(learner: Learner, split: Split, fold_below: int, progress: Progress) -> Check | None:
    """None if there is no unbiased tag to score on, or too little is left to learn from.

    If the held-out share has fewer unbiased tags than `fold_below`, every imported tag is scored.
    """
    tagged, held = learner.project_data.tagged, split.held
    if not learner.can_fit(~held):
        return None
    folds = [np.flatnonzero(held & tagged.unbiased)]
    if len(folds[0]) < fold_below:
        folds += deal(split.candidates, np.flatnonzero(split.candidates.sampled & ~held), FOLDS - 1)
    groups = split.candidates.groups
    blind = np.isin(groups, groups[split.candidates.forced])
    sides = [held] + [blind | np.isin(groups, groups[fold]) for fold in folds[1:]]
    first, rows, parts = None, [], []
    for number, (fold, left_out) in enumerate(zip(folds, sides, strict=True)):
        step = progress.part(number / len(folds), (number + 1) / len(folds))
        if learner.can_fit(~left_out):
            fitted = learner.fit(~left_out, step.part(0, 0.9), scored=left_out)
            first = first or fitted
            if len(fold):
                rows.append(fold)
                parts.append(learner.score(fold, fitted, step.part(0.9, 1)))
    if not first or not parts:
        return None
    method = Method.FOLDS if len(folds) > 1 else Method.HELD_OUT
    return Check(method, first, np.concatenate(rows), Outcomes.join(parts))


def new_classifier(
    field: Field,
    recipe: str | None = None,
    seed: int = 0,
    top_words: int | None = None,
    k: float | None = None,
) -> TextClassifier:
    """An unfitted model with the project's word lists."""
    from classifier.ml import TextClassifier
    from classifier.ml.protocol import Settings

    return TextClassifier(
        recipe or field.recipe,
        top_words=top_words,
        k=k or Settings.k,
        stop_words=field.stop_words.splitlines() or None,
        dictionary=field.dictionary.splitlines() or None,
        muted_words=field.muted_words.splitlines() or None,
        seed=seed,
    )
