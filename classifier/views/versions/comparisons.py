from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.forms.versions import CompareForm, PickForm
from classifier.models import Field, Job, Role
from classifier.versions.evaluation import scored
from classifier.versions.evaluation.reports import counts_of, for_pages, label_rows
from classifier.versions.requests import TRAIN_ALL, start_comparison
from classifier.views.versions.matrix import change_matrix
from classifier.views.versions.report import PAGE_SIZE, page_of_labels, title_of


@field_view(Role.EDITOR)
@require_POST
def compare(request: Request, field: Field) -> HttpResponse:
    return redirect(start_comparison(field, request.user, **CompareForm(request.POST).checked()))


@field_view(Role.VIEWER)
def comparison_page(request: Request, field: Field, comparison_id: int) -> HttpResponse:
    comparison = get_object_or_404(field.comparisons, pk=comparison_id)
    report = for_pages(field, comparison.report)
    labels: list[dict[str, Any]] = [
        new | {"old": old, "change": _shown_change(old["f1"], new["f1"])}
        for old, new in zip(label_rows(report, "old"), label_rows(report, "new"), strict=True)
    ]
    before, after = counts_of(report["old"]), counts_of(report["new"])
    changes = {cell: after.get(cell, 0) - before.get(cell, 0) for cell in before | after}
    versions = field.versions.select_related("evaluation").defer("evaluation__report")
    context = {
        "comparison": comparison,
        "report": report,
        "address": comparison.get_absolute_url(),
        "old": versions.filter(number=comparison.old_number).first(),
        "new": versions.filter(number=comparison.new_number).first(),
        "change": _shown_change(report["old"]["accuracy"], report["new"]["accuracy"]),
        "labels": page_of_labels(request, sorted(labels, key=lambda label: label["change"])),
        "collapsed": [labels[column] for column in report["collapsed"]],
        "matrix": change_matrix(labels, changes, request.GET),
    }
    return render(request, "versions/comparison.html", context)


@field_view(Role.VIEWER)
def comparison_documents(request: Request, field: Field, comparison_id: int) -> HttpResponse:
    from classifier.versions.stored_files import read_outcomes

    comparison = get_object_or_404(field.comparisons, pk=comparison_id)
    asked = PickForm(request.GET).checked()
    old, new = read_outcomes(comparison.old_file.name), read_outcomes(comparison.new_file.name)
    rows = scored.mistakes_first(new, scored.changed_rows(old, new, scored.Pick(**asked)))
    page = Paginator(rows.tolist(), PAGE_SIZE).get_page(request.GET.get("page"))
    keys = new.keys[list(page)].tolist()
    texts = scored.document_texts(field, keys)
    report = for_pages(field, comparison.report)
    names = [label["name"] for label in report["labels"]]
    sides = {comparison.old_number: old, comparison.new_number: new}
    context = {
        "comparison": comparison,
        "title": _title(asked, report),
        "page": page,
        "rows": [
            (
                texts.get(key),
                [scored.answer_of(o, row, names) | {"by": n} for n, o in sides.items()],
            )
            for key, row in zip(keys, page, strict=True)
        ],
    }
    return render(request, "versions/report/scored.html", context)


def _shown_change(old: float, new: float) -> float:
    """The difference of the two as they are printed, so that a reader's own sum agrees."""
    return round((round(new * 100, 1) - round(old * 100, 1)) / 100, 3)


def _title(asked: dict[str, Any], report: dict[str, Any]) -> str:
    title = {"fixed": _("Fixed"), "broken": _("Broken")}.get(asked["show"])
    if not title:
        title = title_of(asked | {"slice": ""}, report)
        return title if asked["show"] == "all" else f"{_('The change in the matrix')} · {title}"
    if asked["true"] is None:
        return title
    return f"{title} · {report['labels'][asked['true']]['name']}"


@field_view(Role.VIEWER)
def ranking_page(request: Request, field: Field, job_id: int) -> HttpResponse:
    job = get_object_or_404(field.jobs, pk=job_id, kind=TRAIN_ALL.name, state=Job.State.DONE)
    ranking = job.result["ranking"]
    trained = field.versions.filter(number__in=[row["version"] for row in ranking])
    versions = {version.number: version for version in trained.select_related("evaluation")}
    rows = [
        row | {"version": versions[row["version"]]} for row in ranking if row["version"] in versions
    ]
    winner = versions.get(ranking[0]["version"])
    return render(request, "versions/ranking.html", {"rows": rows, "winner": winner})
