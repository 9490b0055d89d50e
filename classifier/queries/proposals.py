"""The labels that editors have proposed, and that no admin has decided on."""

from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef, Q, QuerySet

from classifier.models import Document, Project, Proposal


@dataclass
class ProposedLabel:
    """All proposals of one name. The id is that of the first."""

    id: int
    name: str
    document_ids: list[int] = field(default_factory=list)
    users: list[str] = field(default_factory=list)


def open_proposals(project: Project) -> QuerySet[Proposal]:
    visible = Document.objects.visible(project).filter(pk=OuterRef("document"))
    undecided = Q(settled_in=None) | Q(settled_in__undone=True)
    return Proposal.objects.filter(
        Exists(visible), undecided, project=project, made_in__undone=False
    )


def same_name(project: Project, proposal_id: int) -> QuerySet[Proposal]:
    key = Proposal.objects.filter(project=project, pk=proposal_id).values("key")
    return open_proposals(project).filter(key__in=key)


def proposed_labels(project: Project) -> list[ProposedLabel]:
    """Those with the most documents first."""
    rows = open_proposals(project).order_by("pk")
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
