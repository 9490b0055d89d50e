"""A report as a workbook, and its predictions as a table."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from django.http import FileResponse
from django.utils.translation import gettext as _

from classifier.downloads import download_table
from classifier.files.writers.tables import write_table, write_workbook
from classifier.models import Evaluation, Method
from classifier.versions.evaluation.reports import (
    confused_pairs,
    counts_of,
    label_rows,
    titled_slices,
    yes_or_no,
)

Sheet = Iterator[list[Any]]

LARGEST_MATRIX = 200  # labels; "Labels" and "Most confused" hold every cell that is not 0


def download_report(evaluation: Evaluation) -> FileResponse:
    report = evaluation.report
    sheets = {
        _("Summary"): _summary(evaluation),
        _("Labels"): _labels(report),
        _("Confusion matrix"): _matrix(report),
        _("Most confused"): _pairs(report),
        _("Breakdown"): _breakdown(evaluation),
    }
    if len(report["labels"]) > LARGEST_MATRIX:
        del sheets[_("Confusion matrix")]
    if report.get("keywords"):
        sheets = {_("Summary"): _summary(evaluation), _("Keywords"): _labels(report)}
    name = f"{evaluation.field.address}-v{evaluation.version_number}-report.xlsx"
    return download_table(name, lambda path: write_workbook(path, sheets))


def _summary(evaluation: Evaluation) -> Sheet:
    report = evaluation.report
    yield [_("Project"), evaluation.field.project.name]
    yield [_("Version"), evaluation.version_number]
    yield [_("Scored on"), evaluation.name or str(evaluation.get_method_display())]
    yield [_("Documents"), evaluation.count]
    if report.get("keywords"):
        yield [_("Precision"), report["precision"]]
        yield [_("Recall"), report["recall"]]
        yield ["F1", report["micro_f1"]]
        return
    yield [_("Accuracy"), report["accuracy"]]
    yield [_("Likely range"), *report["interval"]]
    yield [_("Always the largest label"), report["baseline"]]
    yield [_("Macro F1"), report["macro_f1"]]
    yield [_("Micro F1"), report["micro_f1"]]
    yield [_("Calibration error"), report["calibration_error"]]
    if report.get("learnt"):
        yield [_("Learnt from"), report["learnt"]]


def _labels(report: dict[str, Any]) -> Sheet:
    scores = [_("Precision"), _("Recall"), "F1", _("Documents")]
    yield [_("Label"), *scores, _("Found"), _("Missed"), _("Wrongly given"), _("Rightly not given")]
    for row in label_rows(report):
        (neither, added), (missed, found) = yes_or_no(row, report["count"])
        scores = [row[name] for name in ("name", "precision", "recall", "f1", "support")]
        yield [*scores, found, missed, added, neither]


def _matrix(report: dict[str, Any]) -> Sheet:
    names, counts = [label["name"] for label in report["labels"]], counts_of(report)
    yield [f"{_('Tagged as')} ↓ / {_('The model said')} →", *names]
    for row, name in enumerate(names):
        yield [name, *(counts.get((row, column), 0) for column in range(len(names)))]


def _pairs(report: dict[str, Any]) -> Sheet:
    yield [_("Tagged as"), _("The model said"), _("Documents"), _("The other way round")]
    for pair in confused_pairs(report):
        yield [pair["one"]["name"], pair["other"]["name"], pair["count"], pair["back"]]


def _breakdown(evaluation: Evaluation) -> Sheet:
    report, diagnostics = evaluation.report, evaluation.diagnostics or {}
    entries = [
        (str(s["title"]), str(r["name"]), r) for s in titled_slices(report) for r in s["rows"]
    ]
    entries += [(_("Confidence"), row["confidence"], row) for row in report["reliability"]]
    entries += [(_("Learning curve"), row["size"], row) for row in diagnostics.get("curve", [])]
    if newest := diagnostics.get("newest"):
        entries += [
            (_("On the newest documents"), newest["since"], newest),
            (_("On as many at random"), "", newest["control"]),
        ]
    yield [_("Breakdown"), _("Value"), _("Documents"), _("Accuracy"), _("Likely range"), ""]
    for title, name, row in entries:
        yield [title, name, row["count"], row["accuracy"], *row["interval"]]


def download_predictions(evaluation: Evaluation, format: str) -> FileResponse:
    from classifier.versions.evaluation.scored import predictions

    header = [
        _("Row") if evaluation.method == Method.FILE else _("Document"),
        _("Title"),
        _("Text"),
        _("Label"),
    ]
    header += [_("The model said"), _("Confidence"), _("Right")]
    stem = PurePath(evaluation.name).stem or f"{evaluation.field.address}-predictions"
    name = f"{stem}-v{evaluation.version_number}.{format}"
    return download_table(name, lambda path: write_table(path, header, predictions(evaluation)))
