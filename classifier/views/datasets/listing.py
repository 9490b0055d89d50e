import shutil
import tempfile
from collections.abc import Iterator
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.html import format_html
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from classifier.access import Request, project_view
from classifier.datasets.conflicts import conflict_count, conflict_counts
from classifier.datasets.kept_columns import TAKE_COLUMN, label_like_columns, start_taking_column
from classifier.datasets.tally import first_skipped, report_lines
from classifier.datasets.undoing import start_undo, undo_result
from classifier.downloads import attachment
from classifier.forms.datasets import KeptColumnForm
from classifier.models import Job, Kind, Project, Role
from classifier.storage import scratch_folder
from classifier.tags.samples import can_train

SHOWN_SKIPPED = 20


@project_view(Role.VIEWER)
def dataset_list(request: Request, project: Project) -> HttpResponse:
    datasets = project.datasets.select_related("user", "job").prefetch_related("files")
    page = Paginator(datasets.order_by("-pk"), 50).get_page(request.GET.get("page"))
    return render(request, "datasets/list.html", {"page": page})


@project_view(Role.VIEWER)
def dataset_page(request: Request, project: Project, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(project.datasets, pk=dataset_id)
    if dataset.job and dataset.is_busy:
        return redirect(dataset.job)
    if not dataset.is_imported:
        return redirect("preview", project.slug, dataset.pk)
    skipped = []
    if dataset.skipped and dataset.report:
        with dataset.report.open() as lines:
            skipped = first_skipped(lines, SHOWN_SKIPPED)
    context = {
        "dataset": dataset,
        "skipped": skipped,
        "undone": undo_result(dataset),
        "conflicts": conflict_counts(project, dataset=dataset),
        "has_fields": len(project.all_fields) > 1,
        "kept_columns": label_like_columns(dataset) if request.role == Role.ADMIN else [],
        "kinds": Kind.choices,
        "needs_tags": not any(one.live_id or can_train(one) for one in project.all_fields),
    }
    return render(request, "datasets/dataset.html", context)


@project_view(Role.VIEWER)
def imported(request: Request, project: Project, dataset_id: int) -> HttpResponse:
    """Where a finished import leads: on to its training, or else to its report."""
    dataset = get_object_or_404(project.datasets, pk=dataset_id)
    training_id = dataset.job.result.get("training_job", 0) if dataset.job else 0
    training = project.jobs.filter(pk=training_id).first()
    if not training:
        return redirect(dataset)
    counts = {name: f"{getattr(dataset, name):,}" for name in ("added", "repeated", "skipped")}
    sentence = gettext(
        "Imported %(name)s: %(added)s added, %(repeated)s repeated, %(skipped)s skipped"
    )
    message = format_html(
        '{} · <a href="{}">{}</a>',
        sentence % {"name": dataset.name, **counts},
        dataset.get_absolute_url(),
        gettext("See the report"),
    )
    notes = dataset.job and dataset.job.result.get("notes")
    needs_a_look = dataset.skipped or dataset.model_tagged or notes or conflict_count(dataset)
    (messages.warning if needs_a_look else messages.success)(request, message)
    return redirect(training)


@project_view(Role.ADMIN)
@require_POST
def take_column(request: Request, project: Project) -> HttpResponse:
    asked = KeptColumnForm(request.POST).checked()
    return redirect(start_taking_column(project, request.user, asked["column"], asked["kind"]))


@project_view(Role.VIEWER)
def column_taken(request: Request, project: Project, job_id: int) -> HttpResponse:
    """Where making a field of a column leads: on to its training, or else to its documents."""
    done = project.jobs.filter(kind=TAKE_COLUMN.name, state=Job.State.DONE)
    result = get_object_or_404(done, pk=job_id).result
    said = gettext("Documents tagged in %(field)s: %(tagged)s.") % result
    if result["left"]:
        reason = gettext(
            "Left as they were, being tagged already or not fitting the field: %(left)s."
        )
        said += " " + reason % result
    (messages.warning if result["left"] else messages.success)(request, said)
    training = project.jobs.filter(pk=result.get("training_job", 0)).first()
    return redirect(training) if training else redirect("documents", request.field.address)


@project_view(Role.VIEWER)
def original(request: Request, project: Project, dataset_id: int, file_id: int) -> FileResponse:
    dataset = get_object_or_404(project.datasets, pk=dataset_id)
    file = get_object_or_404(dataset.files.exclude(file=""), pk=file_id)
    return attachment(file.file.name or "", file.name)


@project_view(Role.VIEWER)
def report(request: Request, project: Project, dataset_id: int) -> FileResponse:
    """Every row that was not added, with its number and the reason."""
    from classifier.files.writers.tables import write_table

    dataset = get_object_or_404(project.datasets.exclude(report=""), pk=dataset_id)
    outcomes = {"skipped": gettext("Skipped"), "repeated": gettext("Repeated")}
    header = [gettext("File"), gettext("Row"), gettext("Outcome"), gettext("Reason")]

    def rows() -> Iterator[list[Any]]:
        with dataset.report.open() as lines:
            for line in report_lines(lines):
                yield [line.place, line.number, outcomes[line.outcome], line.reason, line.start]

    # The response closes it, and that deletes it.
    content = tempfile.TemporaryFile()  # noqa: SIM115
    with scratch_folder() as folder:
        write_table(folder / "report.csv", [*header, gettext("Begins with")], rows())
        with (folder / "report.csv").open("rb") as written:
            shutil.copyfileobj(written, content)
    content.seek(0)
    return FileResponse(content, as_attachment=True, filename=f"report-{dataset.pk}.csv")


@project_view(Role.ADMIN)
@require_POST
def undo(request: Request, project: Project, dataset_id: int) -> HttpResponse:
    return redirect(start_undo(get_object_or_404(project.datasets, pk=dataset_id), request.user))
