"""Documents as the rows of an export."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from classifier.documents.field_tags import UNTAGGED, FieldTags, tags_in_fields
from classifier.files.columns.fields import ORIGIN
from classifier.models import Document, Project
from classifier.models.documents import hides_answer
from classifier.projects.label_lookup import current_labels

MODEL_LABELS, MODEL_CONFIDENCE, MODEL_SURE = "model_labels", "model_confidence", "model_sure"
MODEL_DOUBT = "model_doubt"
FIELDS, ORIGINS, FIELD_KINDS = "fields", "tag_origins", "field_kinds"
_ABOUT_TAGS = (ORIGIN, "tagged_by", "tagged_at", MODEL_LABELS, MODEL_CONFIDENCE)
COLUMNS = (
    *("id", "title", "text", "labels", *_ABOUT_TAGS),
    *("date", "link", "source", "outside_id", "dataset"),
)


class ExportRows:
    """Makes the cells of `COLUMNS`, then those of the further fields and of own columns.

    `COLUMNS` have the first field. A table has two columns for each further one. In JSON Lines
    they are `nested` in two objects instead.
    """

    def __init__(self, project: Project, own_names: Sequence[str], *, nested: bool) -> None:
        self.fields, self.own_names, self.nested = project.all_fields, own_names, nested
        self.field = project.first_field
        self.labels = current_labels(self.field)
        # So that an import can make the same fields again.
        plain = len(self.fields) == 1 and not self.field.takes_keywords
        self.kinds = [] if plain else [f"{one.name}:{one.kind}" for one in self.fields]
        self.datasets = dict(project.datasets.values_list("pk", "name"))
        self.users = dict(User.objects.values_list("pk", "username"))
        self.zone = timezone.get_default_timezone()
        self.local = lru_cache(maxsize=1000)(self._local)

    @property
    def header(self) -> list[str]:
        ours = [*COLUMNS, *[FIELD_KINDS] * bool(self.kinds)]
        if self.nested:
            ours += [FIELDS, *[ORIGINS] * bool(self.kinds)]
        for one in () if self.nested else self.fields[1:]:
            clashes = one.name.lower() in (*COLUMNS, FIELD_KINDS)
            ours += [f"{FIELDS}.{one.name}" if clashes else one.name, f"{ORIGINS}.{one.name}"]
        # A document's own column must not pass for one of the export's.
        taken = set(map(str.lower, ours))
        return ours + [f"own_{name}" if name.lower() in taken else name for name in self.own_names]

    def of(self, ids: Sequence[int]) -> Iterator[tuple[list[Any], list[FieldTags]]]:
        """Each document's cells, and its tags in each field."""
        tags, answers = tags_in_fields(ids), self._answers(ids)
        columns = ["pk", "title", "text", "sample_key", "origin", "tagged_by", "tagged_at", "date"]
        columns += ["link", "source", "outside_id", "dataset"]
        columns += ["extra"] if self.own_names else []
        documents = Document.objects.in_field(self.field).filter(pk__among=ids).order_by("pk")
        for pk, title, text, sample_key, origin, *rest in documents.values_list(*columns):
            user, tagged_at, date, link, source, outside_id, dataset, *extra = rest
            own = [tags.get((pk, one.pk), UNTAGGED) for one in self.fields]
            answer = answers.get(pk, ([], None))
            if hides_answer(origin, sample_key):
                tagged_at, answer = None, ([], None)
            cells = [
                *(pk, title, text, own[0].names),
                *(own[0].origin, self.users.get(user, ""), self.local(tagged_at), *answer),
                *(self.local(date), link, source, outside_id, self.datasets[dataset]),
                *self._field_cells(own),
                *(extra[0].get(name, "") for name in self.own_names),
            ]
            yield cells, own

    def _field_cells(self, own: list[FieldTags]) -> list[Any]:
        cells: list[Any] = [self.kinds] if self.kinds else []
        if not self.nested:
            return cells + [cell for tags in own[1:] for cell in (tags.names, tags.origin)]
        by_name = {one.name: tags for one, tags in zip(self.fields, own, strict=True)}
        cells.append({name: tags.names for name, tags in by_name.items()})
        return cells + [{name: tags.origin for name, tags in by_name.items()}] * bool(self.kinds)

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
