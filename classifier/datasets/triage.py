"""Sorting an upload's rows, a batch at a time, into new documents, repeats and skipped rows."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import IO

from django.db import transaction

from classifier.bulk import insert_rows
from classifier.datasets.arriving_fields import field_of
from classifier.datasets.arriving_labels import ArrivingLabels
from classifier.datasets.exported_tags import origin_of, own_columns
from classifier.datasets.tally import takes_several_labels
from classifier.datasets.written_back import WrittenBack, note_in_kept_columns, origin_among
from classifier.documents.storing import NOTHING_GIVEN, Arrival, Given, insert_documents
from classifier.errors import UserError, gettext_noop
from classifier.files.row_maker import EMPTY
from classifier.files.rows import FieldColumn, Row
from classifier.jobs.runner import Progress
from classifier.models import Dataset, Document, Field, Kind, Origin, Repeat
from classifier.models.documents import AUTOMATIC, digest_of
from classifier.projects.label_lookup import label_ids_by_document, merge_targets, todays_ids

SEVERAL_LABELS = UserError(
    gettext_noop(
        "The row has several labels, but the project takes one per document. "
        "An admin can allow several in the project's settings."
    )
)
SEVERAL_IN_FIELD = gettext_noop("The row has several labels for “%(name)s”, which takes one.")
SAME = gettext_noop("It repeats document %(id)s.")
DIFFERENT = gettext_noop("It repeats document %(id)s, with other labels.")


class Target:
    """What an upload brings to one field."""

    def __init__(self, dataset: Dataset, field: Field) -> None:
        self.field = field
        self.labels = ArrivingLabels(dataset, field)
        self.takes_several = takes_several_labels(field)
        self.becomes_several = False


# A row's names for one field, and the column that they come from.
Named = list[tuple[Target, FieldColumn, list[str]]]


class Triage:
    def __init__(self, dataset: Dataset, progress: Progress, report: IO[str]) -> None:
        self.dataset, self.progress, self.report = dataset, progress, report
        self.first = Target(dataset, dataset.project.first_field)
        self.targets_by_field = {self.first.field.pk: self.first}
        self.counts: Counter[str] = Counter()
        self.first_problem: UserError | None = None  # Other than a row with no text.
        self.notes: list[UserError] = []
        ready = dataset.project.datasets.filter(state=Dataset.State.READY)
        self.dataset_ids = {dataset.pk, *ready.values_list("pk", flat=True)}
        self.written_back = WrittenBack()
        self.columns: Sequence[FieldColumn] | None = None
        self.targets: list[tuple[Target, FieldColumn]] = []

    def take(self, rows: list[Row]) -> None:
        sound = [(row, named) for row in rows if (named := self._named(row))]
        expected: dict[Target, list[str]] = defaultdict(list)
        for _, named in sound:
            for target, _, names in named:
                expected[target] += names
        for target, names in expected.items():
            target.labels.expect(names)
        pairs = [(row, self._arrival(row, named)) for row, named in sound]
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

    def _named(self, row: Row) -> Named | None:
        """None if the row is skipped."""
        if row.problem:
            return self._skip(row, row.problem)
        if row.field_columns is not self.columns:
            self._find_fields(row.field_columns)
        named = [(target, column, row.labels_in(column)) for target, column in self.targets]
        several = [one for one, _, names in named if len(names) > 1]
        for target in several:
            if not target.takes_several:
                error = UserError(SEVERAL_IN_FIELD, name=target.field.name)
                return self._skip(
                    row, error if self.dataset.project.all_fields[1:] else SEVERAL_LABELS
                )
        for target in several:
            target.becomes_several = True
        return named

    def _skip(self, row: Row, problem: UserError) -> Named | None:
        self._write("skipped", row, problem.template, **problem.values)
        if not self.first_problem and problem is not EMPTY:
            self.first_problem = problem
        return None

    @transaction.atomic
    def _find_fields(self, columns: Sequence[FieldColumn]) -> None:
        self.progress.hold()
        self.columns, self.targets = columns, []
        for column in columns:
            field = field_of(self.dataset, self.dataset.user, column)
            target = self.targets_by_field.get(field.pk) or Target(self.dataset, field)
            self.targets_by_field[field.pk], target.field, target.labels.field = (
                target,
                field,
                field,
            )
            if column.kind:
                target.takes_several = column.kind != Kind.ONE
                target.becomes_several |= target.takes_several
            if target is not self.first or column.is_first:
                self.targets.append((target, column))

    def _arrival(self, row: Row, named: Named) -> Arrival:
        given, written = {}, self.written_back.origins(row)
        for target, column, names in named:
            origin = Origin.IMPORTED if names else ""
            if row.extra:
                origin = origin_of(row, column, bool(names))
            if written:
                origin = origin_among(written, names) or origin
            given[target.field.pk] = Given(target.labels.ids(names), origin)
        if written:
            note_in_kept_columns(row, written)
        if row.extra or written:
            self.counts["model"] += any(one.origin in AUTOMATIC for one in given.values())
            row.extra = own_columns(row)
        return Arrival(row, digest_of(row.title, row.text), given)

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
        pairs = [(ids[arrival.digest], arrival) for _, arrival in repeats]
        differing = [
            self._note_in(target.field, pairs) for target in self.targets_by_field.values()
        ]
        for (row, arrival), *differs in zip(repeats, *differing, strict=True):
            self._write(
                "repeated", row, DIFFERENT if any(differs) else SAME, id=ids[arrival.digest]
            )

    def _note_in(self, field: Field, pairs: list[tuple[int, Arrival]]) -> list[bool]:
        """Whether each repeat has other labels than its document, in this field."""
        documents = Document.objects.in_field(field).filter(pk__among=[pk for pk, _ in pairs])
        by_people = list(documents.tagged_by_people().values_list("pk", flat=True))
        tags = {pk: list[int]() for pk in by_people} | label_ids_by_document(field, by_people)
        raised = self._raised_before(field, by_people)
        rows, differing = [], []
        for pk, arrival in pairs:
            given = arrival.given.get(field.pk, NOTHING_GIVEN)
            label_ids = given.label_ids if given.origin == Origin.IMPORTED else []
            differing.append(bool(label_ids) and tags.get(pk, label_ids) != label_ids)
            conflicts = differing[-1] and (pk, *label_ids) not in raised
            # The first field's row also says that this upload holds the document.
            if label_ids or field.number == 1:
                rows.append((pk, label_ids, conflicts, bool(label_ids) and pk not in tags))
        names = ("document_id", "label_ids", "conflicts", "gave_tags")
        insert_rows(Repeat, names, rows, dataset_id=self.dataset.pk, field_id=field.pk)
        return differing

    def _raised_before(self, field: Field, ids: list[int]) -> set[tuple[int, ...]]:
        """A conflict is raised once, so that a second upload does not reopen a settled one."""
        earlier = Repeat.objects.filter(field=field, document__among=ids).exclude(
            dataset=self.dataset
        )
        targets = merge_targets(field) if earlier.exists() else {}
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
