from datetime import datetime
from itertools import islice
from typing import Annotated, Any, Literal

from django.db import transaction
from django.shortcuts import get_object_or_404
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from classifier.api.base import (
    ApiError,
    Call,
    Id,
    In,
    Items,
    Page,
    Paged,
    Parameters,
    Text,
    about,
    field_for,
)
from classifier.api.documents import DocumentOut, document_out, visible_document
from classifier.api.projects.labels import label_ids
from classifier.datasets.conflicts import open_conflicts, settle_conflict
from classifier.desk import holds, saving
from classifier.desk.queues import Queue, open_flags
from classifier.documents.queries import MAX_QUERY_LENGTH
from classifier.documents.records import document_records, record_of
from classifier.errors import UserError
from classifier.forms.desk import MAX_NOTE_LENGTH
from classifier.models import Field as TagField
from classifier.models import Role
from classifier.projects.keywords import keyword_ids
from classifier.projects.label_lookup import current_labels
from classifier.projects.lookup import get_field
from classifier.versions.suspects import settle, suspects

router = Router(tags=["Tags"])


class Asking(Parameters):
    queue: Literal["teach", "newest", "label", "search", "flagged", "measure"] = "teach"
    label: Text = Field(default="", description="For the queue `label`.")
    q: Text = Field(default="", max_length=MAX_QUERY_LENGTH, description="For the queue `search`.")


Names = Annotated[list[Text], Field(max_length=2000)]


class Labels(In):
    labels: Names = Field(description="Names. An empty list untags it.")
    none_of_these: bool = Field(default=False, description="With no labels: no label fits.")


class Answer(In):
    labels: Names | None = Field(default=None, description="Names. An empty list untags it.")
    fields: dict[Text, Names] = Field(
        default={}, description="The same by the field's name. A field left out stays as it is."
    )
    none_of_these: bool = Field(
        default=False, description="With no labels: no label fits, and the document stays tagged."
    )


class Note(In):
    note: Text = Field(default="", max_length=MAX_NOTE_LENGTH)


class FlagOut(BaseModel):
    document: int
    note: str
    user: str | None
    created_at: datetime


class SuspectOut(DocumentOut):
    suggested: list[str]


class ConflictOut(BaseModel):
    id: int
    document: int
    dataset: int
    labels: list[str] = Field(description="Those of the repeat.")


class Settlement(In):
    keep: Literal["stored", "repeat"]


@router.post("/projects/{slug}/next", response={200: DocumentOut, 204: None})
def next_document(request: Call, slug: str, asking: Query[Asking]) -> Status[Any]:
    """Your next document, held for you. It stays the same until you tag or skip it."""
    field = field_for(request, slug, Role.EDITOR)
    label = label_ids(field, [asking.label], "label")[0] if asking.queue == "label" else None
    queue = Queue(asking.queue, label, asking.q if asking.queue == "search" else "")
    document = saving.next_document(field, request.auth.user, queue)
    return Status(200, record_of(field, document)) if document else Status(204, None)


@router.put("/projects/{slug}/documents/{id}/labels", response=DocumentOut)
def tag_document(request: Call, slug: str, id: Id, body: Answer) -> dict[str, Any]:
    """Give the document exactly these labels, in one field or in several, as one change."""
    field = field_for(request, slug, Role.EDITOR)
    try:
        with transaction.atomic():
            wanted = _wanted(field, body)
            saving.save_tags(request.auth.user, id, wanted, body.none_of_these)
            document = saving.locked_document(field, id)
    except UserError as error:
        # If there is no such document, this raises a 404 instead.
        visible_document(field, id)
        raise ApiError(400, str(error), "fields" if body.fields else "labels") from None
    return record_of(field, document, wanted.get(field))


def _wanted(asked: TagField, body: Answer) -> dict[TagField, list[int]]:
    given = [] if body.labels is None else [(asked, body.labels, "labels")]
    given += [(get_field(asked.project, n), names, "fields") for n, names in body.fields.items()]
    if not given:
        raise ApiError(400, "Send `labels`, `fields` or both.", "labels")
    wanted: dict[TagField, list[int]] = {}
    for field, names, where in given:
        ids = keyword_ids(field, names) if field.takes_keywords else label_ids(field, names, where)
        if set(wanted.setdefault(field, ids)) != set(ids):
            raise ApiError(400, f"“{field.name}” is given twice, with different labels.", "fields")
    return wanted


@router.post("/projects/{slug}/documents/{id}/skip", response={204: None})
def skip_document(request: Call, slug: str, id: Id) -> None:
    """Let go of it, so that `next` gives another."""
    field = field_for(request, slug, Role.EDITOR)
    holds.skip(field, request.auth.user, visible_document(field, id).pk)


@router.put("/projects/{slug}/documents/{id}/flag", response={204: None})
def flag_document(request: Call, slug: str, id: Id, body: Note = Note()) -> None:
    """It waits in the queue `flagged`, and in no other, until it is tagged from there."""
    field = field_for(request, slug, Role.EDITOR)
    saving.flag_document(
        field.project, request.auth.user, visible_document(field, id).pk, body.note
    )


@router.delete("/projects/{slug}/documents/{id}/flag", response={204: None})
def clear_flag(request: Call, slug: str, id: Id) -> None:
    """Its tags stay as they are."""
    field = field_for(request, slug, Role.EDITOR)
    saving.clear_flag(field.project, request.auth.user, visible_document(field, id).pk)


@router.get("/projects/{slug}/flags", response=Page[FlagOut])
def list_flags(request: Call, slug: str, paging: Paged) -> dict[str, Any]:
    field = field_for(request, slug, Role.VIEWER)
    flags = open_flags().filter(project=field.project, document__deleted_in=None)
    found, after = paging.of(flags.select_related("user"))
    items = [vars(f) | {"document": f.pk, "user": f.user and f.user.username} for f in found]
    return {"items": items, "next": after}


@router.get("/projects/{slug}/suspects", response=Items[SuspectOut])
def list_suspects(request: Call, slug: str, top: int = Query(20, ge=1, le=1000)) -> dict[str, Any]:  # type: ignore[type-arg]
    """The tags most likely wrong, as of the last training."""
    field = field_for(request, slug, Role.VIEWER)
    labels = current_labels(field)
    suggested = {
        suspect.document_id: [labels[pk].name for pk in suspect.suggested_ids]
        for suspect in islice(suspects(field), top)
    }
    records = document_records(field, list(suggested))
    return {"items": [record | {"suggested": suggested[record["id"]]} for record in records]}


@router.put("/projects/{slug}/suspects/{id}", response=DocumentOut)
def settle_suspect(request: Call, slug: str, id: Id, body: Labels) -> dict[str, Any]:
    """Fix the document's labels, or send those that it has to confirm them."""
    field = field_for(request, slug, Role.EDITOR)
    visible_document(field, id)
    with about("labels"), transaction.atomic():
        wanted = _wanted(field, Answer(labels=body.labels))[field]
        settle(field, id, wanted, request.auth.user, none_of_these=body.none_of_these)
    return document_out(field, id)


@router.get("/projects/{slug}/conflicts", response=Page[ConflictOut])
def list_conflicts(request: Call, slug: str, paging: Paged) -> dict[str, Any]:
    """Imported repeats whose labels differ from the stored document's."""
    field = field_for(request, slug, Role.EDITOR)
    (repeats, after), labels = paging.of(open_conflicts(field)), current_labels(field)
    items = [
        {"id": repeat.pk, "document": repeat.document_id, "dataset": repeat.dataset_id}
        | {"labels": [labels[pk].name for pk in repeat.label_ids]}
        for repeat in repeats
    ]
    return {"items": items, "next": after}


@router.post("/projects/{slug}/conflicts/{id}", response=DocumentOut)
def settle_a_conflict(request: Call, slug: str, id: int, body: Settlement) -> dict[str, Any]:
    field = field_for(request, slug, Role.EDITOR)
    document_id = get_object_or_404(open_conflicts(field), pk=id).document_id
    settle_conflict(field, request.auth.user, document_id, id if body.keep == "repeat" else None)
    return document_out(field, document_id)
