"""Storing a batch of rows as documents, for imports, feeds and the API alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Protocol

from django.contrib.auth.models import User
from django.utils import timezone

from classifier.bulk import insert_rows
from classifier.documents.search import index_documents
from classifier.models import Dataset, Document, Origin, Tag
from classifier.models.documents import sample_key_of

MAX_OUTSIDE_ID_LENGTH = 500
CONTENT_COLUMNS = ("title", "text", "date", "link", "source", "outside_id", "extra")
_DERIVED = ("digest", "sample_key", "origin", "tagged_by_id", "tagged_at")


class Content(Protocol):
    """What a document is made from: a file's `Row`, or a `NewDocument`."""

    title: str
    text: str
    labels: list[str]
    date: datetime | None
    link: str
    source: str
    outside_id: str
    extra: dict[str, str]


@dataclass(slots=True)
class Arrival:
    """A row that is ready to store. An origin without labels says "none of these"."""

    row: Content
    digest: int
    label_ids: list[int]
    origin: str


def insert_documents(dataset: Dataset, arrivals: Sequence[Arrival], user: User | None) -> list[int]:
    """Store a batch with its tags and its search index, inside the caller's transaction."""
    now, user_id = timezone.now(), user.pk if user else None
    taggers = {"": (None, None), Origin.MODEL: (None, now), Origin.IMPORTED: (user_id, now)}
    rows = [
        (
            *content_of(one.row),
            one.digest,
            sample_key_of(one.digest),
            one.origin,
            *taggers[one.origin],
        )
        for one in arrivals
    ]
    ids = insert_rows(
        Document,
        CONTENT_COLUMNS + _DERIVED,
        rows,
        project_id=dataset.project_id,
        dataset_id=dataset.pk,
    )
    stored = list(zip(ids, arrivals, strict=True))
    tags = [(pk, label_id) for pk, one in stored for label_id in one.label_ids]
    insert_rows(Tag, ("document_id", "label_id"), tags)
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
