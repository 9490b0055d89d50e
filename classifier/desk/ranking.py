"""Ordering the default queue ahead of time, so that the desk only reads the next row."""

from __future__ import annotations

import random
from contextlib import suppress
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models.functions import Left

from classifier.bulk import batches, insert_rows
from classifier.desk.queues import open_to_queues
from classifier.documents.near_duplicates import find_near_duplicates
from classifier.errors import UserError
from classifier.jobs.follow_up import QUEUE_LENGTH
from classifier.jobs.runner import Progress
from classifier.models import Document, Field, Job, Rank
from classifier.models.documents import BLIND_SHARE, model_input
from classifier.predictions.answers import Answerer, answerer, cutting_once

if TYPE_CHECKING:
    from classifier.ml.answers import Answers

# The queue is picked from the openings of a random sample, so its cost has a ceiling.
SAMPLE_SIZE = 10_000
OPENING_LENGTH = 2000


def rank(job: Job, progress: Progress) -> None:
    project = job.project
    find_near_duplicates(project, progress.part(0, 0.5))
    fields = project.all_fields if job.arguments.get("every_field") else [job.field]
    start = random.Random(job.pk).uniform(BLIND_SHARE, 1)
    drawn = {field: _sample(field, start) for field in fields}
    texts = _openings({pk for ids in drawn.values() for pk in ids})
    samples = {field: sorted(texts.keys() & ids) for field, ids in drawn.items()}
    answers = _answers(samples, texts)
    with cutting_once(job.field):
        for field, ids in samples.items():
            order = _order([texts[pk] for pk in ids], answers.get(field), seed=job.pk)
            progress(1)
            _store(field, [ids[index] for index in order])


def _sample(field: Field, start: float) -> list[int]:
    """One from each group of reprints, by `sample_key` from `start`."""
    columns = open_to_queues(field).order_by("sample_key").values_list("pk", "reprint__group")
    rows = list(columns.filter(sample_key__gte=start)[:SAMPLE_SIZE])
    rows += columns.filter(sample_key__lt=start)[: SAMPLE_SIZE - len(rows)]
    return list({group or pk: pk for pk, group in rows}.values())


def _openings(ids: set[int]) -> dict[int, str]:
    documents = Document.objects.filter(pk__among=ids)
    rows = documents.values_list("pk", "title", Left("text", OPENING_LENGTH))
    return {pk: model_input(title, text) for pk, title, text in rows}


def _answers(samples: dict[Field, list[int]], texts: dict[int, str]) -> dict[Field, Answers]:
    """A field that has none gets a queue that spreads over the topics."""
    from classifier.ml.answers import join_answers

    lives: dict[Field, Answerer] = {}
    for field, ids in samples.items():
        # Keywords have no table of probabilities to be unsure by.
        if ids and not field.takes_keywords:
            with suppress(UserError, FileNotFoundError):
                lives[field] = answerer(field)
    parts: dict[Field, list[Answers]] = {field: [] for field in lives}
    # A batch at a time, since shared features stay in memory.
    for batch in map(set, batches(sorted(texts))):
        with cutting_once(next(iter(samples))):
            for field, live in lives.items():
                if own := [texts[pk] for pk in samples[field] if pk in batch]:
                    parts[field].append(live.answer(own))
    return {field: join_answers(own) for field, own in parts.items()}


def _order(texts: list[str], answers: Answers | None, seed: int) -> list[int]:
    from classifier.ml.active_learning import order_untagged

    return order_untagged(texts, answers, min(QUEUE_LENGTH, len(texts)), seed)


@transaction.atomic
def _store(field: Field, ranked: list[int]) -> None:
    present = Document.objects.still_stored(ranked)
    field.ranks.all().delete()
    rows = [(pk,) for pk in ranked if pk in present]
    insert_rows(Rank, ("document_id",), rows, field_id=field.pk)
