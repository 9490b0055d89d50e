"""Training again as tags arrive. The worker watches the history, so a save pays nothing for it."""

from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from classifier.events import TAGGED_IN_WORDPRESS
from classifier.jobs.follow_up import QUEUE_LENGTH, SCORE, start_ranking
from classifier.models import Event, Field, Job, Label, Tag, Version
from classifier.tags.samples import (
    can_start_from_names,
    has_tags_of_two_labels,
    training_documents,
    untagged_documents,
)
from classifier.versions.requests import TRAIN, start_training

# A run starts after this many changes, or a pause in tagging, or this long a wait.
ENOUGH_CHANGES = 20
PAUSE = timedelta(seconds=15)
LONGEST_WAIT = timedelta(minutes=2)
# The worker rests this many times as long as it last worked, which leaves most of it to others.
REST = 3
FEWEST_TAGS = 10
# With no tags yet, someone is waiting to see what the labels do.
FIRST_PAUSE = timedelta(seconds=2)
ENOUGH_UNTAGGED = 10_000
# A job's time includes its wait for a worker, which may have been switched off.
LONGEST_REST = timedelta(minutes=30)


def retrain_fields() -> None:
    for field, since in _changed_fields():
        if _is_due(field, since) and _has_rested(field) and _can_learn(field):
            _retrain(field)
    untaught = _with_trained_at().filter(
        Q(live=None) | Q(live__document_count=0, live__uploaded=False)
    )
    for field in untaught.select_related("live"):
        if _is_due_a_start(field, field.trained_at) and _has_rested(field):
            _retrain(field)


@transaction.atomic
def _retrain(field: Field) -> None:
    # Every worker runs this periodic task, and only one of them may start the run.
    Field.objects.select_for_update(no_key=True).filter(pk=field.pk).first()
    if _has_rested(field):
        start_training(field, None, automatic=True)
        # A new live version fills the queue, but this one may not go live.
        if runs_low(field):
            start_ranking(field)


def _peoples_changes(project: int | OuterRef, field: int | OuterRef) -> QuerySet[Event]:
    kinds = Event.Kind.TAGS, Event.Kind.LABELS
    return Event.objects.filter(
        Q(field=field) | Q(field=None),
        Q(user__isnull=False) | Q(template=TAGGED_IN_WORDPRESS),
        project=project,
        kind__in=kinds,
    ).order_by("-pk")


def _latest(rows: QuerySet[Event] | QuerySet[Job] | QuerySet[Version]) -> Subquery:
    return Subquery(rows.order_by("-pk").values("created_at")[:1])


def _with_trained_at() -> QuerySet[Any]:
    """The fields, with when their last training was asked for."""
    own = Q(field=OuterRef("pk"))
    # The row of an automatic run is forgotten after a while, but its version remains.
    trainings = (
        _latest(Job.objects.filter(own, kind=TRAIN.name)),
        _latest(Version.objects.filter(own)),
    )
    fields = Field.objects.filter(project__deleted=False)
    return fields.annotate(trained_at=Coalesce(*trainings, "created_at"))


def _changed_fields() -> list[tuple[Field, datetime]]:
    """Those with changes that no training has seen, and when the last one was asked for."""
    changes = _peoples_changes(OuterRef("project"), OuterRef("pk"))
    fields = _with_trained_at().annotate(changed_at=_latest(changes))
    return [(field, field.trained_at) for field in fields.filter(changed_at__gt=F("trained_at"))]


def _is_due_a_start(field: Field, since: datetime) -> bool:
    """Whether a field with no tags to learn from has new labels, or half again as many texts."""
    if has_tags_of_two_labels(field) or not can_start_from_names(field):
        return False
    if field.takes_keywords and since == field.created_at:
        return True
    changes = field.project.events.filter(field=field, kind=Event.Kind.LABELS, created_at__gt=since)
    if last := changes.order_by("pk").last():
        return timezone.now() - last.created_at > FIRST_PAUSE
    learnt = field.live.settings.get("untagged", 0) if field.live else 0
    arrivals = untagged_documents(field).order_by("-pk").values_list("created_at", flat=True)
    return learnt < ENOUGH_UNTAGGED and any(time > since for time in arrivals[learnt // 2 :][:1])


def _is_due(field: Field, since: datetime) -> bool:
    latest = _peoples_changes(field.project_id, field.pk).values_list("created_at", flat=True)
    times = [time for time in latest[:ENOUGH_CHANGES] if time > since]
    now = timezone.now()
    return bool(times) and (
        len(times) == ENOUGH_CHANGES or now - times[0] > PAUSE or now - times[-1] > LONGEST_WAIT
    )


def _can_learn(field: Field) -> bool:
    if can_start_from_names(field):
        return True
    trains = Exists(training_documents(field).filter(pk=OuterRef("document")))
    tags = Tag.objects.filter(trains, label__in=Label.objects.active(field))
    first = list(tags.values_list("label", flat=True)[:FEWEST_TAGS])
    return len(first) == FEWEST_TAGS and tags.exclude(label=first[0]).exists()


def _has_rested(field: Field) -> bool:
    work = field.jobs.filter(kind=TRAIN.name), field.project.jobs.filter(kind=SCORE.name)
    if any(jobs.filter(state__in=Job.OPEN).exists() for jobs in work):
        return False
    last = [jobs.order_by("-pk").first() for jobs in work]
    spans = [(job.due_at, job.ended_at) for job in last if job and job.ended_at]
    if not spans or not last[0]:
        return True
    worked = sum((end - start for start, end in spans), timedelta())
    return timezone.now() > spans[0][1] + min(REST * worked, LONGEST_REST)


def runs_low(field: Field) -> bool:
    untagged = field.taggings.filter(document=OuterRef("document"), origin="")
    return field.ranks.filter(Exists(untagged)).count() < QUEUE_LENGTH // 2
