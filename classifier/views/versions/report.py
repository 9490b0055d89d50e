"""What the report of a version and that of a batch evaluation share."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext

from classifier.access import Request
from classifier.forms.versions import PickForm
from classifier.models import Evaluation, Method
from classifier.versions.evaluation import scored
from classifier.versions.evaluation.reports import (
    confused_pairs,
    counts_of,
    for_pages,
    label_rows,
    titled_slices,
    yes_or_no,
)
from classifier.views.versions import charts
from classifier.views.versions.matrix import AT_A_GLANCE, matrix_of

PAIRS_SHOWN = 6
PAGE_SIZE = 50
LABELS_SHOWN = 150
ORDERS = ("precision", "recall", "f1", "support")


def report_context(request: Request, evaluation: Evaluation) -> dict[str, Any]:
    report, diagnostics = for_pages(request.field, evaluation.report), evaluation.diagnostics or {}
    labels = [row | {"table": yes_or_no(row, report["count"])} for row in label_rows(report)]
    order = request.GET.get("order", "support" if len(labels) > AT_A_GLANCE else "")
    sign = -1 if order == "support" else 1
    ordered = sorted(labels, key=lambda row: sign * row[order]) if order in ORDERS else labels
    shared = {
        "evaluation": evaluation,
        "report": report,
        "diagnostics": diagnostics,
        "address": evaluation.get_absolute_url(),
        "labels": page_of_labels(request, ordered),
        "order": order,
        "example": max(labels, key=lambda row: row["called"], default=None),
    }
    if report.get("keywords"):
        return shared
    return shared | {
        "commonest": [labels[column] for column in report["commonest"]],
        "matrix": matrix_of(labels, counts_of(report), request.GET, report["multi_label"]),
        "pairs": confused_pairs(report)[:PAIRS_SHOWN],
        "slices": [entry for entry in titled_slices(report) if len(entry["rows"]) > 1],
        "reliability": charts.reliability_chart(report["reliability"]),
        "calibration_points": f"{report['calibration_error'] * 100:.1f}",
        "curve": charts.curve_chart(diagnostics["curve"]) if diagnostics.get("curve") else None,
    }


def page_of_labels(request: Request, labels: list[dict[str, Any]]) -> Any:
    return Paginator(labels, LABELS_SHOWN).get_page(request.GET.get("page"))


def scored_page(request: Request, evaluation: Evaluation) -> HttpResponse:
    """The documents, or a file's rows, behind one number of the report."""
    from classifier.versions.stored_files import read_outcomes

    asked = PickForm(request.GET).checked()
    outcomes = read_outcomes(evaluation.outcomes_file.name)
    rows = scored.mistakes_first(outcomes, scored.Pick(**asked).rows(outcomes))
    page = Paginator(rows.tolist(), PAGE_SIZE).get_page(request.GET.get("page"))
    keys = outcomes.keys[list(page)].tolist()
    if evaluation.method == Method.FILE:
        texts = scored.row_texts(evaluation, keys)
    else:
        texts = scored.document_texts(request.field, keys)
    report = for_pages(request.field, evaluation.report)
    names = [label["name"] for label in report["labels"]]
    context = {
        "evaluation": evaluation,
        "title": title_of(asked, report),
        "page": page,
        "rows": [
            (texts.get(key), [scored.answer_of(outcomes, row, names)])
            for key, row in zip(keys, page, strict=True)
        ],
    }
    return render(request, "versions/report/scored.html", context)


def title_of(asked: dict[str, Any], report: dict[str, Any]) -> str:
    names = {
        side: report["labels"][asked[side]]["name"]
        for side in ("true", "said")
        if asked[side] is not None
    }
    wrong = asked["show"] == "wrong"
    if len(names) == 2:
        if asked["true"] == asked["said"]:
            return gettext("Rightly called %(true)s") % names
        return gettext("%(true)s taken for %(said)s") % names
    if "true" in names:
        if asked["show"] == "neither":
            return gettext("Rightly not called %(true)s") % names
        return (gettext("%(true)s, but missed") if wrong else gettext("Tagged %(true)s")) % names
    if names:
        return (gettext("Wrongly called %(said)s") if wrong else gettext("Called %(said)s")) % names
    if asked["slice"] == "confidence" and asked["code"] is not None:
        values = {"low": f"{asked['code'] / 10:.0%}", "high": f"{(asked['code'] + 1) / 10:.0%}"}
        return gettext("Answers with a confidence from %(low)s to %(high)s") % values
    for entry in titled_slices(report) if asked["slice"] else ():
        for row in entry["rows"]:
            if (entry["kind"], row["code"]) == (asked["slice"], asked["code"]):
                return f"{entry['title']} · {row['name']}"
    return gettext("All mistakes") if wrong else gettext("All that were scored")
