"""Fitting models on parts of the material, and scoring them on other parts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from classifier.ml import TextClassifier
from classifier.ml.outcomes import Array, Outcomes, widen
from classifier.models import Label
from classifier.queries.examples import Examples
from classifier.queries.training import label_hints
from classifier.services.review.material import Material
from classifier.services.running import Progress
from classifier.services.segments import prepared_texts

ANSWERED_AT_ONCE = 20_000
# So small a share hardly sways a model's own folds. Left ungrouped, it is the very model that the
# library fits on the same file.
FEW_REPRINTS = 0.05


class Fitted(NamedTuple):
    model: TextClassifier
    # The label behind each of the model's classes.
    label_ids: list[int]


@dataclass(frozen=True)
class Learner:
    """One recipe with its settings, and the material that it may learn from."""

    material: Material
    new_model: Callable[[], TextClassifier]
    # The tagged texts, with whatever slow work the recipe needs already done on them.
    texts: Array

    @classmethod
    def prepare(
        cls, material: Material, new_model: Callable[[], TextClassifier], progress: Progress
    ) -> Self:
        ids, texts = material.tagged.ids.tolist(), material.tagged.texts.tolist()
        prepared = np.empty(len(texts), object)
        prepared[:] = prepared_texts(new_model(), ids, texts, progress)
        return cls(material, new_model, prepared)

    def can_fit(self, rows: Array) -> bool:
        return bool(self.material.tagged.truth[rows].any(0).sum() >= 2)

    def fit(self, rows: Array, progress: Progress, scored: Array | None = None) -> Fitted:
        """Learn from these rows, and from the untagged texts that are unlike the `scored` rows."""
        material = self.material
        untagged = material.untagged.texts
        if scored is not None:
            untagged = untagged[material.untagged_apart_from(scored)]
        groups = material.groups[rows]
        reprints = len(groups) - np.count_nonzero(np.bincount(groups))
        model = self.new_model().fit(
            self.texts[rows].tolist(),
            self.labels_of(rows),
            untagged.tolist() or None,
            label_hints(material.labels),
            groups=groups if reprints > FEW_REPRINTS * len(groups) else None,
            progress=progress,
        )
        ids = {label.name: label.pk for label in material.labels}
        return Fitted(model, [ids[name] for name in model.classes_])

    def labels_of(self, rows: Array) -> list[Any]:
        truth = self.material.tagged.truth[rows]
        names = np.array([label.name for label in self.material.labels], object)
        if self.material.project.multi_label:
            return [names[row].tolist() for row in truth]
        return names[truth.argmax(1)].tolist()

    def score(self, rows: Array, fitted: Fitted, progress: Progress) -> Outcomes:
        return outcomes_on(self.material.tagged[rows], self.material.labels, fitted, progress)


def outcomes_on(
    examples: Examples, labels: list[Label], fitted: Fitted, progress: Progress
) -> Outcomes:
    """`labels` are the columns of the examples. A class that is none of them is never given."""
    columns = {label.pk: column for column, label in enumerate(labels)}
    targets = [columns.get(pk, -1) for pk in fitted.label_ids]
    texts = prepared_texts(fitted.model, examples.ids.tolist(), examples.texts.tolist())
    chosen, confidence = answers_to(texts, fitted.model, targets, progress)
    return Outcomes(examples.ids, examples.truth, widen(chosen, len(labels)), confidence)


def answers_to(
    texts: list[str], model: TextClassifier, targets: list[int], progress: Progress
) -> tuple[Array, Array]:
    """The chosen labels and the confidence, without holding every probability at once."""
    chosen, confidence = [], []
    for start in range(0, len(texts), ANSWERED_AT_ONCE):
        progress(start / len(texts))
        answers = model.answer(texts[start : start + ANSWERED_AT_ONCE], targets)
        chosen.append(answers.chosen)
        confidence.append(answers.confidence)
    return np.concatenate(chosen), np.concatenate(confidence)
