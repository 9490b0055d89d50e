"""The job that sorts documents into topics. It learns from a sample, and then places the rest."""

from __future__ import annotations

import random
from typing import TYPE_CHECKING, Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Left

from classifier.bulk import batches, give_way, insert_rows
from classifier.coverage.topics import Scope, locked_topics, open_topic
from classifier.documents.topics import members
from classifier.errors import UserError, gettext_noop
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.ml import embeddings
from classifier.ml.recipes.registry import SEMANTIC
from classifier.models import Document, Field, Job, Topic, TopicDocument
from classifier.models.documents import DocumentQuerySet, model_input
from classifier.predictions.analyses import with_cached_vectors

if TYPE_CHECKING:
    from classifier.ml.arrays import Array

EXPLORE = JobKind(
    "explore",
    gettext_noop("Finding topics"),
    queue=Job.Queue.LONG,
    concurrency_key="explore-{field}",
)
MOST_TOPICS = 200
SAMPLE = 20_000
# A language model reads a few hundred headlines a second.
EMBEDDED_SAMPLE = 4000
READ_AT_ONCE = 5000
WRITTEN_AT_ONCE = 50_000


class Found(NamedTuple):
    name: str
    words: list[str]
    typical: list[int]
    documents: list[int]


def start_exploring(scope: Scope, user: User, count: int | None = None) -> Job:
    return start_job(EXPLORE, scope.field, user, {"within": scope.key, "count": count})


@transaction.atomic
def start_splitting(field: Field, user: User, topic_id: int, count: int | None = None) -> Job:
    topic = open_topic(field, topic_id)
    arguments = {"within": topic.scope, "count": count or 2, "topic": topic.pk, "name": topic.name}
    return start_job(EXPLORE, field, user, arguments)


def explore(job: Job, progress: Progress) -> dict[str, Any]:
    """The new topics take the place of the scope's, or of the one that is split."""
    field, split = job.field, job.arguments.get("topic")
    scope = Scope.of(field, job.arguments["within"])
    documents = topic_documents(field, split) if split else scope.documents()
    found = find_topics(field, documents, job.arguments["count"], progress.part(0, 0.8))
    if split and len(found) < 2:
        raise UserError(gettext_noop("This topic has only one text, so it cannot be split."))
    _clear_up(field)
    step = progress.part(0.8, 1, gettext_noop("Saving the topics"))
    ids = [_store(scope, one, step, number / len(found)) for number, one in enumerate(found)]
    with transaction.atomic():
        locked_topics(field, [])
        if split:
            open_topic(field, split)
        old = field.topics.filter(Q(pk=split) if split else Q(scope=scope.key))
        old.exclude(pk__in=ids).update(state=Topic.State.REPLACED)
        field.topics.filter(pk__in=ids).update(state=Topic.State.LISTED)
        return progress.finish({"url": scope.url, "topics": ids})


def topic_documents(field: Field, topic_id: int) -> DocumentQuerySet:
    visible = Document.objects.visible(field.project)
    return visible.filter(pk__in=members(field, topic_id).values("document"))


def find_topics(
    field: Field, documents: DocumentQuerySet, count: int | None, progress: Progress
) -> list[Found]:
    """The largest first. Nothing is stored."""
    from classifier.ml.protocol import Settings
    from classifier.ml.topics.model import TopicModel

    progress.part(0, 0.1, gettext_noop("Reading the documents"))
    ids = sorted(documents.values_list("pk", flat=True))
    # A topic's words become a label's, so a test dataset must not lend any.
    tested = set(documents.filter(dataset__is_test=True).values_list("pk", flat=True))
    drawn = [pk for pk in ids if pk not in tested] or ids
    most = EMBEDDED_SAMPLE if field.recipe == SEMANTIC else SAMPLE
    sample = _texts(random.Random(0).sample(drawn, min(most, len(drawn))))
    if not sample:
        raise UserError(gettext_noop("There are no documents here to sort into topics."))
    settings = Settings(
        stop_words=tuple(field.stop_words.splitlines()) or None,
        dictionary=tuple(field.dictionary.splitlines()),
        muted_words=tuple(field.muted_words.splitlines()),
    )
    vectors = _vectors(list(sample), progress) if field.recipe == SEMANTIC else None
    step = progress.part(0.5 if vectors is not None else 0.1, 1, EXPLORE.title)
    model, sampled = TopicModel(list(sample.values()), count, settings, vectors), list(sample)
    found = [
        Found(topic.name, topic.words, [sampled[place] for place in topic.typical], [])
        for topic in model.topics
    ]
    for pk, number in zip(sampled, model.topic_of, strict=True):
        found[number].documents.append(pk)
    for done, batch in enumerate(batches((pk for pk in ids if pk not in sample), READ_AT_ONCE)):
        step((len(sample) + done * READ_AT_ONCE) / len(ids))
        texts = _texts(batch)
        for pk, number in zip(texts, model.predict(list(texts.values())), strict=True):
            found[number].documents.append(pk)
    for topic in found:
        topic.documents.sort()
    return sorted(found, key=lambda topic: -len(topic.documents))


def _texts(ids: list[int]) -> dict[int, str]:
    from classifier.ml.topics.model import LEAD

    rows = Document.objects.filter(pk__among=ids).order_by("pk")
    return {
        pk: model_input(*parts)
        for pk, *parts in rows.values_list("pk", "title", Left("text", LEAD))
    }


def _vectors(ids: list[int], progress: Progress) -> Array | None:
    """None if the language model is not on this computer."""
    # Whole texts, since a stored vector is found by its text's checksum.
    rows = Document.objects.filter(pk__among=ids).values_list("pk", "title", "text")
    whole = {pk: model_input(title, text) for pk, title, text in rows}
    texts = with_cached_vectors(ids, [whole.get(pk, "") for pk in ids])
    embedder = embeddings.for_training(texts)
    if not embedder.is_ready():
        return None
    return embedder.vectors(texts, progress.part(0.1, 0.5, gettext_noop("Reading the documents")))


def _store(scope: Scope, found: Found, progress: Progress, share: float) -> int:
    topic = scope.field.topics.create(
        scope=scope.key, name=found.name[:200], words=found.words, typical=found.typical
    )
    for batch in batches(found.documents, WRITTEN_AT_ONCE):
        progress(share)
        with transaction.atomic():
            progress.hold()
            rows = [(pk,) for pk in sorted(Document.objects.still_stored(batch))]
            insert_rows(TopicDocument, ["document_id"], rows, topic_id=topic.pk)
        if len(batch) == WRITTEN_AT_ONCE:
            give_way()
    return topic.pk


def _clear_up(field: Field) -> None:
    """Erase what earlier jobs replaced, or left unfinished."""
    states = Topic.State.PENDING, Topic.State.REPLACED
    for topic in field.topics.filter(state__in=states, label=None, joined_into=None):
        rows = members(field, topic.pk).values("pk")
        while (
            TopicDocument.objects.filter(pk__in=rows[:WRITTEN_AT_ONCE]).delete()[0]
            == WRITTEN_AT_ONCE
        ):
            give_way()
        topic.delete()
