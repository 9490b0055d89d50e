"""Which version is live: the rules for a new one, and an admin's approval, pinning and rollback."""

from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from classifier.errors import gettext_noop
from classifier.events import record
from classifier.jobs.follow_up import start_scoring
from classifier.models import Comparison, Event, Field, Version
from classifier.predictions.answers import get_version
from classifier.projects.announcing import announce_live
from classifier.projects.lifecycle import change_project
from classifier.projects.lookup import locked_field
from classifier.tags.samples import can_train, learnt_from_undone_upload
from classifier.versions.pruning import prune
from classifier.versions.requests import start_training

VERSIONS = Event.Kind.VERSIONS
Verdict = Comparison.Verdict


class Ruling(NamedTuple):
    goes_live: bool
    template: str
    values: dict[str, Any] = {}


OUTDATED = Ruling(False, gettext_noop("It learnt from an upload that has been undone."))


def consider(version: Version) -> None:
    """Apply the rules to a version just saved."""
    field = locked_field(version.field)
    ruling = _apply_rules(field, version)
    if ruling != OUTDATED:
        # Of the versions that nobody asked for, an admin has to decide on the newest only.
        unasked = field.versions.filter(Q(automatic=True) | Q(after_upload=True))
        unasked.filter(number__lt=version.number, waiting=True).update(
            waiting=False, reason_template=gettext_noop("A newer version took its place.")
        )
    elif not field.live_id and can_train(field):
        # Undoing an upload retrains only a project that has a live version.
        start_training(field, version.user, after_upload=True)
    version.field.live = field.live
    prune(field)


@transaction.atomic
def change_settings(field: Field, user: User, **changes: Any) -> None:
    """As `change_project`. A version may have waited only because of the old settings."""
    change_project(field, user, **changes)
    reconsider(field)


@transaction.atomic
def reconsider(field: Field) -> None:
    """Apply the rules again to the versions that wait, since what held them may have changed."""
    field = locked_field(field)
    for version in field.versions.filter(waiting=True).order_by("-number"):
        _apply_rules(field, version)


def _apply_rules(field: Field, version: Version) -> Ruling:
    ruling = _ruling(field, version)
    version.reason_template, version.reason_values = ruling.template, ruling.values
    version.waiting = not ruling.goes_live and ruling != OUTDATED
    version.save(update_fields=["reason_template", "reason_values", "waiting"])
    if ruling.goes_live:
        findings = _findings(field, version)
        behind = findings and findings[-1]["behind"]
        _mark_best(field, findings[-1]["number"] if behind else version.number)
        _set_live(field, version, None, gettext_noop("Made version %(number)s live"), pin=False)
    return ruling


def _findings(field: Field, version: Version) -> list[dict[str, Any]]:
    """How it did beside the live version of its day, and last beside the best so far."""
    found = version.comparison.findings if version.comparison else []
    rivals = field.versions.filter(number__in=[finding["number"] for finding in found])
    # What an undone upload taught is no standard to meet.
    valid = {rival.number for rival in rivals if not learnt_from_undone_upload(rival)}
    return [finding for finding in found if finding["number"] in valid]


def _ruling(field: Field, version: Version) -> Ruling:
    if learnt_from_undone_upload(version):
        return OUTDATED
    live, comparison = field.live, version.comparison
    for finding in _findings(field, version):
        if objection := _objection(finding):
            return objection
    if field.pinned and live:
        return Ruling(False, gettext_noop("Version %(live)s is pinned."), {"live": live.number})
    if field.requires_approval:
        return Ruling(False, gettext_noop("This project needs an admin to approve each version."))
    if not live:
        return Ruling(True, gettext_noop("There was no live version."))
    if version.uploaded:
        return Ruling(False, gettext_noop("An uploaded version needs an admin's approval."))
    values = {"live": live.number}
    if live.number > version.number or (comparison and comparison.old_number != live.number):
        template = gettext_noop("Version %(live)s went live meanwhile, and they were not compared.")
        return Ruling(False, template, values)
    better = comparison and comparison.verdict == Verdict.BETTER
    if live.chosen and version.automatic and not (better and live.automatic):
        return Ruling(False, gettext_noop("An admin chose version %(live)s."), values)
    if better:
        return Ruling(True, gettext_noop("It is better than version %(live)s."), values)
    if version.recipe not in (field.recipe, live.recipe):
        template = gettext_noop(
            "Its recipe is not the project's, and it is not clearly better than version %(live)s."
        )
        return Ruling(False, template, values)
    if learnt_from_undone_upload(live):
        template = gettext_noop("Version %(live)s learnt from an upload that has been undone.")
    elif not comparison:
        template = gettext_noop("It could not be compared with version %(live)s, and is newer.")
    else:
        template = gettext_noop("It is not clearly worse than version %(live)s.")
    return Ruling(True, template, values)


def _objection(finding: dict[str, Any]) -> Ruling | None:
    values = {"live": finding["number"]}
    if finding["verdict"] == Verdict.WORSE:
        return Ruling(False, gettext_noop("It is worse than version %(live)s."), values)
    if finding["halved"]:
        template = gettext_noop("It is right at most half as often as version %(live)s.")
        return Ruling(False, template, values)
    if finding["collapsed"]:
        template = gettext_noop("It does less than half as well as version %(live)s on %(labels)s.")
        return Ruling(False, template, values | {"labels": ", ".join(finding["collapsed"])})
    return None


@transaction.atomic
def make_live(version: Version, user: User | None, *, pin: bool = False) -> None:
    """An admin's choice, which retraining leaves alone. Going back to an older version pins it."""
    field = locked_field(version.field)
    live = field.live
    # It may have been pruned or deleted since it was read.
    get_version(field, version.number)
    rolls_back = live is not None and version.number < live.number
    pin = pin or rolls_back or field.pinned
    if live == version and pin == field.pinned:
        return
    _stop_waiting(version, gettext_noop("An admin approved it."))
    row = field.versions.filter(pk=version.pk)
    if pin:
        row.update(kept=True)
    if rolls_back:
        template = gettext_noop("Rolled back to version %(number)s and pinned it")
    elif pin:
        template = gettext_noop("Pinned version %(number)s as the live one")
    else:
        template = gettext_noop("Made version %(number)s live")
    if live != version:
        _mark_best(field, version.number)
    _set_live(field, version, user, template, pin=pin)
    row.update(chosen=True)
    version.field.live, version.field.pinned = version, pin
    reconsider(field)


def _set_live(
    field: Field, version: Version, user: User | None, template: str, *, pin: bool
) -> None:
    """The one place where the live version changes."""
    changes = field.live != version
    field.versions.filter(chosen=True).update(chosen=False)
    field.live, field.pinned = version, pin
    field.save(update_fields=["live", "pinned"])
    record(field, user, VERSIONS, template, number=version.number)
    start_scoring(field)
    if changes:
        announce_live(version)


def _mark_best(field: Field, number: int) -> None:
    field.versions.filter(best=True).update(best=False)
    field.versions.filter(number=number).update(best=True)


@transaction.atomic
def unpin(field: Field, user: User) -> None:
    """Let new versions go live again, starting with one that waited only for this."""
    pinned = Field.objects.filter(pk=locked_field(field).pk, pinned=True).update(pinned=False)
    if field.versions.filter(chosen=True).update(chosen=False) or pinned:
        record(field, user, VERSIONS, gettext_noop("Lifted the pin on the live version"))
        reconsider(field)


@transaction.atomic
def decline(version: Version, user: User) -> None:
    if _stop_waiting(version, gettext_noop("An admin declined it.")):
        template = gettext_noop("Declined version %(number)s")
        record(version.field, user, VERSIONS, template, number=version.number)


def _stop_waiting(version: Version, reason: str) -> int:
    waiting = Version.objects.filter(pk=version.pk, waiting=True)
    return waiting.update(waiting=False, reason_template=reason)
