"""Asking for versions to be compared, uploaded, kept or deleted."""

from typing import IO, Any

from django.contrib.auth.models import User
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.files import limits
from classifier.models import Event, Job, Project, Version
from classifier.queries.answers import get_version
from classifier.services.history import record
from classifier.services.jobs import JobKind, start_job
from classifier.services.promotion import locked
from classifier.services.pruning import delete_versions
from classifier.services.running import Progress
from classifier.services.training import LANE
from classifier.services.version_files import NewFiles

COMPARE = JobKind("compare", gettext_noop("Comparing two versions"), queue=Job.Queue.LONG)
UPLOAD = JobKind(
    "upload-version", gettext_noop("Uploading a version"), queue=Job.Queue.LONG, lane=LANE
)


def start_comparison(project: Project, user: User, old: int, new: int) -> Job:
    if get_version(project, old) == get_version(project, new):
        raise UserError(gettext_noop("Pick two different versions to compare."))
    return start_job(COMPARE, project, user, {"old": old, "new": new})


def start_upload(project: Project, user: User, name: str, size: int, content: IO[bytes]) -> Job:
    limits.check_size(name, size, limits.MAX_FILE_BYTES)
    return start_job(UPLOAD, project, user, {"file": NewFiles(project).keep(content)})


@transaction.atomic
def keep_version(version: Version, user: User, keep: bool) -> None:
    """Exempt it from pruning, or not."""
    project = locked(version.project)
    row = project.versions.filter(pk=get_version(project, version.number).pk)
    if row.exclude(kept=keep).update(kept=keep):
        template = (
            gettext_noop("Chose to keep version %(number)s")
            if keep
            else gettext_noop("Chose not to keep version %(number)s")
        )
        record(project, user, Event.Kind.VERSIONS, template, number=version.number)


@transaction.atomic
def delete_version(version: Version, user: User) -> None:
    """With its model and its report."""
    project, number = locked(version.project), version.number
    if project.live_id == version.pk:
        raise UserError(
            gettext_noop("Version %(number)s is live. Make another one live first."), number=number
        )
    if row := project.versions.filter(pk=version.pk):
        delete_versions(row)
        project.highest_deleted_version = max(project.highest_deleted_version, number)
        project.save(update_fields=["highest_deleted_version"])
        template = gettext_noop("Deleted version %(number)s")
        record(project, user, Event.Kind.VERSIONS, template, number=number)


def run_comparison(job: Job, progress: Progress) -> dict[str, Any]:
    from classifier.services.review.comparing import compare_versions

    return compare_versions(job, progress)


def run_upload(job: Job, progress: Progress) -> dict[str, Any]:
    from classifier.services.review.uploading import take_upload

    return take_upload(job, progress)
