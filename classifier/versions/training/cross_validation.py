"""A training's last step: out-of-fold answers, for the threshold, the suspects and the lists."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from classifier.jobs.runner import Progress
from classifier.models import Field, OutOfFold, Threshold, Version
from classifier.versions.suspects import MOST_SUSPECTS
from classifier.versions.words.counting import start_counting

if TYPE_CHECKING:
    from classifier.ml import TextClassifier
    from classifier.ml.arrays import Array
    from classifier.ml.confidence.thresholds import Sample
    from classifier.ml.evaluation.label_errors import Tagged
    from classifier.predictions.out_of_fold import Unseen, UnseenKeywords
    from classifier.versions.training.examples import Examples


class CrossCheck(NamedTuple):
    sample: Sample
    ranking: list[Any]
    unseen: Unseen | UnseenKeywords


def cross_check(
    model: TextClassifier,
    label_ids: Sequence[int],
    tagged: Tagged,
    examples: Examples,
    progress: Progress,
) -> CrossCheck:
    """`tagged` is the `examples` as the model was fitted on them."""
    from classifier.ml.confidence.thresholds import Sample
    from classifier.ml.evaluation.label_errors import find_suspects
    from classifier.predictions.out_of_fold import unseen_of

    answers, truth = tagged.out_of_fold(model, progress.part(0, 0.6)), tagged.truth(model)
    found = find_suspects(model, tagged, answers, MOST_SUSPECTS, progress.part(0.6, 1))
    ranking = zip(
        examples.ids[found.rows].tolist(),
        _label_lists(truth[found.rows], label_ids),
        _label_lists(found.suggested, label_ids),
        found.disputed.tolist(),
        strict=True,
    )
    sample = Sample.of_answers(answers, truth, examples.unbiased)
    return CrossCheck(sample, list(ranking), unseen_of(answers, label_ids))


def keep(version: Version, found: CrossCheck) -> None:
    """Call it in the transaction that publishes the version."""
    from classifier.ml.confidence.thresholds import find_threshold

    # The target may have changed while the version was trained.
    field = Field.objects.select_for_update().get(pk=version.field_id)
    OutOfFold.objects.create(version=version, sample=found.sample.to_bytes(), ranking=found.ranking)
    confidence = find_threshold(found.sample, field.precision_target)
    Threshold.objects.create(version=version, confidence=confidence)
    # A moment later, so that the report is shown first.
    start_counting(field, timedelta(seconds=1))


def _label_lists(table: Array, label_ids: Sequence[int]) -> list[list[int]]:
    lists: list[list[int]] = [[] for _ in range(len(table))]
    for row, column in zip(*(axis.tolist() for axis in table.nonzero()), strict=True):
        lists[row].append(label_ids[column])
    return lists
