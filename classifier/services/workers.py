"""Which workers are alive."""

import shutil
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from classifier.errors import gettext_noop
from classifier.models import Job, WorkerBeat
from classifier.services import jobs, processes

BEAT_SECONDS = 10
ALIVE_FOR = timedelta(seconds=3 * BEAT_SECONDS)
USUAL_WAIT = timedelta(seconds=5)
LEAST_FREE_BYTES = 100_000


def beat(queue: str) -> None:
    now = timezone.now()
    WorkerBeat.objects.update_or_create(
        process=processes.own_folder().name, defaults={"queue": queue, "beat_at": now}
    )
    WorkerBeat.objects.filter(beat_at__lt=now - ALIVE_FOR).delete()


def sign_off() -> None:
    WorkerBeat.objects.filter(process=processes.own_folder().name).delete()


def served_queues() -> set[str]:
    beats = WorkerBeat.objects.filter(beat_at__gte=timezone.now() - ALIVE_FOR)
    return set(beats.exclude(process__in=processes.dead_names()).values_list("queue", flat=True))


def hindrance(job: Job) -> str:
    """Why a job does not start, if that will not pass by itself. Its row cannot say so."""
    if job.state != Job.State.QUEUED or timezone.now() < job.due_at + USUAL_WAIT:
        return ""
    if shutil.disk_usage(settings.DATA_DIR).free < LEAST_FREE_BYTES:
        return gettext_noop("The disk is full. The job starts once there is room.")
    if job.queue not in served_queues():
        return gettext_noop("No worker is running. Ask whoever runs nbweb to start one.")
    return ""


def clear_up() -> None:
    """After the processes that died: their jobs, their beats, and last their scratch files."""
    dead = processes.dead_names()
    jobs.release_stale_jobs()
    for name in dead:
        WorkerBeat.objects.filter(process=name).delete()
        processes.remove_folder(name)
