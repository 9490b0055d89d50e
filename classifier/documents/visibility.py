"""A field's visible rows without a join, for counts over a whole archive."""

from typing import Any

from django.db.models import QuerySet

from classifier.models import Dataset, Document, Field, Tagging


def hidden_documents(field: Field) -> list[QuerySet[Any]]:
    """The deleted ones, and those of unfinished imports. An index finds each kind."""
    unready = Dataset.objects.filter(project=field.project_id).exclude(state=Dataset.State.READY)
    return [
        Document.objects.filter(deleted_in__isnull=False),
        Document.objects.filter(dataset__in=unready),
    ]


def visible_taggings(field: Field) -> QuerySet[Tagging]:
    """To leave out the hidden few is faster than to join the documents."""
    deleted, unfinished = (some.values("pk") for some in hidden_documents(field))
    hidden = deleted.union(unfinished, all=True)
    return Tagging.objects.filter(field=field).exclude(document__in=hidden)
