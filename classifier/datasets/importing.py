"""The import job. It writes in batches, and nothing is visible until its last transaction."""

from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.urls import reverse
from django.utils import timezone

from classifier import storage
from classifier.bulk import refresh_statistics, text_batches
from classifier.datasets.cleanup import CONCURRENCY_KEY, erase_hidden
from classifier.datasets.conflicts import tag_from_repeats
from classifier.datasets.posting import record_given_tags
from classifier.datasets.triage import SEVERAL_LABELS, Triage
from classifier.datasets.uploads import locked_draft, read_file
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.files.rows import Row
from classifier.jobs.failures import is_outage
from classifier.jobs.follow_up import start_scoring
from classifier.jobs.notes import stored_notes
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress, Stopped
from classifier.models import Dataset, Document, Event, Field, Job
from classifier.projects.fields import publish_field
from classifier.tags.samples import can_start_from_names, can_train
from classifier.versions.requests import start_trainings

IMPORT = JobKind("import", gettext_noop("Import"), concurrency_key=CONCURRENCY_KEY)
KEYWORDS_KEPT = 100


@transaction.atomic
def start_import(dataset: Dataset, user: User | None, *, train: bool = True) -> Job:
    """Import a draft with the choices saved on its files, then train if there are labels."""
    dataset = locked_draft(dataset)
    arguments = {"dataset": dataset.pk, "train": train, "back": dataset.get_absolute_url()}
    dataset.job = start_job(IMPORT, dataset.project, user, arguments)
    dataset.save(update_fields=["job"])
    return dataset.job


def import_dataset(job: Job, progress: Progress) -> dict[str, Any]:
    drafts = job.project.datasets.filter(state__in=[Dataset.State.DRAFT, Dataset.State.IMPORTING])
    with transaction.atomic():
        progress.hold()
        dataset = drafts.select_for_update().filter(pk=job.arguments["dataset"]).first()
        if not dataset:
            raise UserError(gettext_noop("This upload was imported or discarded already."))
        dataset.job = job
        dataset.save(update_fields=["job"])
    erase_hidden(job.project, progress)
    dataset.refresh_from_db(fields=["field_changes"])
    drafts.filter(pk=dataset.pk).update(state=Dataset.State.IMPORTING)
    try:
        with storage.scratch_folder() as folder:
            return _import(dataset, progress, folder / "report.jsonl")
    except BaseException:
        # What cannot be erased now stays hidden, and a periodic task erases it.
        with suppress(DatabaseError, Stopped):
            erase_hidden(job.project, progress)
        raise


def _import(dataset: Dataset, progress: Progress, report_path: Path) -> dict[str, Any]:
    with report_path.open("w", encoding="ascii") as report:
        triage = Triage(dataset, progress, report)
        with closing(_rows(triage, progress.part(0, 0.98, gettext_noop("Reading rows")))) as rows:
            for batch in text_batches(rows, lambda row: len(row.text)):
                triage.take(batch)
    with report_path.open("rb") as lines:
        if not triage.counts["added"] and not triage.counts["repeated"]:
            raise _nothing_to_import(dataset, triage.first_problem)
        dataset.report = storage.store(dataset.project, lines, ".jsonl")
    try:
        return _publish(triage, progress)
    except Exception as error:
        # A commit whose answer was lost may have gone through.
        if not is_outage(error):
            default_storage.delete(dataset.report.name or "")
        raise


def _rows(triage: Triage, progress: Progress) -> Generator[Row, None, None]:
    files = list(triage.dataset.files.all())
    for done, file in enumerate(files):
        names = file.choices.get("label_names") or []
        triage.first.labels.expect(
            filter(None, names.values() if isinstance(names, dict) else names)
        )
        part = progress.part(done / len(files), (done + 1) / len(files))
        yield from read_file(file, part, triage.notes)


def _nothing_to_import(dataset: Dataset, problem: UserError | None) -> UserError:
    """A whole message for each reason, so that a page can show it in its reader's language."""
    if problem is SEVERAL_LABELS:
        template = gettext_noop(
            "The rows of %(name)s have several labels, but the project takes one per document. "
            "An admin can allow several in the project's settings."
        )
        return UserError(template, name=dataset.name)
    template = gettext_noop("No row of %(name)s has any text. Check the choice of the text column.")
    return problem or UserError(template, name=dataset.name)


@transaction.atomic
def _publish(triage: Triage, progress: Progress) -> dict[str, Any]:
    progress.hold()
    dataset, counts, user = triage.dataset, triage.counts, progress.job.user
    project, brought = (
        dataset.project,
        sorted(triage.targets_by_field.values(), key=lambda one: one.field.number),
    )
    dataset.state, dataset.created_at = Dataset.State.READY, timezone.now()
    dataset.added, dataset.repeated = counts["added"], counts["repeated"]
    dataset.skipped, dataset.model_tagged = counts["skipped"], counts["model"]
    for field in (one.field for one in brought if one.field.pending_in_id):
        publish_field(field, user)
    dataset.new_label_ids = [pk for one in brought for pk in one.labels.publish()]
    for field in (one.field for one in brought if one.becomes_several):
        if Field.objects.filter(pk=field.pk, multi_label=False).update(multi_label=True):
            dataset.multi_label_field_ids.append(field.pk)
        field.multi_label = True
    dataset.save()
    template = gettext_noop(
        "Imported %(name)s: %(added)s added, %(repeated)s repeated, %(skipped)s skipped"
    )
    shown = {outcome: counts[outcome] for outcome in ("added", "repeated", "skipped")}
    record(project, user, Event.Kind.DATASETS, template, name=dataset.name, **shown)
    retagged = _give_tags(dataset, [one.field for one in brought], user)
    result = _result(triage)
    with_tags = [one.field for one in brought if one.labels.used]
    to_train = []
    for field in project.fields.all() if progress.job.arguments.get("train") else ():
        has_new_tags = field in with_tags and (
            dataset.added or dataset.is_test or field in retagged
        )
        needs_first = dataset.added and not field.live_id
        if (has_new_tags and can_train(field)) or (needs_first and can_start_from_names(field)):
            to_train.append(field)
    if trainings := start_trainings(to_train, user):
        result["training_job"] = trainings[0].pk
    transaction.on_commit(refresh_statistics, robust=True)
    start_scoring(project)
    progress.finish(_abridged(result, [one.field for one in brought]))
    return result


def _abridged(result: dict[str, Any], fields: list[Field]) -> dict[str, Any]:
    """For the job's row, which every list of jobs reads. `label_counts` has the whole numbers."""
    names = {
        field.name: result["fields"][field.name][: KEYWORDS_KEPT if field.takes_keywords else None]
        for field in fields
    }
    return result | {"labels": names[fields[0].name], "fields": names}


def _result(triage: Triage) -> dict[str, Any]:
    dataset = triage.dataset
    fields = {one.field.name: one.labels.names() for one in triage.targets_by_field.values()}
    return {
        "dataset": dataset.pk,
        "added": dataset.added,
        "duplicates": dataset.repeated,
        "skipped": dataset.skipped,
        "model_tagged": dataset.model_tagged,
        "labels": fields[triage.first.field.name],
        "fields": fields,
        "label_counts": {name: len(labels) for name, labels in fields.items()},
        **stored_notes(triage.notes),
        "url": reverse("dataset-imported", args=[dataset.project.slug, dataset.pk]),
    }


def _give_tags(dataset: Dataset, fields: list[Field], user: User | None) -> list[Field]:
    """A repeat's labels go to its document, in each field where that has none from a person."""
    event, changed = None, []
    for field in fields:
        offers = dataset.repeats.filter(field=field, gave_tags=True)
        by_people = Document.objects.in_field(field).tagged_by_people()
        offers.filter(Exists(by_people.filter(pk=OuterRef("document")))).update(gave_tags=False)
        if document_ids := list(offers.values_list("document", flat=True).distinct()):
            event = event or record_given_tags(dataset, user)
            tag_from_repeats(event, field, document_ids, dataset.repeats.all())
            changed.append(field)
    return changed
