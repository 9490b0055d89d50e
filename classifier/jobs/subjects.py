"""What a job was about, and whether its result is still there."""

from collections.abc import Sequence

from django.utils.translation import gettext

from classifier.models import Job, Project

# The kinds of job that work on one field, besides those that name a version.
OF_A_FIELD = ("train", "train-all", "upload-version", "rules", "words", "keyword-list")


def subjects(project: Project, jobs: Sequence[Job]) -> list[str]:
    """For each job, the files, versions or change that it worked on."""
    dataset_ids = [job.arguments.get("dataset") for job in jobs]
    event_ids = [job.arguments.get("event") for job in jobs]
    datasets = dict(project.datasets.filter(pk__in=dataset_ids).values_list("pk", "name"))
    events = {event.pk: event.message for event in project.events.filter(pk__in=event_ids)}
    found = []
    for job in jobs:
        known = job.result | job.arguments
        numbers = [known[key] for key in ("old", "new", "version") if known.get(key)]
        parts = [
            len(project.all_fields) > 1 and (numbers or job.kind in OF_A_FIELD) and job.field.name,
            datasets.get(known.get("dataset")),
            events.get(known.get("event")),
            "document" in known and gettext("Document %(id)s") % {"id": known["document"]},
            known.get("name") or known.get("format") or known.get("source"),
            *(gettext("Version %(number)s") % {"number": number} for number in numbers),
        ]
        found.append(" · ".join(map(str, filter(None, parts))))
    return found


def result_is_gone(job: Job) -> bool:
    """Whether the page that it leads on to has been deleted since."""
    project, known = job.project, job.arguments | job.result
    if "evaluation" in job.result:
        return not job.field.evaluations.filter(pk=known["evaluation"]).exists()
    if "comparison" in job.result:
        return not job.field.comparisons.filter(pk=known["comparison"]).exists()
    if "dataset" in job.arguments:
        return not project.datasets.filter(pk=job.arguments["dataset"]).exists()
    if "version" in job.result:
        return not job.field.versions.filter(number=known["version"]).exists()
    return False
