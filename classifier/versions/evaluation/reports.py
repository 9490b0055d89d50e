"""Stored reports as the commands and the API give them."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from classifier.models import Evaluation, Field
from classifier.projects.label_names import shown_name

SLICES = {
    "learnt": _("By what the version learnt from"),
    "broad": _("By whether it told a parent's children apart"),
    "dataset": _("By dataset"),
    "source": _("By source"),
    "length": _("By length, in characters"),
    "month": _("By month"),
}
SLICE_NAMES = {
    "learnt": {"new": _("New to it"), "learnt": _("Learnt from")},
    "broad": {"exact": _("Told apart"), "parent": _("Not told apart")},
}


def for_pages(field: Field, report: dict[str, Any]) -> dict[str, Any]:
    """With its labels' names in the reader's language."""
    labels = [label | {"name": shown_name(field, label["name"])} for label in report["labels"]]
    return report | {"labels": labels}


def label_rows(report: dict[str, Any], side: str = "") -> list[dict[str, Any]]:
    """Each label with its scores and its column. A comparison has an "old" and a "new" side."""
    scores = (report[side] if side else report)["scores"]
    pairs = enumerate(zip(report["labels"], scores, strict=True))
    return [label | score | {"column": column} for column, (label, score) in pairs]


def confusion_of(report: dict[str, Any]) -> list[Any]:
    """True labels as rows. With several labels a document, [[tn, fp], [fn, tp]] for each."""
    if report.get("keywords"):
        return []
    if report["multi_label"]:
        return [yes_or_no(score, report["count"]) for score in report["scores"]]
    matrix = [[0] * len(report["labels"]) for _ in report["labels"]]
    for row, column, count in report["cells"]:
        matrix[row][column] = count
    return matrix


def yes_or_no(score: dict[str, int], count: int) -> list[list[int]]:
    right = score["right"]
    added, missed = score["called"] - right, score["support"] - right
    return [[count - right - added - missed, added], [missed, right]]


def evaluation_data(evaluation: Evaluation) -> dict[str, Any]:
    report = evaluation.report
    return {
        "version": evaluation.version_number,
        **{
            name: report[name] for name in ("accuracy", "micro_f1", "macro_f1", "interval", "count")
        },
        **{
            name: report[name]
            for name in ("precision", "recall", "skipped", "learnt", "unknown", "notes")
            if name in report
        },
        "labels": {
            row["name"]: {name: row[name] for name in ("precision", "recall", "f1", "support")}
            for row in label_rows(report)
        },
        "confusion": confusion_of(report),
    }


def confused_pairs(report: dict[str, Any]) -> list[dict[str, Any]]:
    """Pairs of labels, the most often mixed up first. `one` is more often taken for `other`."""
    labels = label_rows(report)
    counts = {(row, column): count for row, column, count in report["cells"] if row != column}
    pairs = [
        {"one": labels[row], "other": labels[column], "count": count, "back": back}
        for (row, column), count in counts.items()
        if (count, column) > (back := counts.get((column, row), 0), row)
    ]
    return sorted(pairs, key=lambda pair: -pair["count"] - pair["back"])


def counts_of(summary: dict[str, Any]) -> dict[tuple[int, int], int]:
    return {(row, column): count for row, column, count in summary["cells"]}


def titled_slices(report: dict[str, Any]) -> list[dict[str, Any]]:
    def named(kind: str, row: dict[str, Any]) -> dict[str, Any]:
        return row | {"name": SLICE_NAMES[kind][row["name"]]} if kind in SLICE_NAMES else row

    return [
        {"kind": kind, "title": title, "rows": [named(kind, row) for row in report["slices"][kind]]}
        for kind, title in SLICES.items()
        if kind in report["slices"]
    ]
