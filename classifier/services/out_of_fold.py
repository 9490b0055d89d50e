"""A training's last step: out-of-fold answers, kept for the threshold and the suspects."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from classifier.models import OutOfFold, Project, Threshold, Version
from classifier.queries.auto_tagging import threshold_of
from classifier.queries.suspects import MOST_SUSPECTS
from classifier.queries.training import HONEST
from classifier.services.word_counts import start_counting

if TYPE_CHECKING:
    from classifier.ml import TextClassifier
    from classifier.ml.protocol import Array
    from classifier.ml.thresholds import Sample


class CrossCheck(NamedTuple):
    sample: Sample
    ranking: list[Any]


def cross_check(
    model: TextClassifier,
    label_ids: Sequence[int],
    document_ids: Sequence[int],
    texts: Sequence[str],
    labels: Sequence[Any],
    origins: Sequence[str],
    groups: Iterable[int] | None = None,
    progress: Callable[[float], object] | None = None,
) -> CrossCheck:
    """`texts` and `labels` are those that the model was fitted on."""
    from classifier.ml import inputs
    from classifier.ml.suspects import rank_suspects
    from classifier.ml.thresholds import Sample

    held_rows, answers = model.held_out_
    if len(held_rows) < len(texts):
        answers = model.out_of_fold(texts, labels, groups, progress)
    truth = inputs.truth_table(*inputs.label_sets(labels, len(texts)), model.classes_.tolist())
    honest = [origin in HONEST for origin in origins]
    rows, suggested, disputed = rank_suspects(answers, truth, model.multi_label_, MOST_SUSPECTS)
    ranking = zip(
        [document_ids[row] for row in rows.tolist()],
        _label_lists(truth[rows], label_ids),
        _label_lists(suggested, label_ids),
        disputed.tolist(),
        strict=True,
    )
    return CrossCheck(Sample.of_answers(answers, truth, honest), list(ranking))


def keep(version: Version, found: CrossCheck) -> None:
    """Call it in the transaction that publishes the version."""
    # The target may have changed while the version was trained.
    project = Project.objects.select_for_update().get(pk=version.project_id)
    OutOfFold.objects.create(version=version, sample=found.sample.to_bytes(), ranking=found.ranking)
    Threshold.objects.create(version=version, confidence=threshold_of(project, found.sample))
    # A moment later, so that the report is shown first.
    start_counting(project, timedelta(seconds=1))


def _label_lists(table: Array, label_ids: Sequence[int]) -> list[list[int]]:
    lists: list[list[int]] = [[] for _ in range(len(table))]
    for row, column in zip(*(axis.tolist() for axis in table.nonzero()), strict=True):
        lists[row].append(label_ids[column])
    return lists
