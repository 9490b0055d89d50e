from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Router
from pydantic import BaseModel, Field

from classifier.api.base import Call, Id, In, Started, about, field_for
from classifier.models import Role
from classifier.predictions.answers import get_version
from classifier.versions import requests
from classifier.versions.evaluation.reports import label_rows

router = Router(tags=["Versions"])


class Pair(In):
    old: Id
    new: Id


class LabelChange(BaseModel):
    old_f1: float
    new_f1: float


class ComparisonOut(BaseModel):
    old: int
    new: int
    verdict: str = Field(description="Of the new one: better, worse, close or too-few.")
    method: str
    old_accuracy: float
    new_accuracy: float
    labels: dict[str, LabelChange]


@router.post("/projects/{slug}/comparisons", response={202: Started})
def compare_versions(request: Call, slug: str, body: Pair) -> dict[str, int]:
    """The job's result has the id of the `comparison`."""
    field = field_for(request, slug, Role.EDITOR, starts_job=True)
    for side, number in body:
        with about(side):
            get_version(field, number)
    return {"job": requests.start_comparison(field, request.auth.user, body.old, body.new).pk}


@router.get("/projects/{slug}/comparisons/{id}", response=ComparisonOut)
def get_comparison(request: Call, slug: str, id: int) -> dict[str, Any]:
    comparison = get_object_or_404(field_for(request, slug, Role.VIEWER).comparisons, pk=id)
    report = comparison.report
    sides = zip(label_rows(report, "old"), label_rows(report, "new"), strict=True)
    return vars(comparison) | {
        "old": comparison.old_number,
        "new": comparison.new_number,
        "old_accuracy": report["old"]["accuracy"],
        "new_accuracy": report["new"]["accuracy"],
        "labels": {old["name"]: {"old_f1": old["f1"], "new_f1": new["f1"]} for old, new in sides},
    }
