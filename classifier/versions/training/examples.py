"""A project's tagged documents, and a sample of its untagged ones, read once for a job."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from django.utils import timezone

from classifier.ml.arrays import Array
from classifier.ml.evaluation.outcomes import table_of
from classifier.models import Document, Field, Label, Origin, Tag
from classifier.models.documents import NOT_BY_PEOPLE, DocumentQuerySet, model_input
from classifier.projects.label_lookup import merge_targets
from classifier.tags.samples import UNBIASED, corrections, pages_of, untagged_documents

COLUMNS = ("pk", "digest", "sample_key", "origin", "dataset", "source", "date", "title", "text")
_TYPES: tuple[Any, ...] = (
    np.int64,
    np.int64,
    float,
    object,
    np.int64,
    object,
    "datetime64[s]",
    object,
)

MOST_TEXTS = 50_000
PAGE = 1000


@dataclass(frozen=True)
class Examples:
    """n documents, as columns."""

    ids: Array
    digests: Array
    sample_keys: Array
    origins: Array  # of a corrected document, the origin that it had before
    datasets: Array
    sources: Array
    dates: Array  # in the site's time zone, or NaT
    texts: Array
    truth: Array  # [n, K] bool

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Array | slice) -> Examples:
        return Examples(*(getattr(self, column.name)[rows] for column in fields(self)))

    @property
    def unbiased(self) -> Array:
        return np.isin(self.origins, [origin.value for origin in UNBIASED])

    def of_origin(self, origin: Origin) -> Array:
        return self.origins == origin.value


def read_examples(
    field: Field,
    documents: DocumentQuerySet,
    labels: list[Label],
    progress: Callable[[float], object],
) -> Examples:
    """Those of the documents that have one of the labels, which are the columns of `truth`.

    Where a document takes several labels, "none of these" is an example too: the empty set.
    """
    if field.takes_keywords:
        return _read_keyword_examples(field, documents, progress)
    column_of = {label.pk: column for column, label in enumerate(labels)}
    columns = {pk: column_of.get(target) for pk, target in merge_targets(field).items()}
    pages = [_examples([], {}, len(labels))]
    for rows in pages_of(field, documents, COLUMNS, progress):
        tags = Tag.objects.filter(field=field, document__among=[row[0] for row in rows])
        tagged, labelled = defaultdict(list), set()
        for document_id, label_id in tags.values_list("document_id", "label_id"):
            labelled.add(document_id)
            if (column := columns.get(label_id)) is not None:
                tagged[document_id].append(column)
        if field.multi_label:
            tagged.update({row[0]: [] for row in rows if row[0] not in labelled})
        # The model may have tagged it, or a person untagged it, since its id was read.
        kept = [row for row in rows if row[0] in tagged and row[3] not in NOT_BY_PEOPLE]
        pages.append(_examples(_with_first_origins(field, kept), tagged, len(labels)))
    return _joined(pages)


def _read_keyword_examples(
    field: Field, documents: DocumentQuerySet, progress: Callable[[float], object]
) -> Examples:
    """A column for each keyword would be too many, so `truth` has one that all documents share."""
    pages = [_examples([], {}, 1)]
    for rows in pages_of(field, documents, COLUMNS, progress):
        kept = _with_first_origins(field, [row for row in rows if row[3] not in NOT_BY_PEOPLE])
        pages.append(_examples(kept, {row[0]: [0] for row in kept}, 1))
    return _joined(pages)


def _joined(pages: list[Examples]) -> Examples:
    return Examples(
        *(np.concatenate([getattr(page, c.name) for page in pages]) for c in fields(Examples))
    )


def _with_first_origins(field: Field, rows: list[Any]) -> list[Any]:
    changes = corrections(*UNBIASED).filter(
        field=field, document__among=[r[0] for r in rows if r[3] not in UNBIASED]
    )
    first = dict(changes.values_list("document", "old_origin"))
    return [(*row[:3], first[row[0]], *row[4:]) if row[0] in first else row for row in rows]


def _examples(rows: list[Any], tagged: dict[int, list[int]], width: int) -> Examples:
    zone = timezone.get_default_timezone()
    values = [
        (
            *(pk, digest, sample_key, sys.intern(origin), dataset, sys.intern(source)),
            date.astimezone(zone).replace(tzinfo=None) if date else None,
            model_input(title, text),
        )
        for pk, digest, sample_key, origin, dataset, source, date, title, text in rows
    ]
    columns: list[Array] = [
        np.array([row[index] for row in values], kind) for index, kind in enumerate(_TYPES)
    ]
    columns.append(table_of([tagged[row[0]] for row in rows], width))
    return Examples(*columns)


@dataclass(frozen=True)
class Untagged:
    ids: Array
    sample_keys: Array
    texts: Array

    def __getitem__(self, rows: Array) -> Untagged:
        return Untagged(self.ids[rows], self.sample_keys[rows], self.texts[rows])


def read_untagged(field: Field, characters: int) -> Untagged:
    """As many as fit in about that many characters. The sample is the same from run to run."""
    drawn = untagged_documents(field).order_by("-sample_key").values_list("pk", flat=True)
    ids = list(drawn[:MOST_TEXTS]) if characters else []
    rows: list[tuple[int, float, str]] = []
    for start in range(0, len(ids), PAGE):
        page = Document.objects.in_field(field).filter(pk__among=ids[start : start + PAGE])
        for pk, sample_key, title, text in page.values_list("pk", "sample_key", "title", "text"):
            rows.append((pk, sample_key, model_input(title, text)))
            characters -= len(title) + len(text)
        if characters <= 0:
            break
    rows.sort()
    kinds = enumerate((np.int64, np.float64, object))
    return Untagged(*(np.array([row[column] for row in rows], kind) for column, kind in kinds))
