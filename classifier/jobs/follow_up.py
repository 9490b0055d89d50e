"""The jobs that many changes call for. Their handlers are in the features above."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

from classifier.jobs.queueing import JobKind, start_job
from classifier.models import (
    Project,
)

if TYPE_CHECKING:
    pass


# Scoring shares it, so that no review sees half of a version's answers.
SCORING_KEY = "score-{project}"

SCORE = JobKind("score", concurrency_key=SCORING_KEY, housekeeping=True)

RANK = JobKind("rank", concurrency_key="rank-{project}", housekeeping=True)
# The training that follows an import goes first, and a burst of arrivals is ranked once.
RANKING_DELAY = timedelta(seconds=2)
QUEUE_LENGTH = 300


def start_scoring(project: Project) -> None:
    """Call this when documents arrive or change, and when the live version changes."""
    start_ranking(project)
    start_job(SCORE, project, None)


def start_ranking(project: Project) -> None:
    start_job(RANK, project, None, delay=RANKING_DELAY)
