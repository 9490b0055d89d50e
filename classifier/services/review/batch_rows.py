"""The labelled rows of a file, stored in parts that any worker can answer."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from django.utils import timezone

from classifier.errors import UserError, gettext_noop
from classifier.files import Choices, Row, Source, preview, read
from classifier.files.text import label_key
from classifier.models import DatasetFile, Label, Project
from classifier.models.documents import digest_of
from classifier.queries.labels import current_labels
from classifier.services.running import Progress
from classifier.services.version_files import NewFiles

PART_ROWS = 25_000
PART_CHARACTERS = 8_000_000


class Columns:
    """The project's labels, then one unsaved label for each name that it does not have."""

    def __init__(self, project: Project) -> None:
        today = current_labels(project)
        self.labels = sorted(set(today.values()), key=lambda label: label.pk)
        self.by_id = {pk: self.labels.index(label) for pk, label in today.items()}
        keys = project.labels.filter(pk__in=today).values_list("key", "pk")
        self._by_key = {key: self.by_id[pk] for key, pk in keys}
        self._by_name: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return label_key(name) in self._by_key

    def of(self, name: str) -> int:
        if name not in self._by_name:
            if name not in self:
                self._by_key[label_key(name)] = len(self.labels)
                self.labels.append(Label(name=name))
            self._by_name[name] = self._by_key[label_key(name)]
        return self._by_name[name]


@dataclass
class Batch:
    """What scoring needs of each row. The texts stay in the stored parts."""

    parts: list[tuple[str, int]] = field(default_factory=list)
    truth: list[list[int]] = field(default_factory=list)
    digests: list[int] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    months: list[str] = field(default_factory=list)
    skipped: int = 0

    def add(self, rows: list[Row], columns: Columns, files: NewFiles) -> None:
        stored = json.dumps([(row.number, row.title, row.text) for row in rows], ensure_ascii=False)
        self.parts.append((files.write(lambda file: file.write(stored.encode())), len(rows)))
        self.truth += [[columns.of(name) for name in row.labels] for row in rows]
        self.digests += [digest_of(row.title, row.text) for row in rows]
        self.lengths += [len(row.title) + len(row.text) for row in rows]
        self.sources += [row.source for row in rows]
        self.months += [_month(row.date) if row.date else "" for row in rows]


def read_batch(
    source: Source, choices: Choices, columns: Columns, files: NewFiles, progress: Progress
) -> Batch:
    batch = Batch()
    choices = _with_known_names(source, choices, columns, files.project)
    for rows in _parts(read(source, choices, progress), batch):
        batch.add(rows, columns, files)
    if not batch.parts:
        raise UserError(
            gettext_noop(
                "%(name)s has no row with both a text and a label, so there is nothing to score. "
                "Name its label column, or classify it instead."
            ),
            name=source.name,
        )
    return batch


def _parts(rows: Iterator[Row], batch: Batch) -> Iterator[list[Row]]:
    part, characters = [], 0
    for row in rows:
        if row.problem or not row.labels:
            batch.skipped += 1
            continue
        part.append(row)
        characters += len(row.text)
        if len(part) == PART_ROWS or characters >= PART_CHARACTERS:
            yield part
            part, characters = [], 0
    if part:
        yield part


def _with_known_names(
    source: Source, choices: Choices, columns: Columns, project: Project
) -> Choices:
    """Label numbers mean what they meant when the project last imported such a file."""
    imports = DatasetFile.objects.filter(dataset__project=project, dataset__state="ready")
    given = (
        used.get("label_names")
        for used in imports.order_by("-pk").values_list("choices", flat=True)
    )
    if choices.label_names or not (names := next(filter(None, given), None)):
        return choices
    found = {name for row in preview(source, choices).rows for name in row.labels}
    coded = all(name not in columns and (name.isdecimal() or name in names) for name in found)
    return replace(choices, label_names=names) if coded else choices


def _month(date: datetime) -> str:
    local = date.astimezone(timezone.get_default_timezone()) if date.tzinfo else date
    return f"{local.year:04}-{local.month:02}"
