"""The job that scores a version on a labelled file."""

from typing import Any

import numpy as np
from django.db import transaction

from classifier.errors import gettext_noop
from classifier.files import Choices, Source
from classifier.ml import report
from classifier.ml.outcomes import Outcomes, table_of, widen
from classifier.models import Evaluation, Event, Job, Method, Version
from classifier.models.documents import model_input
from classifier.queries.answers import answerer, get_version
from classifier.queries.loaded_models import load_model
from classifier.queries.report_files import learnt_by, read_outcomes, read_rows
from classifier.services.evaluations import EVALUATE_PART
from classifier.services.history import record
from classifier.services.parts import run_parts
from classifier.services.review.batch_rows import Batch, Columns, read_batch
from classifier.services.review.fitting import answers_to
from classifier.services.review.reports import new_evaluation
from classifier.services.running import Progress
from classifier.services.version_files import NewFiles, delete_files, new_files

NAME_LENGTH = 300


def evaluate(source: Source, choices: Choices, job: Job, progress: Progress) -> dict[str, Any]:
    project = job.project
    version = get_version(project, job.arguments["version"])
    loaded, columns = answerer(project, version), Columns(project)
    targets = [-1 if t < 0 else columns.by_id[loaded.labels[t].pk] for t in loaded.targets]
    with new_files(project) as files:
        step = progress.part(0, 0.5, gettext_noop("Reading the file"))
        batch = read_batch(source, choices, columns, files, step)
        step = progress.part(0.5, 0.95, gettext_noop("Classifying the rows"))
        answered = _answer(batch, {"model": version.file.name, "targets": targets}, job, step)
        evaluation = _evaluation(version, batch, answered, columns, targets, files)
        evaluation.name, evaluation.user = source.name[-NAME_LENGTH:], job.user
        with transaction.atomic():
            evaluation.save()
            template = gettext_noop("Evaluated version %(number)s on %(name)s")
            values: dict[str, Any] = {"number": version.number, "name": evaluation.name}
            record(project, job.user, Event.Kind.VERSIONS, template, **values)
            return progress.finish(
                {"url": evaluation.get_absolute_url(), "evaluation": evaluation.pk}
            )


def answer_part(job: Job, progress: Progress) -> dict[str, Any]:
    return {"file": NewFiles(job.project).write(_answers(job.arguments, progress).save)}


def _answers(asked: dict[str, Any], progress: Progress) -> Outcomes:
    """Outcomes whose truth is still to be filled in."""
    texts = [model_input(title, text) for _, title, text in read_rows(asked["rows"])]
    chosen, confidence = answers_to(texts, load_model(asked["model"]), asked["targets"], progress)
    return Outcomes(np.arange(len(texts)), np.zeros_like(chosen), chosen, confidence)


def _answer(batch: Batch, shared: dict[str, Any], job: Job, progress: Progress) -> Outcomes:
    arguments = [shared | {"rows": name} for name, _ in batch.parts]
    if len(arguments) == 1:
        return _answers(arguments[0], progress)
    # The parts of an earlier run read that run's rows.
    Job.objects.filter(parent=job).delete()
    results = run_parts(job, EVALUATE_PART, arguments, answer_part, progress)
    answered = Outcomes.join([read_outcomes(result["file"]) for result in results])
    delete_files(result["file"] for result in results)
    return answered


def _evaluation(
    version: Version,
    batch: Batch,
    answered: Outcomes,
    columns: Columns,
    targets: list[int],
    files: NewFiles,
) -> Evaluation:
    width = len(columns.labels)
    truth, chosen = table_of(batch.truth, width), widen(answered.chosen, width)
    outcomes = Outcomes(np.arange(len(truth)), truth, chosen, answered.confidence)
    learnt = np.isin(batch.digests, learnt_by(version).digests)
    slices = {
        "source": report.by_name(batch.sources),
        "length": report.by_length(batch.lengths),
        "month": report.by_name(batch.months),
        "learnt": (learnt.astype(np.int8), ["new", "learnt"]),
    }
    unknown = np.setdiff1d(np.flatnonzero(truth.any(0)), targets)
    evaluation = new_evaluation(
        files,
        Method.FILE,
        columns.labels,
        outcomes,
        slices,
        stories=len(set(batch.digests)),
        skipped=batch.skipped,
        learnt=int(learnt.sum()),
        unknown=[columns.labels[column].name for column in unknown],
    )
    evaluation.version_number, evaluation.row_files = version.number, batch.parts
    return evaluation
