"""What the webhooks say. Call these inside the transaction of the change."""

import json
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from classifier.bulk import batches, insert_rows
from classifier.models import (
    Delivery,
    Document,
    Field,
    Label,
    Project,
    Tag,
    Tagging,
    Version,
    Webhook,
)
from classifier.models.cached_sql import cached_rows


def announce_tags(project: Project, document_ids: Collection[int]) -> None:
    """Call it once the documents' new tags are written."""
    if document_ids and (webhook_ids := _hooked_ids(project)):
        _queue(project, webhook_ids, "document.tagged", _tagged_documents(project, document_ids))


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
            _queue(project, webhook_ids, "document.restored", _tagged_documents(project, batch))


def announce_renamed(label: Label, former_name: str) -> None:
    data = {"label": label.name, "code": label.code, "former_label": former_name}
    _announce_label(label.field, "label.renamed", data)


def announce_merged(label: Label, target: Label) -> None:
    data = {"label": target.name, "code": target.code}
    data |= {"former_label": label.name, "former_code": label.code}
    _announce_label(label.field, "label.merged", data)


def _announce_label(field: Field, type: str, data: dict[str, str]) -> None:
    _queue(field.project, _hooked_ids(field.project), type, [data | {"field": field.name}])


def _tagged_documents(project: Project, ids: Collection[int]) -> list[dict[str, Any]]:
    """`labels`, `codes` and `origin` are the first field's."""
    fields = list(project.fields.all())
    tags = defaultdict(list)
    rows = Tag.objects.filter(document__among=ids).order_by("label_id")
    for pk, field_id, *label in rows.values_list("document", "field", "label__name", "label__code"):
        tags[pk, field_id].append(label)
    taggings = Tagging.objects.filter(document__among=ids).values_list(
        "document", "field", "origin"
    )
    origins = {(pk, field_id): origin for pk, field_id, origin in taggings}
    documents = Document.objects.in_field(fields[0]).filter(pk__among=ids).order_by("pk")
    return [
        {
            **one,
            "labels": [name for name, _ in tags[one["id"], fields[0].pk]],
            "codes": [code for _, code in tags[one["id"], fields[0].pk] if code],
            "fields": {f.name: [name for name, _ in tags[one["id"], f.pk]] for f in fields},
            "origins": {f.name: origins.get((one["id"], f.pk), "") for f in fields},
        }
        for one in documents.values("id", "outside_id", "title", "link", "origin", "revision")
    ]


def _hooked_ids(project: Project) -> list[int]:
    return [pk for (pk,) in _hooked_on_tags(project.pk)]


@cached_rows
def _hooked_on_tags(project_id: int) -> QuerySet[Any]:
    return Webhook.objects.filter(project=project_id, on_tags=True).values_list("pk")


def announce_live(version: Version) -> None:
    webhooks = Webhook.objects.filter(project=version.field.project, on_live=True)
    data = {"version": version.number, "recipe": version.recipe, "field": version.field.name}
    _queue(version.field.project, webhooks.values_list("pk", flat=True), "version.live", [data])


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
