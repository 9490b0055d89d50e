"""Exports, and the files that jobs leave for download."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from classifier import storage
from classifier.bulk import batches
from classifier.datasets.export_rows import COLUMNS, ExportRows
from classifier.documents.field_tags import FieldTags
from classifier.documents.filters import DocumentFilter, filtered_documents
from classifier.errors import UserError, gettext_noop
from classifier.files.writers.ninjs import CREATORS, Entry, ninjs_item
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.models import Field, Job

EXPORT = JobKind("export", gettext_noop("Export"))
FORMATS = {"xlsx": ".xlsx", "csv": ".csv", "jsonl": ".jsonl", "ninjs": ".json"}
DOWNLOADS_KEPT = timedelta(days=7)


def start_export(
    field: Field,
    user: User | None,
    format: str,
    filter: DocumentFilter,
    document_ids: Collection[int] = (),
) -> Job:
    """Export the documents that match or, with `document_ids`, only those among them."""
    if format not in FORMATS:
        raise UserError(gettext_noop("Pick a format: xlsx, csv, jsonl or ninjs."))
    arguments = {"format": format, "filter": asdict(filter), "ids": sorted(document_ids)}
    return start_job(EXPORT, field, user, arguments)


def export_documents(job: Job, progress: Progress) -> dict[str, Any]:
    suffix = FORMATS[job.arguments["format"]]
    name = f"{job.field.address}-{timezone.localdate()}{suffix}"
    filter = DocumentFilter(**job.arguments["filter"])
    with storage.scratch_folder() as folder:
        path = folder / f"export{suffix}"
        count = write_export(path, job.field, filter, job.arguments["ids"], progress)
        return offer_download(job, path, name, count)


def write_export(
    path: Path,
    field: Field,
    filter: DocumentFilter,
    document_ids: Collection[int],
    progress: Callable[[float], object],
) -> int:
    """Write the documents in the format of the path's suffix, oldest first, and count them."""
    from classifier.files.writers.tables import write_json_array, write_table

    documents = filtered_documents(field, filter)
    if document_ids:
        documents = documents.filter(pk__in=document_ids)
    ids = sorted(documents.values_list("pk", flat=True))
    extras = documents.exclude(extra={}).order_by("pk").values_list("extra", flat=True)
    own_names = list({name: None for extra in extras.iterator() for name in extra})
    maker = ExportRows(field.project, own_names, nested=path.suffix.lower() == FORMATS["jsonl"])

    def rows() -> Iterator[tuple[list[Any], list[FieldTags]]]:
        done = 0
        for batch in batches(ids):
            progress(done / len(ids))
            yield from maker.of(batch)
            done += len(batch)

    if path.suffix.lower() == FORMATS["ninjs"]:
        write_json_array(path, (_as_ninjs(maker, *row) for row in rows()))
    else:
        write_table(path, maker.header, (cells for cells, _ in rows()))
    return len(ids)


def _as_ninjs(maker: ExportRows, cells: list[Any], own: list[FieldTags]) -> dict[str, Any]:
    document = dict(zip(COLUMNS, cells, strict=False))
    entries = []
    for field, tags in zip(maker.fields, own, strict=True):
        is_first = field == maker.field
        creator = CREATORS.get(tags.origin) or document["tagged_by"] * is_first
        rel = "about" if is_first else f"field:{field.name}"
        entries += [
            Entry(one.name, one.code, one.keyword_kind, rel, creator) for one in tags.labels
        ]
    uri = maker.field.project.uri_of("document", document["id"])
    return ninjs_item(uri, document, entries, maker.kinds)


def offer_download(job: Job, path: Path, name: str, rows: int) -> dict[str, Any]:
    """Keep a job's file, and give the result that leads to it."""
    with path.open("rb") as content:
        stored = storage.store(job.field.project, content, path.suffix)
    url = reverse("download", args=[job.field.address, job.pk])
    return {"url": url, "download": stored, "name": name, "rows": rows, "size": path.stat().st_size}


def forget_downloads() -> None:
    """A periodic task: downloads can be made again, so they are not kept for long."""
    drop_downloads(Job.objects.filter(ended_at__lt=timezone.now() - DOWNLOADS_KEPT))


def drop_downloads(jobs: QuerySet[Job]) -> None:
    """Delete the files that these jobs made for download, and those that they made them from."""
    for part, key in (("result", "download"), ("arguments", "upload")):
        for job in jobs.filter(**{f"{part}__has_key": key}):
            default_storage.delete(getattr(job, part).pop(key))
            job.save(update_fields=[part])
