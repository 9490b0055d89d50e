"""Sorting arrivals into batches, and noting those that differ from the known tags."""

from django.db.models import Max, QuerySet
from django.db.models.functions import Left

from classifier.models import Batch, Dataset, Document, Field, Origin
from classifier.models.documents import DocumentQuerySet, model_input
from classifier.predictions.checks import CONFIDENCE, with_stored_answers

# With fewer documents, the test often misses a fifth of them being on new topics.
ENOUGH = 500
# Shift scores. Between the two, a batch keeps its standing.
DIFFERS_FROM, ALIKE_BELOW = 2.3, 1.3
# A comparison is repeated once either side has changed by this factor.
GROWTH = 1.5
FEWEST_TO_SPLIT = 10
MOST_COMPARED = 4000
OPENING_LENGTH = 400


def update_batches(field: Field, number: int, known: list[int]) -> None:
    """`known` are the ids of the tags that the threshold was measured on, in random order."""
    arrived = Document.objects.of(field).with_answers(field).exclude(origin=Origin.IMPORTED)
    answered = arrived.filter(prediction__version_number=number)
    latest = {batch.dataset_id: batch for batch in open_batches(field)}
    for dataset_id, last_id in answered.values_list("dataset").annotate(Max("pk")):
        batch = latest.get(dataset_id) or Batch(field=field, dataset_id=dataset_id)
        if last_id > batch.last_id:
            batch.last_id = last_id
            batch.save()
            if batch.settled_id:
                _judge_latest(batch, known)
    for batch in open_batches(field):
        _judge(batch, known)


def _judge(batch: Batch, known: list[int]) -> None:
    """Compare it with the known tags, if it is young and has grown, or if they have changed."""
    count = batch.compared if batch.settled_id else batch.documents.count()
    has_grown = not batch.settled_id and _is_due(count, batch.compared)
    few, many = sorted((len(known), batch.compared_with))
    if not known or not (has_grown or many >= GROWTH * few):
        return
    score = _score(batch.field, known, batch.documents)
    if not batch.doubt and score >= DIFFERS_FROM:
        batch.doubt = Batch.Doubt.DIFFERS
    elif batch.doubt == Batch.Doubt.DIFFERS and score < ALIKE_BELOW:
        batch.doubt, batch.released = "", 0
    batch.compared, batch.compared_with = count, len(known)
    if not batch.settled_id and count >= ENOUGH:
        batch.settled_id, batch.compared = batch.last_id, 0
    batch.save()


def _judge_latest(batch: Batch, known: list[int]) -> None:
    """A feed's latest documents join its batch, or begin a new one."""
    latest = batch.documents.filter(pk__gt=batch.settled_id)
    count = latest.count()
    if count < FEWEST_TO_SPLIT or not _is_due(count, batch.compared):
        return
    like = _sample(batch.documents.filter(pk__lte=batch.settled_id)) if batch.doubt else known
    if _score(batch.field, like, latest) >= DIFFERS_FROM:
        Batch.objects.create(
            field_id=batch.field_id,
            dataset_id=batch.dataset_id,
            first_id=batch.settled_id + 1,
            last_id=batch.last_id,
        )
        batch.last_id, batch.compared = batch.settled_id, 0
    elif count >= ENOUGH:
        batch.settled_id, batch.compared = batch.last_id, 0
    else:
        batch.compared = count
    batch.save()


def _is_due(count: int, compared: int) -> bool:
    return count > compared and count >= min(GROWTH * compared, ENOUGH)


def _sample(documents: DocumentQuerySet) -> list[int]:
    # The blind tags are among the known ones.
    drawn = documents.exclude(origin=Origin.BLIND).order_by("-sample_key")
    return list(drawn.values_list("pk", flat=True)[:MOST_COMPARED])


def _score(field: Field, known: list[int], documents: DocumentQuerySet) -> float:
    from classifier.ml.confidence.distribution_shift import shift_score

    new = _sample(documents)
    # Beyond a few times the smaller side, more texts add time and no power.
    known = known[: min(max(5 * len(new), ENOUGH), MOST_COMPARED)]
    return shift_score(*_read(field, known), *_read(field, new))


def _read(field: Field, ids: list[int]) -> tuple[list[str], list[float]]:
    documents = with_stored_answers(field, ids).filter(prediction__isnull=False)
    rows = list(documents.values_list("title", Left("text", OPENING_LENGTH), CONFIDENCE))
    return [model_input(title, text) for title, text, _ in rows], [row[2] for row in rows]


def open_batches(field: Field) -> QuerySet[Batch]:
    return field.batches.filter(dataset__state=Dataset.State.READY).order_by("first_id", "pk")


def waiting_batches(field: Field) -> list[Batch]:
    waiting = open_batches(field).exclude(doubt="").filter(releasable__gt=0)
    return list(waiting.select_related("dataset")) if field.auto_tags else []
