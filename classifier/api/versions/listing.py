from datetime import datetime
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Any

from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from ninja import File, Router, UploadedFile
from pydantic import BaseModel, Field

from classifier.api.base import FILE, Call, In, Page, Paged, Started, about, field_for
from classifier.api.versions.reports import Report, report_out
from classifier.downloads import download
from classifier.ml.recipes.registry import RECIPES
from classifier.models import Evaluation, Role, Version
from classifier.predictions import answers
from classifier.predictions.accuracy import blind_accuracy
from classifier.versions import promotion, pruning, requests
from classifier.versions.evaluation import scored
from classifier.versions.evaluation.advice import advice_for
from classifier.versions.evaluation.workbooks import download_predictions, download_report

if TYPE_CHECKING:
    Recipe = str
else:
    Recipe = StrEnum("Recipe", {name: name for name in RECIPES})


router = Router(tags=["Versions"])


class Training(In):
    recipe: Recipe | None = Field(default=None, description="By default, the project's.")
    holdout: float | None = Field(
        default=None, ge=requests.SMALLEST_SHARE, le=requests.LARGEST_SHARE
    )
    seed: int | None = Field(default=None, ge=0, lt=2**31)
    top_words: int | None = Field(default=None, ge=1, lt=2**31, description="For Bayes.")
    k: float | None = Field(
        default=None, ge=requests.SMALLEST_K, le=requests.LARGEST_K, description="For Bayes."
    )


class Promotion(In):
    pin: bool = Field(default=False, description="Keep it live until the pin is lifted.")


class VersionOut(BaseModel):
    number: int
    recipe: str
    live: bool
    waiting: bool = Field(description="For an admin to promote or decline it.")
    reason: str = Field(description="Why it went live, or did not.")
    automatic: bool
    kept: bool = Field(description="It is never pruned.")
    pruned: bool = Field(description="Its model is gone, and only its report is left.")
    document_count: int
    accuracy: float | None
    interval: list[float] | None = Field(description="The accuracy's likely range (95%).")
    too_few: bool = Field(description="Scored on under 100 stories, so that the range is wide.")
    created_at: datetime


class VersionWithReport(VersionOut):
    report: Report | None
    advice: list[str]


class Accuracy(BaseModel):
    right: int
    checked: int
    accuracy: float | None
    interval: list[float] = Field(description="Wilson's 95% interval.")


class Scored(BaseModel):
    document: int
    true: list[str]
    said: list[str]
    confidence: float
    right: bool


def _out(version: Version) -> dict[str, Any]:
    evaluation = version.evaluation
    return vars(version) | {
        "live": version.is_live,
        "pruned": not version.file,
        "reason": version.reason,
        "accuracy": evaluation and evaluation.accuracy,
        "interval": evaluation and evaluation.interval,
        "too_few": not evaluation or evaluation.too_few,
    }


def _version(request: Call, slug: str, number: int, role: Role) -> Version:
    return get_object_or_404(field_for(request, slug, role).versions, number=number)


def _evaluation(request: Call, slug: str, number: int) -> Evaluation:
    if evaluation := _version(request, slug, number, Role.VIEWER).evaluation:
        return evaluation
    raise Http404


@router.get("/projects/{slug}/versions", response=Page[VersionOut])
def list_versions(request: Call, slug: str, paging: Paged) -> dict[str, Any]:
    every = field_for(request, slug, Role.VIEWER).versions.select_related("evaluation")
    found, after = paging.of(every.defer("evaluation__report", "evaluation__diagnostics"))
    return {"items": list(map(_out, found)), "next": after}


@router.get("/projects/{slug}/accuracy", response=Accuracy)
def measure_accuracy(request: Call, slug: str) -> dict[str, Any]:
    """Of the live version, on the latest blind tags. `next` with the queue `measure` adds more."""
    blind = blind_accuracy(field_for(request, slug, Role.VIEWER))
    return {name: getattr(blind, name) for name in Accuracy.model_fields}


@router.post("/projects/{slug}/versions", response={202: Started})
def train_version(request: Call, slug: str, body: Training = Training()) -> dict[str, int]:
    """The job's result has the new `version`, and whether it went `live`."""
    field = field_for(request, slug, Role.ADMIN, starts_job=True)
    return {"job": requests.start_training(field, request.auth.user, **body.given()).pk}


@router.post("/projects/{slug}/rankings", response={202: Started})
def train_every_recipe(request: Call, slug: str) -> dict[str, int]:
    """The job's result ranks them."""
    field = field_for(request, slug, Role.ADMIN, starts_job=True)
    return {"job": requests.start_training_all(field, request.auth.user).pk}


@router.post("/projects/{slug}/uploaded-versions", response={202: Started})
def upload_version(request: Call, slug: str, file: File[UploadedFile]) -> dict[str, int]:
    field = field_for(request, slug, Role.ADMIN, starts_job=True)
    with about("file"):
        job = requests.start_upload(field, request.auth.user, str(file), file.size or 0, file)
    return {"job": job.pk}


@router.get("/projects/{slug}/versions/{number}", response=VersionWithReport)
def get_version(request: Call, slug: str, number: int) -> dict[str, Any]:
    version = _version(request, slug, number, Role.VIEWER)
    report = version.evaluation and report_out(version.evaluation)
    return _out(version) | {
        "report": report,
        "advice": [one.text for one in advice_for(version, own_names=True)],
    }


@router.get("/projects/{slug}/versions/{number}/documents", response=Page[Scored])
def list_scored_documents(request: Call, slug: str, number: int, paging: Paged) -> dict[str, Any]:
    """Those behind its report, as they were then. The most confident mistake comes first."""
    from classifier.versions.stored_files import read_outcomes

    evaluation = _evaluation(request, slug, number)
    outcomes = read_outcomes(evaluation.outcomes_file.name)
    names = [label["name"] for label in evaluation.report["labels"]]
    rows = scored.mistakes_first(outcomes, scored.Pick().rows(outcomes)).tolist()
    items = [
        scored.answer_of(outcomes, row, names) | {"document": int(outcomes.keys[row])}
        for row in rows[paging.places]
    ]
    return {"items": items, "next": str(end) if (end := paging.places.stop) < len(rows) else None}


@router.get("/projects/{slug}/versions/{number}/workbook", openapi_extra=FILE)
def download_version_workbook(request: Call, slug: str, number: int) -> FileResponse:
    return download_report(_evaluation(request, slug, number))


@router.get("/projects/{slug}/versions/{number}/predictions", openapi_extra=FILE)
def download_version_predictions(request: Call, slug: str, number: int) -> FileResponse:
    """As CSV: each document that it was scored on, with its tags and the answer."""
    return download_predictions(_evaluation(request, slug, number), "csv")


@router.get("/projects/{slug}/versions/{number}/file", openapi_extra=FILE)
def download_version(request: Call, slug: str, number: int) -> FileResponse:
    """One file, which `TextClassifier.load` opens."""
    from classifier.versions.transfer import write_download

    version = _version(request, slug, number, Role.VIEWER)
    version = answers.get_version(version.field, number)
    return download(f"{slug}-v{number}.nbweb", partial(write_download, version))


@router.post("/projects/{slug}/versions/{number}/promote", response=VersionOut)
def promote_version(
    request: Call, slug: str, number: int, body: Promotion = Promotion()
) -> dict[str, Any]:
    """Make it live. Retraining then leaves it alone. Going back to an older version pins it."""
    version = _version(request, slug, number, Role.ADMIN)
    promotion.make_live(version, request.auth.user, pin=body.pin)
    return _out(_version(request, slug, number, Role.ADMIN))


@router.post("/projects/{slug}/versions/{number}/decline", response={204: None})
def decline_version(request: Call, slug: str, number: int) -> None:
    promotion.decline(_version(request, slug, number, Role.ADMIN), request.auth.user)


@router.put("/projects/{slug}/versions/{number}/keep", response={204: None})
def keep_version(request: Call, slug: str, number: int) -> None:
    """Never prune it."""
    pruning.keep_version(_version(request, slug, number, Role.ADMIN), request.auth.user, True)


@router.delete("/projects/{slug}/versions/{number}/keep", response={204: None})
def stop_keeping_version(request: Call, slug: str, number: int) -> None:
    pruning.keep_version(_version(request, slug, number, Role.ADMIN), request.auth.user, False)


@router.delete("/projects/{slug}/versions/{number}", response={204: None})
def delete_version(request: Call, slug: str, number: int) -> None:
    """With its model and its report. The live version cannot be deleted."""
    pruning.delete_version(_version(request, slug, number, Role.ADMIN), request.auth.user)


@router.delete("/projects/{slug}/pin", response={204: None})
def lift_pin(request: Call, slug: str) -> None:
    promotion.unpin(field_for(request, slug, Role.ADMIN), request.auth.user)
