"""Editors propose a label for a document. An admin makes it, maps it to another, or declines."""

from collections import defaultdict
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.db import transaction

from classifier.desk import holds
from classifier.desk.saving import locked_document, origin_of
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.files.text import label_key
from classifier.models import Document, Event, Field, Label, Origin, Proposal, TagChange
from classifier.models.documents import NOT_BY_PEOPLE
from classifier.projects import labels
from classifier.projects.label_lookup import (
    label_ids_by_document,
    labels_named,
    open_proposals,
    same_name,
)
from classifier.projects.labels import checked_name
from classifier.tags.changes import confirm_tags, set_tags, tag_document


def propose(event: Event, field: Field, document_id: int, name: str) -> None:
    """`event` is the editor's answer for the document. Undoing it withdraws the proposal."""
    name = checked_name(name)
    Proposal.objects.create(
        field=field, document_id=document_id, name=name, key=label_key(name), made_in=event
    )


@transaction.atomic
def propose_label(field: Field, user: User, document_id: int, name: str) -> None:
    """Away from the desk. A person's tags stay; otherwise the answer is "none of these"."""
    document = locked_document(field, document_id)
    own = open_proposals(field).filter(document=document, made_in__user=user)
    if own.filter(key=label_key(name)).exists():
        return
    if document.origin in NOT_BY_PEOPLE:
        origin = origin_of(document, set(), set(), unaided=holds.release(user, document_id))
        event = tag_document(field, document_id, [], user, origin, none_of_these=True)
    else:
        event = record(field, user, Event.Kind.TAGS, gettext_noop("Confirmed the tags"))
        confirm_tags(event, field, [document_id])
    propose(event, field, document_id, name)


@transaction.atomic
def accept(field: Field, user: User, proposal_id: int, name: str = "") -> tuple[Label, int, int]:
    """Tag the proposal's documents with the label of this name, which is made if it is new.

    Gives the label, the number tagged, and the number left because a person has changed their
    tags since.
    """
    proposals = _undecided(field, proposal_id)
    label = _label_named(field, user, name or proposals[0].name)
    template = gettext_noop("Accepted the proposed label %(name)s as %(other)s")
    event = record(field, user, Event.Kind.TAGS, template, name=proposals[0].name, other=label.name)
    tagged = _tag(event, proposals, label)
    _settle(proposals, event)
    return label, tagged, len({proposal.document_id for proposal in proposals}) - tagged


@transaction.atomic
def decline(field: Field, user: User, proposal_id: int) -> str:
    """Its documents keep the editors' answers. Gives its name."""
    proposals = _undecided(field, proposal_id)
    template, name = gettext_noop("Declined the proposed label %(name)s"), proposals[0].name
    _settle(proposals, record(field, user, Event.Kind.LABELS, template, name=name))
    return name


def _undecided(field: Field, proposal_id: int) -> list[Proposal]:
    # Two admins decide one after the other.
    Field.objects.select_for_update(no_key=True).filter(pk=field.pk).exists()
    if proposals := list(same_name(field, proposal_id).order_by("pk")):
        return proposals
    raise UserError(gettext_noop("This proposal was decided or withdrawn already."))


def _label_named(field: Field, user: User, name: str) -> Label:
    if not (label_id := labels_named(field, [name])[name]):
        return labels.add_label(field, user, name)
    label = field.labels.get(pk=label_id)
    labels.set_retired(label, user, False)
    return label


def _tag(event: Event, proposals: list[Proposal], label: Label) -> int:
    field = label.field
    ids, several = [proposal.document_id for proposal in proposals], field.multi_label
    documents = (
        Document.objects.in_field(field).filter(pk__among=ids).order_by("pk").select_for_update()
    )
    origins, present = (
        dict(documents.values_list("pk", "origin")),
        label_ids_by_document(field, ids),
    )
    answers = TagChange.objects.on_top().filter(
        field=field, event__among=[one.made_in_id for one in proposals]
    )
    unchanged = set(answers.values_list("document", flat=True))
    wanted: dict[Origin, dict[int, list[int]]] = defaultdict(dict)
    for pk, origin in origins.items():
        tags, by_person = present.get(pk, []), origin not in NOT_BY_PEOPLE
        if pk in unchanged or (by_person and (several or not tags)):
            # The editor named the label unaided, so a blind answer stays in the fair sample.
            new_origin = Origin.BLIND if origin == Origin.BLIND else Origin.PICKED
            wanted[new_origin][pk] = [*tags, label.pk] if several else [label.pk]
    return sum(set_tags(event, field, label_ids, origin) for origin, label_ids in wanted.items())


def _settle(proposals: list[Proposal], event: Event) -> None:
    Proposal.objects.filter(pk__among=[one.pk for one in proposals]).update(settled_in=event)


@dataclass
class ProposedLabel:
    """All proposals of one name. The id is that of the first."""

    id: int
    name: str
    document_ids: list[int] = field(default_factory=list)
    users: list[str] = field(default_factory=list)


def proposed_labels(field: Field) -> list[ProposedLabel]:
    """Those with the most documents first."""
    rows = open_proposals(field).order_by("pk")
    found: dict[str, ProposedLabel] = {}
    for pk, key, name, document_id, user in rows.values_list(
        "pk", "key", "name", "document", "made_in__user__username"
    ):
        label = found.setdefault(key, ProposedLabel(pk, name))
        if document_id not in label.document_ids:
            label.document_ids.append(document_id)
        if user and user not in label.users:
            label.users.append(user)
    return sorted(found.values(), key=lambda label: -len(label.document_ids))
