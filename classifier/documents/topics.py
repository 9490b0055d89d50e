"""The documents of a topic, and the label that its documents are offered."""

from typing import Any

from django.db.models import F, Q, QuerySet

from classifier.models import Field, Label, Topic, TopicDocument
from classifier.models.cached_sql import cached_rows_by_id

ENOUGH_TAGS = 20


def members(field: Field, topic_id: int) -> QuerySet[TopicDocument]:
    """With those of hidden documents."""
    parts = field.topics.filter(Q(pk=topic_id) | Q(joined_into=topic_id))
    # Ids that PostgreSQL must compute make it assume a topic of average size.
    return TopicDocument.objects.filter(topic__in=parts.values_list(F("pk") + 0))


def topic_label(field: Field, document_id: int) -> Label | None:
    """The label last made of one of the document's topics, until tags can teach it to a model."""
    for label_id, merged_into in _made_labels(document_id, field.pk):
        label = Label.objects.active(field).filter(pk=merged_into or label_id).first()
        if label and label.tags.all()[:ENOUGH_TAGS].count() < ENOUGH_TAGS:
            return label
    return None


@cached_rows_by_id
def _made_labels(document_id: int, field_id: int) -> QuerySet[Any]:
    own = TopicDocument.objects.filter(document=document_id)
    topics = Topic.objects.filter(
        Q(pk__in=own.values("topic")) | Q(pk__in=own.values("topic__joined_into")),
        field=field_id,
        label__isnull=False,
    )
    return topics.order_by("-pk").values_list("label", "label__merged_into")
