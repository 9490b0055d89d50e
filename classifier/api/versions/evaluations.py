from datetime import datetime
from typing import Any

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from ninja import File, Form, Router, UploadedFile
from pydantic import BaseModel, Field

from classifier.api.base import FILE, Call, Id, Page, Paged, Started, about, field_for
from classifier.api.datasets import Reading
from classifier.api.versions.reports import Report, report_out
from classifier.models import Evaluation, Role
from classifier.models.evaluations import Method
from classifier.versions import requests, stored_files
from classifier.versions.evaluation.workbooks import download_predictions, download_report

router = Router(tags=["Evaluations"])


class Evaluating(Reading):
    version: Id | None = Field(default=None, description="By default, the live one.")


class EvaluationOut(BaseModel):
    id: int
    name: str
    version: int
    count: int
    accuracy: float
    macro_f1: float
    created_at: datetime


def _batch(request: Call, slug: str, evaluation_id: int, role: Role = Role.VIEWER) -> Evaluation:
    field = field_for(request, slug, role)
    return get_object_or_404(field.evaluations, method=Method.FILE, pk=evaluation_id)


@router.get("/projects/{slug}/evaluations", response=Page[EvaluationOut])
def list_evaluations(request: Call, slug: str, paging: Paged) -> dict[str, Any]:
    batches = field_for(request, slug, Role.VIEWER).evaluations.filter(method=Method.FILE)
    found, after = paging.of(batches.defer("report"))
    return {"items": [vars(one) | {"version": one.version_number} for one in found], "next": after}


@router.post("/projects/{slug}/evaluations", response={202: Started})
def evaluate_file(
    request: Call, slug: str, file: File[UploadedFile], asked: Form[Evaluating]
) -> dict[str, int]:
    """Score a version on a labelled file. The job's result has the id of the `evaluation`."""
    field = field_for(request, slug, Role.EDITOR, starts_job=True)
    with about("label_names"):
        choices = asked.choices()
    with about("version"):
        user, name = request.auth.user, str(file)
        job = requests.start_evaluation(field, user, name, file, asked.version, choices)
    return {"job": job.pk}


@router.get("/projects/{slug}/evaluations/{id}", response=Report)
def get_evaluation(request: Call, slug: str, id: int) -> dict[str, Any]:
    return report_out(_batch(request, slug, id))


@router.get("/projects/{slug}/evaluations/{id}/predictions", openapi_extra=FILE)
def get_predictions(request: Call, slug: str, id: int) -> FileResponse:
    """Each row with the version's answer, as CSV."""
    return download_predictions(_batch(request, slug, id), "csv")


@router.get("/projects/{slug}/evaluations/{id}/workbook", openapi_extra=FILE)
def download_evaluation_workbook(request: Call, slug: str, id: int) -> FileResponse:
    return download_report(_batch(request, slug, id))


@router.delete("/projects/{slug}/evaluations/{id}", response={204: None})
def delete_evaluation(request: Call, slug: str, id: int) -> None:
    stored_files.delete_evaluation(_batch(request, slug, id, Role.ADMIN), request.auth.user)
