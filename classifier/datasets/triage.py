"""Sorting an upload's rows, a batch at a time, into new documents, repeats and skipped rows."""

import json
from collections import Counter
from typing import IO

from django.db import transaction

from classifier.bulk import insert_rows
from classifier.datasets.arriving_labels import ArrivingLabels
from classifier.datasets.export_rows import has_model_tags, own_columns, says_none_of_these
from classifier.datasets.tally import takes_several_labels
from classifier.documents.storing import Arrival, Given, insert_documents
from classifier.errors import UserError, gettext_noop
from classifier.files.row_maker import EMPTY
from classifier.files.rows import Row
from classifier.jobs.runner import Progress
from classifier.models import Dataset, Document, Origin, Repeat
from classifier.models.documents import digest_of
from classifier.projects.label_lookup import label_ids_by_document, merge_targets, todays_ids

SEVERAL_LABELS = UserError(
    gettext_noop(
        "The row has several labels, but the project takes one per document. "
        "An admin can allow several in the project's settings."
    )
)
SAME = gettext_noop("It repeats document %(id)s.")
DIFFERENT = gettext_noop("It repeats document %(id)s, with other labels.")


class Triage:
    def __init__(self, dataset: Dataset, progress: Progress, report: IO[str]) -> None:
        self.dataset, self.progress, self.report = dataset, progress, report
        self.field = dataset.project.first_field
        self.labels = ArrivingLabels(dataset, self.field)
        self.counts: Counter[str] = Counter()
        self.takes_several = takes_several_labels(self.field)
        self.has_several = False
        self.first_problem: UserError | None = None  # Other than a row with no text.
        self.notes: list[UserError] = []
        ready = dataset.project.datasets.filter(state=Dataset.State.READY)
        self.dataset_ids = {dataset.pk, *ready.values_list("pk", flat=True)}

    def take(self, rows: list[Row]) -> None:
        rows = [row for row in rows if self._is_sound(row)]
        self.labels.expect(name for row in rows for name in row.labels)
        pairs = [(row, self._arrival(row)) for row in rows]
        stored = self._stored([arrival.digest for _, arrival in pairs])
        new: dict[int, Arrival] = {}
        repeats = []
        for row, arrival in pairs:
            if arrival.digest in stored or arrival.digest in new:
                repeats.append((row, arrival))
            else:
                new[arrival.digest] = arrival
        with transaction.atomic():
            self.progress.hold()
            ids = insert_documents(self.dataset, list(new.values()), self.dataset.user)
            if repeats:
                self._note_repeats(repeats, stored | dict(zip(new, ids, strict=True)))
        self.counts["added"] += len(new)

    def _is_sound(self, row: Row) -> bool:
        several = len(row.labels) > 1
        if problem := row.problem or (several and not self.takes_several and SEVERAL_LABELS):
            self._write("skipped", row, problem.template, **problem.values)
            if not self.first_problem and problem is not EMPTY:
                self.first_problem = problem
            return False
        self.has_several |= several
        return True

    def _arrival(self, row: Row) -> Arrival:
        label_ids = self.labels.ids(row.labels)
        origin = Origin.IMPORTED if label_ids else ""
        if row.extra:
            if label_ids and has_model_tags(row):
                origin = Origin.MODEL
                self.counts["model"] += 1
            elif says_none_of_these(row):
                origin = Origin.IMPORTED
            row.extra = own_columns(row)
        return Arrival(
            row, digest_of(row.title, row.text), {self.field.pk: Given(label_ids, origin)}
        )

    def _stored(self, digests: list[int]) -> dict[int, int]:
        """The first document with each digest, if people can see it or this upload brought it."""
        same = Document.objects.filter(project=self.dataset.project_id, digest__among=digests)
        found = sorted(same.values_list("pk", "digest", "dataset", "deleted_in"), reverse=True)
        return {
            digest: pk
            for pk, digest, dataset, deleted in found
            if dataset in self.dataset_ids and not deleted
        }

    def _note_repeats(self, repeats: list[tuple[Row, Arrival]], ids: dict[int, int]) -> None:
        document_ids = {ids[arrival.digest] for _, arrival in repeats}
        documents = Document.objects.in_field(self.field).filter(pk__among=document_ids)
        by_people = list(documents.tagged_by_people().values_list("pk", flat=True))
        tags = {pk: list[int]() for pk in by_people} | label_ids_by_document(self.field, by_people)
        targets = merge_targets(self.field)
        raised = self._raised_before(by_people, targets)
        rows = []
        for row, arrival in repeats:
            pk = ids[arrival.digest]
            given = arrival.given[self.field.pk]
            label_ids = given.label_ids if given.origin == Origin.IMPORTED else []
            differs = bool(label_ids) and tags.get(pk, label_ids) != label_ids
            conflicts = differs and (pk, *label_ids) not in raised
            rows.append((pk, label_ids, conflicts, bool(label_ids) and pk not in tags))
            self._write("repeated", row, DIFFERENT if differs else SAME, id=pk)
        names = ("document_id", "label_ids", "conflicts", "gave_tags")
        insert_rows(Repeat, names, rows, dataset_id=self.dataset.pk, field_id=self.field.pk)

    def _raised_before(self, ids: list[int], targets: dict[int, int]) -> set[tuple[int, ...]]:
        """A conflict is raised once, so that a second upload does not reopen a settled one."""
        earlier = Repeat.objects.filter(field=self.field, document__among=ids).exclude(
            dataset=self.dataset
        )
        return {
            (pk, *todays_ids(label_ids, targets))
            for pk, label_ids, dataset in earlier.values_list("document", "label_ids", "dataset")
            if dataset in self.dataset_ids
        }

    def _write(self, outcome: str, row: Row, template: str, /, **values: str | float) -> None:
        self.counts[outcome] += 1
        start = (row.title or row.text or next(filter(None, map(str, row.cells)), ""))[:60]
        line = [outcome, row.place, row.number, start, template, values]
        self.report.write(json.dumps(line) + "\n")
