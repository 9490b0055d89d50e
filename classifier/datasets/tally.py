"""What an upload would bring, and what became of its rows."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from django.utils.translation import gettext

from classifier.datasets.exported_tags import origin_of
from classifier.files.rows import FieldColumn, Row
from classifier.files.text import label_key
from classifier.models import Document, Field
from classifier.models.documents import AUTOMATIC

COUNTING_SECONDS = 3


@dataclass(frozen=True)
class ReportLine:
    outcome: str  # "skipped" or "repeated"
    place: str
    number: int
    start: str
    reason: str


@dataclass
class FieldTally:
    column: FieldColumn
    labelled: int = 0
    several: int = 0
    labels: Counter[str] = field(default_factory=Counter)


@dataclass
class Tally:
    """A quick count of an upload's rows. Past `COUNTING_SECONDS` it stops, and is not whole."""

    rows: int = 0
    skipped: int = 0
    model_tagged: int = 0
    # By the field's name, which is empty for the first.
    fields: dict[str, FieldTally] = field(default_factory=dict)
    is_whole: bool = True


def takes_several_labels(field: Field) -> bool:
    """Until a project has tags, an import may still decide it."""
    return field.multi_label or not Document.objects.of(field).tagged_by_people().exists()


def report_lines(lines: Iterable[bytes]) -> Iterator[ReportLine]:
    """A stored report, in the reader's language."""
    for line in lines:
        outcome, place, number, start, template, values = json.loads(line)
        yield ReportLine(outcome, place, number, start, gettext(template) % values)


def first_skipped(lines: Iterable[bytes], count: int) -> list[ReportLine]:
    skipped = (line for line in lines if line.startswith(b'["skipped"'))
    return list(islice(report_lines(skipped), count))


def tally_rows(rows: Iterable[Row]) -> Tally:
    tally, deadline = Tally(), 0.0
    for row in rows:
        # Opening a workbook may take longer than counting all its rows.
        deadline = deadline or time.monotonic() + COUNTING_SECONDS
        if time.monotonic() > deadline:
            tally.is_whole = False
            break
        tally.rows += 1
        if row.problem:
            tally.skipped += 1
            continue
        by_model = False
        for column in row.field_columns:
            names, key = row.labels_in(column), "" if column.is_first else column.name
            counted = tally.fields.get(key) or tally.fields.setdefault(key, FieldTally(column))
            counted.labels.update(names)
            counted.labelled += bool(names)
            counted.several += len(names) > 1
            by_model |= origin_of(row, column, bool(names)) in AUTOMATIC
        tally.model_tagged += by_model
    for counted in tally.fields.values():
        spelt, counted.labels = counted.labels, Counter()
        spellings: dict[str, str] = {}
        for name, count in spelt.items():
            counted.labels[spellings.setdefault(label_key(name), name)] += count
    return tally
