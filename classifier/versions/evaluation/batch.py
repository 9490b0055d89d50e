"""The job that scores a version on a labelled file."""

import io
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from django.db import transaction

from classifier import storage
from classifier.bulk import text_batches
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.files import Choices, Row, Source, read
from classifier.files.chunks import Cutting, plan_cutting
from classifier.files.rows import KEYWORDS
from classifier.jobs.notes import noting_unread, stored_notes
from classifier.jobs.runner import Progress
from classifier.jobs.subjobs import run_subjobs
from classifier.ml.evaluation import report
from classifier.ml.evaluation.outcomes import Outcomes
from classifier.models import Evaluation, Event, Field, Job, Method, Version
from classifier.models.documents import digest_of, model_input
from classifier.predictions.answers import answerer, get_version
from classifier.predictions.loaded_models import load_keyword_model
from classifier.predictions.out_of_fold import learnt_by
from classifier.projects.label_numbers import with_known_names
from classifier.versions.evaluation.chunks import StoredRows, answer, answer_chunk, store_rows
from classifier.versions.evaluation.label_matching import Columns
from classifier.versions.evaluation.new_reports import Slices, new_evaluation
from classifier.versions.requests import EVALUATE_CHUNK
from classifier.versions.stored_files import NewFiles, new_files, read_outcomes, taken_upload

NAME_LENGTH = 300
CHUNK_ROWS = 25_000

Chunks = list[dict[str, Any]]


def evaluate(source: Source, choices: Choices, job: Job, progress: Progress) -> dict[str, Any]:
    field = job.field
    version = get_version(field, job.arguments["version"])
    choices = _finding_its_column(field, choices)
    if field.takes_keywords:
        return _evaluate_keywords(version, source, choices, job, progress)
    loaded, columns = answerer(field, version), Columns(field)
    choices = with_known_names(field, source, choices)
    notes: list[UserError] = []
    model = {"model": version.file.name, "targets": loaded.targets}
    with new_files(field) as files:
        step = progress.part(0, 0.95, gettext_noop("Classifying the rows"))
        # How a row lists several labels is learnt from the file as a whole.
        cutting = None if field.multi_label else plan_cutting(source, choices)
        chunks = _answer(_cut_chunks(cutting, files), model, job, files, step) if cutting else []
        if not chunks or not all(chunks):
            rows = noting_unread(read(source, choices, step.part(0, 0.5), notes), notes)
            cutting = None
            chunks = _answer(_stored_rows(rows, files), model, job, files, step.part(0.5, 1))
        if not any("outcomes" in chunk for chunk in chunks):
            raise _nothing_to_score(source)
        known = [columns.by_id[label.pk] for label in loaded.labels]
        evaluation = _evaluation(version, chunks, columns, known, files)
        evaluation.name, evaluation.user = source.name[-NAME_LENGTH:], job.user
        evaluation.report |= stored_notes(notes)
        evaluation.row_files = _row_files(chunks, cutting)
        return _publish(evaluation, progress)


def _finding_its_column(field: Field, choices: Choices) -> Choices:
    """The field's labels are read as the first, and no other field's column is taken for them."""
    others = [one for one in field.project.all_fields if one != field]
    if not (others or field.takes_keywords):
        return choices
    known = [(one.name, KEYWORDS * one.takes_keywords) for one in (field, *others)]
    return replace(choices, known_fields=known)


def _evaluate_keywords(
    version: Version, source: Source, choices: Choices, job: Job, progress: Progress
) -> dict[str, Any]:
    from classifier.versions.keywords.scoring import keyword_evaluation, score

    field, notes, rows, stored = job.field, list[UserError](), list[Any](), list[StoredRows]()
    step = progress.part(0, 0.95, gettext_noop("Classifying the rows"))
    with new_files(field) as files:
        found = noting_unread(read(source, choices, step.part(0, 0.4), notes), notes)
        for chunk in text_batches(found, lambda row: len(row.text), CHUNK_ROWS):
            file, kept = store_rows(chunk, files)
            stored.append(file)
            rows += kept
        if not rows:
            raise _nothing_to_score(source)
        _, titles, texts, wanted, *_ = zip(*rows, strict=True)
        model, inputs = (
            load_keyword_model(version.file.name or ""),
            [*map(model_input, titles, texts)],
        )
        scored = score(field, [model], np.arange(len(rows)), inputs, wanted, step.part(0.4, 1))
        digests = list(map(digest_of, titles, texts))
        evaluation = keyword_evaluation(
            files,
            Method.FILE,
            scored,
            len(set(digests)),
            skipped=sum(file.skipped for file in stored),
            learnt=int(np.isin(digests, learnt_by(version).digests).sum()),
            unknown=[],
            **stored_notes(notes),
        )
        evaluation.version_number = version.number
        evaluation.name, evaluation.user = source.name[-NAME_LENGTH:], job.user
        evaluation.row_files = [(file.file, file.scored, 0) for file in stored]
        return _publish(evaluation, progress)


def _cut_chunks(cutting: Cutting, files: NewFiles) -> Chunks:
    how = {"name": cutting.source.name, "choices": asdict(cutting.choices)}
    return [
        how | {"piece": files.keep(io.BytesIO(chunk)), "columns": cutting.columns}
        for chunk in cutting.chunks()
    ]


def _stored_rows(rows: Iterator[Row], files: NewFiles) -> Chunks:
    chunks = text_batches(rows, lambda row: len(row.text), CHUNK_ROWS)
    return [{"stored": store_rows(chunk, files)[0]} for chunk in chunks]


def _answer(
    asked: Chunks, model: dict[str, Any], job: Job, files: NewFiles, progress: Progress
) -> Chunks:
    if len(asked) == 1:
        return [answer(asked[0] | model, files, progress)]
    # Subjobs that are there already belong to another reading of the file.
    Job.objects.filter(parent=job).delete()
    chunks = run_subjobs(
        job, EVALUATE_CHUNK, [chunk | model for chunk in asked], answer_chunk, progress
    )
    files.names += [chunk["stored"][0] for chunk in chunks if chunk]
    files.names += [chunk["outcomes"] for chunk in chunks if "outcomes" in chunk]
    return chunks


def _nothing_to_score(source: Source) -> UserError:
    return UserError(
        gettext_noop(
            "%(name)s has no row with both a text and a label, so there is nothing to score. "
            "Name its label column, or classify it instead."
        ),
        name=source.name,
    )


def _row_files(chunks: Chunks, cutting: Cutting | None) -> list[tuple[str, int, int]]:
    """A chunk numbers its rows as if it were the whole file, so each has a number to add."""
    row_files, before = [], 0
    for stored in (StoredRows(*chunk["stored"]) for chunk in chunks):
        row_files.append((stored.file, stored.scored, before))
        before += stored.last_number - cutting.top_lines if cutting else 0
    return row_files


def _evaluation(
    version: Version, chunks: Chunks, columns: Columns, known: list[int], files: NewFiles
) -> Evaluation:
    """`known` has the column of each label that the version can give."""
    outcomes, slices = _joined([chunk for chunk in chunks if "outcomes" in chunk], columns, known)
    learnt = np.isin(outcomes.keys, learnt_by(version).digests)
    unknown = np.setdiff1d(np.flatnonzero(outcomes.truth.any(0)), known)
    evaluation = new_evaluation(
        files,
        Method.FILE,
        columns.labels,
        replace(outcomes, keys=np.arange(len(outcomes))),
        slices | {"learnt": (learnt.astype(np.int8), ["new", "learnt"])},
        stories=1 + int(np.count_nonzero(np.diff(np.sort(outcomes.keys)))),
        skipped=sum(StoredRows(*chunk["stored"]).skipped for chunk in chunks),
        learnt=int(learnt.sum()),
        unknown=[columns.labels[column].name for column in unknown],
    )
    evaluation.version_number = version.number
    return evaluation


def _joined(chunks: Chunks, columns: Columns, known: list[int]) -> tuple[Outcomes, Slices]:
    each: list[Outcomes] = []
    values: dict[str, list[str]] = {"source": [], "month": []}
    for chunk in chunks:
        targets = known + [columns.of(name) for name in chunk["labels"]]
        each.append(read_outcomes(chunk["outcomes"]).moved(targets))
        for kind, names in values.items():
            names += np.array(chunk[kind], object)[each[-1].slices[kind]].tolist()
    outcomes = Outcomes.join(each)
    slices = {
        kind: (report.by_month if kind == "month" else report.by_name)(names)
        for kind, names in values.items()
    }
    return outcomes, slices | {"length": report.by_length(outcomes.slices["length"])}


@transaction.atomic
def _publish(evaluation: Evaluation, progress: Progress) -> dict[str, Any]:
    evaluation.save()
    record(
        evaluation.field,
        evaluation.user,
        Event.Kind.VERSIONS,
        gettext_noop("Evaluated version %(number)s on %(name)s"),
        number=evaluation.version_number,
        name=evaluation.name,
    )
    return progress.finish({"url": evaluation.get_absolute_url(), "evaluation": evaluation.pk})


def run_evaluation(job: Job, progress: Progress) -> dict[str, Any]:
    asked = job.arguments
    with taken_upload(job), storage.local_path(asked["file"]) as path:
        source, choices = Source(asked["name"], path), Choices(**asked["choices"])
        return evaluate(source, choices, job, progress)
