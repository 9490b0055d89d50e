"""Who changed what, and when."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Left
from django.urls import reverse

from classifier.models import Document, Event, Label, Origin, Project, TagChange
from classifier.models.history import UNDID_TAGS
from classifier.queries.labels import current_labels

HEADING_LENGTH = 60

_HAS_DOCUMENTS = Exists(TagChange.objects.filter(event=OuterRef("pk"))) | Exists(
    Document.objects.filter(deleted_in=OuterRef("pk"))
)


@dataclass(frozen=True)
class Change:
    """A change of one document's tags, in today's labels."""

    id: int
    event: Event
    heading: str
    url: str
    old_labels: list[Label]
    old_origin: str
    old_tagger: str
    labels: list[Label]
    origin: str


@dataclass(frozen=True)
class Entry:
    event: Event
    undoable: bool
    has_documents: bool
    # What it did, if it changed just one document.
    change: Change | None


def is_undoable(event: Event) -> bool:
    return _undoable(event, Event.objects.filter(_HAS_DOCUMENTS, pk=event.pk).exists())


def history_entries(project: Project, events: QuerySet[Event], limit: int) -> list[Entry]:
    own_changes = TagChange.objects.filter(event=OuterRef("pk")).values("pk")
    found = events.annotate(
        has_documents=_HAS_DOCUMENTS,
        first=Subquery(own_changes[:1]),
        second=Subquery(own_changes[1:2]),
    )
    newest = list(found.select_related("user").order_by("-pk")[:limit])
    single = [event.first for event in newest if event.first and not event.second]
    changes = {
        c.event.pk: c for c in read_changes(project, TagChange.objects.filter(pk__in=single))
    }
    return [
        Entry(
            event, _undoable(event, event.has_documents), event.has_documents, changes.get(event.pk)
        )
        for event in newest
    ]


def read_changes(
    project: Project, changes: QuerySet[TagChange], limit: int | None = None
) -> list[Change]:
    """Newest first."""
    today, address = current_labels(project), reverse("documents", args=[project.slug])

    def labels(ids: Iterable[int]) -> list[Label]:
        return list(dict.fromkeys(today[pk] for pk in ids))

    rows = changes.select_related("event__user", "old_tagged_by").annotate(
        title=Left("document__title", HEADING_LENGTH), start=Left("document__text", HEADING_LENGTH)
    )
    return [
        Change(
            id=change.pk,
            event=change.event,
            heading=change.title or change.start,
            url=f"{address}{change.document_id}/",
            old_labels=labels(change.old_label_ids),
            old_origin=_origin_name(change.old_origin),
            old_tagger=change.old_tagged_by.username if change.old_tagged_by else "",
            labels=labels(change.label_ids),
            origin=_origin_name(change.origin),
        )
        for change in rows.order_by("-pk")[:limit]
    ]


def _origin_name(origin: str) -> str:
    return str(Origin(origin).label) if origin else ""


def _undoable(event: Event, has_documents: bool) -> bool:
    """An upload is undone on the datasets page, and a merge of labels is final."""
    own_kind = event.kind in (Event.Kind.TAGS, Event.Kind.DOCUMENTS)
    return own_kind and has_documents and not event.undone and event.template != UNDID_TAGS
