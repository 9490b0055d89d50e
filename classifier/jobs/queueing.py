"""Asking for jobs. The row is the truth; the Celery message only wakes a worker."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Case, When
from django.utils import timezone

from classifier.jobs import dispatch
from classifier.models import Field, Job, Project

HOUSEKEEPING_KEPT = timedelta(days=1)
IS_SUBJOB = Case(When(parent=None, then=0), default=1)
IS_HOUSEKEEPING = Case(When(housekeeping=True, then=1), default=0)


@dataclass(frozen=True)
class JobKind:
    """`name` is a key of `tasks.HANDLERS`. `concurrency_key` may hold {project} or {field}."""

    name: str
    title: str = ""
    queue: Job.Queue = Job.Queue.SHORT
    concurrency_key: str = ""
    # Nobody waits for such a job: no page lists it, and it starts after the others.
    housekeeping: bool = False


def new_job(
    kind: JobKind,
    on: Project | Field,
    user: User | None,
    arguments: Mapping[str, Any] | None = None,
) -> Job:
    """A job that is not saved yet. A command runs one itself; all else calls `start_job`."""
    field = on if isinstance(on, Field) else on.first_field
    return Job(
        project=field.project,
        field=field,
        user=user,
        kind=kind.name,
        title=kind.title,
        housekeeping=kind.housekeeping,
        queue=kind.queue,
        concurrency_key=kind.concurrency_key.format(project=field.project_id, field=field.pk),
        arguments=dict(arguments or {}),
    )


def start_job(
    kind: JobKind,
    on: Project | Field,
    user: User | None,
    arguments: Mapping[str, Any] | None = None,
    *,
    delay: timedelta | None = None,
    follows: Job | None = None,
) -> Job:
    """Queue a job, or return the same one if it is still waiting its turn."""
    job = new_job(kind, on, user, arguments)
    job.due_at += delay or timedelta()
    job.follows = follows
    waiting = Job.objects.filter(
        state=Job.State.QUEUED, concurrency_key=job.concurrency_key, due_at__lte=job.due_at
    )
    same = waiting.filter(field=job.field, user=user, kind=job.kind, arguments=job.arguments)
    with transaction.atomic(savepoint=False):
        # Locked, so that it cannot start before the caller's changes are there for it to see.
        if existing := same.select_for_update(skip_locked=True).first():
            return existing
        job.save()
    if not delay:
        transaction.on_commit(lambda: dispatch.wake(job.queue))
    return job


def cancel_job(job: Job) -> None:
    """A waiting job ends now. A running one stops at its next step."""
    row = Job.objects.filter(pk=job.pk)
    row.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED, ended_at=timezone.now())
    row.filter(state=Job.State.RUNNING).update(cancel_asked=True)


def startable_ids(queue: str) -> list[int]:
    """First the jobs that someone waits for, then housekeeping, then subjobs."""
    busy_keys = (
        Job.objects.filter(state=Job.State.RUNNING)
        .exclude(concurrency_key="")
        .values("concurrency_key")
    )
    due = Job.objects.filter(state=Job.State.QUEUED, queue=queue, due_at__lte=timezone.now())
    free = due.exclude(concurrency_key__in=busy_keys).exclude(follows__state__in=Job.OPEN)
    in_order = free.order_by(IS_SUBJOB, IS_HOUSEKEEPING, "pk")
    return list(in_order.values_list("pk", flat=True)[:20])


def forget_housekeeping() -> None:
    Job.objects.filter(housekeeping=True, ended_at__lt=timezone.now() - HOUSEKEEPING_KEPT).delete()
