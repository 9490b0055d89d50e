from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.forms.versions import EvaluateForm
from classifier.models import Evaluation, Field, Method, Role
from classifier.versions.evaluation.workbooks import download_predictions, download_report
from classifier.versions.requests import start_evaluation
from classifier.versions.stored_files import delete_evaluation
from classifier.views.versions.report import report_context, scored_page

# A larger workbook would keep the browser waiting. CSV has no such limit.
MOST_XLSX_ROWS = 50_000


@field_view(Role.VIEWER, to_post=Role.EDITOR)
def evaluation_list(request: Request, field: Field) -> HttpResponse:
    if request.method == "POST":
        form = EvaluateForm(request.POST, request.FILES)
        file, number = (form.checked()[name] for name in ("file", "version"))
        return redirect(
            start_evaluation(field, request.user, file.name, file, number, form.choices())
        )
    batches = field.evaluations.filter(method=Method.FILE).select_related("user")
    light = (
        batches.defer("report", "row_files").annotate(learnt=F("report__learnt")).order_by("-pk")
    )
    context = {
        "page": Paginator(light, 50).get_page(request.GET.get("page")),
        "versions": field.versions.usable().order_by("-number").values("pk", "number", "recipe"),
        "form": EvaluateForm(),
    }
    return render(request, "versions/evaluations.html", context)


@field_view(Role.VIEWER)
def evaluation_page(request: Request, field: Field, evaluation_id: int) -> HttpResponse:
    evaluation = _batch(field, evaluation_id)
    context = report_context(request, evaluation) | {
        "version": field.versions.filter(number=evaluation.version_number).first(),
        "fits_xlsx": evaluation.count <= MOST_XLSX_ROWS,
    }
    return render(request, "versions/evaluation.html", context)


@field_view(Role.VIEWER)
def evaluation_rows(request: Request, field: Field, evaluation_id: int) -> HttpResponse:
    return scored_page(request, _batch(field, evaluation_id))


@field_view(Role.VIEWER)
def evaluation_report(request: Request, field: Field, evaluation_id: int) -> HttpResponseBase:
    return download_report(_batch(field, evaluation_id))


@field_view(Role.VIEWER)
def evaluation_predictions(request: Request, field: Field, evaluation_id: int) -> HttpResponseBase:
    evaluation = _batch(field, evaluation_id)
    xlsx = request.GET.get("format") == "xlsx" and evaluation.count <= MOST_XLSX_ROWS
    return download_predictions(evaluation, "xlsx" if xlsx else "csv")


@field_view(Role.ADMIN)
@require_POST
def delete(request: Request, field: Field, evaluation_id: int) -> HttpResponse:
    delete_evaluation(_batch(field, evaluation_id), request.user)
    return redirect("evaluations", field.address)


def _batch(field: Field, evaluation_id: int) -> Evaluation:
    return get_object_or_404(field.evaluations, method=Method.FILE, pk=evaluation_id)
