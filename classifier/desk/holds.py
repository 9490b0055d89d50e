"""Handing documents out, each to one person at a time."""

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cache
from itertools import count

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Exists, F, QuerySet
from django.utils import timezone

from classifier.desk import queues
from classifier.desk.queues import Candidate, Source, Turn
from classifier.models import Audit, Document, Field, Hold, Project, Reprint, Skip
from classifier.models.cached_sql import cached_by_id
from classifier.models.documents import BLIND_SHARE, SAME_TAGGING, hides_answer

HOLD_TIME = timedelta(minutes=10)
# An open desk keeps its next few documents firm. They come free this soon after it falls silent.
FIRM_TIME = timedelta(minutes=2)
REPRINT_REST = timedelta(minutes=10)
SKIP_TIME = timedelta(days=1)
# A skipped blind document soon comes back, or only the easy ones would get blind tags.
BLIND_SKIP_TIME = timedelta(hours=1)
ROUND = round(1 / BLIND_SHARE)
# The further turns of a round that go to checks while tags wait for them.
URGENT_PLACES = (1, 3, 4, 7, 9)

# A source, and the field in which it is asked.
Step = tuple[Field, Source]


def take(turn: Turn, *, firm_for: timedelta | None) -> Document | None:
    """Hold one more document for the turn, if there is one.

    A firm hold is for a document that is needed soon, so it may come from a colleague's reserve.
    """
    steps = _steps(turn)
    turns = [turn, replace(turn, any_reprint=True)]
    if firm_for:
        turns.append(replace(turn, any_reprint=True, borrows=True))
    return next(filter(None, (_take_from(one, steps, firm_for) for one in turns)), None)


def _steps(turn: Turn) -> list[Step]:
    """Where to look, in order. The leading field's documents come before the others'."""

    def each(fields: Sequence[Field], *sources: Source) -> list[Step]:
        return [(field, source) for field in fields for source in sources]

    fields = turn.queued_fields
    steps = each(fields, *queues.SOURCES[turn.queue.name])
    if turn.queue.name not in queues.UNTAGGED_QUEUES:
        return steps
    rounds, place = divmod(next(_places(turn.field.pk, turn.user.pk)), ROUND)
    # The fields take turns at blind documents and checks, so that each one's sample stays random.
    first = rounds % len(fields)
    fields = fields[first:] + fields[:first]
    # An empty queue must look empty, however often its page asks.
    if place == 0 and any(source(replace(turn, field=f, any_reprint=True)) for f, source in steps):
        return each(fields, queues.blind) + steps
    if place == ROUND // 2 and turn.queue.name == queues.TEACH:
        # Checks are drawn without end, and must not leave the standing tags unaudited.
        return each(fields, queues.standing_audits, *queues.SOURCES[queues.AUDIT]) + steps
    if place in URGENT_PLACES and turn.queue.name == queues.TEACH:
        return each(fields, queues.urgent_audits) + steps
    return steps


def make_firm(user: User, document_ids: Collection[int], time: timedelta | None) -> None:
    """With no time, the documents become a reserve."""
    if document_ids:
        own = Hold.objects.filter(pk__among=document_ids, user=user)
        own.update(firm_until=timezone.now() + time if time else None)


def renewed(turn: Turn) -> list[int]:
    """The ids of the documents that the turn holds, each now with time to spare."""
    held = queues.held(turn)
    if any(ends_soon for _, ends_soon in held):
        own = Hold.objects.filter(pk__in=[pk for pk, _ in held], user=turn.user)
        own.update(until=timezone.now() + HOLD_TIME)
        # A colleague may have taken one in between.
        held = queues.held(turn)
    return [document_id for document_id, _ in held]


def release(user: User, document_id: int) -> bool:
    """Whether the person had the document."""
    deleted, _ = Hold.objects.filter(pk=document_id, user=user).delete()
    return deleted > 0


def claim(
    user: User,
    queue_key: str,
    document_id: int,
    revision: int,
    firm_for: timedelta | None,
    *,
    borrows: bool,
) -> bool:
    """One statement decides who gets a document, on SQLite and PostgreSQL alike.

    The ORM has no conditional upsert. With a lock and three queries, "save and next" is no longer
    safely 10 times as fast as Label Studio.
    """
    now, adapt = timezone.now(), connection.ops.adapt_datetimefield_value
    times = adapt(now), adapt(now + HOLD_TIME), adapt(now + firm_for if firm_for else None)
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO classifier_hold AS held"
            " (document_id, user_id, queue, revision, since, until, firm_until)"
            " SELECT id, %s, %s, revision, %s, %s, %s FROM classifier_document"
            " WHERE id = %s AND revision = %s"
            " ON CONFLICT (document_id) DO UPDATE SET user_id = excluded.user_id,"
            " queue = excluded.queue, revision = excluded.revision, since = excluded.since,"
            " until = excluded.until, firm_until = excluded.firm_until"
            " WHERE held.user_id = excluded.user_id OR held.revision < excluded.revision"
            " OR held.until <= excluded.since"
            " OR (%s AND COALESCE(held.firm_until <= excluded.since, TRUE))",
            [user.pk, queue_key, *times, document_id, revision, borrows],
        )
        return cursor.rowcount == 1


@transaction.atomic
def skip(field: Field, user: User, document_id: int) -> None:
    if document := Document.objects.of(field).filter(pk=document_id).first():
        taggings = document.taggings.values_list("origin", "sample_key")
        time = BLIND_SKIP_TIME if any(hides_answer(*one) for one in taggings) else SKIP_TIME
        Skip.objects.update_or_create(
            document=document, user=user, defaults={"until": timezone.now() + time}
        )
        release(user, document_id)


def forget_skips(project: Project, user: User) -> None:
    Skip.objects.filter(user=user, document__project=project).delete()


def forget_expired() -> None:
    Skip.objects.filter(until__lt=timezone.now()).delete()
    # A hold that has run out stays its owner's until someone else asks, so it is kept a while.
    Hold.objects.filter(until__lt=timezone.now() - SKIP_TIME).delete()


@cached_by_id
def load(field: Field) -> QuerySet[Document]:
    return Document.objects.in_field(field).annotate(
        reprint_group=F("reprint__group"), audit_key=Exists(Audit.objects.filter(SAME_TAGGING))
    )


@cache
def _places(field_id: int, user_id: int) -> Iterator[int]:
    """Counts a person's turns. Each process begins at random, so the share is right in all."""
    return count(random.randrange(ROUND))


def _take_from(turn: Turn, steps: list[Step], firm_for: timedelta | None) -> Document | None:
    for field, source in steps:
        asking = replace(turn, field=field)
        tried: set[Candidate] = set()
        while candidates := [row for row in source(asking) if row not in tried]:
            for document_id, revision in candidates:
                if document := _take_one(turn, document_id, revision, firm_for):
                    return document
            tried.update(candidates)
    return None


def _take_one(
    turn: Turn, document_id: int, revision: int, firm_for: timedelta | None
) -> Document | None:
    if not claim(turn.user, turn.key, document_id, revision, firm_for, borrows=turn.borrows):
        return None
    document = load(document_id, turn.field)
    # On PostgreSQL, the claim may have waited for the very save that ended the last hold.
    if not document or document.revision != revision:
        return None
    if group := getattr(document, "reprint_group", None):
        others = Reprint.objects.filter(group=group).exclude(pk=document_id)
        others.update(rests_until=timezone.now() + REPRINT_REST)
    return document
