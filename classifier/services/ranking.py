"""Ordering the default queue ahead of time, so that the desk only reads the next row."""

import random
from datetime import timedelta

from django.db import transaction
from django.db.models.functions import Left

from classifier.errors import UserError
from classifier.models import Document, Job, Project, Rank
from classifier.models.documents import BLIND_SHARE, model_input
from classifier.queries.answers import answerer
from classifier.queries.queues import open_to_queues
from classifier.services.bulk import insert_rows
from classifier.services.jobs import JobKind, start_job
from classifier.services.reprints import find_reprints
from classifier.services.running import Progress

RANK = JobKind("rank", lane="rank-{project}")
# The training that follows an import goes first, and a burst of arrivals is ranked once.
DELAY = timedelta(seconds=2)
QUEUE_LENGTH = 300
# The queue is picked from the openings of a random sample, so its cost has a ceiling.
SAMPLE_SIZE = 10_000
OPENING_LENGTH = 2000


def start_ranking(project: Project) -> None:
    start_job(RANK, project, None, delay=DELAY)


def runs_low(project: Project) -> bool:
    return project.ranks.filter(document__origin="").count() < QUEUE_LENGTH // 2


def rank(job: Job, progress: Progress) -> None:
    find_reprints(job.project, progress.part(0, 0.5))
    sample = _sample(job.project, random.Random(job.pk).uniform(BLIND_SHARE, 1))
    ids = list(sample)
    ranked = [ids[index] for index in _order(job.project, list(sample.values()), seed=job.pk)]
    progress(1)
    with transaction.atomic():
        present = Document.objects.still_stored(ranked)
        job.project.ranks.all().delete()
        rows = [(pk,) for pk in ranked if pk in present]
        insert_rows(Rank, ("document_id",), rows, project_id=job.project_id)


def _sample(project: Project, start: float) -> dict[int, str]:
    """Texts by id, with one from each group of reprints, in the order of the draw from `start`."""
    documents = open_to_queues(project).order_by("draw")
    columns = documents.values_list("pk", "reprint__group", "title", Left("text", OPENING_LENGTH))
    rows = list(columns.filter(draw__gte=start)[:SAMPLE_SIZE])
    rows += columns.filter(draw__lt=start)[: SAMPLE_SIZE - len(rows)]
    distinct = {group or pk: (pk, model_input(title, text)) for pk, group, title, text in rows}
    return dict(distinct.values())


def _order(project: Project, texts: list[str], seed: int) -> list[int]:
    from classifier.ml.queue import order_untagged

    if not texts:
        return []
    try:
        answers = answerer(project).answer(texts)
    except UserError:
        # No version can answer yet, so the queue spreads over the topics.
        answers = None
    return list(order_untagged(texts, answers, min(QUEUE_LENGTH, len(texts)), seed))
