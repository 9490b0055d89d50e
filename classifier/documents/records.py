"""Documents as the API gives them."""

from collections.abc import Mapping, Sequence
from typing import Any

from classifier.documents.rows import answer_labels
from classifier.models import Document, Field, Label, Origin, Prediction
from classifier.models.documents import hides_answer
from classifier.projects.label_lookup import current_labels, label_ids_by_document

_COLUMNS = ("id", "title", "text", "origin", "revision", "outside_id", "date", "link", "source")


def document_records(field: Field, ids: Sequence[int]) -> list[dict[str, Any]]:
    """The visible ones of these documents, in the order given."""
    found = Document.objects.of(field).in_bulk(ids)
    answers = {one.document_id: one for one in field.predictions.filter(document__among=ids)}
    labels, tags = current_labels(field), label_ids_by_document(field, ids)
    return [
        _record(found[pk], tags.get(pk, []), labels)
        | {"answer": _answer(found[pk], answers.get(pk), labels)}
        for pk in ids
        if pk in found
    ]


def record_of(
    field: Field, document: Document, label_ids: Sequence[int] | None = None
) -> dict[str, Any]:
    """One that is being tagged, and so comes without the model's answer."""
    if label_ids is None and document.origin == Origin.MODEL:
        # An audit is tagged blind.
        return _record(document, [], {}) | {"origin": "", "answer": None}
    if label_ids is None:
        label_ids = label_ids_by_document(field, [document.pk] if document.origin else []).get(
            document.pk, []
        )
    labels = current_labels(field) if label_ids else {}
    return _record(document, sorted(label_ids), labels) | {"answer": None}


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
