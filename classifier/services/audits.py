"""People's blind answers on the model's tags, and the tightening that follows when it errs."""

from collections.abc import Collection
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from classifier.errors import gettext_noop
from classifier.models import Audit, Event, Job, Origin, Project, Threshold
from classifier.queries.audits import answered_audits
from classifier.queries.auto_tagging import NEVER
from classifier.queries.labels import merge_targets
from classifier.services.history import record
from classifier.services.jobs import JobKind, start_job
from classifier.services.running import Progress
from classifier.services.scoring import start_scoring
from classifier.services.tagging import tag_document
from classifier.services.thresholds import save_thresholds

DRIFT_CHECK = JobKind("drift", lane="drift-{project}")
# The newest audits that the check looks at, and the fewest that it acts on.
WINDOW = 300
FEWEST = 30
# A slip of the finger is undone before it can tighten anything.
UNDO_TIME = timedelta(seconds=10)


@transaction.atomic
def answer_audit(
    project: Project, document_id: int, label_ids: Collection[int], user: User
) -> Event:
    """The tag counts as picked: only sure answers are audited, so they are no honest sample."""
    event = tag_document(project, document_id, label_ids, user, Origin.PICKED)
    unanswered = Audit.objects.filter(pk=document_id).exclude(event__undone=False)
    if audit := unanswered.first():
        targets = merge_targets(project)
        audit.event, audit.right = event, {targets[pk] for pk in audit.label_ids} == set(label_ids)
        audit.save(update_fields=["event", "right"])
        start_job(DRIFT_CHECK, project, None, delay=UNDO_TIME)
    return event


def check_drift(job: Job, progress: Progress) -> None:
    """Tighten if the audited tags that today's threshold would still allow fall short."""
    from classifier.ml.thresholds import Sample, falls_short, tightened_threshold

    project = job.project
    live = Threshold.objects.filter(version=project.live_id or 0).first()
    if not live or live.confidence is None:
        return
    audits = answered_audits(project).filter(
        created_at__gte=project.audits_since, confidence__gte=live.confidence
    )
    rows = list(audits.order_by("-created_at", "-pk").values_list("confidence", "right")[:WINDOW])
    right = sum(is_right for _, is_right in rows)
    if len(rows) >= FEWEST and falls_short(len(rows), right, project.precision_target):
        sample = Sample.of(*zip(*rows, strict=True))
        _tighten(project, tightened_threshold(sample, project.precision_target), len(rows), right)


@transaction.atomic
def _tighten(project: Project, confidence: float | None, count: int, right: int) -> None:
    project.least_confidence, project.drift_unread = confidence or NEVER, True
    project.save(update_fields=["least_confidence", "drift_unread"])
    save_thresholds(project)
    template = gettext_noop(
        "Tightened auto-tagging, since editors agreed with only %(right)s of %(count)s audited tags"
    )
    record(project, None, Event.Kind.SETTINGS, template, right=right, count=count)


@transaction.atomic
def lift_tightening(project: Project, user: User) -> None:
    """Go back to the versions' own thresholds. Only tags from now on can tighten them again."""
    project.least_confidence, project.drift_unread = 0, False
    project.audits_since = timezone.now()
    project.save(update_fields=["least_confidence", "drift_unread", "audits_since"])
    save_thresholds(project)
    start_scoring(project)
    record(
        project, user, Event.Kind.SETTINGS, gettext_noop("Lifted the tightening of auto-tagging")
    )


def note_drift_read(project: Project) -> None:
    Project.objects.filter(pk=project.pk).update(drift_unread=False)
