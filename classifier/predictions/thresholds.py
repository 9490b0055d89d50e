"""The precision target, and the thresholds that follow from it."""

from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.jobs.follow_up import start_scoring
from classifier.models import Event, Field, OutOfFold, Threshold, Version
from classifier.predictions.outlook import KEYWORD_TARGETS

LOWEST_TARGET, HIGHEST_TARGET = 0.5, 0.999


@transaction.atomic
def set_auto_tagging(field: Field, user: User | None, *, on: bool, target: float) -> None:
    if not LOWEST_TARGET <= target <= HIGHEST_TARGET:
        raise UserError(gettext_noop("The precision target must be from 50%% to 99.9%%."))
    if target != field.precision_target:
        field.precision_target = target
        field.save(update_fields=["precision_target"])
        save_thresholds(field)
        # Checks passed for one target say nothing yet of another.
        field.batches.update(released=0, version_number=0)
        template = gettext_noop("Set the precision target to %(target)s")
        record(field, user, Event.Kind.SETTINGS, template, target=f"{target:.1%}")
    if on != field.auto_tags:
        field.auto_tags = on
        field.save(update_fields=["auto_tags"])
        turned_on = gettext_noop("Turned auto-tagging on")
        turned_off = gettext_noop("Turned auto-tagging off")
        record(field, user, Event.Kind.SETTINGS, turned_on if on else turned_off)
    start_scoring(field)


def save_thresholds(field: Field) -> None:
    """Set every version's threshold anew, in the transaction that changed the settings."""
    from classifier.ml.confidence.thresholds import Sample, find_threshold

    samples = OutOfFold.objects.filter(version__field=field).values_list("version", "sample")
    for pk, sample in samples:
        confidence = find_threshold(Sample.from_bytes(sample), field.precision_target)
        Threshold.objects.filter(pk=pk).update(confidence=confidence)


class Sureness(NamedTuple):
    """What a target gives on a version's out-of-fold answers."""

    target: float
    threshold: float | None
    sure: int
    right: int


def keyword_sureness(version: Version) -> Sureness | None:
    """At the field's target or, if no keyword reaches that, at the next lower that any do."""
    from classifier.ml.confidence.thresholds import Sample, find_threshold

    stored = OutOfFold.objects.filter(version=version).values_list("sample", flat=True).first()
    if stored is None:
        return None
    sample, own = Sample.from_bytes(stored), version.field.precision_target
    for target in (own, *(lower for lower in KEYWORD_TARGETS[::-1] if lower < own)):
        if threshold := find_threshold(sample, target):
            return Sureness(target, threshold, *sample.above(threshold))
    return Sureness(own, None, 0, 0)
