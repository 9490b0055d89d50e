"""What an upload would bring, and what became of its rows."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from django.utils.translation import gettext

from classifier.datasets.export_rows import has_model_tags
from classifier.files.rows import Row
from classifier.files.text import label_key
from classifier.models import Document, Field

COUNTING_SECONDS = 3


@dataclass(frozen=True)
class ReportLine:
    outcome: str  # "skipped" or "repeated"
    place: str
    number: int
    start: str
    reason: str


@dataclass
class Tally:
    """A quick count of an upload's rows. Past `COUNTING_SECONDS` it stops, and is not whole."""

    rows: int = 0
    skipped: int = 0
    unlabelled: int = 0
    several: int = 0
    model_tagged: int = 0
    labels: Counter[str] = field(default_factory=Counter)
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
    names: Counter[str] = Counter()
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
        for name in row.labels:
            names[name] += 1
        tally.unlabelled += not row.labels
        tally.several += len(row.labels) > 1
        tally.model_tagged += bool(row.labels) and has_model_tags(row)
    spellings: dict[str, str] = {}
    for name, count in names.items():
        tally.labels[spellings.setdefault(label_key(name), name)] += count
    return tally
