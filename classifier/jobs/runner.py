"""Running a job: claiming its row, keeping its heartbeat, and recording how it ended."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from django.db import Error as DatabaseError
from django.db import IntegrityError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from classifier.errors import UserError, gettext_noop
from classifier.jobs import queueing, workers
from classifier.jobs.failures import DISK_FULL, explain, is_outage
from classifier.models import Job

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.3
HEARTBEAT_SECONDS = 3
# A job that meets an outage waits a second longer each time: some seven minutes in all.
MAX_ATTEMPTS = 30

# The jobs that this process holds, so that a worker can hand them back when it is stopped.
_held: dict[int, Job] = {}


class Stopped(Exception):
    """The job was cancelled, or another worker has taken it over."""


@dataclass(frozen=True)
class Progress:
    """Call it between steps with the share done. It raises `Stopped` when the job must stop.

    It only notes the share, so it is cheap. The heartbeat thread writes it to the row.
    """

    job: Job
    start: float = 0
    end: float = 1

    def __call__(self, share: float) -> None:
        if self.job.cancel_asked:
            raise Stopped
        self.job.progress = self._of_whole(share)

    def part(self, start: float, end: float, step: str = "") -> "Progress":
        """Begin a step, and give the progress that runs from 0 to 1 within it."""
        self(start)
        self.job.step = step or self.job.step
        return replace(self, start=self._of_whole(start), end=self._of_whole(end))

    def hold(self) -> None:
        """Call it first in a transaction that must not write once another worker has the job."""
        if not _claimed_row(self.job).update(heartbeat_at=timezone.now()):
            raise Stopped

    def finish(self, result: dict[str, Any]) -> dict[str, Any]:
        """Mark the job done inside the transaction that makes its work visible.

        Then the work shows exactly once, even if the worker dies or has lost the job.
        """
        mine = _claimed_row(self.job).filter(cancel_asked=False)
        if not mine.update(**_done(result), ended_at=timezone.now()):
            raise Stopped
        return result

    def _of_whole(self, share: float) -> float:
        return self.start + (self.end - self.start) * min(max(float(share), 0), 1)


# A handler may run twice for one job. What it returns becomes the job's result.
Handler = Callable[[Job, Progress], dict[str, Any] | None]


def claim(job_id: int) -> Job | None:
    """Take a waiting job, unless another worker has it or its concurrency key is busy."""
    waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    try:
        with transaction.atomic():
            if not waiting.update(
                state=Job.State.RUNNING,
                attempt=F("attempt") + 1,
                heartbeat_at=timezone.now(),
                holder=workers.own_folder().name,
            ):
                return None
            return Job.objects.select_related("project", "field__project", "user").get(pk=job_id)
    except IntegrityError:
        return None


def claim_next(queue: str) -> Job | None:
    while ids := queueing.startable_ids(queue):
        if job := next(filter(None, map(claim, ids)), None):
            return job
    return None


def claim_new(job: Job) -> Job:
    """Save a new job as running in this process, once its concurrency key is free."""
    job.state, job.attempt = Job.State.RUNNING, 1
    job.in_command, job.holder = True, workers.own_folder().name
    while True:
        job.heartbeat_at = timezone.now()
        try:
            with transaction.atomic():
                job.save()
            return job
        except IntegrityError:
            workers.release_stale_jobs()
            time.sleep(TICK_SECONDS)


def run(job: Job, handler: Handler, on_tick: Callable[[Job], None] = lambda job: None) -> Job:
    """Run a claimed job to its end, and return its row as it then stands."""
    over = threading.Event()
    heart = threading.Thread(target=_beat, args=(job, over, on_tick), daemon=True)
    heart.start()
    _held[job.pk] = job
    outcome: dict[str, Any] = {"state": Job.State.CANCELLED}
    try:
        outcome = _done(handler(job, Progress(job)) or {})
    except Stopped:
        pass
    except Exception as error:
        outcome = _failed(job, error)
    finally:
        over.set()
        heart.join()
        _held.pop(job.pk, None)
        _record(job, outcome)
    return Job.objects.filter(pk=job.pk).first() or job


def hand_back_jobs() -> None:
    for job in list(_held.values()):
        _claimed_row(job).update(state=Job.State.QUEUED)


def _record(job: Job, outcome: dict[str, Any]) -> None:
    """If the database stays away, the job goes stale, and runs again."""
    if outcome["state"] != Job.State.QUEUED:
        outcome["ended_at"] = timezone.now()
    deadline = timezone.now() + workers.STALE_AFTER
    while True:
        try:
            _claimed_row(job).update(**outcome)
            return
        except DatabaseError as error:
            if not is_outage(error) or timezone.now() > deadline:
                raise
            connection.close()
            time.sleep(TICK_SECONDS)


def _claimed_row(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempt=job.attempt)


def _done(result: dict[str, Any]) -> dict[str, Any]:
    return {"state": Job.State.DONE, "progress": 1, "step": "", "result": result}


def _failed(job: Job, error: Exception) -> dict[str, Any]:
    reason = explain(error)
    # Nobody would see housekeeping fail, so nobody would try it again.
    waits_for_room = (
        reason and reason.template == DISK_FULL and job.housekeeping and not job.parent_id
    )
    if (is_outage(error) or waits_for_room) and not job.in_command and job.attempt < MAX_ATTEMPTS:
        logger.warning("Job %s (%s) met an outage (%s), and waits", job.pk, job.kind, error)
        again = timezone.now() + timedelta(seconds=job.attempt)
        return {"state": Job.State.QUEUED, "due_at": again}
    if not reason:
        logger.exception("Job %s (%s) failed", job.pk, job.kind)
        reason = UserError(
            gettext_noop("An unexpected error stopped the job (%(name)s). The log has more."),
            name=type(error).__name__,
        )
    return {
        "state": Job.State.FAILED,
        "error_template": reason.template,
        "error_values": reason.values,
    }


def _beat(job: Job, over: threading.Event, on_tick: Callable[[Job], None]) -> None:
    written, written_at = (job.progress, job.step), time.monotonic()
    while not over.wait(TICK_SECONDS):
        on_tick(job)
        now = (round(job.progress, 2), job.step)
        if now == written and time.monotonic() - written_at < HEARTBEAT_SECONDS:
            continue
        try:
            _claimed_row(job).update(progress=now[0], step=now[1], heartbeat_at=timezone.now())
            wanted = Job.objects.filter(pk=job.pk, attempt=job.attempt, cancel_asked=False)
            job.cancel_asked = not wanted.filter(state__in=["running", "done"]).exists()
            written, written_at = now, time.monotonic()
        except DatabaseError:
            connection.close()
    connection.close()
