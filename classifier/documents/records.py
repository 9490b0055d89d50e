"""Documents as the API gives them."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from classifier.documents.field_tags import UNTAGGED, tags_in_fields
from classifier.documents.rows import answer_labels
from classifier.models import Document, Field, Label, Prediction
from classifier.models.documents import AUTOMATIC, hides_answer
from classifier.projects.label_lookup import current_labels, label_ids_by_document

_COLUMNS = ("id", "title", "text", "origin", "revision", "outside_id", "date", "link", "source")


def document_records(field: Field, ids: Sequence[int]) -> list[dict[str, Any]]:
    """The visible ones of these documents, in the order given."""
    found = Document.objects.of(field).in_bulk(ids)
    answers = {one.document_id: one for one in field.predictions.filter(document__among=ids)}
    tags = label_ids_by_document(field, ids)
    labels = current_labels(field, chain(*tags.values(), *(a.label_ids for a in answers.values())))
    records = [
        _record(found[pk], tags.get(pk, []), labels)
        | {"answer": _answer(found[pk], answers.get(pk), labels)}
        for pk in ids
        if pk in found
    ]
    return _with_fields(field, records)


def record_of(
    field: Field, document: Document, label_ids: Sequence[int] | None = None
) -> dict[str, Any]:
    """One that is being tagged, and so comes without the model's answer."""
    if label_ids is None and document.origin in AUTOMATIC:
        # An audit is tagged blind.
        record = _record(document, [], {}) | {"origin": "", "answer": None}
        return _with_fields(field, [record], hidden=AUTOMATIC)[0]
    if label_ids is None:
        label_ids = label_ids_by_document(field, [document.pk] if document.origin else []).get(
            document.pk, []
        )
    labels = current_labels(field) if label_ids else {}
    record = _record(document, sorted(label_ids), labels) | {"answer": None}
    return _with_fields(field, [record], hidden=AUTOMATIC)[0]


def _with_fields(
    field: Field, records: list[dict[str, Any]], hidden: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """Add the labels in every field, except those of the `hidden` origins."""
    fields = field.project.all_fields
    tags = tags_in_fields([record["id"] for record in records]) if len(fields) > 1 else {}
    for record in records:
        own = {one.name: tags.get((record["id"], one.pk), UNTAGGED) for one in fields}
        record["fields"] = {
            name: t.names if t.origin not in hidden else [] for name, t in own.items()
        }
        record["fields"][field.name] = record["labels"]
    return records


def _record(
    document: Document, label_ids: Sequence[int], labels: Mapping[int, Label]
) -> dict[str, Any]:
    return {name: getattr(document, name) for name in _COLUMNS} | {
        "labels": [labels[pk].name for pk in label_ids],
        "extra": document.extra,
        "dataset": document.dataset_id,
    }


def _answer(
    document: Document, stored: Prediction | None, labels: Mapping[int, Label]
) -> dict[str, Any] | None:
    if not stored or hides_answer(document.origin, document.sample_key):
        return None
    return {
        "version": stored.version_number,
        "labels": [label.name for label in answer_labels(stored.label_ids, labels)],
        "confidence": stored.confidence,
        "doubted": stored.doubted,
    }
