"""A version as one file: downloading it, and the job that takes one into a project."""

import shutil
import zipfile
from typing import IO, Any

import numpy as np
from django.core.files.storage import default_storage
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.files.text import label_key
from classifier.jobs.runner import Progress
from classifier.ml import TextClassifier, model_file
from classifier.ml.arrays import Array
from classifier.ml.keywords.model import RECIPE, KeywordModel
from classifier.models import Field, Job, Version
from classifier.predictions.out_of_fold import Learnt, learnt_by
from classifier.projects.labels import add_label, checked_name
from classifier.versions import promotion
from classifier.versions.comparison import Bench
from classifier.versions.keywords.drafts import keyword_report
from classifier.versions.stored_files import new_files, taken_upload
from classifier.versions.training.drafts import Draft, store_learnt, tested
from classifier.versions.training.fitting import Fitted
from classifier.versions.training.job import result_of
from classifier.versions.training.project_data import read_project_data
from classifier.versions.training.publishing import beside_live, save_draft

# Hashes of the texts that it learnt from travel with a model, so that no project scores it on them.
DIGESTS = "learnt_digests"


def write_download(version: Version, target: IO[bytes]) -> None:
    with default_storage.open(version.file.name or "") as stored:
        shutil.copyfileobj(stored, target)
    if not version.uploaded:
        with zipfile.ZipFile(target, "a") as archive, archive.open(f"{DIGESTS}.npy", "w") as member:
            np.lib.format.write_array(member, np.sort(learnt_by(version).digests), (1, 0), False)


def take_upload(job: Job, progress: Progress) -> dict[str, Any]:
    field, name = job.field, job.arguments["file"]
    with taken_upload(job), new_files(field) as files:
        model, digests = _read(field, name)
        version = Version(field=field, uploaded=True, file=name, recipe=model.recipe)
        version.document_count = len(digests)
        if isinstance(model, TextClassifier):
            version.label_ids = _label_ids(job, [str(label) for label in model.classes_])
        nobody = np.zeros(len(digests), np.int64)
        version.training_set_file = store_learnt(Learnt(nobody, digests, nobody > 0), files)

        step = progress.part(0.1, 0.4, gettext_noop("Reading the documents"))
        bench = Bench(read_project_data(field, step), None)
        step = progress.part(0.4, 0.7, gettext_noop("Scoring on the test datasets"))
        rows = bench.fair_rows(version)
        evaluation = None
        if rows.any() and isinstance(model, TextClassifier):
            fitted = Fitted(model, version.label_ids)
            evaluation = tested(bench.project_data, fitted, rows, files, step)
        elif rows.any() and isinstance(model, KeywordModel):
            evaluation = keyword_report(bench, model, rows, files, step)
        draft = Draft(version, evaluation, None)
        comparison = beside_live(bench, draft, files, progress.part(0.7, 1))
        with transaction.atomic():
            promotion.consider(save_draft(draft, job, comparison))
            return progress.finish(result_of(version))


def _read(field: Field, name: str) -> tuple[TextClassifier | KeywordModel, Array]:
    with default_storage.open(name) as file:
        header, parts = model_file.read_model(file)
        if (header.get("recipe") == RECIPE) != field.takes_keywords:
            raise UserError(
                gettext_noop(
                    "A model of keywords fits only a field of keywords, and no other does."
                )
            )
        model = KeywordModel.load(file) if field.takes_keywords else TextClassifier.load(file)
    if isinstance(model, TextClassifier) and model.multi_label_ and not field.multi_label:
        raise UserError(
            gettext_noop(
                "This model gives several labels to a document, and the project takes one. "
                "Allow several in the project's settings, then upload it again."
            )
        )
    return model, parts.array(DIGESTS, np.int64, None) if DIGESTS in parts else np.zeros(
        0, np.int64
    )


@transaction.atomic
def _label_ids(job: Job, names: list[str]) -> list[int]:
    """The project's label for each of the model's. It gains those that it lacks."""
    ids = []
    for name in map(checked_name, names):
        label = job.field.labels.filter(key=label_key(name), pending_in=None).first()
        label = label or add_label(job.field, job.user, name)
        ids.append(label.merged_into_id or label.pk)
    return ids
