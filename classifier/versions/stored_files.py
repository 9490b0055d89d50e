"""The stored files of versions and reports: kept only while a row names them."""

import dataclasses
import json
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import IO, Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from classifier import storage
from classifier.errors import gettext_noop
from classifier.events import record
from classifier.jobs.failures import is_outage
from classifier.ml.evaluation.outcomes import Outcomes
from classifier.models import (
    Comparison,
    Evaluation,
    Event,
    Field,
    Job,
    Project,
    Version,
    WordCounts,
)
from classifier.projects.fields import remove_field

UNUSED_AGE = timedelta(days=1)


@dataclass
class NewFiles:
    field: Field
    names: list[str] = dataclasses.field(default_factory=list)

    def write(self, save: Callable[[IO[bytes]], object]) -> str:
        with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as file:
            save(file)
            file.seek(0)
            return self.keep(file)

    def keep(self, file: IO[bytes]) -> str:
        self.names.append(storage.store(self.field.project, file))
        return self.names[-1]


@contextmanager
def new_files(field: Field) -> Iterator[NewFiles]:
    """Files for rows that are saved inside the block. At its end, those with no row go."""
    files = NewFiles(field)
    try:
        yield files
    finally:
        # Without the database nothing is known to be unused, and `remove_unused` will see to it.
        with suppress(DatabaseError):
            delete_files(set(files.names) - _names_in_use(field.project))


@contextmanager
def taken_upload(job: Job) -> Iterator[None]:
    """The job's uploaded file goes when the block ends, unless a row or another worker needs it."""
    with new_files(job.field) as files:
        try:
            yield
        finally:
            error = sys.exception()
            runs_again = error and is_outage(error)
            mine = Job.objects.filter(pk=job.pk, attempt=job.attempt).exclude(state="queued")
            if not runs_again and mine.exists():
                files.names.append(job.arguments["file"])


def delete_files(names: Iterable[str | None]) -> None:
    """Once the transaction that deleted their rows has committed."""
    doomed = [name for name in names if name]

    def delete() -> None:
        for name in doomed:
            default_storage.delete(name)

    transaction.on_commit(delete, robust=True)


def remove_unused() -> None:
    """Delete the files that a killed job left behind."""
    old = timezone.now() - UNUSED_AGE
    for project in Project.objects.exclude(jobs__state__in=Job.OPEN):
        try:
            names = default_storage.listdir(str(project.pk))[1]
        except FileNotFoundError:
            continue
        stored = {f"{project.pk}/{name}" for name in names}
        unused = stored - _names_in_use(project) - _names_of_data(project)
        delete_files(name for name in unused if default_storage.get_modified_time(name) < old)


def _names_of_data(project: Project) -> set[str]:
    """Uploads, their reports, and the files that jobs keep for download."""
    rows = [
        *project.datasets.values_list("report", "files__file"),
        *project.jobs.values_list("result__download", "arguments__upload"),
    ]
    return {name for row in rows for name in row}


def _names_in_use(project: Project) -> set[str]:
    own = Q(field__project=project)
    evaluations = Evaluation.objects.filter(own)
    rows = [
        *Version.objects.filter(own).values_list("file", "check_file", "training_set_file"),
        *evaluations.values_list("outcomes_file"),
        *WordCounts.objects.filter(own).values_list("file"),
        *Comparison.objects.filter(own).values_list("old_file", "new_file"),
    ]
    batches = evaluations.values_list("row_files", flat=True)
    return {name for row in rows for name in row} | {n for files in batches for n, *_ in files}


def read_outcomes(name: str | None) -> Outcomes:
    with default_storage.open(name or "") as file:
        return Outcomes.load(file)


def read_rows(name: str) -> list[Any]:
    """One chunk of a batch evaluation: each row's number, title, text, labels, source and month."""
    with default_storage.open(name) as file:
        return json.load(file)


@transaction.atomic
def delete_field(field: Field, user: User | None) -> None:
    """Any but the first, with its labels, tags, jobs and versions, and their files."""
    project, files = field.project, _names_in_use(field.project)
    remove_field(field, user)
    delete_files(files - _names_in_use(project))


@transaction.atomic
def delete_evaluation(evaluation: Evaluation, user: User) -> None:
    delete_files([evaluation.outcomes_file.name, *(name for name, *_ in evaluation.row_files)])
    evaluation.delete()
    template = gettext_noop("Deleted the evaluation on %(name)s")
    record(evaluation.field, user, Event.Kind.VERSIONS, template, name=evaluation.name)
