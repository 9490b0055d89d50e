from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Left

from classifier.models import Dataset, Document, Label, Project, Repeat, TagChange
from classifier.queries.labels import current_labels, label_ids_by_document

EXCERPT_LENGTH = 400


@dataclass
class Conflict:
    document: Document
    labels: list[Label]
    # For each other set of labels, the first repeat that has it.
    others: dict[tuple[Label, ...], Repeat] = field(default_factory=dict)


def todays_ids(label_ids: Iterable[int], targets: Mapping[int, int]) -> list[int]:
    return sorted({targets[pk] for pk in label_ids})


def open_conflicts(project: Project) -> QuerySet[Repeat]:
    """A person who has decided on the document's tags since the upload has settled its conflict."""
    datasets = Dataset.objects.filter(project=project, state=Dataset.State.READY)
    decisions = TagChange.objects.standing().filter(
        document=OuterRef("document"),
        decided=True,
        event__created_at__gte=OuterRef("dataset__created_at"),
    )
    return Repeat.objects.filter(
        ~Exists(decisions), dataset__in=datasets, conflicts=True, document__deleted_in=None
    ).exclude(document__origin="")


def conflict_count(dataset: Dataset) -> int:
    conflicts = open_conflicts(dataset.project).filter(dataset=dataset)
    return conflicts.values("document").distinct().count()


def describe_conflicts(project: Project, document_ids: Collection[int]) -> list[Conflict]:
    today, tags = current_labels(project), label_ids_by_document(document_ids)
    documents = Document.objects.filter(pk__in=document_ids).select_related("dataset", "tagged_by")
    excerpts = documents.annotate(excerpt=Left("text", EXCERPT_LENGTH)).defer("text", "extra")
    conflicts = {
        document.pk: Conflict(document, [today[pk] for pk in tags.get(document.pk, [])])
        for document in excerpts.order_by("pk")
    }
    repeats = open_conflicts(project).filter(document__in=document_ids)
    for repeat in repeats.select_related("dataset").order_by("pk"):
        labels = tuple(dict.fromkeys(today[pk] for pk in repeat.label_ids))
        conflicts[repeat.document_id].others.setdefault(labels, repeat)
    return list(conflicts.values())
