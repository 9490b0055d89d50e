"""Labels by name or by id, as they stand after renames and merges."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from classifier.files.text import label_key
from classifier.models import Document, Field, Label, Proposal, Tag
from classifier.models.cached_sql import cached_rows


def merge_targets(field: Field) -> dict[int, int]:
    """For each label id ever used, the id that stands for it today."""
    rows = Label.objects.filter(field=field).values_list("pk", "merged_into")
    return {pk: merged_into or pk for pk, merged_into in rows}


def current_labels(field: Field) -> dict[int, Label]:
    """For each label id ever used, the label that stands for it today, which may be retired."""
    labels = Label.objects.filter(field=field).in_bulk()
    return {pk: labels[label.merged_into_id or pk] for pk, label in labels.items()}


def label_ids_by_document(field: Field, document_ids: Collection[int]) -> dict[int, list[int]]:
    """The tags of one batch of documents. An untagged document has no key."""
    label_ids = defaultdict(list)
    if document_ids:
        tags = Tag.objects.filter(field=field, document__among=document_ids).order_by(
            "document_id", "label_id"
        )
        for document_id, label_id in tags.values_list("document_id", "label_id"):
            label_ids[document_id].append(label_id)
    return dict(label_ids)


def labels_named(field: Field, names: Iterable[str]) -> dict[str, int | None]:
    """Each name's label today, if it has one. Former names count too."""
    return {
        name: next((target or pk for pk, target in _by_key(field.pk, label_key(name))), None)
        for name in dict.fromkeys(names)
    }


@cached_rows
def _by_key(field_id: int, key: str) -> QuerySet[Any]:
    labels = Label.objects.filter(field=field_id, key=key, pending_in=None)
    return labels.values_list("pk", "merged_into")


def todays_ids(label_ids: Iterable[int], targets: Mapping[int, int]) -> list[int]:
    return sorted({targets[pk] for pk in label_ids})


def open_proposals(field: Field) -> QuerySet[Proposal]:
    visible = Document.objects.visible(field.project).filter(pk=OuterRef("document"))
    undecided = Q(settled_in=None) | Q(settled_in__undone=True)
    return Proposal.objects.filter(Exists(visible), undecided, field=field, made_in__undone=False)


def same_name(field: Field, proposal_id: int) -> QuerySet[Proposal]:
    key = Proposal.objects.filter(field=field, pk=proposal_id).values("key")
    return open_proposals(field).filter(key__in=key)
