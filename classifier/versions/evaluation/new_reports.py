"""Turning outcomes into a stored report."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.evaluation import report
from classifier.ml.evaluation.outcomes import Outcomes
from classifier.models import Evaluation, Field, Label, Method
from classifier.versions.stored_files import NewFiles
from classifier.versions.training.examples import Examples

Slices = dict[str, tuple[Array, list[str]]]


def slices_of(field: Field, examples: Examples) -> Slices:
    names = dict(field.project.datasets.values_list("pk", "name"))
    return {
        "dataset": report.by_name([names.get(pk, "") for pk in examples.datasets.tolist()]),
        "source": report.by_name(examples.sources.tolist()),
        "length": report.by_length([len(text) - 1 for text in examples.texts]),
        "month": report.by_month(report.months_of(examples.dates)),
    }


def named(labels: Sequence[Label], columns: Array) -> list[dict[str, Any]]:
    """The labels as they are now, for a report to keep."""
    return [{"id": labels[column].pk, "name": labels[column].name} for column in columns]


def new_evaluation(
    files: NewFiles,
    method: Method,
    labels: Sequence[Label],
    outcomes: Outcomes,
    slices: Slices,
    stories: int,
    **facts: Any,
) -> Evaluation:
    """Not saved yet. `facts` are kept in the report, to say how its figures were obtained."""
    used = outcomes.used_columns()
    if outcomes.slices["broad"].any():
        slices = slices | {"broad": (outcomes.slices["broad"], ["exact", "parent"])}
    codes = {kind: codes for kind, (codes, _) in slices.items()}
    outcomes = replace(outcomes.columns(used), slices=codes)
    figures = report.full_report(outcomes, stories, {k: names for k, (_, names) in slices.items()})
    several = files.field.multi_label or bool(np.any(outcomes.truth.sum(1) > 1))
    figures |= facts | {"labels": named(labels, used), "multi_label": several}
    return evaluation_of(files, method, outcomes, stories, figures)


def evaluation_of(
    files: NewFiles, method: Method, outcomes: Outcomes, stories: int, figures: dict[str, Any]
) -> Evaluation:
    """Stores the outcomes, and takes `figures` as the report."""
    return Evaluation(
        field=files.field,
        method=method,
        count=len(outcomes),
        stories=stories,
        accuracy=figures["accuracy"],
        macro_f1=figures["macro_f1"],
        outcomes_file=files.write(outcomes.save),
        report=figures,
    )
