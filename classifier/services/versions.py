"""Asking for two versions to be compared, and for a model file to become a version."""

from typing import IO, Any

from django.contrib.auth.models import User

from classifier.errors import UserError, gettext_noop
from classifier.files import limits
from classifier.models import Job, Project
from classifier.queries.answers import get_version
from classifier.services.jobs import JobKind, start_job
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


def run_comparison(job: Job, progress: Progress) -> dict[str, Any]:
    from classifier.services.review.comparing import compare_versions

    return compare_versions(job, progress)


def run_upload(job: Job, progress: Progress) -> dict[str, Any]:
    from classifier.services.review.uploading import take_upload

    return take_upload(job, progress)
