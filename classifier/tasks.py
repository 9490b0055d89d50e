"""What a Celery worker does: the handler of each kind of job, and the periodic tasks."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from celery import shared_task
from django.db import close_old_connections, connection

from classifier.accounts import submissions
from classifier.coverage import exploring
from classifier.datasets import (
    classifying,
    cleanup,
    erasing,
    exports,
    importing,
    kept_columns,
    keyword_lists,
    undoing,
)
from classifier.desk import holds, ranking
from classifier.integrations import delivery, fetching
from classifier.integrations.wordpress import syncing
from classifier.jobs import follow_up, queueing, runner, workers
from classifier.jobs.failures import explain
from classifier.predictions import auto_tagging, scoring
from classifier.projects import lifecycle
from classifier.tags import bulk_changes, rule_matching, rules
from classifier.tags.undoing import UNDO, run_undo
from classifier.versions import requests, retraining, semantic, stored_files
from classifier.versions.comparison import compare_versions
from classifier.versions.evaluation import batch
from classifier.versions.evaluation.chunks import answer_chunk
from classifier.versions.training.all_recipes import train_all
from classifier.versions.training.diagnostics import add_diagnostics
from classifier.versions.training.job import train
from classifier.versions.transfer import take_upload
from classifier.versions.words import counting

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.5
# A place for each job that this process may run at once.
_places = threading.Semaphore(0)
_quiet_until: dict[tuple[str, type], float] = {}

HANDLERS: dict[str, runner.Handler] = {
    importing.IMPORT.name: importing.import_dataset,
    kept_columns.TAKE_COLUMN.name: kept_columns.take_column,
    undoing.UNDO.name: undoing.undo_upload,
    erasing.ERASE.name: erasing.erase_document,
    cleanup.TIDY.name: cleanup.tidy_uploads,
    keyword_lists.KEYWORD_LIST.name: keyword_lists.add_keyword_list,
    exports.EXPORT.name: exports.export_documents,
    classifying.CLASSIFY_FILE.name: classifying.classify_file,
    follow_up.SCORE.name: scoring.score,
    scoring.SCORE_RANGE.name: scoring.score_range,
    follow_up.RANK.name: ranking.rank,
    bulk_changes.CHANGE.name: bulk_changes.run_change,
    UNDO.name: run_undo,
    rules.APPLY.name: rule_matching.run_rules,
    counting.COUNTING.name: counting.count_words,
    semantic.TURN_ON.name: semantic.turn_on,
    auto_tagging.REVIEW.name: auto_tagging.review,
    exploring.EXPLORE.name: exploring.explore,
    "deliver": delivery.deliver,
    "fetch_feed": fetching.fetch_feed,
    syncing.SYNC.name: syncing.sync,
    requests.TRAIN.name: train,
    requests.TRAIN_ALL.name: train_all,
    requests.DIAGNOSTICS.name: add_diagnostics,
    requests.COMPARE.name: compare_versions,
    requests.UPLOAD.name: take_upload,
    requests.EVALUATE.name: batch.run_evaluation,
    requests.EVALUATE_CHUNK.name: answer_chunk,
}

# Seconds between runs. Each network worker does them, so each must be safe to run twice at once.
PERIODIC_TASKS: dict[Callable[[], object], float] = {
    workers.remove_strays: 3600,
    retraining.retrain_fields: 2,
    auto_tagging.start_due_reviews: 2,
    delivery.start_due_deliveries: 1,
    delivery.forget_old_deliveries: 600,
    fetching.start_due_fetches: 5,
    syncing.start_due_syncs: 1,
    lifecycle.erase_deleted_projects: 3,
    cleanup.find_unfinished: 30,
    exports.forget_downloads: 3600,
    queueing.forget_housekeeping: 3600,
    holds.forget_expired: 3600,
    submissions.forget_submissions: 60,
    stored_files.remove_unused: 6 * 3600,
}


@shared_task(name="take_jobs")
def take_jobs(queue: str) -> None:
    """Run the queue's waiting jobs until there are none, unless every place is taken."""
    if not _places.acquire(blocking=False):
        return
    try:
        while job := runner.claim_next(queue):
            runner.run(job, HANDLERS[job.kind])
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
        for _ in queueing.startable_ids(queue)[:threads]:
            pool.submit(take_jobs.run, queue)

    beat = partial(workers.beat, queue)
    repeat_forever({beat: workers.BEAT_SECONDS, workers.clear_up: 2, look_for_jobs: 0})


def repeat_forever(periodic_tasks: Mapping[Callable[[], object], float]) -> None:
    due = dict.fromkeys(periodic_tasks, 0.0)
    while True:
        for task, seconds in periodic_tasks.items():
            if time.monotonic() < due[task]:
                continue
            due[task] = time.monotonic() + seconds
            try:
                close_old_connections()
                task()
            except Exception as error:
                _log(error, "A periodic task")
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
