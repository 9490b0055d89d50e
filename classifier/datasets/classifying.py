"""A file comes back with the model's answers beside its own columns, its rows in their order."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path, PurePath
from typing import Any

from django.contrib.auth.models import User
from django.utils.translation import gettext

from classifier import storage
from classifier.bulk import text_batches
from classifier.datasets.export_rows import MODEL_CONFIDENCE, MODEL_DOUBT, MODEL_LABELS, MODEL_SURE
from classifier.datasets.exports import FORMATS, offer_download
from classifier.datasets.uploads import store_source
from classifier.errors import UserError, gettext_noop
from classifier.files.reading import read
from classifier.files.row_maker import EMPTY
from classifier.files.rows import Choices, Row, Source
from classifier.jobs.notes import noting_unread, stored_notes
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.models import Field, Job, Version
from classifier.models.documents import model_input
from classifier.predictions.answers import (
    Answerer,
    answer_in_all_fields,
    answerer,
    answerers_beside,
    get_version,
)

CLASSIFY_FILE = JobKind("classify-file", gettext_noop("Classify a file"))
_ANSWER_COLUMNS: tuple[str, ...] = (MODEL_LABELS, MODEL_CONFIDENCE, MODEL_SURE, MODEL_DOUBT)
_NO_ANSWER: tuple[Any, ...] = ([], None, None, None)
_PLACE, _PROBLEM = "from_sheet", "model_problem"

Advance = Callable[[float], object]


def start_classifying(version: Version, user: User | None, source: Source, choices: Choices) -> Job:
    arguments = {
        "upload": store_source(version.field.project, source),
        "name": source.name,
        "choices": asdict(choices),
        "version": version.number,
    }
    return start_job(CLASSIFY_FILE, version.field, user, arguments)


def classify_file(job: Job, progress: Progress) -> dict[str, Any]:
    field: Field = job.field
    model = answerer(field, get_version(field, job.arguments["version"]))
    name = PurePath(job.arguments["name"])
    suffix = name.suffix.lower() if name.suffix.lower()[1:] in FORMATS else ".xlsx"
    with storage.local_path(job.arguments["upload"]) as path, storage.scratch_folder() as folder:
        source, choices = Source(job.arguments["name"], path), Choices(**job.arguments["choices"])
        out = folder / f"classified{suffix}"
        notes: list[UserError] = []
        count = write_classified(out, model, source, choices, progress, notes)
        return offer_download(job, out, f"{name.stem}-classified{suffix}", count) | stored_notes(
            notes
        )


def answer_rows(
    model: Answerer,
    source: Source,
    choices: Choices,
    progress: Advance,
    notes: list[UserError],
) -> Iterator[tuple[Row, dict[str, Any]]]:
    """Every row with its answer. A row that cannot be read has no labels, and says why."""
    every_row = noting_unread(read(source, replace(choices, label=""), progress, notes), notes)
    for rows in text_batches(every_row, lambda row: len(row.text)):
        texts = [model_input(row.title, row.text) for row in rows]
        _, results = answer_in_all_fields(model.version.field, model, texts)
        for row, result in zip(rows, results, strict=True):
            if row.problem and row.problem is not EMPTY:
                result["problem"] = gettext(row.problem.template) % row.problem.values
            yield row, result


def write_classified(
    path: Path,
    model: Answerer,
    source: Source,
    choices: Choices,
    progress: Advance,
    notes: list[UserError],
) -> int:
    from classifier.files.writers.tables import write_table

    columns = {model.version.field.name: _ANSWER_COLUMNS}
    for name in answerers_beside(model.version.field):
        columns[name] = tuple(f"{column}.{name}" for column in _ANSWER_COLUMNS)
    answer_columns = [column for each in columns.values() for column in each]
    own, added, count = _survey(source, choices, answer_columns, lambda share: progress(share / 5))

    def rows() -> Iterator[list[Any]]:
        answered = answer_rows(model, source, choices, lambda s: progress((1 + 4 * s) / 5), notes)
        for row, result in answered:
            cells = dict(zip(row.header, row.cells, strict=False))
            cells |= {_PLACE: row.place, _PROBLEM: result.get("problem")}
            for name, answer in result["fields"].items():
                values = (
                    answer["labels"],
                    round(answer["confidence"], 4),
                    answer["sure"],
                    answer["doubt"],
                )
                is_answer = answer["labels"] or answer["confidence"]  # "none of these" is one
                cells |= zip(
                    columns.get(name, ()), values if is_answer else _NO_ANSWER, strict=False
                )
            yield [cells.get(name) for name in own + added]

    write_table(path, own + added, rows())
    return count


def _survey(
    source: Source, choices: Choices, answer_columns: list[str], progress: Advance
) -> tuple[list[str], list[str], int]:
    """The file's own columns, the ones to add, and the count of rows. Sheets may differ."""
    names: dict[str, None] = {}
    places, header, count, has_problem = set(), None, 0, False
    for row in read(source, replace(choices, label=""), progress):
        count += 1
        places.add(row.place)
        has_problem |= row.problem not in (None, EMPTY)
        if row.header is not header:
            header = row.header
            names |= dict.fromkeys(header)
    added = [*answer_columns, *[_PLACE] * (len(places) > 1), *[_PROBLEM] * has_problem]
    return [name for name in names if name not in added], added, count
