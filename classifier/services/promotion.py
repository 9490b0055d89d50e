"""Which version is live: the rules for a new one, and an admin's approval, pinning and rollback."""

from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from classifier.errors import UserError, gettext_noop
from classifier.models import Comparison, Evaluation, Event, Project, Version
from classifier.services.announcing import announce_live
from classifier.services.history import record
from classifier.services.scoring import start_scoring
from classifier.services.version_files import delete_files

AUTOMATIC_KEPT = 5
VERSIONS = Event.Kind.VERSIONS


class Ruling(NamedTuple):
    goes_live: bool
    template: str
    values: dict[str, Any] = {}


def locked(project: Project) -> Project:
    """The project as it is now. Nobody else changes its versions until the transaction ends."""
    return Project.objects.select_for_update(no_key=True).get(pk=project.pk)


def consider(version: Version, beside: Version | None) -> None:
    """Apply the rules to a version just saved, which was compared with `beside`."""
    project = locked(version.project)
    ruling = _ruling(project, version, beside)
    version.reason_template, version.reason_values = ruling.template, ruling.values
    version.waiting = not ruling.goes_live
    version.save(update_fields=["reason_template", "reason_values", "waiting"])
    # An admin has one automatic version to decide on: the one that knows the most tags.
    project.versions.filter(automatic=True, number__lt=version.number).update(waiting=False)
    if ruling.goes_live:
        make_live(version, None)
    prune(project)


def _ruling(project: Project, version: Version, beside: Version | None) -> Ruling:
    live, comparison = project.live, version.comparison
    if project.pinned and live:
        return Ruling(False, gettext_noop("Version %(live)s is pinned."), {"live": live.number})
    if project.requires_approval:
        return Ruling(False, gettext_noop("This project needs an admin to approve each version."))
    if not live:
        return Ruling(True, gettext_noop("There was no live version."))
    values: dict[str, Any] = {"live": live.number}
    if live != beside:
        template = gettext_noop("Version %(live)s went live meanwhile, and they were not compared.")
        return Ruling(False, template, values)
    if version.uploaded:
        return Ruling(False, gettext_noop("An uploaded version needs an admin's approval."))
    if not comparison or comparison.verdict == Comparison.Verdict.TOO_FEW:
        template = gettext_noop(
            "There are too few honest tags to tell it from version %(live)s, so the newest is used."
        )
        return Ruling(True, template, values)
    if comparison.verdict == Comparison.Verdict.WORSE:
        return Ruling(False, gettext_noop("It is worse than version %(live)s."), values)
    if collapsed := comparison.report["collapsed"]:
        names = ", ".join(comparison.report["labels"][column]["name"] for column in collapsed)
        template = gettext_noop("It does less than half as well as version %(live)s on %(labels)s.")
        return Ruling(False, template, values | {"labels": names})
    if comparison.verdict == Comparison.Verdict.BETTER:
        return Ruling(True, gettext_noop("It is better than version %(live)s."), values)
    return Ruling(True, gettext_noop("It is not clearly worse than version %(live)s."), values)


@transaction.atomic
def make_live(version: Version, user: User | None, *, pin: bool = False) -> None:
    """The one place where the live version changes. Going back to an older one pins it."""
    project = locked(version.project)
    live = project.live
    rolls_back = live is not None and version.number < live.number
    pin = pin or rolls_back or project.pinned
    _stop_waiting(version, gettext_noop("An admin approved it."))
    changes = {"waiting": False} | ({"kept": True} if pin else {})
    if not project.versions.filter(pk=version.pk).update(**changes):
        raise UserError(
            gettext_noop("This project has no version %(number)s."), number=version.number
        )
    if live == version and pin == project.pinned:
        return
    Project.objects.filter(pk=project.pk).update(live=version, pinned=pin)
    for held in (project, version.project):
        held.live, held.pinned = version, pin
    if rolls_back:
        template = gettext_noop("Rolled back to version %(number)s and pinned it")
    elif pin:
        template = gettext_noop("Pinned version %(number)s as the live one")
    else:
        template = gettext_noop("Made version %(number)s live")
    record(project, user, VERSIONS, template, number=version.number)
    start_scoring(project)
    if live != version:
        announce_live(version)


@transaction.atomic
def unpin(project: Project, user: User) -> None:
    if Project.objects.filter(pk=project.pk, pinned=True).update(pinned=False):
        record(project, user, VERSIONS, gettext_noop("Lifted the pin on the live version"))


@transaction.atomic
def decline(version: Version, user: User) -> None:
    if _stop_waiting(version, gettext_noop("An admin declined it.")):
        template = gettext_noop("Declined version %(number)s")
        record(version.project, user, VERSIONS, template, number=version.number)


def _stop_waiting(version: Version, reason: str) -> int:
    waiting = Version.objects.filter(pk=version.pk, waiting=True)
    return waiting.update(waiting=False, reason_template=reason)


def prune(project: Project) -> None:
    """Delete automatic versions but for the last few, and those live, pinned or waiting."""
    automatic = project.versions.filter(automatic=True)
    recent = list(automatic.order_by("-number").values_list("pk", flat=True)[:AUTOMATIC_KEPT])
    live = Project.objects.filter(pk=project.pk).exclude(live=None).values("live")
    kept = Q(pk__in=recent) | Q(pk__in=live) | Q(kept=True) | Q(waiting=True)
    doomed = automatic.exclude(kept)
    for rows, columns in (
        (Evaluation.objects.filter(pk__in=doomed.values("evaluation")), ["outcomes_file"]),
        (Comparison.objects.filter(pk__in=doomed.values("comparison")), ["old_file", "new_file"]),
        (doomed, ["file", "check_file", "lesson_file"]),
    ):
        delete_files(name for names in rows.values_list(*columns) for name in names)
        rows.delete()
