"""Which worker processes are alive, and clearing up after those that died."""

import atexit
import shutil
import threading
import time
import uuid
from contextlib import suppress
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import locks
from django.db.models import F, Q
from django.utils import timezone

from classifier.errors import gettext_noop
from classifier.models import Job, WorkerBeat

BEAT_SECONDS = 10
ALIVE_FOR = timedelta(seconds=3 * BEAT_SECONDS)
USUAL_WAIT = timedelta(seconds=5)
LEAST_FREE_BYTES = 100_000

STRAY_SECONDS = 24 * 3600
_starting = threading.Lock()

# A heartbeat's timeout. Nothing else shows that a worker on another machine has died.
STALE_AFTER = timedelta(seconds=20)
MAX_DEATHS = 4


def beat(queue: str) -> None:
    now = timezone.now()
    WorkerBeat.objects.update_or_create(
        process=own_folder().name, defaults={"queue": queue, "beat_at": now}
    )
    WorkerBeat.objects.filter(beat_at__lt=now - ALIVE_FOR).delete()


def sign_off() -> None:
    WorkerBeat.objects.filter(process=own_folder().name).delete()


def served_queues() -> set[str]:
    beats = WorkerBeat.objects.filter(beat_at__gte=timezone.now() - ALIVE_FOR)
    return set(beats.exclude(process__in=dead_names()).values_list("queue", flat=True))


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
    """After the processes that died: their jobs, their heartbeats, and last their scratch files."""
    dead = dead_names()
    release_stale_jobs()
    for name in dead:
        WorkerBeat.objects.filter(process=name).delete()
        remove_folder(name)


def own_folder() -> Path:
    """This process's scratch folder. Its name is the name of the process."""
    with _starting:
        return _register()[0]


def dead_names() -> list[str]:
    root = Path(settings.FILE_UPLOAD_TEMP_DIR)
    # The folder is made once the lock is held, so one that is just starting is not among them.
    folders = [path.with_suffix("") for path in root.glob("*.lock")]
    return [folder.name for folder in folders if folder.is_dir() and _is_unlocked(folder)]


def remove_folder(name: str) -> None:
    folder = Path(settings.FILE_UPLOAD_TEMP_DIR, name)
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        folder.with_suffix(".lock").unlink()


def remove_strays() -> None:
    """Delete old scratch files outside any process's folder, such as a broken-off upload."""
    for path in Path(settings.FILE_UPLOAD_TEMP_DIR).iterdir():
        with suppress(OSError):
            is_owned = path.with_suffix(".lock").exists() and path.with_suffix("").is_dir()
            if not is_owned and path.stat().st_mtime < time.time() - STRAY_SECONDS:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


@cache
def _register() -> tuple[Path, IO[bytes]]:
    folder = Path(settings.FILE_UPLOAD_TEMP_DIR, uuid.uuid4().hex)
    lock = folder.with_suffix(".lock").open("wb")
    locks.lock(lock, locks.LOCK_EX)
    folder.mkdir()
    # Last in, first out: Windows cannot delete an open file.
    atexit.register(remove_folder, folder.name)
    atexit.register(lock.close)
    return folder, lock


def _is_unlocked(folder: Path) -> bool:
    with suppress(OSError), folder.with_suffix(".lock").open("rb") as lock:
        return locks.lock(lock, locks.LOCK_SH | locks.LOCK_NB)
    return False


def release_stale_jobs() -> None:
    """Queue again the jobs whose worker has died, or end those that keep killing it."""
    now = timezone.now()
    gone = Q(heartbeat_at__lt=now - STALE_AFTER) | Q(holder__in=dead_names())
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
