"""Making drafts visible, as versions."""

from django.db.models import Max

from classifier.errors import gettext_noop
from classifier.models import Comparison, Event, Job, Version
from classifier.services import out_of_fold, promotion
from classifier.services.history import record
from classifier.services.review.comparing import Bench, compare
from classifier.services.review.drafts import Draft
from classifier.services.running import Progress
from classifier.services.version_files import NewFiles


def beside_live(
    bench: Bench, draft: Draft, files: NewFiles, progress: Progress
) -> tuple[Version | None, Comparison | None]:
    """The version that is live now, and how the draft compares with it."""
    project = bench.material.project
    project.refresh_from_db(fields=["live"])
    live = project.live
    return live, compare(bench, live, draft.version, files, progress) if live else None


def save_draft(draft: Draft, job: Job, comparison: Comparison | None = None) -> Version:
    """Call it inside the transaction that finishes the job."""
    version = draft.version
    versions = promotion.locked(job.project).versions
    version.number = (versions.aggregate(last=Max("number"))["last"] or 0) + 1
    version.user = job.user
    if draft.evaluation:
        draft.evaluation.version_number, draft.evaluation.user = version.number, job.user
        draft.evaluation.save()
    if comparison:
        comparison.new_number = version.number
        comparison.save()
    version.evaluation, version.comparison = draft.evaluation, comparison
    version.save()
    if draft.cross_check:
        out_of_fold.keep(version, draft.cross_check)
    template = (
        gettext_noop("Uploaded version %(number)s (%(recipe)s)")
        if version.uploaded
        else gettext_noop("Trained version %(number)s (%(recipe)s)")
    )
    record(
        job.project,
        job.user,
        Event.Kind.VERSIONS,
        template,
        number=version.number,
        recipe=version.recipe,
    )
    return version
