"""What a Celery worker does: the handler of each kind of job, and the chores between jobs."""

import logging
import time
from collections.abc import Callable

from celery import shared_task
from django.db import close_old_connections

from classifier.services import erasing, jobs, running

logger = logging.getLogger(__name__)

HANDLERS: dict[str, running.Handler] = {}

# Seconds between runs. Every worker does them, so each must be safe to run twice at once.
CHORES: dict[Callable[[], object], int] = {
    jobs.resend_jobs: 1,
    erasing.erase_deleted_projects: 3,
    jobs.forget_housekeeping: 3600,
}


@shared_task(name="run_job")
def run_job(job_id: int) -> None:
    close_old_connections()
    if job := running.claim(job_id):
        running.run(job, HANDLERS[job.kind])


def do_chores_forever() -> None:
    due = dict.fromkeys(CHORES, 0.0)
    while True:
        for chore, seconds in CHORES.items():
            if time.monotonic() >= due[chore]:
                due[chore] = time.monotonic() + seconds
                try:
                    close_old_connections()
                    chore()
                except Exception:
                    logger.exception("The chore %s failed", chore.__name__)
        time.sleep(0.5)
