"""Splitting a large job into subjobs that any worker may take."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from classifier.errors import UserError
from classifier.jobs import dispatch, queueing, runner, workers
from classifier.jobs.failures import is_outage
from classifier.jobs.queueing import JobKind
from classifier.jobs.runner import Handler, Progress, Stopped
from classifier.models import Job

WAIT_SECONDS = 0.1


def run_subjobs(
    job: Job,
    kind: JobKind,
    arguments: Sequence[Mapping[str, Any]],
    handler: Handler,
    progress: Progress,
) -> list[dict[str, Any]]:
    """Run a job of `kind` for each of `arguments`, and return their results in that order.

    The caller works on the subjobs too, so it needs no other worker and never holds one idle.
    When `job` runs a second time, it goes on with the subjobs of its first run.
    """
    subjobs = Job.objects.filter(parent=job, kind=kind.name).order_by("pk")
    with transaction.atomic():
        if not subjobs.exists():
            for values in arguments:
                subjob = queueing.new_job(kind, job.field, job.user, values)
                subjob.parent = job
                subjob.save()
    for _ in arguments[1:]:
        dispatch.wake(kind.queue)
    try:
        while _work_on(subjobs, handler, progress):
            pass
    except Exception as error:
        # The job's next run still needs the subjobs.
        if not is_outage(error) and Job.objects.filter(pk=job.pk, attempt=job.attempt).exists():
            for subjob in subjobs.filter(state__in=Job.OPEN):
                queueing.cancel_job(subjob)
        raise
    return list(subjobs.values_list("result", flat=True))


def _work_on(subjobs: QuerySet[Job], handler: Handler, progress: Progress) -> bool:
    """Run one waiting subjob, or wait a moment for the others. False once all are done."""
    rows = list(subjobs.defer("arguments", "result"))
    for subjob in rows:
        if subjob.state == Job.State.FAILED:
            raise UserError(subjob.error_template, **subjob.error_values)
        if subjob.state == Job.State.CANCELLED:
            raise Stopped
    if not any(subjob.is_open for subjob in rows):
        return False
    progress(sum(subjob.progress for subjob in rows) / len(rows))
    # The other workers begin with the first.
    for subjob in reversed(rows):
        is_due = subjob.state == Job.State.QUEUED and subjob.due_at <= timezone.now()
        if is_due and (claimed := runner.claim(subjob.pk)):
            runner.run(claimed, handler)
            return True
    workers.release_stale_jobs()
    time.sleep(WAIT_SECONDS)
    return True
