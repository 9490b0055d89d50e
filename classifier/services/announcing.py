"""What the webhooks say. Call these inside the transaction of the change."""

import json
import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from classifier.models import Delivery, Document, Project, Version, Webhook
from classifier.queries.compiled import compiled_once
from classifier.queries.labels import current_labels
from classifier.services.bulk import insert_rows


def announce_tags(project: Project, label_ids: Mapping[int, Sequence[int]]) -> None:
    """`label_ids` has the new labels of each document, whose own row is written already."""
    webhook_ids = [pk for (pk,) in _hooked_on_tags(project.pk)]
    if not webhook_ids:
        return
    labels = current_labels(project)
    columns = ("id", "outside_id", "title", "link", "origin", "revision")
    documents: list[dict[str, Any]] = [
        {
            **document,
            "labels": [labels[pk].name for pk in label_ids[document["id"]]],
            "codes": [labels[pk].code for pk in label_ids[document["id"]] if labels[pk].code],
        }
        for document in Document.objects.filter(pk__in=label_ids).order_by("pk").values(*columns)
    ]
    _queue(project, webhook_ids, "document.tagged", documents)


@compiled_once
def _hooked_on_tags(project_id: int) -> QuerySet[Any]:
    return Webhook.objects.filter(project=project_id, on_tags=True).values_list("pk")


def announce_live(version: Version) -> None:
    webhooks = Webhook.objects.filter(project=version.project, on_live=True)
    data = {"version": version.number, "recipe": version.recipe}
    _queue(version.project, webhooks.values_list("pk", flat=True), "version.live", [data])


def announce_test(webhook: Webhook) -> None:
    _queue(webhook.project, [webhook.pk], "webhook.test", [{}])


def _queue(
    project: Project, webhook_ids: Iterable[int], type: str, items: list[dict[str, Any]]
) -> None:
    head = {"type": type, "timestamp": timezone.now().isoformat()}
    bodies = [
        json.dumps(head | {"data": {"project": project.slug} | item}, ensure_ascii=False)
        for item in items
    ]
    for webhook_id in webhook_ids:
        rows = [(f"msg_{uuid.uuid4().hex}", body) for body in bodies]
        insert_rows(Delivery, ["message_id", "body"], rows, webhook_id=webhook_id, type=type)
