"""Asking for jobs. The row is the truth; the Celery message only wakes a worker."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from classifier.errors import gettext_noop
from classifier.models import Job, Project

logger = logging.getLogger(__name__)

STALE_AFTER = timedelta(seconds=20)
RESEND_AFTER = timedelta(seconds=10)
HOUSEKEEPING_KEPT = timedelta(days=1)
MAX_ATTEMPTS = 4


@dataclass(frozen=True)
class JobKind:
    """`name` is a key of `tasks.HANDLERS`. In `lane`, {project} stands for the project's id."""

    name: str
    title: str = ""
    queue: Job.Queue = Job.Queue.LONG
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
    if existing := same.first():
        return existing
    job.save()
    if not delay:
        transaction.on_commit(lambda: send_jobs(Job.objects.filter(pk=job.pk)), robust=True)
    return job


def cancel_job(job: Job) -> None:
    """A waiting job ends now. A running one stops at its next step."""
    row = Job.objects.filter(pk=job.pk)
    row.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED, ended_at=timezone.now())
    row.filter(state=Job.State.RUNNING).update(cancel_asked=True)


def send_jobs(jobs: QuerySet[Job]) -> None:
    """Wake a worker for each of these jobs that could start now."""
    from kombu.exceptions import KombuError

    busy_lanes = Job.objects.filter(state=Job.State.RUNNING).exclude(lane="").values("lane")
    due = jobs.filter(state=Job.State.QUEUED, due_at__lte=timezone.now())
    ready = list(due.exclude(lane__in=busy_lanes).order_by("pk").values_list("pk", "queue")[:500])
    if not ready:
        return
    app = import_string(settings.CELERY_APP)
    try:
        with app.connection_for_write(transport_options={"max_retries": 0}) as broker:
            for pk, queue in ready:
                app.send_task("run_job", [pk], queue=queue, connection=broker)
    except (KombuError, OSError) as error:
        logger.warning("The broker is out of reach (%s). Jobs wait.", type(error).__name__)
        return
    Job.objects.filter(pk__in=[pk for pk, _ in ready]).update(sent_at=timezone.now())


def release_stale_jobs() -> None:
    """Queue again the jobs whose worker has died, or end those that keep killing it."""
    now = timezone.now()
    stale = Job.objects.filter(state=Job.State.RUNNING, heartbeat_at__lt=now - STALE_AFTER)
    if not stale.exists():
        return
    stale.filter(cancel_asked=True).update(state=Job.State.CANCELLED, ended_at=now)
    stale.filter(attempt__gte=MAX_ATTEMPTS).update(
        state=Job.State.FAILED,
        ended_at=now,
        error_template=gettext_noop(
            "The worker stopped each time that it ran this job. It may be short of memory."
        ),
    )
    stale.update(state=Job.State.QUEUED, sent_at=None)


def resend_jobs() -> None:
    release_stale_jobs()
    unanswered = Q(sent_at=None) | Q(sent_at__lt=timezone.now() - RESEND_AFTER)
    send_jobs(Job.objects.filter(unanswered))


def forget_housekeeping() -> None:
    Job.objects.filter(title="", ended_at__lt=timezone.now() - HOUSEKEEPING_KEPT).delete()
