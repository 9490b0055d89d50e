"""From a dropped file to a confirmed import."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from classifier.access import Request, project_view, site_admin_view
from classifier.datasets import uploads
from classifier.datasets.arriving_fields import check_kind, existing_field, is_up_for_naming
from classifier.datasets.importing import start_import
from classifier.datasets.tally import FieldTally, Tally, takes_several_labels, tally_rows
from classifier.datasets.uploads import MAX_FILES, SHOWN_ROWS
from classifier.errors import UserError, gettext_noop
from classifier.files.reading import preview
from classifier.files.rows import KEPT, Choices, Preview, Row
from classifier.forms.datasets import ReadingForm, UploadForm, spelt_label_names, uploaded_sources
from classifier.models import Dataset, DatasetFile, Kind, Project, Role
from classifier.projects.lifecycle import name_project
from classifier.views.middleware import translated

SHOWN_LABELS = 60
SHOWN_LABELS_AMONG_FIELDS = 12


@site_admin_view
@require_POST
def upload_new(request: Request) -> HttpResponse:
    return _receive(request, None)


@site_admin_view
@require_POST
def sample(request: Request) -> HttpResponse:
    dataset = uploads.create_sample(request.user, english="english" in request.POST)
    return redirect(start_import(dataset, request.user))


@project_view(Role.ADMIN)
def upload(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        return _receive(request, project)
    return render(request, "datasets/upload.html")


def _receive(request: Request, project: Project | None) -> HttpResponse:
    files = request.FILES.getlist("files")
    if len(files) > MAX_FILES:
        template = gettext_noop("Upload up to %(limit)s files at once, or zip them.")
        raise UserError(template, limit=MAX_FILES)
    with uploaded_sources(files) as sources:
        uploads.check_readable(sources)
        target = project or uploads.project_name_for(sources)
        dataset = uploads.create_upload(target, request.user, sources)
    return redirect("preview", dataset.project.slug, dataset.pk)


@project_view(Role.ADMIN)
def preview_page(request: Request, project: Project, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(project.datasets, pk=dataset_id)
    if dataset.is_imported or dataset.is_busy:
        return redirect(dataset)
    files = list(dataset.files.all()[:MAX_FILES])
    names = spelt_label_names(files[0].choices.get("label_names") if files else None)
    initial = {"project_name": project.name, "is_test": dataset.is_test, "label_names": names}
    form = UploadForm(request.POST or None, request.FILES or None, initial=initial)
    if form.is_valid():
        try:
            return _save(request, dataset, files, form)
        except UserError as error:
            form.add_error(None, translated(error))
    shown = [_previewed(file) for file in files]
    labels = {label for one in shown for row in one.get("rows", []) for label in row.labels}
    context = {
        "dataset": dataset,
        "form": form,
        "files": shown,
        "is_open": any(one["problems"] for one in shown),
        "has_labels": any(one.get("has_labels") for one in shown),
        "kinds": Kind.choices,
        "needs_names": bool(names or form.errors) or any(map(str.isdecimal, labels)),
    }
    return render(request, "datasets/preview.html", context)


@transaction.atomic
def _save(
    request: Request, dataset: Dataset, files: list[DatasetFile], form: UploadForm
) -> HttpResponse:
    names, choices = form.new_label_names(), {}
    for file in files:
        before = Choices(**file.choices)
        if "reset" in request.POST:
            before = Choices(label_names=before.label_names)
        after = ReadingForm(request.POST, prefix=str(file.pk)).changed(before)
        choices[file.pk] = after if names is None else replace(after, label_names=names or None)
    uploads.save_choices(dataset, choices, is_test=form.cleaned_data["is_test"])
    name = form.cleaned_data["project_name"]
    if name and name != request.project.name:
        name_project(request.project, request.user, name)
    if "confirm" in request.POST:
        return redirect(start_import(dataset, request.user))
    return redirect("preview", request.project.slug, dataset.pk)


def _previewed(file: DatasetFile) -> dict[str, Any]:
    choices, form = uploads.choices_of(file), ReadingForm(prefix=str(file.pk))
    try:
        with uploads.source_of(file) as source:
            seen = preview(source, choices)
        for column in seen.fields:
            check_kind(file.dataset.project, column)
    except UserError as error:
        form.show(choices, None)
        own = replace(choices, label_names=None, known_fields=None, fields=tuple(choices.fields))
        problems, has_choices = [translated(error)], own != Choices()
        return {"name": file.name, "form": form, "problems": problems, "has_choices": has_choices}
    form.show(choices, seen)
    rows, further = seen.rows[:SHOWN_ROWS], [column.name for column in seen.fields[1:]]
    return {
        "name": file.name,
        "form": form,
        "preview": seen,
        "problems": [translated(question.error) for question in seen.questions],
        "notes": list(map(translated, seen.notes)),
        "rows": rows,
        "has_labels": bool(seen.picked["label"] or seen.fields[1:]),
        "further": further,
        "offers": _offers(file.dataset.project, choices, seen),
        "lines": [
            (
                row,
                row.problem and translated(row.problem),
                [row.fields.get(name, []) for name in further],
            )
            for row in rows
        ],
        "has": {
            name: any(getattr(row, name) for row in rows)
            for name in ("title", "text", "labels", "date", "extra")
        },
        "own_columns": list(dict.fromkeys(name for row in seen.rows for name in row.extra)),
    }


def _offers(project: Project, choices: Choices, seen: Preview) -> list[dict[str, Any]]:
    """The columns that are further fields, or could be. The label's shows if it was one of them."""
    chosen = {column for column, kind in choices.fields if kind != KEPT}
    read = [one for one in seen.fields if not one.is_first or one.index in chosen]
    offers = []
    for column in sorted([*read, *seen.offers], key=lambda column: column.index):
        field = None if column.is_first else existing_field(project, column)
        kind = "" if field else column.kind
        offers.append(
            {
                "column": column,
                "field": field,
                "field_kind": field and field.kind.label,
                "kind": kind,
                "is_read": column in read,
                "shown": kind if column in read else KEPT,
            }
        )
    return offers


@project_view(Role.ADMIN)
def tally(request: Request, project: Project, dataset_id: int) -> HttpResponse:
    """The count per label. It reads far into the files, so the preview page loads it apart."""
    dataset = get_object_or_404(project.datasets, pk=dataset_id)
    try:
        with closing(_every_row(dataset)) as rows:
            counted = tally_rows(rows)
    except UserError as error:
        return render(request, "datasets/tally.html", {"problem": translated(error)})
    fields = [_field_tally(project, counted, one) for one in counted.fields.values() if one.labels]
    return render(request, "datasets/tally.html", {"tally": counted, "fields": fields})


def _field_tally(project: Project, tally: Tally, counted: FieldTally) -> dict[str, Any]:
    column, labels = counted.column, counted.labels.most_common()
    field = existing_field(project, column)
    is_alone = len(tally.fields) == len(project.all_fields) == 1
    shown = SHOWN_LABELS if len(tally.fields) == 1 else SHOWN_LABELS_AMONG_FIELDS
    kind = column.kind or (field.kind if field and field.multi_label else "")
    may_take_several = not field or takes_several_labels(field)
    name = field.name if field and not is_up_for_naming(field) else column.name
    return {
        "name": "" if is_alone else name,
        "labels": labels[:shown],
        "more": len(labels[shown:]),
        "unlabelled": tally.rows - tally.skipped - counted.labelled,
        "has_one_label": len(labels) == 1 and not (field and field.live_id),
        "rare": 0 if kind == Kind.KEYWORDS else sum(count < 5 for _, count in labels),
        "several": 0 if kind in (Kind.SEVERAL, Kind.KEYWORDS) else counted.several,
        "takes_several": not kind and may_take_several,
    }


def _every_row(dataset: Dataset) -> Generator[Row, None, None]:
    for file in dataset.files.all():
        yield from uploads.read_file(file)


@project_view(Role.ADMIN)
@require_POST
def discard(request: Request, project: Project, dataset_id: int) -> HttpResponse:
    project_went = uploads.discard_upload(get_object_or_404(project.datasets, pk=dataset_id))
    messages.info(request, gettext("The upload was discarded."))
    return redirect("projects") if project_went else redirect("datasets", project.slug)
