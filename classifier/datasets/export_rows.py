"""Documents as the rows of an export, and how an import knows such rows again."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from classifier.files.rows import Row
from classifier.models import Document, Field, Origin
from classifier.models.documents import BY_EDITORS, hides_answer
from classifier.projects.label_lookup import current_labels, label_ids_by_document

MODEL_LABELS, MODEL_CONFIDENCE, MODEL_SURE = "model_labels", "model_confidence", "model_sure"
MODEL_DOUBT = "model_doubt"
ORIGIN = "tag_origin"
_ABOUT_TAGS = (ORIGIN, "tagged_by", "tagged_at", MODEL_LABELS, MODEL_CONFIDENCE)
COLUMNS = (
    *("id", "title", "text", "labels", *_ABOUT_TAGS),
    *("date", "link", "source", "outside_id", "dataset"),
)


def has_model_tags(row: Row) -> bool:
    """An export says so, or the labels were read from the column of the model's answers."""
    if MODEL_CONFIDENCE in row.extra and MODEL_LABELS not in row.extra:
        return True
    return row.extra.get(ORIGIN, "").lower() == Origin.MODEL


def says_none_of_these(row: Row) -> bool:
    """An export shows that answer as a person's origin beside an empty cell of labels."""
    is_empty = "labels" in row.header and not row.labels and "labels" not in row.extra
    return is_empty and row.extra.get(ORIGIN, "").lower() in (Origin.IMPORTED, *BY_EDITORS)


def own_columns(row: Row) -> dict[str, str]:
    """What an export says about a document is not one of the document's own columns."""
    if ORIGIN not in row.header:
        return row.extra
    return {name: value for name, value in row.extra.items() if name not in COLUMNS}


def column_name(own_name: str) -> str:
    """A document's own column must not pass for one of the export's."""
    return f"own_{own_name}" if own_name.lower() in COLUMNS else own_name


class ExportRows:
    """Makes the cells of `COLUMNS`, followed by those of the documents' own columns."""

    def __init__(self, field: Field, own_names: Sequence[str]) -> None:
        self.field, self.own_names = field, own_names
        self.labels = current_labels(field)
        self.datasets = dict(field.project.datasets.values_list("pk", "name"))
        self.users = dict(User.objects.values_list("pk", "username"))
        self.zone = timezone.get_default_timezone()
        self.local = lru_cache(maxsize=1000)(self._local)

    def of(self, ids: Sequence[int]) -> Iterator[list[Any]]:
        tags, answers = label_ids_by_document(self.field, ids), self._answers(ids)
        columns = ["pk", "title", "text", "sample_key", "origin", "tagged_by", "tagged_at", "date"]
        columns += ["link", "source", "outside_id", "dataset"]
        columns += ["extra"] if self.own_names else []
        documents = Document.objects.in_field(self.field).filter(pk__among=ids).order_by("pk")
        for (
            pk,
            title,
            text,
            sample_key,
            origin,
            user,
            tagged_at,
            date,
            *rest,
        ) in documents.values_list(*columns):
            link, source, outside_id, dataset, *extra = rest
            label_ids, answer = tags.get(pk, []), answers.get(pk, ([], None))
            if hides_answer(origin, sample_key):
                label_ids, origin, tagged_at, answer = [], "", None, ([], None)
            yield [
                *(pk, title, text, [self.labels[label_id].name for label_id in label_ids]),
                *(origin, self.users.get(user, ""), self.local(tagged_at), *answer),
                *(self.local(date), link, source, outside_id, self.datasets[dataset]),
                *(extra[0].get(name, "") for name in self.own_names),
            ]

    def _answers(self, ids: Sequence[int]) -> dict[int, tuple[list[str], float | None]]:
        answers: dict[int, tuple[list[str], float | None]] = {}
        stored = self.field.predictions.filter(document__among=ids)
        for pk, label_ids, confidence in stored.values_list("document", "label_ids", "confidence"):
            labels = dict.fromkeys(self.labels[label_id] for label_id in label_ids)
            if names := [label.name for label in labels if not label.retired]:
                answers[pk] = names, round(confidence, 4)
        return answers

    def _local(self, time: datetime | None) -> str:
        return time.astimezone(self.zone).isoformat(" ", "seconds") if time else ""
