"""Erasing deleted projects, a little at a time, so that nobody waits for the database."""

import time
from contextlib import suppress

from django.core.files.storage import default_storage
from django.db import transaction

from classifier.models import Document, Job, Project
from classifier.services.bulk import BATCH_SIZE, erase_rows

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
    if ids := list(project.documents.values_list("pk", flat=True)[:BATCH_SIZE]):
        erase_rows(Document, ids)
    elif ids := list(project.events.values_list("pk", flat=True)[:BATCH_SIZE]):
        project.events.filter(pk__in=ids).only("pk").delete()
    return bool(ids)
