"""Blind checks of the model's answers, and how much of each batch they let it tag."""

import random
from collections.abc import Collection
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from classifier.errors import gettext_noop
from classifier.events import record
from classifier.models import (
    Audit,
    Batch,
    Document,
    Event,
    Field,
    Origin,
    TaggingThreshold,
)
from classifier.models.documents import BLIND_SHARE
from classifier.predictions.audits import waiting_audits
from classifier.predictions.checks import Check, passed_over_ids, surest_claim
from classifier.projects.label_lookup import merge_targets, todays_ids

# A doubted batch is released in steps, surest answers first. Each is a share of its documents.
STEPS = (0.27, 0.45, 1.0)
# The latest checks, by which tags that stand are judged.
WINDOW = 300
# A step that needs this many times the checks of a flawless one has no claim on editors' time.
HOPELESS = 4
# Drawn beyond those needed, so that a quick desk does not run out between reviews.
SPARE_CHECKS = 40
MOST_DRAWN = 20_000


class Answer(NamedTuple):
    confidence: float
    document_id: int


def answer_audit(
    event: Event, field: Field, document_id: int, stood: Collection[int], given: Collection[int]
) -> None:
    """In `event`, a person has `given` labels without seeing the model's, which `stood`."""
    today = set(todays_ids(stood, merge_targets(field)))
    unanswered = field.audits.filter(document=document_id).exclude(event__undone=False)
    if field.takes_keywords:
        unanswered.update(event=event, checked=len(today), right=len(today.intersection(given)))
    else:
        unanswered.update(event=event, right=int(today == set(given)))


def note_failures(field: Field, least: TaggingThreshold, checks: dict[Batch, list[Check]]) -> None:
    """Doubt the trusted batches whose tags fall short. Small ones are also tested together."""
    from classifier.ml.confidence.thresholds import falls_short

    trusted = [batch for batch in checks if not batch.doubt]
    small = [batch for batch in trusted if not batch.settled_id]
    for group in (*([batch] for batch in trusted), small):
        group = [batch for batch in group if not batch.doubt]
        own = sorted(
            check
            for batch in group
            for check in checks[batch]
            if (cut := cut_for(batch, least.usual, least, check.document_id)) is not None
            and check.confidence >= cut
        )
        latest = _latest(own)
        if falls_short(*_tally(latest), field.precision_target):
            for batch in group:
                batch.doubt = Batch.Doubt.FAILED
                batch.save(update_fields=["doubt"])
            _announce_failure(field, len(latest), sum(check.right for check in latest))


def cut_for(
    batch: Batch, threshold: float | None, least: TaggingThreshold, document_id: int
) -> float | None:
    """The confidence that one document needs, where its batch has this threshold."""
    if threshold is None or document_id <= batch.settled_id:
        return threshold
    return max(threshold, least.strict or 0)


@transaction.atomic
def _announce_failure(field: Field, count: int, right: int) -> None:
    Field.objects.filter(pk=field.pk).update(drift_unread=True)
    template = gettext_noop(
        "Tightened auto-tagging, since editors agreed with only %(right)s of %(count)s audited tags"
    )
    record(field, None, Event.Kind.SETTINGS, template, right=right, count=count)


def note_drift_read(field: Field) -> None:
    Field.objects.filter(pk=field.pk).update(drift_unread=False)


def release(
    field: Field, batch: Batch, least: TaggingThreshold, checks: list[Check]
) -> float | None:
    """The threshold that its checks allow a doubted batch. It draws those for the next step."""
    from classifier.ml.confidence.sequential_test import checks_needed

    before, target = batch.released, field.precision_target
    batch.released = batch.releasable = batch.checks_needed = 0
    if least.usual is None:
        return None
    answers, drawn, scale = _sure_answers(batch, least.version_number, least.usual)
    threshold, freed = None, 0
    for share in STEPS:
        step = answers[: max(round(share * drawn), 1)]
        is_last = len(step) == len(answers)
        cut = least.usual if is_last else step[-1].confidence
        fair = [check for check in checks if check.confidence >= cut and check.share >= share]
        batch.checked, batch.right = _tally(fair)
        needed = checks_needed(batch.checked, batch.right, target)
        count, right = _tally(_latest(fair))
        # Once passed, a step stands while enough of its latest checks meet the target.
        holds = share <= before and 2 * count >= min(checks_needed(0, 0, target), WINDOW)
        if (needed and not holds) or right < target * count:
            batch.checks_needed = max(needed, 1)
            # Checked documents leave the step, and the next surest take their place.
            left = min(len(step) * scale, len(answers) * scale - batch.checks_needed)
            batch.releasable = max(round(left - freed * scale), 0)
            hopeful = needed <= HOPELESS * checks_needed(0, 0, target)
            pays = (len(step) - freed) * scale > needed * (2 if freed else 1)
            urgent = hopeful and pays
            _draw_checks(field, batch, step, share, urgent=urgent and field.auto_tags)
            break
        threshold, freed, batch.released = cut, len(step), share
        if is_last:
            break
    if not batch.checks_needed:
        call_off_checks(batch)
    if batch.released and not batch.settled_id:
        batch.settled_id, batch.compared = batch.last_id, 0
    # Each check moves a step's edge a little, which is no reason to change tags.
    unchanged = batch.released == before and batch.version_number == least.version_number
    if unchanged and threshold is not None and batch.threshold is not None:
        return max(batch.threshold, least.usual)
    return threshold


def call_off_checks(batch: Batch) -> None:
    own = Audit.objects.filter(field=batch.field_id, urgent=True)
    own.filter(document__in=batch.documents.values("pk")).update(urgent=False)


def _tally(checks: list[Check]) -> tuple[int, int]:
    """How many documents were checked, and how many were right.

    The keywords of one tend to fail together, so they are one trial, as often right as they are.
    """
    count = len({check.document_id for check in checks})
    return count, round(count * sum(check.right for check in checks) / max(len(checks), 1))


def _latest(checks: list[Check]) -> list[Check]:
    """Those of the last documents."""
    ids = {*list(dict.fromkeys(check.document_id for check in checks))[-WINDOW:]}
    return [check for check in checks if check.document_id in ids]


def _sure_answers(batch: Batch, number: int, least: float) -> tuple[list[Answer], int, float]:
    """Of a sample of the batch: those that the model could tag, surest first; the sample's size;
    and how many documents each stands for."""
    documents = batch.documents.filter(prediction__version_number=number)
    # A range of `sample_key` is a sample that needs no sorting.
    share = min(MOST_DRAWN / max(documents.count(), 1), 1)
    open_from = 1 - share * (1 - BLIND_SHARE)
    sample = documents.filter(Q(sample_key__gte=open_from) | Q(sample_key__lt=share * BLIND_SHARE))
    rows = list(sample.values_list(surest_claim(batch.field), "pk", "origin", "sample_key"))
    sure = [
        Answer(confidence, pk)
        for confidence, pk, origin, sample_key in rows
        if confidence >= least and origin in ("", Origin.MODEL) and sample_key >= BLIND_SHARE
    ]
    return sorted(sure, reverse=True), len(rows), 1 / share


@transaction.atomic
def _draw_checks(
    field: Field, batch: Batch, step: list[Answer], share: float, *, urgent: bool
) -> None:
    """Keep enough checks waiting, drawn at random from the step."""
    within = {answer.document_id for answer in step}
    own = Q(dataset=batch.dataset_id, pk__range=(batch.first_id, batch.last_id))
    waiting = waiting_audits(field).filter(own).exclude(hold__until__gt=timezone.now())
    rows = waiting.values_list("pk", "share")
    passed_over = passed_over_ids(field)
    shares = {pk: drawn_from for pk, drawn_from in rows if pk not in passed_over}
    useful = {pk for pk in shares if pk in within and shares[pk] >= share}
    field.audits.filter(document__among=shares.keys() - useful).delete()
    call_off_checks(batch)
    if not field.auto_tags:
        return
    taken = set(field.audits.values_list("document", flat=True))
    free = sorted(within - taken - passed_over)
    wanted = min(batch.checks_needed, WINDOW) + SPARE_CHECKS - len(useful)
    rng = random.Random(f"{len(taken)} {len(free)}")
    new = Document.objects.still_stored(rng.sample(free, max(min(wanted, len(free)), 0)))
    Audit.objects.bulk_create(Audit(document_id=pk, field=field, share=share) for pk in new)
    field.audits.filter(document__among=[*useful, *new]).update(urgent=urgent)
