"""Erasing a document for good, from every place that holds its text."""

import io
import json
from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q

from classifier import storage
from classifier.bulk import erase_rows, give_way
from classifier.datasets.cleanup import CONCURRENCY_KEY
from classifier.datasets.exports import EXPORT, drop_downloads
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.jobs.queueing import JobKind, cancel_job, start_job
from classifier.jobs.runner import Progress
from classifier.models import (
    Dataset,
    Delivery,
    Document,
    Evaluation,
    Event,
    Job,
    Project,
    Repeat,
    Topic,
    TopicDocument,
    WordCounts,
)
from classifier.projects.announcing import announce_deleted
from classifier.projects.label_deletion import erase_keywords, used_labels
from classifier.tags.samples import can_train
from classifier.versions.requests import start_training
from classifier.versions.stored_files import delete_files, read_rows

ERASE = JobKind(
    "erase-document", gettext_noop("Erasing a document"), concurrency_key=CONCURRENCY_KEY
)
MERGED_PAGES = 500


def start_erasing(document: Document, user: User) -> Job:
    return start_job(ERASE, document.project, user, {"document": document.pk})


def erase_document(job: Job, progress: Progress) -> dict[str, Any]:
    """Its exact copies go too. The rows go last, so that a job that stopped can run again."""
    project, document_id = job.project, job.arguments["document"]
    if not (document := project.documents.filter(pk=document_id).first()):
        raise UserError(gettext_noop("Document %(id)s no longer exists."), id=document_id)
    ids = list(project.documents.filter(digest=document.digest).values_list("pk", flat=True))
    for export in project.jobs.filter(kind=EXPORT.name, state=Job.State.RUNNING):
        cancel_job(export)
    _blank_in_evaluations(document, progress)
    holders = project.datasets.filter(
        Q(pk__in=Document.objects.filter(pk__in=ids).values("dataset"))
        | Q(pk__in=Repeat.objects.filter(document__in=ids).values("dataset"))
    )
    for dataset in holders.exclude(report=""):
        _blank_in_report(dataset, ids)
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA secure_delete = ON")
    with transaction.atomic():
        progress.hold()
        # No row can be cut out of an original, in all the formats that there are.
        files = [file for one in holders for file in one.files.exclude(file="")]
        delete_files(file.file.name for file in files)
        for dataset in holders:
            dataset.files.update(file="")
        drop_downloads(project.jobs.exclude(state__in=Job.OPEN))
        _erase_rows(project, ids, job.user)
        template = gettext_noop(
            "Erased document %(id)s for good (copies: %(copies)s, original files: %(files)s)"
        )
        counts = {"copies": len(ids) - 1, "files": len(files)}
        event = record(project, job.user, Event.Kind.DOCUMENTS, template, id=document_id, **counts)
        result = progress.finish({"url": event.get_absolute_url(), **counts})
    if connection.vendor == "sqlite":
        _compact_sqlite()
    return result


def _erase_rows(project: Project, ids: list[int], user: User | None) -> None:
    """With them go their tags and history, flags, answers, analyses and search entries."""
    visible = Document.objects.visible(project).filter(pk__in=ids)
    erased = Document.objects.filter(pk__in=ids)
    taught = [one for one in project.all_fields if erased.in_field(one).tagged_by_people().exists()]
    deliveries = Delivery.objects.filter(webhook__project=project, type__startswith="document.")
    for pk in ids:
        deliveries.filter(body__contains=f'"id": {pk},').exclude(type="document.deleted").delete()
    announce_deleted(project, visible.values_list("pk", flat=True))
    # A keyword that only they had may be the very name that must go.
    keywords = {one: used_labels(one, ids) for one in project.all_fields if one.takes_keywords}
    erase_rows(Document, ids)
    for field, label_ids in keywords.items():
        erase_keywords(field, label_ids)
    # A topic of one text has that text's words, and so has any topic that it was joined into.
    topics = Topic.objects.filter(field__project=project).exclude(state=Topic.State.PENDING)
    emptied = topics.filter(~Exists(TopicDocument.objects.filter(topic=OuterRef("pk"))), parts=None)
    topics.filter(pk__in=emptied.values("joined_into")).update(words=[], name="…")
    emptied.delete()
    counts = WordCounts.objects.filter(field__project=project)
    delete_files(counts.values_list("file", flat=True))
    counts.delete()
    for field in taught:
        if field.live_id and can_train(field):
            start_training(field, user)


def _blank_in_evaluations(document: Document, progress: Progress) -> None:
    """The rows stay, without their words, so that the figures still add up."""
    words = _words(document.title, document.text)
    evaluations = Evaluation.objects.filter(field__project=document.project)
    for evaluation in evaluations.exclude(row_files=[]).only("row_files"):
        progress(0)
        for part in evaluation.row_files:
            rows = read_rows(part[0])
            if not (same := [row for row in rows if _words(*row[1:3]) == words]):
                continue
            for row in same:
                row[1:3] = "", ""
            old, part[0] = part[0], _stored(document.project, [rows])
            evaluation.save(update_fields=["row_files"])
            delete_files([old])


def _words(title: str, text: str) -> str:
    """Equal for one article that two files have put into other columns."""
    return "".join(f"{title}{text}".split())


def _blank_in_report(dataset: Dataset, ids: list[int]) -> None:
    """A report quotes the start of each row that repeats a document."""
    old = dataset.report.name or ""
    with default_storage.open(old) as stored:
        lines = [json.loads(line) for line in stored]
    if same := [line for line in lines if line[0] == "repeated" and line[5].get("id") in ids]:
        for line in same:
            line[3] = ""
        Dataset.objects.filter(pk=dataset.pk).update(report=_stored(dataset.project, lines))
        delete_files([old])


def _stored(project: Project, lines: Iterable[Any]) -> str:
    content = "".join(json.dumps(line) + "\n" for line in lines)
    return storage.store(project, io.BytesIO(content.encode()))


def _compact_sqlite() -> None:
    """FTS5 keeps a deleted row's words until it merges its segments, and the log keeps pages."""
    merge = "INSERT INTO classifier_search (classifier_search, rank) VALUES ('merge', %s)"
    with connection.cursor() as cursor:
        # A negative count begins a merge of all segments. One that changes under two rows is done.
        pages, changed = -MERGED_PAGES, 2
        while changed >= 2:
            before = connection.connection.total_changes
            cursor.execute(merge, [pages])
            pages, changed = MERGED_PAGES, connection.connection.total_changes - before
            give_way()
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
