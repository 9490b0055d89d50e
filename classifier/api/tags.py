from datetime import datetime
from typing import Any

from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404
from ninja import Router
from pydantic import BaseModel, Field

from classifier import access
from classifier.api.base import (
    ApiError,
    Call,
    Id,
    In,
    Page,
    Paged,
    Started,
    Text,
    about,
    check_count,
    field_for,
    project_for,
)
from classifier.api.documents import MAX_DOCUMENTS, FilterIn, visible_document
from classifier.api.projects.labels import label_ids
from classifier.datasets.erasing import start_erasing
from classifier.desk.overview import totals
from classifier.desk.team import activity, agreement
from classifier.models import Job, Role
from classifier.projects.label_lookup import current_labels
from classifier.tags import undoing
from classifier.tags.bulk_changes import Action, Selection, change_selection

router = Router(tags=["Changes and history"])


class Change(In):
    action: Action
    label: Text = Field(default="", description="For `tag` and `remove-label`.")
    ids: list[Id] = Field(default=[], description="Give these, or a filter.")
    filter: FilterIn | None = None


class Changed(BaseModel):
    event: int | None = Field(default=None, description="Its entry in the history, to undo it by.")
    job: int | None = Field(default=None, description="Given instead, where many documents change.")


class Undone(Changed):
    restored: int | None = Field(default=None, description="The documents that were put back.")
    left: int | None = Field(default=None, description="Those that have changed again since.")


class EventOut(BaseModel):
    id: int
    kind: str
    message: str
    user: str | None
    undone: bool
    created_at: datetime


class TagChangeOut(BaseModel):
    event: int
    revision: int
    labels: list[str]
    origin: str
    old_labels: list[str]
    user: str | None
    created_at: datetime


class Tagger(BaseModel):
    name: str
    today: int
    recent: int = Field(description="In the last 30 days.")
    total: int


class Agreement(BaseModel):
    names: list[str]
    both: int = Field(description="The documents that both have tagged.")
    agreed: int


class Overview(BaseModel):
    documents: int
    by_people: int
    by_model: int
    by_rules: int
    untagged: int
    labels: int
    days: dict[str, int] = Field(description="Editors' tags on each of the last 30 days.")
    people: list[Tagger]
    agreement: list[Agreement]


@router.post("/projects/{slug}/changes", response=Changed)
def change_documents(request: Call, slug: str, body: Change) -> dict[str, int]:
    """Tag, untag or delete some documents, or all that match.

    `accept` makes the model's answers your tags. It leaves out guesses, blind documents, and those
    that a person or a rule has tagged.
    """
    field = field_for(request, slug, Role.EDITOR)
    check_count(body.ids, MAX_DOCUMENTS, "ids")
    if bool(body.ids) == bool(body.filter):
        raise ApiError(422, "Give either ids or a filter.", "ids")
    label = label_ids(field, [body.label], "label")[0] if body.label else None
    selection = Selection(ids=tuple(body.ids))
    if body.filter:
        newest = field.project.documents.values_list("pk", flat=True).last() or 0
        selection = Selection(body.filter.within(field), newest=newest)
    needs_label = body.action in (Action.TAG, Action.REMOVE_LABEL)
    with about("label" if needs_label and not label else None):
        done = change_selection(field, request.auth.user, selection, body.action, label)
    return {"job" if isinstance(done, Job) else "event": done.pk}


@router.post("/projects/{slug}/documents/{id}/erase", response={202: Started})
def erase_document(request: Call, slug: str, id: Id) -> dict[str, int]:
    """Erase a document for good, a deleted one too. The original files that hold it go whole."""
    document = get_object_or_404(project_for(request, slug, Role.ADMIN).documents, pk=id)
    return {"job": start_erasing(document, request.auth.user).pk}


@router.get("/projects/{slug}/history", response=Page[EventOut])
def list_history(request: Call, slug: str, paging: Paged) -> dict[str, Any]:
    events, after = paging.of(project_for(request, slug, Role.VIEWER).events.select_related("user"))
    items = [
        vars(event) | {"message": event.message, "user": event.user and event.user.username}
        for event in events
    ]
    return {"items": items, "next": after}


@router.post("/projects/{slug}/history/{id}/undo", response=Undone)
def undo_event(request: Call, slug: str, id: int) -> dict[str, int]:
    """Undo a change of tags, or a deletion. A job's result has the same counts."""
    event = get_object_or_404(project_for(request, slug, Role.EDITOR).events, pk=id)
    user = request.auth.user
    if not access.may_undo(event, user, access.role_in(event.project, user)):
        raise PermissionDenied
    done = undoing.undo(event, user)
    return {"job": done.pk} if isinstance(done, Job) else {"event": event.pk, **done._asdict()}


@router.get("/projects/{slug}/documents/{id}/history", response=Page[TagChangeOut])
def list_tag_changes(request: Call, slug: str, id: Id, paging: Paged) -> dict[str, Any]:
    field = field_for(request, slug, Role.VIEWER)
    changes = (
        visible_document(field, id).tag_changes.filter(field=field).select_related("event__user")
    )
    (found, after), labels = paging.of(changes), current_labels(field)

    def names(ids: list[int]) -> list[str]:
        return list(dict.fromkeys(labels[pk].name for pk in ids))

    items = [
        vars(change)
        | {"labels": names(change.label_ids), "old_labels": names(change.old_label_ids)}
        | {"event": change.event_id, "created_at": change.event.created_at}
        | {"user": change.event.user and change.event.user.username}
        for change in found
    ]
    return {"items": items, "next": after}


@router.get("/projects/{slug}/overview", response=Overview)
def get_overview(request: Call, slug: str) -> dict[str, Any]:
    field = field_for(request, slug, Role.VIEWER)
    tagged = activity(field)
    return totals(field)._asdict() | {
        "days": {str(day): count for day, count in tagged.days.items()},
        "people": [person._asdict() for person in tagged.people],
        "agreement": [pair._asdict() for pair in agreement(field).pairs],
    }
