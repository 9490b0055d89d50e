"""The documents that a version may learn from, or be scored on."""

from collections.abc import Callable, Iterator
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from classifier.models import (
    Dataset,
    Document,
    Label,
    Origin,
    Project,
    Repeat,
    Tag,
    TagChange,
    Version,
)
from classifier.models.documents import NOT_BY_PEOPLE, DocumentQuerySet

# The queue picks hard documents and a suggestion steers the editor. Only these are a fair sample.
UNBIASED = (Origin.IMPORTED, Origin.BLIND)
PAGE = 5000


def corrections(*origins: Origin) -> QuerySet[TagChange]:
    """The changes by which an editor replaced tags of these origins.

    Such a document stays in the sample, with its new tags. Corrections go to the hard documents,
    so a score without them would be too high.
    """
    correcting = Origin.PICKED, Origin.ACCEPTED
    return TagChange.objects.standing().filter(old_origin__in=origins, origin__in=correcting)


def was_corrected(*origins: Origin) -> Exists:
    return Exists(corrections(*origins).filter(document=OuterRef("pk")))


def in_sample(documents: DocumentQuerySet) -> DocumentQuerySet:
    """Those with an imported or blind tag, corrected or not."""
    return documents.tagged_by_people().filter(Q(origin__in=UNBIASED) | was_corrected(*UNBIASED))


def has_test_datasets(project: Project) -> bool:
    return project.datasets.filter(is_test=True, state=Dataset.State.READY).exists()


def _outside_tests(project: Project) -> DocumentQuerySet:
    documents = Document.objects.visible(project)
    if not has_test_datasets(project):
        return documents
    tests = project.datasets.filter(is_test=True, state=Dataset.State.READY)
    repeated = Repeat.objects.filter(dataset__in=tests).values("document")
    tested = Document.objects.filter(Q(dataset__in=tests) | Q(pk__in=repeated))
    return documents.exclude(digest__in=tested.values("digest"))


def training_documents(project: Project) -> DocumentQuerySet:
    """Tagged by people, and with a text that is in no test dataset."""
    return _outside_tests(project).tagged_by_people()


def untagged_documents(project: Project) -> DocumentQuerySet:
    """Texts to learn from without their tags. The model's own tags count as none."""
    return _outside_tests(project).filter(origin__in=NOT_BY_PEOPLE)


def scoring_documents(project: Project) -> DocumentQuerySet:
    """The honestly tagged documents of the test datasets."""
    documents = in_sample(Document.objects.visible(project).in_test_datasets())
    return documents if has_test_datasets(project) else documents.none()


def teaching_uploads(project: Project) -> list[int]:
    """The ids of the uploads whose tags a version would learn now."""
    own = Document.objects.filter(dataset=OuterRef("pk"), origin=Origin.IMPORTED)
    given = Repeat.objects.filter(dataset=OuterRef("pk"), gave_tags=True)
    uploads = project.datasets.filter(kind=Dataset.Kind.UPLOAD, is_test=False)
    teaching = uploads.filter(Exists(own) | Exists(given), state=Dataset.State.READY)
    return list(teaching.values_list("pk", flat=True))


def learnt_from_undone_upload(version: Version) -> bool:
    ids = version.settings.get("uploads", [])
    return Dataset.objects.filter(pk__in=ids, state=Dataset.State.READY).count() < len(ids)


def label_hints(labels: list[Label]) -> dict[str, str]:
    return {label.name: f"{label.description}\n{label.words}".strip() for label in labels}


def pages_of(
    documents: DocumentQuerySet, columns: tuple[str, ...], progress: Callable[[float], object]
) -> Iterator[list[Any]]:
    """Rows of these columns, in the order of their ids, with no cursor left open between pages."""
    ids = sorted(documents.values_list("pk", flat=True))
    for start in range(0, len(ids), PAGE):
        progress(start / len(ids))
        page = Document.objects.filter(pk__in=ids[start : start + PAGE])
        yield list(page.order_by("pk").values_list(*columns))


def can_train(project: Project) -> bool:
    documents = Document.objects.visible(project).tagged_by_people().filter(dataset__is_test=False)
    tags = Tag.objects.filter(
        Exists(documents.filter(pk=OuterRef("document"))), label=OuterRef("pk")
    )
    return Label.objects.active(project).filter(Exists(tags))[:2].count() == 2
