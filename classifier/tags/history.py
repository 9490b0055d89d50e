"""Who changed what, and when."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Left
from django.urls import reverse

from classifier.models import Document, Event, Field, Label, Origin, Project, TagChange

HEADING_LENGTH = 60

_HAS_DELETED = Exists(Document.objects.filter(deleted_in=OuterRef("pk")))
_HAS_DOCUMENTS = Exists(TagChange.objects.filter(event=OuterRef("pk"))) | _HAS_DELETED
_HAS_STANDING = Exists(TagChange.objects.standing().filter(event=OuterRef("pk")))
# An upload is undone on the datasets page, and a merge of labels is final.
_UNDOABLE = Q(undone=False) & (_HAS_STANDING | _HAS_DELETED)


@dataclass(frozen=True)
class Change:
    """A change of one document's tags, in today's labels."""

    id: int
    event: Event
    field: Field
    heading: str
    url: str
    old_labels: list[Label]
    old_origin: str
    old_tagger: str
    labels: list[Label]
    origin: str
    undone: bool


@dataclass(frozen=True)
class Entry:
    event: Event
    undoable: bool
    # Some of its changes were undone, and others stand.
    partly_undone: bool
    has_documents: bool
    # What it did, if it changed just one document.
    change: Change | None


def is_undoable(event: Event) -> bool:
    return Event.objects.filter(_UNDOABLE, pk=event.pk).exists()


def history_entries(project: Project, events: QuerySet[Event], limit: int) -> list[Entry]:
    own_changes = TagChange.objects.filter(event=OuterRef("pk")).values("pk")
    found = events.annotate(
        undoable=_UNDOABLE,
        partly_undone=Exists(own_changes.filter(state=TagChange.State.UNDONE)),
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
            event,
            event.undoable,
            event.partly_undone and not event.undone,
            event.has_documents,
            changes.get(event.pk),
        )
        for event in newest
    ]


def read_changes(
    project: Project, changes: QuerySet[TagChange], limit: int | None = None
) -> list[Change]:
    """Newest first."""
    fields = {field.pk: field for field in project.all_fields}
    lists = {pk: reverse("documents", args=[field.address]) for pk, field in fields.items()}

    def labels(ids: Iterable[int]) -> list[Label]:
        return list(dict.fromkeys(known[pk].merged_into or known[pk] for pk in ids))

    rows = changes.select_related("event__user", "old_tagged_by").annotate(
        title=Left("document__title", HEADING_LENGTH), start=Left("document__text", HEADING_LENGTH)
    )
    found = list(rows.order_by("-pk")[:limit])
    named = {pk for change in found for pk in change.label_ids + change.old_label_ids}
    known = Label.objects.select_related("merged_into").in_bulk(named)
    return [
        Change(
            id=change.pk,
            field=fields[change.field_id],
            event=change.event,
            heading=change.title or change.start,
            url=f"{lists[change.field_id]}{change.document_id}/",
            old_labels=labels(change.old_label_ids),
            old_origin=_origin_name(change.old_origin),
            old_tagger=change.old_tagged_by.username if change.old_tagged_by else "",
            labels=labels(change.label_ids),
            origin=_origin_name(change.origin),
            undone=change.state == TagChange.State.UNDONE,
        )
        for change in found
    ]


def _origin_name(origin: str) -> str:
    return str(Origin(origin).label) if origin else ""
