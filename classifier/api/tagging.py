from datetime import datetime
from itertools import islice
from typing import Any, Literal

from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from classifier import access
from classifier.api.base import (
    ApiError,
    Call,
    Id,
    In,
    Items,
    Page,
    Paged,
    Text,
    about,
    check_count,
    project_for,
)
from classifier.api.documents import MAX_DOCUMENTS, DocumentOut, FilterIn, document_out
from classifier.api.labels import label_ids
from classifier.errors import UserError
from classifier.models import Job, Role
from classifier.queries.conflicts import open_conflicts
from classifier.queries.labels import current_labels
from classifier.queries.queues import Queue
from classifier.queries.records import document_records, record_of
from classifier.queries.search import MAX_QUERY_LENGTH
from classifier.queries.suspects import suspects
from classifier.services import desk, holds, undoing
from classifier.services.conflicts import settle_conflict
from classifier.services.selections import Action, Selection, change_selection
from classifier.services.suspects import settle

router = Router(tags=["Tags"])


class Asking(BaseModel):
    queue: Literal["teach", "newest", "label", "search", "flagged"] = "teach"
    label: Text = Field(default="", description="For the queue `label`.")
    q: Text = Field(default="", max_length=MAX_QUERY_LENGTH, description="For the queue `search`.")


class Labels(In):
    labels: list[Text] = Field(max_length=2000, description="Names. None untags the document.")


class Change(In):
    action: Action
    label: Text = Field(default="", description="For `tag` and `remove-label`.")
    ids: list[Id] = Field(default=[], description="Give these, or a filter.")
    filter: FilterIn | None = None


class Changed(BaseModel):
    event: int | None = Field(default=None, description="Its entry in the history, to undo it by.")
    job: int | None = Field(default=None, description="Given instead, where many documents change.")


class EventOut(BaseModel):
    id: int
    kind: str
    message: str
    user: str | None
    undone: bool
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
    project = project_for(request, slug, Role.EDITOR)
    label = label_ids(project, [asking.label], "label")[0] if asking.queue == "label" else None
    queue = Queue(asking.queue, label, asking.q if asking.queue == "search" else "")
    document = desk.next_document(project, request.auth.user, queue)
    return Status(200, record_of(project, document)) if document else Status(204, None)


@router.put("/projects/{slug}/documents/{id}/labels", response=DocumentOut)
def tag_document(request: Call, slug: str, id: Id, body: Labels) -> dict[str, Any]:
    """Give the document exactly these labels."""
    project = project_for(request, slug, Role.EDITOR)
    wanted = label_ids(project, body.labels, "labels")
    try:
        document = desk.save_tags(project, request.auth.user, id, wanted)
    except UserError as error:
        # If there is no such document, this says so instead.
        document_out(project, id)
        raise ApiError(400, str(error), "labels") from None
    return record_of(project, document, wanted)


@router.post("/projects/{slug}/documents/{id}/skip", response={204: None})
def skip_document(request: Call, slug: str, id: Id) -> None:
    """Let go of it, so that `next` gives another."""
    holds.skip(project_for(request, slug, Role.EDITOR), request.auth.user, id)


@router.post("/projects/{slug}/changes", response=Changed)
def change_documents(request: Call, slug: str, body: Change) -> dict[str, int]:
    """Tag, untag or delete some documents, or all that match."""
    project = project_for(request, slug, Role.EDITOR)
    check_count(body.ids, MAX_DOCUMENTS, "ids")
    if bool(body.ids) == bool(body.filter):
        raise ApiError(422, "Give either ids or a filter.", "ids")
    label = label_ids(project, [body.label], "label")[0] if body.label else None
    selection = Selection(ids=tuple(body.ids))
    if body.filter:
        newest = project.documents.values_list("pk", flat=True).last() or 0
        selection = Selection(body.filter.within(project), newest=newest)
    done = change_selection(project, request.auth.user, selection, body.action, label)
    return {"job" if isinstance(done, Job) else "event": done.pk}


@router.get("/projects/{slug}/history", response=Page[EventOut])
def list_history(request: Call, slug: str, paging: Paged) -> dict[str, Any]:
    events, after = paging.of(project_for(request, slug, Role.VIEWER).events.select_related("user"))
    items = [
        vars(event) | {"message": event.message, "user": event.user and event.user.username}
        for event in events
    ]
    return {"items": items, "next": after}


@router.post("/projects/{slug}/history/{id}/undo", response=Changed)
def undo_event(request: Call, slug: str, id: int) -> dict[str, int]:
    """Undo a change of tags, or a deletion."""
    event = get_object_or_404(project_for(request, slug, Role.EDITOR).events, pk=id)
    user = request.auth.user
    if not access.may_undo(event, user, access.role_in(event.project, user)):
        raise PermissionDenied
    done = undoing.undo(event, user)
    return {"job": done.pk} if isinstance(done, Job) else {"event": event.pk}


@router.get("/projects/{slug}/suspects", response=Items[SuspectOut])
def list_suspects(request: Call, slug: str, top: int = Query(20, ge=1, le=1000)) -> dict[str, Any]:  # type: ignore[type-arg]
    """The tags most likely wrong, as of the last training."""
    project = project_for(request, slug, Role.VIEWER)
    labels = current_labels(project)
    suggested = {
        suspect.document_id: [labels[pk].name for pk in suspect.suggested_ids]
        for suspect in islice(suspects(project), top)
    }
    records = document_records(project, list(suggested))
    return {"items": [record | {"suggested": suggested[record["id"]]} for record in records]}


@router.put("/projects/{slug}/suspects/{id}", response=DocumentOut)
def settle_suspect(request: Call, slug: str, id: Id, body: Labels) -> dict[str, Any]:
    """Fix the document's labels, or send those that it has to confirm them."""
    project = project_for(request, slug, Role.EDITOR)
    document_out(project, id)
    with about("labels"):
        settle(project, id, label_ids(project, body.labels, "labels"), request.auth.user)
    return document_out(project, id)


@router.get("/projects/{slug}/conflicts", response=Page[ConflictOut])
def list_conflicts(request: Call, slug: str, paging: Paged) -> dict[str, Any]:
    """Imported repeats whose labels differ from the stored document's."""
    project = project_for(request, slug, Role.EDITOR)
    (repeats, after), labels = paging.of(open_conflicts(project)), current_labels(project)
    items = [
        {"id": repeat.pk, "document": repeat.document_id, "dataset": repeat.dataset_id}
        | {"labels": [labels[pk].name for pk in repeat.label_ids]}
        for repeat in repeats
    ]
    return {"items": items, "next": after}


@router.post("/projects/{slug}/conflicts/{id}", response=DocumentOut)
def settle_a_conflict(request: Call, slug: str, id: int, body: Settlement) -> dict[str, Any]:
    project = project_for(request, slug, Role.EDITOR)
    document_id = get_object_or_404(open_conflicts(project), pk=id).document_id
    settle_conflict(project, request.auth.user, document_id, id if body.keep == "repeat" else None)
    return document_out(project, document_id)
