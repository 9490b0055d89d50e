"""What a Celery worker does: the handler of each kind of job, and the chores between jobs."""

import logging
import time
from collections.abc import Callable

from celery import shared_task
from django.db import close_old_connections

from classifier.services import (
    audits,
    classifying_files,
    delivering,
    erasing,
    evaluations,
    exports,
    fetching,
    holds,
    importing,
    jobs,
    leftovers,
    ranking,
    retraining,
    running,
    scoring,
    selections,
    semantic,
    training,
    undoing,
    undoing_uploads,
    version_files,
    versions,
    word_counts,
)

logger = logging.getLogger(__name__)

HANDLERS: dict[str, running.Handler] = {
    importing.IMPORT.name: importing.import_dataset,
    undoing_uploads.UNDO.name: undoing_uploads.undo_upload,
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
    audits.DRIFT_CHECK.name: audits.check_drift,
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

# Seconds between runs. Every worker does them, so each must be safe to run twice at once.
CHORES: dict[Callable[[], object], int] = {
    jobs.resend_jobs: 1,
    retraining.retrain_projects: 2,
    delivering.start_due_deliveries: 1,
    delivering.forget_old_deliveries: 600,
    fetching.start_due_fetches: 5,
    erasing.erase_deleted_projects: 3,
    leftovers.find_leftovers: 30,
    exports.forget_downloads: 3600,
    jobs.forget_housekeeping: 3600,
    holds.forget_expired: 3600,
    version_files.remove_leftovers: 6 * 3600,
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
