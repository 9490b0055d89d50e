"""The jobs that many changes call for. Their handlers are in the features above."""

from __future__ import annotations

from datetime import timedelta

from classifier.jobs.queueing import JobKind, start_job
from classifier.models import (
    Field,
    Project,
)

# Scoring shares this concurrency key, so that no review sees half of a version's answers.
SCORING_KEY = "score-{project}"

SCORE = JobKind("score", concurrency_key=SCORING_KEY, housekeeping=True)

RANK = JobKind("rank", concurrency_key="rank-{project}", housekeeping=True)
# The training that follows an import goes first, and a burst of arrivals is ranked once.
RANKING_DELAY = timedelta(seconds=2)
QUEUE_LENGTH = 300


def start_scoring(on: Project | Field) -> None:
    """For a project when documents arrive or change; for a field when its live version does.

    One job scores all fields, so that it reads each document once.
    """
    start_ranking(on)
    start_job(SCORE, on.project if isinstance(on, Field) else on, None)


def start_ranking(on: Project | Field) -> None:
    several = isinstance(on, Project) and on.fields.count() > 1
    start_job(RANK, on, None, {"every_field": True} if several else {}, delay=RANKING_DELAY)
