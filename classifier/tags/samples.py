"""The documents that a version may learn from, or be scored on."""

from collections.abc import Callable, Iterator
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from classifier.ml.recipes.registry import LEARN_FROM_NAMES
from classifier.models import (
    Dataset,
    Document,
    Field,
    Label,
    Origin,
    Repeat,
    Tag,
    TagChange,
    Version,
)
from classifier.models.documents import NOT_BY_PEOPLE, SAME_TAGGING, DocumentQuerySet
from classifier.projects.topic_words import words_for_training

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
    return Exists(corrections(*origins).filter(SAME_TAGGING))


def in_sample(documents: DocumentQuerySet) -> DocumentQuerySet:
    """Those with an imported or blind tag, corrected or not."""
    return documents.tagged_by_people().filter(Q(origin__in=UNBIASED) | was_corrected(*UNBIASED))


def has_test_datasets(field: Field) -> bool:
    return field.project.datasets.filter(is_test=True, state=Dataset.State.READY).exists()


def _outside_tests(field: Field) -> DocumentQuerySet:
    documents = Document.objects.of(field)
    if not has_test_datasets(field):
        return documents
    tests = field.project.datasets.filter(is_test=True, state=Dataset.State.READY)
    repeated = Repeat.objects.filter(dataset__in=tests).values("document")
    tested = Document.objects.filter(Q(dataset__in=tests) | Q(pk__in=repeated))
    return documents.exclude(digest__in=tested.values("digest"))


def training_documents(field: Field) -> DocumentQuerySet:
    """Tagged by people, and with a text that is in no test dataset."""
    return _outside_tests(field).tagged_by_people()


def untagged_documents(field: Field) -> DocumentQuerySet:
    """Texts to learn from without their tags. The model's own tags count as none."""
    return _outside_tests(field).filter(origin__in=NOT_BY_PEOPLE)


def scoring_documents(field: Field) -> DocumentQuerySet:
    """The test datasets' documents that have unbiased tags."""
    documents = in_sample(Document.objects.of(field).in_test_datasets())
    return documents if has_test_datasets(field) else documents.none()


def teaching_uploads(field: Field) -> list[int]:
    """The ids of the uploads whose tags a version would learn now."""
    own = Document.objects.in_field(field).filter(dataset=OuterRef("pk"), origin=Origin.IMPORTED)
    given = Repeat.objects.filter(field=field, dataset=OuterRef("pk"), gave_tags=True)
    uploads = field.project.datasets.filter(kind=Dataset.Kind.UPLOAD, is_test=False)
    teaching = uploads.filter(Exists(own) | Exists(given), state=Dataset.State.READY)
    return list(teaching.values_list("pk", flat=True))


def learnt_from_undone_upload(version: Version) -> bool:
    ids = version.settings.get("uploads", [])
    return Dataset.objects.filter(pk__in=ids, state=Dataset.State.READY).count() < len(ids)


def label_hints(labels: list[Label]) -> dict[str, Any]:
    from classifier.ml.protocol import LabelHint

    def hint(label: Label, words: list[str] | None) -> str | LabelHint:
        text = "\n".join([label.description, *label.descriptions.values(), label.words]).strip()
        return text if words is None else LabelHint(text, words)

    worded = zip(labels, words_for_training(labels), strict=True)
    return {label.name: hint(label, words) for label, words in worded}


def pages_of(
    field: Field,
    documents: DocumentQuerySet,
    columns: tuple[str, ...],
    progress: Callable[[float], object],
) -> Iterator[list[Any]]:
    """Rows of these columns, in the order of their ids, with no cursor left open between pages."""
    ids = sorted(documents.values_list("pk", flat=True))
    for start in range(0, len(ids), PAGE):
        progress(start / len(ids))
        page = Document.objects.in_field(field).filter(pk__among=ids[start : start + PAGE])
        yield list(page.order_by("pk").values_list(*columns))


def can_train(field: Field) -> bool:
    return has_tags_of_two_labels(field) or can_start_from_names(field)


def can_start_from_names(field: Field) -> bool:
    """Whether it can train without tags, on its labels and its untagged documents."""
    if field.takes_keywords:
        return _outside_tests(field).exists()
    if field.recipe not in LEARN_FROM_NAMES:
        return False
    return Label.objects.active(field)[:2].count() == 2 and untagged_documents(field).exists()


def has_tags_of_two_labels(field: Field) -> bool:
    documents = Document.objects.of(field).tagged_by_people().filter(dataset__is_test=False)
    tags = Tag.objects.filter(
        Exists(documents.filter(pk=OuterRef("document"))), label=OuterRef("pk")
    )
    return documents.exists() and Label.objects.active(field).filter(Exists(tags))[:2].count() == 2
