"""Asking for a batch evaluation: a version scored on a labelled file."""

import os
from dataclasses import asdict, replace
from typing import IO, Any

from django.contrib.auth.models import User
from django.db import transaction

from classifier.errors import gettext_noop
from classifier.files import Choices, Source
from classifier.models import Evaluation, Event, Job, Project
from classifier.queries.answers import get_version
from classifier.services import storage
from classifier.services.history import record
from classifier.services.jobs import JobKind, start_job
from classifier.services.running import Progress
from classifier.services.version_files import NewFiles, delete_files, taken_upload

EVALUATE = JobKind("evaluate", gettext_noop("Evaluating a version on a file"), queue=Job.Queue.LONG)
EVALUATE_PART = JobKind("evaluate-part", queue=Job.Queue.LONG)
# Such a file is scored in a second or two, and must not wait behind a training.
SMALL_FILE_BYTES = 4_000_000


def start_evaluation(
    project: Project,
    user: User,
    name: str,
    content: IO[bytes],
    number: int | None = None,
    choices: Choices | None = None,
) -> Job:
    """Without a number, the live version is scored."""
    is_small = content.seek(0, os.SEEK_END) < SMALL_FILE_BYTES
    content.seek(0)
    arguments = {
        "version": get_version(project, number).number,
        "name": name,
        "file": NewFiles(project).keep(content),
        "choices": asdict(choices or Choices()),
    }
    kind = replace(EVALUATE, queue=Job.Queue.SHORT) if is_small else EVALUATE
    return start_job(kind, project, user, arguments)


def run_evaluation(job: Job, progress: Progress) -> dict[str, Any]:
    asked = job.arguments
    with taken_upload(job), storage.local_path(asked["file"]) as path:
        source, choices = Source(asked["name"], path), Choices(**asked["choices"])
        return evaluate_source(source, choices, job, progress)


def evaluate_source(
    source: Source, choices: Choices, job: Job, progress: Progress
) -> dict[str, Any]:
    from classifier.services.review.batch import evaluate

    return evaluate(source, choices, job, progress)


def run_evaluation_part(job: Job, progress: Progress) -> dict[str, Any]:
    from classifier.services.review.batch_parts import answer_part

    return answer_part(job, progress)


@transaction.atomic
def delete_evaluation(evaluation: Evaluation, user: User) -> None:
    delete_files([evaluation.outcomes_file.name, *(name for name, *_ in evaluation.row_files)])
    evaluation.delete()
    template = gettext_noop("Deleted the evaluation on %(name)s")
    record(evaluation.project, user, Event.Kind.VERSIONS, template, name=evaluation.name)
