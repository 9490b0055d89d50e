"""Splitting a large job into parts that any worker may take."""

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

    The caller works on the parts too, so it needs no other worker and never holds one idle.
    When `job` runs a second time, it goes on with the parts of its first run.
    """
    parts = Job.objects.filter(parent=job, kind=kind.name).order_by("pk")
    with transaction.atomic():
        if not parts.exists():
            for values in arguments:
                part = queueing.new_job(kind, job.field, job.user, values)
                part.parent = job
                part.save()
    for _ in arguments[1:]:
        dispatch.wake(kind.queue)
    try:
        while _work_on(parts, handler, progress):
            pass
    except Exception as error:
        # The job's next run still needs the parts.
        if not is_outage(error) and Job.objects.filter(pk=job.pk, attempt=job.attempt).exists():
            for part in parts.filter(state__in=Job.OPEN):
                queueing.cancel_job(part)
        raise
    return list(parts.values_list("result", flat=True))


def _work_on(parts: QuerySet[Job], handler: Handler, progress: Progress) -> bool:
    """Run one waiting part, or wait a moment for the others. False once all are done."""
    rows = list(parts.defer("arguments", "result"))
    for part in rows:
        if part.state == Job.State.FAILED:
            raise UserError(part.error_template, **part.error_values)
        if part.state == Job.State.CANCELLED:
            raise Stopped
    if not any(part.is_open for part in rows):
        return False
    progress(sum(part.progress for part in rows) / len(rows))
    # The other workers begin with the first.
    for part in reversed(rows):
        is_due = part.state == Job.State.QUEUED and part.due_at <= timezone.now()
        if is_due and (claimed := runner.claim(part.pk)):
            runner.run(claimed, handler)
            return True
    workers.release_stale_jobs()
    time.sleep(WAIT_SECONDS)
    return True
