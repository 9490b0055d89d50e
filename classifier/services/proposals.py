"""Editors propose a label for a document. An admin makes it, maps it to another, or declines."""

from collections import defaultdict

from django.contrib.auth.models import User
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.files.text import label_key
from classifier.models import Document, Event, Label, Origin, Project, Proposal
from classifier.queries.labels import label_ids_by_document, labels_named
from classifier.queries.proposals import open_proposals
from classifier.services import labels
from classifier.services.history import record
from classifier.services.label_rules import checked_name
from classifier.services.tagging import set_tags


def propose(event: Event, document_id: int, name: str) -> None:
    """`event` is the editor's answer for the document. Undoing it withdraws the proposal."""
    name, project = checked_name(name), event.project
    Proposal.objects.create(
        project=project, document_id=document_id, name=name, key=label_key(name), made_in=event
    )


@transaction.atomic
def accept(
    project: Project, user: User, proposal_id: int, name: str = ""
) -> tuple[Label, int, int]:
    """Tag the proposal's documents with the label of this name, which is made if it is new.

    Gives the label, the number tagged, and the number left because a person has changed their
    tags since.
    """
    proposals = _same_name(project, proposal_id)
    label = _label_named(project, user, name or proposals[0].name)
    template = gettext_noop("Accepted the proposed label %(name)s as %(other)s")
    event = record(
        project, user, Event.Kind.TAGS, template, name=proposals[0].name, other=label.name
    )
    ids = {proposal.document_id for proposal in proposals}
    documents = Document.objects.filter(pk__among=ids).order_by("pk").select_for_update()
    origins, present = dict(documents.values_list("pk", "origin")), label_ids_by_document(list(ids))
    by_origin: dict[Origin, dict[int, list[int]]] = defaultdict(dict)
    for pk, origin in origins.items():
        tags = present.get(pk, [])
        if origin not in ("", Origin.MODEL) and (project.multi_label or not tags):
            # The editor named the label unaided, so a blind answer stays in the fair sample.
            by_origin[Origin.BLIND if origin == Origin.BLIND else Origin.PICKED][pk] = [
                *tags,
                label.pk,
            ]
    tagged = sum(set_tags(event, wanted, origin) for origin, wanted in by_origin.items())
    _settle(proposals, event)
    return label, tagged, len(ids) - tagged


@transaction.atomic
def decline(project: Project, user: User, proposal_id: int) -> str:
    """Its documents keep the editors' answers. Gives its name."""
    proposals = _same_name(project, proposal_id)
    template, name = gettext_noop("Declined the proposed label %(name)s"), proposals[0].name
    _settle(proposals, record(project, user, Event.Kind.LABELS, template, name=name))
    return name


def _same_name(project: Project, proposal_id: int) -> list[Proposal]:
    # Two admins decide one after the other.
    Project.objects.select_for_update(no_key=True).filter(pk=project.pk).exists()
    key = Proposal.objects.filter(project=project, pk=proposal_id).values("key")
    if proposals := list(open_proposals(project).filter(key__in=key).order_by("pk")):
        return proposals
    raise UserError(gettext_noop("This proposal was decided or withdrawn already."))


def _label_named(project: Project, user: User, name: str) -> Label:
    if not (label_id := labels_named(project, [name])[name]):
        return labels.add_label(project, user, name)
    label = project.labels.get(pk=label_id)
    labels.set_retired(label, user, False)
    return label


def _settle(proposals: list[Proposal], event: Event) -> None:
    Proposal.objects.filter(pk__among=[one.pk for one in proposals]).update(settled_in=event)
