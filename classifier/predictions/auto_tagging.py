"""Keeping the model's tags to those that today's version and evidence support."""

from collections.abc import Collection
from datetime import timedelta
from math import inf
from operator import eq, le

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.db.models.lookups import GreaterThanOrEqual
from django.utils import timezone

from classifier.bulk import batches
from classifier.errors import gettext_noop
from classifier.events import RunningTotal
from classifier.jobs.follow_up import SCORING_KEY
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.models import (
    Audit,
    Batch,
    Document,
    Field,
    Job,
    Label,
    Origin,
    Tag,
    TaggingThreshold,
    Threshold,
    Version,
)
from classifier.models.documents import AUDITED_BELOW, SAME_TAGGING, DocumentQuerySet
from classifier.predictions import releasing
from classifier.predictions.audits import models_own
from classifier.predictions.batches import open_batches, update_batches
from classifier.predictions.checks import (
    blind_checks,
    claims_of,
    known_ids,
    known_sample,
    surest_claim,
    with_stored_answers,
)
from classifier.predictions.outlook import unclaimed
from classifier.projects.keywords import save_new
from classifier.projects.label_lookup import label_ids_by_document
from classifier.tags.changes import set_tags, withdraw_tags

REVIEW = JobKind("drift", concurrency_key=SCORING_KEY, housekeeping=True)
# The worker rests this many times as long as its last review took.
REST = 3
LONGEST_REST = timedelta(minutes=1)

MOST_AUDITS_A_BATCH = 200
BATCH_SIZE = 500


def auto_tag(field: Field, number: int, answered: Collection[int] = ()) -> None:
    """Judge every document again, now that this version has `answered` those that lacked it."""
    from classifier.ml.confidence.thresholds import find_threshold, tagging_threshold

    if not (current := Field.objects.filter(pk=field.pk).first()):
        return
    field = current
    live, target = field.live, field.precision_target
    if not live or live.number != number or not (live.uploaded or _is_in_use(field)):
        return
    known = known_ids(field, live)
    sample = known_sample(field, live, known)
    if live.uploaded:
        sure = {"confidence": find_threshold(sample, target)}
        Threshold.objects.update_or_create(version=live, defaults=sure)
    if not _is_in_use(field):
        return
    usual = tagging_threshold(sample, target)
    strict = usual and max(usual, float(sample.confidence[len(sample.confidence) // 2]))
    least = TaggingThreshold(field=field, version_number=number, usual=usual, strict=strict)
    least.save()
    update_batches(field, number, known)
    _review(field, live, least, set(answered))


def _is_in_use(field: Field) -> bool:
    """Turned off, it sets no tag, but still answers for those that stand."""
    standing = Document.objects.of(field).filter(origin=Origin.MODEL)
    return field.auto_tags or (field.batches.exists() and standing.exists())


def start_due_reviews() -> None:
    """Where people have changed tags since. The history tells, so a save pays nothing for it."""
    now = timezone.now()
    has_batches = Exists(Batch.objects.filter(field=OuterRef("pk")))
    for field in Field.objects.filter(has_batches, project__deleted=False):
        changes = field.project.events.filter(user__isnull=False).order_by("-pk")
        changed_at = changes.values_list("created_at", flat=True).first()
        last = field.jobs.filter(kind=REVIEW.name).order_by("-pk").first()
        if not changed_at or (last and (changed_at < last.created_at or not last.ended_at)):
            continue
        ended = last and last.ended_at
        if last and ended and now < ended + min(REST * (ended - last.due_at), LONGEST_REST):
            continue
        if _is_in_use(field):
            start_job(REVIEW, field, None)


def review(job: Job, progress: Progress) -> None:
    """Act on the checks that have come in. After a new version, its scoring does that."""
    field = job.field
    least = TaggingThreshold.objects.filter(field=field).first()
    scoring = field.project.jobs.filter(
        concurrency_key=job.concurrency_key, state=Job.State.QUEUED
    ).exclude(kind=job.kind)
    live = field.live
    if least and live and live.number == least.version_number and not scoring.exists():
        _review(field, live, least, None)


def _review(
    field: Field, live: Version, least: TaggingThreshold, answered: set[int] | None
) -> None:
    """With no scoring behind it, only a batch whose threshold has moved needs its tags read."""
    by_dataset = blind_checks(field, live.number)
    checks = {
        batch: [
            check
            for check in by_dataset.get(batch.dataset_id, ())
            if batch.first_id <= check.document_id <= batch.last_id
        ]
        for batch in open_batches(field)
    }
    releasing.note_failures(field, least, checks)
    run = _Run(field, live, least)
    for batch, own in checks.items():
        before = batch.threshold, batch.settled_id
        if batch.doubt:
            batch.threshold = releasing.release(field, batch, least, own)
        else:
            batch.threshold = least.usual
            if batch.checks_needed:
                batch.checks_needed = batch.releasable = 0
                releasing.call_off_checks(batch)
        has_moved = before != (batch.threshold, batch.settled_id)
        if answered is not None or has_moved:
            run.bring_in_line(batch, answered or set(), has_moved=has_moved)
        elif not batch.doubt:
            continue
        if not run.is_current():
            return
        batch.version_number = live.number
        batch.save()


class _Run:
    """One pass over the model's tags, with at most two entries in the history."""

    def __init__(self, field: Field, live: Version, least: TaggingThreshold) -> None:
        self.field, self.live, self.least = field, live, least
        self.given = RunningTotal(
            field, gettext_noop("Tagged what the model was sure of (documents: %(count)s)")
        )
        self.taken_back = RunningTotal(
            field, gettext_noop("Took back tags that the model is no longer sure of: %(count)s")
        )

    def is_current(self) -> bool:
        """Otherwise an admin or a new version has queued another run."""
        settings = {name: getattr(self.field, name) for name in ("auto_tags", "precision_target")}
        return Field.objects.filter(pk=self.field.pk, live=self.live, **settings).exists()

    def bring_in_line(self, batch: Batch, answered: set[int], *, has_moved: bool) -> None:
        self.audits_left = MOST_AUDITS_A_BATCH
        standing = models_own(batch.documents)
        clear = self._clear(batch, standing)
        retired = Exists(Tag.objects.filter(SAME_TAGGING, label__retired=True))
        kept = clear.exclude(retired).ids()
        stale = set(standing.ids()).difference(kept)
        for ids in batches(sorted(stale), BATCH_SIZE):
            self._take_back(ids)
        # Which of an answer's keywords clear depends on the threshold, too.
        by_keyword = self.field.takes_keywords
        if batch.version_number == self.live.number and not (by_keyword and has_moved):
            kept = [pk for pk in kept if pk in answered or (by_keyword and pk > batch.settled_id)]
        for ids in batches(kept, BATCH_SIZE):
            self._revise(batch, ids)
        if self.field.auto_tags:
            # By `sample_key`, so that the first ones are a random sample to audit.
            new = unclaimed(self._clear(batch, batch.documents)).order_by("sample_key").ids()
            for ids in batches(new, BATCH_SIZE):
                self._give(batch, ids)

    def _clear(self, batch: Batch, documents: DocumentQuerySet) -> DocumentQuerySet:
        """Those whose answer, or surest keyword, reaches the confidence that they need."""
        if batch.threshold is None:
            return documents.none()
        strict = releasing.cut_for(batch, batch.threshold, self.least, batch.settled_id + 1)
        surest = surest_claim(self.field)
        return documents.filter(
            Q(pk__lte=batch.settled_id) | GreaterThanOrEqual(surest, strict),
            GreaterThanOrEqual(surest, batch.threshold),
            prediction__version_number=self.live.number,
        )

    def _sure_labels(self, batch: Batch, documents: DocumentQuerySet) -> dict[int, list[Label]]:
        """Those of each document's claims that clear, if any do and no label is retired."""
        sure = {}
        for pk, claims in claims_of(self.field, documents).items():
            cut = releasing.cut_for(batch, batch.threshold, self.least, pk) or inf
            labels = [one for confidence, own in claims if confidence >= cut for one in own]
            if labels and not any(label.retired for label in labels):
                sure[pk] = labels
        return sure

    @transaction.atomic
    def _take_back(self, ids: Collection[int]) -> None:
        if ids and self.is_current():
            self.taken_back.add(lambda event: withdraw_tags(event, self.field, ids, Origin.MODEL))

    def _revise(self, batch: Batch, ids: list[int]) -> None:
        """Take back the tags that this version answers otherwise. They are then given anew."""
        sure = self._sure_labels(batch, with_stored_answers(self.field, ids))
        tags = label_ids_by_document(self.field, ids)
        # Turned off, it could not give them anew, so keywords stay while they all clear.
        stands = le if self.field.takes_keywords and not self.field.auto_tags else eq
        self._take_back(
            [
                pk
                for pk in ids
                if not stands(set(tags.get(pk, ())), {label.pk for label in sure.get(pk, ())})
            ]
        )

    @transaction.atomic
    def _give(self, batch: Batch, ids: list[int]) -> None:
        # A person may have taken a document, or its text changed, since they were listed.
        documents = unclaimed(self._clear(batch, with_stored_answers(self.field, ids)))
        sure = self._sure_labels(batch, documents.select_for_update(of=["self"]))
        if not sure or not self.is_current():
            return
        save_new(self.field, [label for labels in sure.values() for label in labels])
        answers = {pk: ids for pk in sure if (ids := [one.pk for one in sure[pk] if one.pk])}
        drawn = documents.filter(pk__in=answers, sample_key__lt=AUDITED_BELOW).order_by(
            "sample_key"
        )
        audited = drawn.ids()[: self.audits_left]
        self.audits_left -= len(audited)
        self.given.add(lambda event: set_tags(event, self.field, answers, Origin.MODEL))
        share = batch.released if batch.doubt else 1 if batch.settled_id else releasing.STEPS[1]
        self.field.audits.filter(document__among=list(answers), of_rule=True).delete()
        Audit.objects.bulk_create(
            (Audit(document_id=pk, field=self.field, share=share) for pk in audited),
            ignore_conflicts=True,
        )
