from dataclasses import asdict
from typing import Any

from ninja import Router
from pydantic import BaseModel, Field

from classifier.api.base import Call, Id, In, Items, Text, about, field_for
from classifier.api.documents import visible_document
from classifier.desk import proposals
from classifier.desk.proposals import proposed_labels
from classifier.models import Role

router = Router(tags=["Labels"])


class NewProposal(In):
    name: Text


class Acceptance(In):
    name: Text = Field(default="", description="A label, old or new. By default the proposed one.")


class ProposalOut(BaseModel):
    id: int
    name: str
    documents: list[int]
    users: list[str]


class Accepted(BaseModel):
    label: int
    tagged: int
    left: int = Field(description="Documents whose tags a person has changed since.")


@router.post("/projects/{slug}/documents/{id}/proposals", response={204: None})
def propose_label(request: Call, slug: str, id: Id, body: NewProposal) -> None:
    """Name a label that it needs. Unless a person has tagged it, it becomes "none of these"."""
    field = field_for(request, slug, Role.EDITOR)
    visible_document(field, id)
    with about("name"):
        proposals.propose_label(field, request.auth.user, id, body.name)


@router.get("/projects/{slug}/proposals", response=Items[ProposalOut])
def list_proposals(request: Call, slug: str) -> dict[str, Any]:
    found = proposed_labels(field_for(request, slug, Role.VIEWER))
    return {"items": [asdict(one) | {"documents": one.document_ids} for one in found]}


@router.post("/projects/{slug}/proposals/{id}/accept", response=Accepted)
def accept_proposal(
    request: Call, slug: str, id: Id, body: Acceptance = Acceptance()
) -> dict[str, int]:
    """Make the label if it is new, and tag the proposal's documents with it."""
    field = field_for(request, slug, Role.ADMIN)
    label, tagged, left = proposals.accept(field, request.auth.user, id, body.name)
    return {"label": label.pk, "tagged": tagged, "left": left}


@router.delete("/projects/{slug}/proposals/{id}", response={204: None})
def decline_proposal(request: Call, slug: str, id: Id) -> None:
    proposals.decline(field_for(request, slug, Role.ADMIN), request.auth.user, id)
