"""Making a field of a column that documents only kept."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from classifier.bulk import batches, give_way, refresh_statistics
from classifier.datasets.arriving_fields import (
    check_kind,
    existing_field,
    field_of,
    is_up_for_naming,
)
from classifier.datasets.arriving_labels import ArrivingLabels
from classifier.datasets.cleanup import CONCURRENCY_KEY, erase_hidden
from classifier.datasets.tally import takes_several_labels
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.files import limits
from classifier.files.columns.fields import FIELD_PREFIX, ORIGIN_PREFIX, suggested_kind
from classifier.files.columns.names import names_keywords
from classifier.files.columns.values import Values
from classifier.files.labels import LabelBook, LabelSplitter
from classifier.files.rows import KEYWORDS, FieldColumn
from classifier.files.tables import SAMPLE_ROWS
from classifier.jobs.follow_up import start_scoring
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.models import Dataset, Document, Event, Field, Job, Kind, Label, Origin, Project
from classifier.models.documents import AUTOMATIC
from classifier.projects.fields import checked_field_name
from classifier.tags.changes import set_tags
from classifier.tags.samples import can_train
from classifier.versions.requests import start_training

TAKE_COLUMN = JobKind(
    "take-column", gettext_noop("Make a field of a column"), concurrency_key=CONCURRENCY_KEY
)
_SAMPLED = 200

# For each dataset's id, the names of the labels of each of its documents.
Found = dict[int, dict[int, list[str]]]


def label_like_columns(dataset: Dataset) -> list[tuple[FieldColumn, list[str]]]:
    """The kept columns that could be fields and are none yet, each with a few of its values."""
    documents = Document.objects.visible(dataset.project).filter(dataset=dataset).order_by("pk")
    sample = list(documents.values_list("pk", "extra")[:_SAMPLED])
    found = []
    for name in dict.fromkeys(name for _, extra in sample for name in extra):
        cells = {pk: extra[name] for pk, extra in sample if name in extra}
        values = Values(0, list(cells.values()))
        is_list = values.is_keywords or names_keywords(name)
        varies = (
            values.kind == "words" and values.may_be_labels and 1 < values.distinct < len(cells)
        )
        if name.startswith(ORIGIN_PREFIX) or not (is_list or varies):
            continue
        column = _column(dataset.project, name, "")
        if not (field := existing_field(dataset.project, column)):
            found.append((_column(dataset.project, name, suggested_kind(name, values)), values))
        elif not documents.in_field(field).tagged_by_people().filter(pk__among=cells).exists():
            found.append((_column(dataset.project, name, field.kind), values))
    return [(column, _examples(values)) for column, values in found]


def _examples(values: Values) -> list[str]:
    split = LabelSplitter(values.filled, None).split
    return list(dict.fromkeys(name for cell in values.filled for name in split(cell)))[:5]


def start_taking_column(project: Project, user: User | None, name: str, kind: str) -> Job:
    if not _holders(project, name).exists():
        raise UserError(gettext_noop("No document has a column “%(name)s”."), name=name)
    column = _column(project, name, kind)
    checked_field_name(column.name, [])
    check_kind(project, column)
    return start_job(TAKE_COLUMN, project, user, {"column": name, "kind": kind})


def take_column(job: Job, progress: Progress) -> dict[str, Any]:
    """It tags the documents that no person has tagged in the field, so it can run again."""
    project, name = job.project, job.arguments["column"]
    erase_hidden(project, progress.part(0, 0))
    column = _column(project, name, job.arguments["kind"])
    field = existing_field(project, column)
    keywords = (column.kind or (field and field.kind)) == KEYWORDS
    if not (found := _read(project, name, keywords, progress.part(0, 0.2))):
        raise UserError(gettext_noop("No document has a column “%(name)s”."), name=name)
    with transaction.atomic():
        progress.hold()
        field, wanted = _make_labels(job, column, found)
        template = gettext_noop("Tagged documents from their column %(name)s")
        event = record(field, job.user, Event.Kind.TAGS, template, name=name)
    tagged = 0
    for batch in batches(wanted):
        progress(0.2 + 0.8 * tagged / len(wanted))
        with transaction.atomic():
            progress.hold()
            list(Document.objects.filter(pk__among=batch).select_for_update().values("pk"))
            documents = Document.objects.of(field).filter(pk__among=batch)
            done = set(documents.tagged_by_people().values_list("pk", flat=True))
            new = {pk: wanted[pk] for pk in batch if pk not in done}
            tagged += set_tags(event, field, new, Origin.IMPORTED)
        give_way()
    with transaction.atomic():
        left = sum(map(len, found.values())) - tagged
        result = {"field": field.name, "tagged": tagged, "left": left}
        if tagged and can_train(field):
            result["training_job"] = start_training(field, job.user, after_upload=True).pk
        transaction.on_commit(refresh_statistics, robust=True)
        start_scoring(field)
        return progress.finish(
            result | {"url": reverse("column-taken", args=[field.address, job.pk])}
        )


def _column(project: Project, name: str, kind: str) -> FieldColumn:
    """In a project that has never had labels, it takes over the first field, as in an import."""
    column = FieldColumn(0, name, name.removeprefix(FIELD_PREFIX), kind)
    is_new = not existing_field(project, column)
    first_is_open = is_up_for_naming(project.first_field)
    return replace(column, is_first=True) if is_new and first_is_open else column


def _holders(project: Project, name: str) -> QuerySet[Document]:
    return Document.objects.visible(project).filter(extra__has_key=name)


def _cells(project: Project, name: str, progress: Progress) -> Iterator[tuple[int, int, str]]:
    """Each document's id, dataset and cell, unless an export said that a model filled it."""
    ids = list(_holders(project, name).order_by("pk").values_list("pk", flat=True))
    origin = ORIGIN_PREFIX + name.removeprefix(FIELD_PREFIX)
    for number, batch in enumerate(batches(ids)):
        progress(number * len(batch) / len(ids))
        documents = _holders(project, name).filter(pk__among=batch).order_by("pk")
        for pk, dataset, extra in documents.values_list("pk", "dataset", "extra"):
            if extra.get(origin) not in AUTOMATIC:
                yield pk, dataset, extra[name]


def _read(project: Project, name: str, keywords: bool, progress: Progress) -> Found:
    cells = list(_cells(project, name, progress))
    sample = [cell for _, _, cell in cells[:: len(cells) // SAMPLE_ROWS + 1]]
    splitter = LabelSplitter(sample, None, keywords=keywords)
    book = LabelBook(name, {}, every_number_named=False, keywords=keywords)
    found: Found = defaultdict(dict)
    for pk, dataset, cell in cells:
        parts = splitter.split(cell)
        fits = max(map(len, parts), default=0) <= limits.MAX_LABEL_CHARACTERS
        found[dataset][pk] = book.labels(parts) if fits else []
    return found


def _make_labels(job: Job, column: FieldColumn, found: Found) -> tuple[Field, dict[int, list[int]]]:
    """Each dataset counts as having brought the field and its labels, for when it is undone."""
    datasets = list(job.project.datasets.filter(pk__in=list(found)).order_by("pk"))
    field = field_of(datasets[0], job.user, column)
    if not field.multi_label and column.kind != Kind.ONE:
        has_several = any(len(names) > 1 for each in found.values() for names in each.values())
        if has_several and (column.kind or takes_several_labels(field)):
            field.multi_label = True
            field.save(update_fields=["multi_label"])
    wanted: dict[int, list[int]] = {}
    for dataset in datasets:
        fitting = {
            pk: names
            for pk, names in found[dataset.pk].items()
            if field.multi_label or not names[1:]
        }
        labels = ArrivingLabels(dataset, field)
        labels.expect(name for names in fitting.values() for name in names)
        wanted |= {pk: labels.ids(names) for pk, names in fitting.items()}
        dataset.new_label_ids += labels.publish()
        dataset.save(update_fields=["new_label_ids"])
    active = set(Label.objects.active(field).values_list("pk", flat=True))
    wanted = {pk: [one for one in ids if one in active] for pk, ids in wanted.items()}
    return field, {pk: ids for pk, ids in wanted.items() if ids}
