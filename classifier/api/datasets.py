from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Any, Literal

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from ninja import File, Form, Router, UploadedFile
from pydantic import BaseModel, Field

from classifier.api.base import (
    FILE,
    Call,
    In,
    Page,
    Paged,
    Started,
    Text,
    about,
    check_count,
    project_for,
)
from classifier.datasets import uploads
from classifier.datasets.arriving_fields import check_kind, with_fields
from classifier.datasets.importing import start_import
from classifier.datasets.kept_columns import start_taking_column
from classifier.datasets.tally import report_lines
from classifier.datasets.undoing import start_undo
from classifier.datasets.uploads import MAX_FILES, SHOWN_ROWS
from classifier.downloads import attachment
from classifier.files import Choices, preview
from classifier.files.columns.fields import column_and_kind
from classifier.files.lists import parse_label_names
from classifier.forms.datasets import uploaded_sources
from classifier.models import Dataset, Role

router = Router(tags=["Datasets"])


class Reading(BaseModel):
    """What is left out is found from the file. A column is its name, or its letter."""

    text: Text | None = None
    title: Text | None = None
    label: Text | None = None
    field: list[Text] = Field(
        default=[], description="COL[:KIND], once for each field. KIND is one, several or keywords."
    )
    header: bool | None = None
    sheet: Text | None = None
    encoding: Text | None = None
    day_first: bool | None = None
    lines: bool | None = Field(default=None, description="Whether a .txt has a document a line.")
    label_names: Text | None = Field(default=None, description="For label numbers: a name a line.")

    def choices(self) -> Choices:
        given = self.model_dump(include=set(Reading.model_fields) - {"field"})
        names = parse_label_names(self.label_names) if self.label_names else None
        fields = list(map(column_and_kind, self.field))
        return replace(Choices(**given), label_names=names, fields=fields)


class Upload(Reading):
    test: bool = Field(default=False, description="A test dataset is never trained on.")
    train: bool = Field(default=True, description="Train a version once labelled rows are in.")


class Importing(Started):
    dataset: int


class PreviewRow(BaseModel):
    title: str
    text: str
    labels: list[str]
    fields: dict[str, list[str]] = Field(description="The labels of the further fields.")


class FieldColumnOut(BaseModel):
    column: str
    kind: str = Field(description="one, several or keywords. Empty if the values will decide.")


class KeptColumn(In):
    column: Text
    kind: Literal["", "one", "several", "keywords"] = Field(
        default="", description="Left out, the values decide between one and several."
    )


class PreviewOut(BaseModel):
    format: str
    encoding: str
    sheets: list[str]
    header: bool
    columns: list[str]
    picked: dict[str, str]
    fields: list[FieldColumnOut] = Field(description="The columns that are read as fields.")
    offers: list[FieldColumnOut] = Field(description="Other columns that look like labels.")
    rows: list[PreviewRow]
    questions: list[str] = Field(description="What must be settled before it can be imported.")
    notes: list[str] = Field(description="What would be left out, or was decided.")


class FileOut(BaseModel):
    id: int
    name: str


class DatasetOut(BaseModel):
    id: int
    name: str
    kind: str
    state: str
    is_test: bool
    added: int
    repeated: int
    skipped: int
    notes: list[str] = Field(description="What else was left out of its files, or decided.")
    user: str | None
    files: list[FileOut]
    created_at: datetime


class RowOut(BaseModel):
    outcome: str = Field(description="skipped or repeated.")
    place: str
    number: int
    reason: str


def _out(dataset: Dataset) -> dict[str, Any]:
    files = [vars(file) for file in dataset.files.all()]
    notes = dataset.job.result.get("notes", []) if dataset.job else []
    return vars(dataset) | {
        "user": dataset.user and dataset.user.username,
        "files": files,
        "notes": notes,
    }


def _dataset(request: Call, slug: str, dataset_id: int, role: Role = Role.VIEWER) -> Dataset:
    return get_object_or_404(project_for(request, slug, role).datasets, pk=dataset_id)


@router.get("/projects/{slug}/datasets", response=Page[DatasetOut])
def list_datasets(request: Call, slug: str, paging: Paged) -> dict[str, Any]:
    datasets = project_for(request, slug, Role.VIEWER).datasets.select_related("user", "job")
    found, after = paging.of(datasets.prefetch_related("files"))
    return {"items": list(map(_out, found)), "next": after}


@router.post("/projects/{slug}/previews", response=PreviewOut)
def preview_file(
    request: Call, slug: str, file: File[UploadedFile], reading: Form[Reading]
) -> dict[str, Any]:
    """How a file would be read. Nothing is stored."""
    project = project_for(request, slug, Role.ADMIN)
    with about("file"), uploaded_sources([file]) as (source,):
        seen = preview(source, uploads.choices_for(project, source, reading.choices()))
    return vars(seen) | {
        "columns": [column.name for column in seen.columns],
        "fields": [vars(column) for column in seen.fields if column.column],
        "offers": list(map(vars, seen.offers)),
        "rows": [
            PreviewRow.model_validate(r, from_attributes=True) for r in seen.rows[:SHOWN_ROWS]
        ],
        "questions": [str(question.error) for question in seen.questions],
        "notes": list(map(str, seen.notes)),
    }


@router.post("/projects/{slug}/datasets", response={202: Importing})
def upload_dataset(
    request: Call, slug: str, file: File[list[UploadedFile]], upload: Form[Upload]
) -> dict[str, int]:
    """Import one file or several, in any format that the upload page takes."""
    project, user = project_for(request, slug, Role.ADMIN, starts_job=True), request.auth.user
    check_count(file, MAX_FILES, "file")
    with about("file"), uploaded_sources(file) as sources:
        choices = upload.choices()
        for source in sources:
            seen = preview(source, with_fields(project, choices))
            if seen.questions:
                raise seen.questions[0].error
            for column in seen.fields:
                check_kind(project, column)
        dataset = uploads.create_upload(project, user, sources, choices, is_test=upload.test)
    return {"job": start_import(dataset, user, train=upload.train).pk, "dataset": dataset.pk}


@router.post("/projects/{slug}/column-imports", response={202: Started})
def import_column(request: Call, slug: str, body: KeptColumn) -> dict[str, int]:
    """A column in the documents' `extra` tags them in the field of its name, which may be new."""
    project = project_for(request, slug, Role.ADMIN, starts_job=True)
    with about("column"):
        return {"job": start_taking_column(project, request.auth.user, body.column, body.kind).pk}


@router.get("/projects/{slug}/datasets/{id}", response=DatasetOut)
def get_dataset(request: Call, slug: str, id: int) -> dict[str, Any]:
    return _out(_dataset(request, slug, id))


@router.get("/projects/{slug}/datasets/{id}/rows", response=Page[RowOut])
def list_rows_not_added(request: Call, slug: str, id: int, paging: Paged) -> dict[str, Any]:
    """Each row that was skipped or repeated, with its number and the reason."""
    dataset, places = _dataset(request, slug, id), paging.places
    lines = []
    if dataset.report:
        with dataset.report.open() as stored:
            lines = list(report_lines(islice(stored, places.start, places.stop + 1)))
    after = str(places.stop) if len(lines) > paging.limit else None
    return {"items": list(map(vars, lines[: paging.limit])), "next": after}


@router.get("/projects/{slug}/datasets/{id}/files/{file_id}", openapi_extra=FILE)
def download_original(request: Call, slug: str, id: int, file_id: int) -> FileResponse:
    file = get_object_or_404(_dataset(request, slug, id).files.exclude(file=""), pk=file_id)
    return attachment(file.file.name or "", file.name)


@router.post("/projects/{slug}/datasets/{id}/undo", response={202: Started})
def undo_upload(request: Call, slug: str, id: int) -> dict[str, int]:
    """Its documents go, except those that editors have tagged since."""
    return {"job": start_undo(_dataset(request, slug, id, Role.ADMIN), request.auth.user).pk}
