"""Erasing what nobody can see: the rows of an import that stopped, or of an undone upload."""

from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, Model, OuterRef, Q, QuerySet
from django.utils import timezone

from classifier.bulk import BATCH_SIZE, erase_rows
from classifier.datasets.arriving_fields import take_back_fields
from classifier.datasets.uploads import discard_upload
from classifier.errors import UserError
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.models import Dataset, Document, Field, Job, Label, Project
from classifier.versions.stored_files import delete_files

# Imports, undoing and tidying take turns, so each sees a project's uploads at rest.
CONCURRENCY_KEY = "uploads-{project}"
TIDY = JobKind("tidy-uploads", concurrency_key=CONCURRENCY_KEY, housekeeping=True)
DRAFTS_KEPT = timedelta(days=7)


def erase_hidden(project: Project, progress: Progress) -> None:
    """Only a job with CONCURRENCY_KEY may call this."""
    for dataset in _unfinished().filter(project=project):
        _erase(dataset.repeats.all(), progress)
        _erase(dataset.documents.all(), progress)
        if dataset.state == Dataset.State.IMPORTING:
            with transaction.atomic():
                progress.hold()
                Label.objects.filter(pending_in=dataset).delete()
                Field.with_pending.filter(pending_in=dataset).delete()
                Dataset.objects.filter(pk=dataset.pk).update(state=Dataset.State.DRAFT)
                take_back_fields(project, None)
        else:
            with transaction.atomic():
                remove_files(dataset)


def remove_files(dataset: Dataset) -> None:
    """Its originals and its report, which quotes rows. The files' names stay."""
    delete_files([dataset.report.name, *dataset.files.values_list("file", flat=True)])
    dataset.files.update(file="")
    Dataset.objects.filter(pk=dataset.pk).update(report="")


def tidy_uploads(job: Job, progress: Progress) -> None:
    erase_hidden(job.project, progress)


def find_unfinished() -> None:
    """A periodic task, for the jobs that died for good and the drafts that nobody came back to."""
    at_rest = Project.objects.exclude(
        Exists(Job.objects.filter(project=OuterRef("pk"), state__in=Job.OPEN, kind=TIDY.name))
    )
    abandoned = _unfinished().exclude(job__state__in=Job.OPEN)
    for project in at_rest.filter(pk__in=abandoned.values("project")):
        start_job(TIDY, project, None)
    drafts = Dataset.objects.filter(kind=Dataset.Kind.UPLOAD, state=Dataset.State.DRAFT)
    for draft in drafts.filter(created_at__lt=timezone.now() - DRAFTS_KEPT):
        with suppress(UserError):
            discard_upload(draft)


def _unfinished() -> QuerySet[Dataset]:
    has_documents = Exists(Document.objects.filter(dataset=OuterRef("pk")))
    undone = Q(state=Dataset.State.UNDONE) & (has_documents | ~Q(report=""))
    return Dataset.objects.filter(Q(state=Dataset.State.IMPORTING) | undone)


def _erase(rows: QuerySet[Model], progress: Progress) -> None:
    while ids := list(rows.values_list("pk", flat=True)[:BATCH_SIZE]):
        with transaction.atomic():
            progress.hold()
            erase_rows(rows.model, ids)
