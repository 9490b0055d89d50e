"""A batch evaluation's chunks. Each stores some of the file's rows, and the answers to them."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from django.utils import timezone

from classifier import storage
from classifier.errors import UserError
from classifier.files import Choices, Row, Source, read
from classifier.files.columns.fields import stated_origin
from classifier.files.row_maker import EMPTY
from classifier.jobs.runner import Progress
from classifier.ml.arrays import Array
from classifier.ml.confidence.out_of_distribution import is_empty
from classifier.ml.evaluation.outcomes import Outcomes, table_of, widen
from classifier.models import Field, Job, Kind, Origin
from classifier.models.documents import AUTOMATIC, BY_EDITORS, digest_of, model_input
from classifier.predictions.loaded_models import load_model
from classifier.versions.stored_files import NewFiles, read_rows
from classifier.versions.training.fitting import answers_to


class StoredRows(NamedTuple):
    file: str
    scored: int
    skipped: int
    last_number: int


def store_rows(rows: Sequence[Row], files: NewFiles) -> tuple[StoredRows, list[Any]]:
    """Keep the rows that can be scored, as `read_rows` gives them back."""
    kept = [
        (row.number, row.title, row.text, row.labels, row.source, row.date and _month(row.date))
        for row in rows
        if not row.problem and _is_answered(row, files.field) and _shows_something(row)
    ]
    name = files.write(lambda file: file.write(json.dumps(kept, ensure_ascii=False).encode()))
    return StoredRows(name, len(kept), len(rows) - len(kept), rows[-1].number), kept


def _is_answered(row: Row, field: Field) -> bool:
    """By a person. As in an import, an empty cell is "none of these" only if an export says so."""
    origin = stated_origin(row, row.field_columns[0]) if row.extra else ""
    if row.labels:
        return origin not in AUTOMATIC
    return field.kind == Kind.SEVERAL and origin in (Origin.IMPORTED, *BY_EDITORS)


def _shows_something(row: Row) -> bool:
    """A model gives no answer to a text of invisible characters alone."""
    text = row.title + row.text
    return any(map(str.isalnum, text)) or not is_empty(text)


def answer_chunk(job: Job, progress: Progress) -> dict[str, Any]:
    return answer(job.arguments, NewFiles(job.field), progress)


def answer(asked: dict[str, Any], files: NewFiles, progress: Progress) -> dict[str, Any]:
    """The result is empty if a chunk that was cut from the file does not read cleanly alone."""
    if "stored" in asked:
        stored = StoredRows(*asked["stored"])
        rows = read_rows(stored.file)
    elif chunk := _read_chunk(asked, progress.part(0, 0.5)):
        stored, rows = store_rows(chunk, files)
    else:
        return {}
    if not rows:
        return {"stored": stored}
    _, titles, texts, labels, sources, months = zip(*rows, strict=True)
    inputs = list(map(model_input, titles, texts))
    model, step = load_model(asked["model"]), progress.part(0.5, 1)
    chosen, confidence, broad = answers_to(inputs, model, asked["targets"], step)
    # The file's label names follow the model's columns.
    names = list(dict.fromkeys(name for item in labels for name in item))
    columns = {name: column for column, name in enumerate(names, chosen.shape[1])}
    width = chosen.shape[1] + len(names)
    truth = table_of([[columns[name] for name in item] for item in labels], width)
    digests = np.array(list(map(digest_of, titles, texts)), np.int64)
    (source_codes, source_names), (month_codes, month_names) = _coded(sources), _coded(months)
    lengths = np.array([len(text) - 1 for text in inputs])
    slices = {"source": source_codes, "month": month_codes, "length": lengths, "broad": broad}
    outcomes = Outcomes(digests, truth, widen(chosen, truth.shape[1]), confidence, slices)
    return {
        "stored": stored,
        "outcomes": files.write(outcomes.save),
        "labels": names,
        "source": source_names,
        "month": month_names,
    }


def _read_chunk(asked: dict[str, Any], progress: Progress) -> list[Row]:
    with storage.local_path(asked["piece"]) as path:
        try:
            rows = list(read(Source(asked["name"], path), Choices(**asked["choices"]), progress))
        except UserError:
            return []
    damaged = any(row.problem not in (None, EMPTY) for row in rows)
    return [] if damaged or len(rows[-1].header) != asked["columns"] else rows


def _coded(values: Iterable[str | None]) -> tuple[Array, list[str]]:
    codes: dict[str, int] = {}
    return np.array([codes.setdefault(value or "", len(codes)) for value in values]), list(codes)


def _month(date: datetime) -> str:
    local = date.astimezone(timezone.get_default_timezone()) if date.tzinfo else date
    return f"{local.year:04}-{local.month:02}"
