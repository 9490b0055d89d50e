"""Removing versions that nobody needs, with their files."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.models import (
    Comparison,
    Evaluation,
    Event,
    Field,
    OutOfFold,
    Threshold,
    Version,
)
from classifier.predictions.answers import get_version
from classifier.projects.lookup import locked_field
from classifier.versions.stored_files import delete_files

AUTOMATIC_KEPT = 5
AFTER_UPLOAD_KEPT = 2
MODEL_FILES = "file", "check_file", "training_set_file"


def prune(field: Field) -> None:
    """Delete old automatic versions. Those that followed an upload lose all but their report."""
    versions = field.versions.usable()
    delete_versions(_spare(field, versions.filter(automatic=True), AUTOMATIC_KEPT))
    _delete_models(_spare(field, versions.filter(after_upload=True), AFTER_UPLOAD_KEPT))
    # A check model is nearly half of a version's size, and out-of-fold answers can stand in for it.
    spare = _spare(field, versions.filter(after_upload=True), 1)
    delete_files(spare.values_list("check_file", flat=True))
    spare.update(check_file="")


def delete_versions(versions: QuerySet[Version]) -> None:
    _delete_models(versions)
    reports = Evaluation.objects.filter(pk__in=versions.values("evaluation"))
    delete_files(reports.values_list("outcomes_file", flat=True))
    reports.delete()
    versions.delete()


def _spare(field: Field, versions: QuerySet[Version], recent: int) -> QuerySet[Version]:
    older = list(versions.order_by("-number").values_list("pk", flat=True)[recent:])
    live = Field.objects.filter(pk=field.pk).exclude(live=None).values("live")
    unneeded = Version.objects.filter(pk__in=older, kept=False, best=False, waiting=False)
    return unneeded.exclude(pk__in=live)


def _delete_models(versions: QuerySet[Version]) -> None:
    comparisons = Comparison.objects.filter(pk__in=versions.values("comparison"))
    rows = *versions.values_list(*MODEL_FILES), *comparisons.values_list("old_file", "new_file")
    delete_files(name for names in rows for name in names)
    comparisons.delete()
    OutOfFold.objects.filter(version__in=versions).delete()
    Threshold.objects.filter(version__in=versions).delete()
    versions.update(**dict.fromkeys(MODEL_FILES, ""))


@transaction.atomic
def keep_version(version: Version, user: User, keep: bool) -> None:
    """Exempt it from pruning, or not."""
    field = locked_field(version.field)
    row = field.versions.filter(pk=get_version(field, version.number).pk)
    if row.exclude(kept=keep).update(kept=keep):
        template = (
            gettext_noop("Chose to keep version %(number)s")
            if keep
            else gettext_noop("Chose not to keep version %(number)s")
        )
        record(field, user, Event.Kind.VERSIONS, template, number=version.number)


@transaction.atomic
def delete_version(version: Version, user: User) -> None:
    """With its model and its report."""
    field, number = locked_field(version.field), version.number
    if field.live_id == version.pk:
        raise UserError(
            gettext_noop("Version %(number)s is live. Make another one live first."), number=number
        )
    if row := field.versions.filter(pk=version.pk):
        delete_versions(row)
        field.highest_deleted_version = max(field.highest_deleted_version, number)
        field.save(update_fields=["highest_deleted_version"])
        template = gettext_noop("Deleted version %(number)s")
        record(field, user, Event.Kind.VERSIONS, template, number=number)
