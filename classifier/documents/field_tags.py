"""A batch of documents' tags in every field, in three queries."""

from collections.abc import Collection
from typing import NamedTuple

from classifier.models import Label, Tag, Tagging
from classifier.models.documents import hides_answer


class TagLabel(NamedTuple):
    """What is shown of a label. A `Label` for each keyword would take most of an export's time."""

    name: str
    code: str
    keyword_kind: str


class FieldTags(NamedTuple):
    origin: str
    labels: list[TagLabel]

    @property
    def names(self) -> list[str]:
        return [label.name for label in self.labels]


UNTAGGED = FieldTags("", [])


def tags_in_fields(document_ids: Collection[int]) -> dict[tuple[int, int], FieldTags]:
    """By document id and field id. Where a blind tag is still due, the model's are left out."""
    taggings = Tagging.objects.filter(document__among=document_ids).exclude(origin="")
    found = {
        (pk, field_id): FieldTags(origin, [])
        for pk, field_id, origin, sample_key in taggings.values_list(
            "document", "field", "origin", "sample_key"
        )
        if not hides_answer(origin, sample_key)
    }
    tags = Tag.objects.filter(document__among=document_ids if found else ()).order_by("label_id")
    rows = list(tags.values_list("document", "field", "label"))
    used = Label.objects.filter(pk__among={label_id for _, _, label_id in rows}).order_by()
    labels = {row[0]: TagLabel._make(row[1:]) for row in used.values_list("pk", *TagLabel._fields)}
    for pk, field_id, label_id in rows:
        if own := found.get((pk, field_id)):
            own.labels.append(labels[label_id])
    return found
