"""Asking for jobs. The row is the truth; the Celery message only wakes a worker."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Case, F, Q, When
from django.utils import timezone

from classifier.errors import gettext_noop
from classifier.models import Job, Project
from classifier.services import processes, waking

STALE_AFTER = timedelta(seconds=20)
HOUSEKEEPING_KEPT = timedelta(days=1)
MAX_DEATHS = 4
IS_PART = Case(When(parent=None, then=0), default=1)
IS_HOUSEKEEPING = Case(When(housekeeping=True, then=1), default=0)


@dataclass(frozen=True)
class JobKind:
    """`name` is a key of `tasks.HANDLERS`. In `lane`, {project} stands for the project's id."""

    name: str
    title: str = ""
    queue: Job.Queue = Job.Queue.SHORT
    lane: str = ""


def new_job(
    kind: JobKind, project: Project, user: User | None, arguments: Mapping[str, Any] | None = None
) -> Job:
    """A job that is not saved yet. A command runs one itself; all else calls `start_job`."""
    return Job(
        project=project,
        user=user,
        kind=kind.name,
        title=kind.title,
        housekeeping=not kind.title,
        queue=kind.queue,
        lane=kind.lane.format(project=project.pk),
        arguments=dict(arguments or {}),
    )


def start_job(
    kind: JobKind,
    project: Project,
    user: User | None,
    arguments: Mapping[str, Any] | None = None,
    *,
    delay: timedelta | None = None,
) -> Job:
    """Queue a job, or return the same one if it is still waiting its turn."""
    job = new_job(kind, project, user, arguments)
    job.due_at += delay or timedelta()
    waiting = Job.objects.filter(state=Job.State.QUEUED, lane=job.lane, due_at__lte=job.due_at)
    same = waiting.filter(project=project, user=user, kind=job.kind, arguments=job.arguments)
    with transaction.atomic(savepoint=False):
        # Locked, so that it cannot start before the caller's changes are there for it to see.
        if existing := same.select_for_update(skip_locked=True).first():
            return existing
        job.save()
    if not delay:
        transaction.on_commit(lambda: waking.wake(job.queue))
    return job


def cancel_job(job: Job) -> None:
    """A waiting job ends now. A running one stops at its next step."""
    row = Job.objects.filter(pk=job.pk)
    row.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED, ended_at=timezone.now())
    row.filter(state=Job.State.RUNNING).update(cancel_asked=True)


def startable_ids(queue: str) -> list[int]:
    """First the jobs that someone waits for, then housekeeping, then the parts of large jobs."""
    busy_lanes = Job.objects.filter(state=Job.State.RUNNING).exclude(lane="").values("lane")
    due = Job.objects.filter(state=Job.State.QUEUED, queue=queue, due_at__lte=timezone.now())
    in_order = due.exclude(lane__in=busy_lanes).order_by(IS_PART, IS_HOUSEKEEPING, "pk")
    return list(in_order.values_list("pk", flat=True)[:20])


def release_stale_jobs() -> None:
    """Queue again the jobs whose worker has died, or end those that keep killing it."""
    now = timezone.now()
    gone = Q(heartbeat_at__lt=now - STALE_AFTER) | Q(holder__in=processes.dead_names())
    stale = Job.objects.filter(gone, state=Job.State.RUNNING)
    if not stale.exists():
        return
    failed = {"state": Job.State.FAILED, "ended_at": now}
    stale.filter(cancel_asked=True).update(state=Job.State.CANCELLED, ended_at=now)
    stale.filter(in_command=True).update(
        **failed, error_template=gettext_noop("The command that ran this job was stopped.")
    )
    stale.filter(deaths__gte=MAX_DEATHS - 1).update(
        **failed,
        error_template=gettext_noop(
            "The worker stopped each time that it ran this job. It may be short of memory."
        ),
    )
    stale.filter(in_command=False).update(state=Job.State.QUEUED, deaths=F("deaths") + 1)


def forget_housekeeping() -> None:
    Job.objects.filter(housekeeping=True, ended_at__lt=timezone.now() - HOUSEKEEPING_KEPT).delete()
