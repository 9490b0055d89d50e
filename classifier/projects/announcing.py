"""What the webhooks say. Call these inside the transaction of the change."""

import json
import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from classifier.bulk import batches, insert_rows
from classifier.models import Delivery, Document, Label, Project, Version, Webhook
from classifier.models.cached_sql import cached_rows
from classifier.projects.label_lookup import current_labels, label_ids_by_document


def announce_tags(project: Project, label_ids: Mapping[int, Sequence[int]]) -> None:
    """`label_ids` has the new labels of each document, whose own row is written already."""
    if webhook_ids := _hooked_ids(project):
        _queue(project, webhook_ids, "document.tagged", _tagged_documents(project, label_ids))


def announce_deleted(project: Project, document_ids: Iterable[int]) -> None:
    """Call it while the documents' rows are still there."""
    if webhook_ids := _hooked_ids(project):
        for batch in batches(list(document_ids)):
            documents = Document.objects.filter(pk__in=batch).order_by("pk")
            _queue(project, webhook_ids, "document.deleted", documents.values("id", "outside_id"))


def announce_restored(project: Project, document_ids: Iterable[int]) -> None:
    """With their tags, which a receiver may have dropped."""
    if webhook_ids := _hooked_ids(project):
        for batch in batches(list(document_ids)):
            tags = {pk: list[int]() for pk in batch} | label_ids_by_document(batch)
            _queue(project, webhook_ids, "document.restored", _tagged_documents(project, tags))


def announce_renamed(label: Label, former_name: str) -> None:
    data = {"label": label.name, "code": label.code, "former_label": former_name}
    _queue(label.project, _hooked_ids(label.project), "label.renamed", [data])


def announce_merged(label: Label, target: Label) -> None:
    data = {"label": target.name, "code": target.code}
    data |= {"former_label": label.name, "former_code": label.code}
    _queue(label.project, _hooked_ids(label.project), "label.merged", [data])


def _tagged_documents(
    project: Project, label_ids: Mapping[int, Sequence[int]]
) -> list[dict[str, Any]]:
    labels = current_labels(project)
    columns = ("id", "outside_id", "title", "link", "origin", "revision")
    return [
        {
            **document,
            "labels": [labels[pk].name for pk in label_ids[document["id"]]],
            "codes": [labels[pk].code for pk in label_ids[document["id"]] if labels[pk].code],
        }
        for document in Document.objects.filter(pk__in=label_ids).order_by("pk").values(*columns)
    ]


def _hooked_ids(project: Project) -> list[int]:
    return [pk for (pk,) in _hooked_on_tags(project.pk)]


@cached_rows
def _hooked_on_tags(project_id: int) -> QuerySet[Any]:
    return Webhook.objects.filter(project=project_id, on_tags=True).values_list("pk")


def announce_live(version: Version) -> None:
    webhooks = Webhook.objects.filter(project=version.project, on_live=True)
    data = {"version": version.number, "recipe": version.recipe}
    _queue(version.project, webhooks.values_list("pk", flat=True), "version.live", [data])


def announce_test(webhook: Webhook) -> None:
    _queue(webhook.project, [webhook.pk], "webhook.test", [{}])


def _queue(
    project: Project, webhook_ids: Iterable[int], type: str, items: Iterable[Mapping[str, Any]]
) -> None:
    head = {"type": type, "timestamp": timezone.now().isoformat()}
    bodies = [
        json.dumps(head | {"data": {"project": project.slug, **item}}, ensure_ascii=False)
        for item in items
    ]
    for webhook_id in webhook_ids:
        rows = [(f"msg_{uuid.uuid4().hex}", body) for body in bodies]
        insert_rows(Delivery, ["message_id", "body"], rows, webhook_id=webhook_id, type=type)
