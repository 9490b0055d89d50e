"""The tags most likely wrong, as a training ranked them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from classifier.errors import gettext_noop
from classifier.events import record
from classifier.models import (
    Confirmation,
    Dataset,
    Document,
    Event,
    Field,
    Label,
    Origin,
    OutOfFold,
)
from classifier.projects.label_lookup import current_labels, label_ids_by_document
from classifier.tags.changes import confirm_tags, tag_document

MOST_SUSPECTS = 50_000
# The desk wants only the first few, so the batches start small.
FIRST_BATCH, LARGEST_BATCH = 25, 1000


class Suspect(NamedTuple):
    document_id: int
    label_ids: list[int]
    # A keyword that is no label yet goes by its name.
    suggested_ids: list[Any]


def stored_ranking(field: Field) -> list[Any]:
    newest = _newest_check(field)
    return _ranking(*newest) if newest else []


def is_outdated(field: Field) -> bool:
    """Whether tags were imported that no training has ranked."""
    newest = _newest_check(field)
    if not newest:
        return True
    datasets = field.project.datasets.filter(is_test=False, created_at__gt=newest[1])
    return any(
        Document.objects.in_field(field).filter(dataset=dataset, origin=Origin.IMPORTED).exists()
        for dataset in datasets.filter(state=Dataset.State.READY)
    )


def suspects(field: Field) -> Iterator[Suspect]:
    """Those that the model would have tagged otherwise, likeliest first."""
    return unsettled(field, (row for row in stored_ranking(field) if row[3]))


def unconfirmed(field: Field) -> QuerySet[Document]:
    confirmed = Confirmation.objects.filter(
        document=OuterRef("pk"), field=field, event__undone=False
    )
    return Document.objects.of(field).tagged_by_people().exclude(Exists(confirmed))


def unsettled(field: Field, ranking: Iterable[Any]) -> Iterator[Suspect]:
    """The ranked documents that still have the same tags, and that nobody has confirmed."""
    documents = unconfirmed(field)
    rest, size = iter(ranking), FIRST_BATCH
    while batch := list(islice(rest, size)):
        size = min(4 * size, LARGEST_BATCH)
        still_open = documents.filter(pk__in=[row[0] for row in batch]).values_list("pk", flat=True)
        tags = {pk: list[int]() for pk in still_open}
        tags |= label_ids_by_document(field, list(tags))
        today = current_labels(field, chain(*tags.values(), *(row[1] + row[2] for row in batch)))
        for pk, given_ids, suggested_ids, _ in batch:
            now, suggested = _active(tags.get(pk, ()), today), _active(suggested_ids, today)
            is_unchanged = pk in tags and set(now) == set(_active(given_ids, today))
            # Either side may be "none of these", but not because its labels were retired.
            stands = (now or not given_ids) and (suggested or not suggested_ids)
            if is_unchanged and stands and set(suggested) != set(now):
                yield Suspect(pk, tags[pk], suggested)


def _active(label_ids: Iterable[Any], today: Mapping[int, Label]) -> list[Any]:
    labels = (today[pk] for pk in label_ids)
    return list(dict.fromkeys(one.pk or one.name for one in labels if not one.retired))


def _newest_check(field: Field) -> tuple[int, datetime] | None:
    """The live version's, or that of a later retraining that waits, since it knows newer tags.

    A version that was declined, or an experiment with another recipe, may rank far worse.
    """
    checked = OutOfFold.objects.filter(version__field=field).order_by("-version__number")
    rows = checked.values_list("version", "version__created_at")
    retrained = Q(version__automatic=True) | Q(version__after_upload=True)
    followed = Q(version=field.live_id or 0) | retrained & Q(version__waiting=True)
    # An uploaded version has ranked nothing.
    return rows.filter(followed).first() or rows.filter(version__recipe=field.recipe).first()


@lru_cache(maxsize=2)
def _ranking(version_id: int, created_at: datetime) -> list[Any]:
    """The time is part of the key, since a restored database may use an id again."""
    rankings = OutOfFold.objects.filter(pk=version_id).values_list("ranking", flat=True)
    return rankings.first() or []


@transaction.atomic
def settle(
    field: Field,
    document_id: int,
    label_ids: Collection[int],
    user: User,
    *,
    none_of_these: bool = False,
) -> Event:
    """Confirm or fix a suspect tag. Either way it does not return, unless the event is undone.

    A confirmed tag keeps its origin. Otherwise the hardest documents would leave the unbiased
    sample, and the model would look better than it is.
    """
    ours = field.project.documents.filter(pk=document_id).exists()
    now = label_ids_by_document(field, [document_id] if ours else []).get(document_id)
    if ours and not now and Document.objects.of(field).none_of_these().filter(pk=document_id):
        now = []
    if now == sorted(set(label_ids)):
        event = record(field, user, Event.Kind.TAGS, gettext_noop("Confirmed a suspect tag"))
        confirm_tags(event, field, [document_id])
    else:
        event = tag_document(
            field, document_id, label_ids, user, Origin.PICKED, none_of_these=none_of_these
        )
    Confirmation.objects.create(document_id=document_id, field=field, event=event)
    return event
