from typing import Any, Literal

from django.db import transaction
from django.shortcuts import get_object_or_404
from ninja import Router
from pydantic import BaseModel, Field

from classifier.api.base import Call, Id, In, Items, Started, Text, field_for
from classifier.api.projects.labels import label_ids
from classifier.documents.queries import MAX_QUERY_LENGTH
from classifier.models import Field as TagField
from classifier.models import Role, Rule
from classifier.tags import rules

router = Router(tags=["Rules"])


class NewRule(In):
    query: Text = Field(max_length=MAX_QUERY_LENGTH, description="A search.")
    label: Text = Field(description="A name. A keyword that is new is added.")
    action: Literal["suggest", "set"] = "suggest"
    archive: bool = Field(
        default=False, description="Also for the documents that were here before the rule."
    )


class RuleChange(In):
    query: Text | None = Field(default=None, max_length=MAX_QUERY_LENGTH)
    label: Text | None = None
    action: Literal["suggest", "set"] | None = None
    archive: bool | None = None
    paused: bool | None = None
    take_back: bool = Field(default=False, description="With `paused`, it takes back its tags.")


class RuleOut(BaseModel):
    id: int
    query: str
    label: str
    action: str
    archive: bool
    paused: bool
    documents: int = Field(description="Those on which its tag or suggestion stands.")
    checked: int = Field(description="Its tags' blind audits, or its suggestions' answers.")
    right: int
    error: str = Field(description="Why its last run failed, if it did.")


class RuleAtWork(RuleOut, Started):
    pass


def _out(rule: Rule) -> dict[str, Any]:
    return (
        vars(rule)
        | {"label": rule.current_label.name, "archive": not rule.first_id}
        | {"paused": rule.state == Rule.State.PAUSED, "error": rule.error}
        | rules.figures(rule)._asdict()
    )


def _label(field: TagField, name: str) -> int | str:
    return name if field.takes_keywords else label_ids(field, [name], "label")[0]


@router.get("/projects/{slug}/rules", response=Items[RuleOut])
def list_rules(request: Call, slug: str) -> dict[str, Any]:
    field = field_for(request, slug, Role.VIEWER)
    return {"items": list(map(_out, rules.listed_rules(field)))}


@router.post("/projects/{slug}/rules", response={201: RuleAtWork})
def add_rule(request: Call, slug: str, body: NewRule) -> dict[str, Any]:
    """The job applies it to what is there. Documents that arrive later need no call."""
    field = field_for(request, slug, Role.ADMIN, starts_job=True)
    label = _label(field, body.label)
    rule, job = rules.add_rule(
        field, request.auth.user, body.query, label, body.action, archive=body.archive
    )
    return _out(rule) | {"job": job.pk}


@router.patch("/projects/{slug}/rules/{id}", response=RuleAtWork)
def change_rule(request: Call, slug: str, id: Id, body: RuleChange) -> dict[str, Any]:
    """What is left out stays. Its tags follow an edit, except where a person has decided."""
    field = field_for(request, slug, Role.ADMIN, starts_job=True)
    get_object_or_404(rules.listed_rules(field), pk=id)
    edits = body.model_dump(exclude_none=True, exclude={"paused", "take_back"})
    if body.label is not None:
        edits["label"] = _label(field, body.label)
    user = request.auth.user
    with transaction.atomic():
        if edits or body.paused is None:
            rule, job = rules.edit_rule(field, user, id, **edits)
        if body.paused is not None:
            state = Rule.State.PAUSED if body.paused else Rule.State.ACTIVE
            rule, job = rules.set_state(field, user, id, state, take_back=body.take_back)
    return _out(rule) | {"job": job.pk}


@router.delete("/projects/{slug}/rules/{id}", response={202: Started})
def delete_rule(request: Call, slug: str, id: Id, take_back: bool = False) -> dict[str, int]:
    """Its tags stay, unless you ask to `take_back` those that no person has touched."""
    field = field_for(request, slug, Role.ADMIN, starts_job=True)
    get_object_or_404(rules.listed_rules(field), pk=id)
    _, job = rules.set_state(field, request.auth.user, id, Rule.State.DELETED, take_back=take_back)
    return {"job": job.pk}
