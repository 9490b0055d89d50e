"""Storing a batch of rows as documents, for imports, feeds and the API alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple, Protocol

from django.contrib.auth.models import User
from django.utils import timezone

from classifier.bulk import insert_rows
from classifier.documents.search import index_documents
from classifier.models import Dataset, Document, Field, Origin, Tag, Tagging
from classifier.models.documents import AUTOMATIC, sample_key_of

MAX_OUTSIDE_ID_LENGTH = 500
CONTENT_COLUMNS = ("title", "text", "date", "link", "source", "outside_id", "extra")
_TAGGING_COLUMNS = ("document_id", "sample_key", "dated_at", "origin", "tagged_by_id", "tagged_at")


class Content(Protocol):
    """What a document is made from: a file's `Row`, or a `NewDocument`."""

    title: str
    text: str
    labels: list[str]
    fields: dict[str, list[str]]
    date: datetime | None
    link: str
    source: str
    outside_id: str
    extra: dict[str, str]


class Given(NamedTuple):
    """The labels that a row brings for one field. Without any, the origin is empty."""

    label_ids: list[int]
    origin: str = ""


NOTHING_GIVEN = Given([])


@dataclass(slots=True)
class Arrival:
    """A row that is ready to store."""

    row: Content
    digest: int
    # By the field's id.
    given: dict[int, Given]


def insert_documents(dataset: Dataset, arrivals: Sequence[Arrival], user: User | None) -> list[int]:
    """Store a batch with its tags and its search index, inside the caller's transaction."""
    now, user_id = timezone.now(), user.pk if user else None
    taggers = {"": (None, None), Origin.IMPORTED: (user_id, now)}
    taggers |= dict.fromkeys(AUTOMATIC, (None, now))
    rows = [(*content_of(one.row), one.digest) for one in arrivals]
    shared = {"project_id": dataset.project_id, "dataset_id": dataset.pk, "created_at": now}
    ids = insert_rows(Document, (*CONTENT_COLUMNS, "digest"), rows, **shared)
    stored, date = list(zip(ids, arrivals, strict=True)), CONTENT_COLUMNS.index("date")
    keys = [
        (pk, sample_key_of(row[-1]), row[date] or now) for pk, row in zip(ids, rows, strict=True)
    ]
    fields = Field.with_pending.filter(project=dataset.project_id)
    for field_id in fields.values_list("pk", flat=True):
        given = [one.given.get(field_id, NOTHING_GIVEN) for one in arrivals]
        taggings = [
            (*key, g.origin, *taggers[g.origin]) for key, g in zip(keys, given, strict=True)
        ]
        insert_rows(Tagging, _TAGGING_COLUMNS, taggings, field_id=field_id)
        tags = [(pk, label) for pk, g in zip(ids, given, strict=True) for label in g.label_ids]
        insert_rows(Tag, ("document_id", "label_id"), tags, field_id=field_id)
    index_documents((pk, one.row.title, one.row.text) for pk, one in stored)
    return ids


def content_of(row: Content) -> tuple[Any, ...]:
    date = row.date
    if date and not date.tzinfo:
        date = date.replace(tzinfo=timezone.get_default_timezone())
    # PostgreSQL refuses an offset of 16 hours or more.
    date = date and date.astimezone(UTC)
    outside_id = row.outside_id[:MAX_OUTSIDE_ID_LENGTH]
    return row.title, row.text, date, row.link, row.source, outside_id, row.extra
