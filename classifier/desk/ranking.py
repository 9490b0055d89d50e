"""Ordering the default queue ahead of time, so that the desk only reads the next row."""

import random

from django.db import transaction
from django.db.models.functions import Left

from classifier.bulk import insert_rows
from classifier.desk.queues import open_to_queues
from classifier.documents.near_duplicates import find_near_duplicates
from classifier.errors import UserError
from classifier.jobs.follow_up import QUEUE_LENGTH
from classifier.jobs.runner import Progress
from classifier.models import Document, Field, Job, Rank
from classifier.models.documents import BLIND_SHARE, model_input
from classifier.predictions.answers import answerer

# The queue is picked from the openings of a random sample, so its cost has a ceiling.
SAMPLE_SIZE = 10_000
OPENING_LENGTH = 2000


def rank(job: Job, progress: Progress) -> None:
    find_near_duplicates(job.field.project, progress.part(0, 0.5))
    sample = _sample(job.field, random.Random(job.pk).uniform(BLIND_SHARE, 1))
    ids = list(sample)
    ranked = [ids[index] for index in _order(job.field, list(sample.values()), seed=job.pk)]
    progress(1)
    with transaction.atomic():
        present = Document.objects.still_stored(ranked)
        job.field.ranks.all().delete()
        rows = [(pk,) for pk in ranked if pk in present]
        insert_rows(Rank, ("document_id",), rows, field_id=job.field.pk)


def _sample(field: Field, start: float) -> dict[int, str]:
    """Texts by id, with one from each group of reprints, by `sample_key` from `start`."""
    documents = open_to_queues(field).order_by("sample_key")
    columns = documents.values_list("pk", "reprint__group", "title", Left("text", OPENING_LENGTH))
    rows = list(columns.filter(sample_key__gte=start)[:SAMPLE_SIZE])
    rows += columns.filter(sample_key__lt=start)[: SAMPLE_SIZE - len(rows)]
    distinct = {group or pk: (pk, model_input(title, text)) for pk, group, title, text in rows}
    return dict(distinct.values())


def _order(field: Field, texts: list[str], seed: int) -> list[int]:
    from classifier.ml.active_learning import order_untagged

    if not texts:
        return []
    try:
        # Keywords have no table of probabilities to be unsure by.
        answers = None if field.takes_keywords else answerer(field).answer(texts)
    except UserError:
        # No version can answer yet, so the queue spreads over the topics.
        answers = None
    return list(order_untagged(texts, answers, min(QUEUE_LENGTH, len(texts)), seed))
