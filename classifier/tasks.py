"""What a Celery worker does: the handler of each kind of job, and the chores between jobs."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from celery import shared_task
from django.db import close_old_connections, connection

from classifier.services import (
    auto_tagging,
    classifying_files,
    delivering,
    erasing,
    erasing_documents,
    evaluations,
    exports,
    fetching,
    holds,
    importing,
    jobs,
    leftovers,
    processes,
    ranking,
    retraining,
    running,
    scoring,
    selections,
    semantic,
    submissions,
    training,
    undoing,
    undoing_uploads,
    version_files,
    versions,
    word_counts,
    workers,
)
from classifier.services.failures import explain

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.5
# A place for each job that this process may run at once.
_places = threading.Semaphore(0)
_quiet_until: dict[tuple[str, type], float] = {}

HANDLERS: dict[str, running.Handler] = {
    importing.IMPORT.name: importing.import_dataset,
    undoing_uploads.UNDO.name: undoing_uploads.undo_upload,
    erasing_documents.ERASE.name: erasing_documents.erase_document,
    leftovers.TIDY.name: leftovers.tidy_uploads,
    exports.EXPORT.name: exports.export_documents,
    classifying_files.CLASSIFY_FILE.name: classifying_files.classify_file,
    scoring.SCORE.name: scoring.score,
    scoring.SCORE_PART.name: scoring.score_part,
    ranking.RANK.name: ranking.rank,
    selections.CHANGE.name: selections.run_change,
    undoing.UNDO.name: undoing.run_undo,
    word_counts.COUNTING.name: word_counts.count_words,
    semantic.TURN_ON.name: semantic.turn_on,
    auto_tagging.REVIEW.name: auto_tagging.review,
    "deliver": delivering.deliver,
    "fetch_feed": fetching.fetch_feed,
    training.TRAIN.name: training.run_training,
    training.TRAIN_ALL.name: training.run_training_all,
    training.EXTRAS.name: training.run_extras,
    versions.COMPARE.name: versions.run_comparison,
    versions.UPLOAD.name: versions.run_upload,
    evaluations.EVALUATE.name: evaluations.run_evaluation,
    evaluations.EVALUATE_PART.name: evaluations.run_evaluation_part,
}

# Seconds between runs. Each network worker does them, so each must be safe to run twice at once.
CHORES: dict[Callable[[], object], float] = {
    processes.remove_strays: 3600,
    retraining.retrain_projects: 2,
    auto_tagging.start_due_reviews: 2,
    delivering.start_due_deliveries: 1,
    delivering.forget_old_deliveries: 600,
    fetching.start_due_fetches: 5,
    erasing.erase_deleted_projects: 3,
    leftovers.find_leftovers: 30,
    exports.forget_downloads: 3600,
    jobs.forget_housekeeping: 3600,
    holds.forget_expired: 3600,
    submissions.forget_submissions: 60,
    version_files.remove_leftovers: 6 * 3600,
}


@shared_task(name="take_jobs")
def take_jobs(queue: str) -> None:
    """Run the queue's waiting jobs until there are none, unless every place is taken."""
    if not _places.acquire(blocking=False):
        return
    try:
        while job := running.claim_next(queue):
            running.run(job, HANDLERS[job.kind])
    except Exception as error:
        _log(error, "Taking jobs")
    finally:
        _places.release()
        connection.close()


def watch_forever(queue: str, threads: int) -> None:
    """Show that the worker lives, and find the jobs that are delayed, released or unannounced."""
    _places.release(threads)
    pool = ThreadPoolExecutor(threads + 1)

    def look_for_jobs() -> None:
        for _ in jobs.startable_ids(queue)[:threads]:
            pool.submit(take_jobs.run, queue)

    beat = partial(workers.beat, queue)
    repeat_forever({beat: workers.BEAT_SECONDS, workers.clear_up: 2, look_for_jobs: 0})


def repeat_forever(chores: Mapping[Callable[[], object], float]) -> None:
    due = dict.fromkeys(chores, 0.0)
    while True:
        for chore, seconds in chores.items():
            if time.monotonic() < due[chore]:
                continue
            due[chore] = time.monotonic() + seconds
            try:
                close_old_connections()
                chore()
            except Exception as error:
                _log(error, "A chore")
        time.sleep(TICK_SECONDS)


def _log(error: Exception, doing: str) -> None:
    """Once a minute for each kind of error, since an outage brings several a second."""
    if time.monotonic() < _quiet_until.get((doing, type(error)), 0):
        return
    _quiet_until[doing, type(error)] = time.monotonic() + 60
    if explain(error):
        logger.warning("%s failed (%s)", doing, error.__cause__ or error)
    else:
        logger.error("%s failed", doing, exc_info=error)
