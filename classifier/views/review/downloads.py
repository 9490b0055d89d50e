"""A report as a workbook, and files that are made as they are downloaded."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.http import FileResponse
from django.utils.translation import gettext as _

from classifier.files.writers import write_workbook
from classifier.models import Evaluation
from classifier.queries.reports import confused_pairs, label_rows, yes_or_no
from classifier.services.storage import scratch_folder
from classifier.views.review.matrix import counts_of
from classifier.views.review.report import slices_of

Sheet = Iterator[list[Any]]


def download(name: str, write: Callable[[IO[bytes]], object]) -> FileResponse:
    file = tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115
    write(file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name)


def download_table(name: str, write: Callable[[Path], object]) -> FileResponse:
    with scratch_folder() as folder:
        path = folder / f"table{Path(name).suffix}"
        write(path)
        with path.open("rb") as written:
            return download(name, lambda file: shutil.copyfileobj(written, file))


def download_report(evaluation: Evaluation) -> FileResponse:
    report = evaluation.report
    sheets = {
        _("Summary"): _summary(evaluation),
        _("Labels"): _labels(report),
        _("Confusion matrix"): _matrix(report),
        _("Most confused"): _pairs(report),
        _("Breakdown"): _breakdown(evaluation),
    }
    name = f"{evaluation.project.slug}-v{evaluation.version_number}-report.xlsx"
    return download_table(name, lambda path: write_workbook(path, sheets))


def _summary(evaluation: Evaluation) -> Sheet:
    report = evaluation.report
    yield [_("Project"), evaluation.project.name]
    yield [_("Version"), evaluation.version_number]
    yield [_("Scored on"), evaluation.name or str(evaluation.get_method_display())]
    yield [_("Documents"), evaluation.count]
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
    report, extras = evaluation.report, evaluation.extras or {}
    entries = [(str(s["title"]), str(r["name"]), r) for s in slices_of(report) for r in s["rows"]]
    entries += [(_("Confidence"), row["confidence"], row) for row in report["reliability"]]
    entries += [(_("Learning curve"), row["size"], row) for row in extras.get("curve", [])]
    if newest := extras.get("newest"):
        entries += [
            (_("On the newest documents"), newest["since"], newest),
            (_("On as many at random"), "", newest["control"]),
        ]
    yield [_("Breakdown"), _("Value"), _("Documents"), _("Accuracy"), _("Likely range"), ""]
    for title, name, row in entries:
        yield [title, name, row["count"], row["accuracy"], *row["interval"]]
