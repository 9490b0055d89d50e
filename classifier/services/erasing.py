"""Erasing deleted projects, a little at a time, so that nobody waits for the database."""

import time
from contextlib import suppress

from django.core.files.storage import default_storage
from django.db import transaction

from classifier.models import Job, Project
from classifier.services.bulk import BATCH_SIZE

SLICE_SECONDS = 2


def erase_deleted_projects() -> None:
    deadline = time.monotonic() + SLICE_SECONDS
    for project in Project.with_deleted.filter(deleted=True).exclude(jobs__state=Job.State.RUNNING):
        while _erase_a_batch(project):
            if time.monotonic() > deadline:
                return
        with suppress(FileNotFoundError):
            for name in default_storage.listdir(str(project.pk))[1]:
                default_storage.delete(f"{project.pk}/{name}")
        project.delete()


@transaction.atomic
def _erase_a_batch(project: Project) -> bool:
    for rows in (project.documents, project.events):
        if ids := list(rows.values_list("pk", flat=True)[:BATCH_SIZE]):
            rows.filter(pk__in=ids).only("pk").delete()
            return True
    return False
