"""Making drafts visible, as versions."""

from django.db.models import Max

from classifier.errors import gettext_noop
from classifier.events import record
from classifier.jobs.runner import Progress
from classifier.models import Comparison, Event, Job, Version
from classifier.projects import lookup
from classifier.versions.comparison import Bench, compare
from classifier.versions.stored_files import NewFiles
from classifier.versions.training import cross_validation
from classifier.versions.training.drafts import Draft


def beside_live(
    bench: Bench, draft: Draft, files: NewFiles, progress: Progress
) -> Comparison | None:
    """How the draft compares with the version that is live now, and with the best so far."""
    field = bench.project_data.field
    field.refresh_from_db(fields=["live"])
    if not field.live:
        return None
    comparison = compare(bench, field.live, draft.version, files, progress.part(0, 0.5))
    best = field.versions.filter(best=True).exclude(pk=field.live.pk).first()
    if comparison and best:
        other = compare(bench, best, draft.version, files, progress.part(0.5, 1))
        comparison.report["best"] = other.findings if other else []
    return comparison


def save_draft(draft: Draft, job: Job, comparison: Comparison | None = None) -> Version:
    """Call it inside the transaction that finishes the job."""
    version = draft.version
    field = lookup.locked_field(job.field)
    last = field.versions.aggregate(last=Max("number", default=0))["last"]
    version.number = max(last, field.highest_deleted_version) + 1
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
        cross_validation.keep(version, draft.cross_check)
    template = (
        gettext_noop("Uploaded version %(number)s (%(recipe)s)")
        if version.uploaded
        else gettext_noop("Trained version %(number)s (%(recipe)s)")
    )
    record(
        job.field,
        job.user,
        Event.Kind.VERSIONS,
        template,
        number=version.number,
        recipe=version.recipe,
    )
    return version
