"""Asking for the jobs that train, compare and evaluate. Their modules load NumPy; this does not."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import IO, Any

from django.contrib.auth.models import User

from classifier.errors import UserError, gettext_noop
from classifier.files import Choices, limits
from classifier.jobs.queueing import JobKind, start_job
from classifier.ml.recipes.registry import RECIPES, SEMANTIC
from classifier.models import Field, Job, Version
from classifier.predictions.answers import get_version
from classifier.versions.stored_files import NewFiles

CONCURRENCY_KEY = "train-{field}"
TRAIN = JobKind(
    "train",
    gettext_noop("Training a version"),
    queue=Job.Queue.LONG,
    concurrency_key=CONCURRENCY_KEY,
)
TRAIN_ALL = JobKind(
    "train-all",
    gettext_noop("Training all recipes"),
    queue=Job.Queue.LONG,
    concurrency_key=CONCURRENCY_KEY,
)
DIAGNOSTICS = JobKind(
    "report-extras",
    gettext_noop("Adding the learning curve"),
    queue=Job.Queue.LONG,
    concurrency_key="diagnostics-{field}",
)
SMALLEST_SHARE, LARGEST_SHARE = 0.01, 0.9
SMALLEST_K, LARGEST_K = 0.0001, 1000

COMPARE = JobKind("compare", gettext_noop("Comparing two versions"), queue=Job.Queue.LONG)
UPLOAD = JobKind(
    "upload-version",
    gettext_noop("Uploading a version"),
    queue=Job.Queue.LONG,
    concurrency_key=CONCURRENCY_KEY,
)

EVALUATE = JobKind("evaluate", gettext_noop("Evaluating a version on a file"), queue=Job.Queue.LONG)
EVALUATE_CHUNK = JobKind("evaluate-part", queue=Job.Queue.LONG, housekeeping=True)
# Such a file is scored in a second or two, and must not wait behind a training.
SMALL_FILE_BYTES = 4_000_000


def start_training(
    field: Field,
    user: User | None,
    recipe: str | None = None,
    automatic: bool = False,
    after_upload: bool = False,
    follows: Job | None = None,
    **options: Any,
) -> Job:
    """`options` are those of `training_arguments`. It shares features with the one it `follows`."""
    causes = {"automatic": automatic, "after_upload": after_upload}
    arguments = training_arguments(recipe, **options) | {c: True for c in causes if causes[c]}
    return start_job(TRAIN, field, user, arguments, follows=follows)


def start_trainings(fields: Iterable[Field], user: User | None) -> list[Job]:
    """After documents came or went. They run in turn, so that they share the texts' features."""
    jobs: list[Job] = []
    for field in fields:
        last = jobs[-1] if jobs else None
        jobs.append(start_training(field, user, after_upload=True, follows=last))
    return jobs


def start_training_all(field: Field, user: User) -> Job:
    return start_job(TRAIN_ALL, field, user)


def lacks_diagnostics(version: Version) -> bool:
    evaluation = version.evaluation
    wanted = evaluation and evaluation.diagnostics is None and not evaluation.too_few
    return bool(wanted and version.file and not version.uploaded)


def start_diagnostics(version: Version) -> None:
    """Queue the slow figures of a version's report, which is on screen without them."""
    if lacks_diagnostics(version):
        start_job(DIAGNOSTICS, version.field, None, {"version": version.number})


def training_arguments(
    recipe: str | None = None,
    holdout: float | None = None,
    seed: int | None = None,
    top_words: int | None = None,
    k: float | None = None,
) -> dict[str, Any]:
    """Checked, and without those that are left to the project's settings."""
    if recipe and recipe not in (*RECIPES, SEMANTIC):
        raise UserError(
            gettext_noop("There is no recipe called “%(name)s”. Choose one of: %(recipes)s."),
            name=recipe,
            recipes=", ".join(RECIPES),
        )
    if holdout is not None and not SMALLEST_SHARE <= holdout <= LARGEST_SHARE:
        raise UserError(
            gettext_noop("The held-out share must be from %(low)s to %(high)s, such as 0.3."),
            low=SMALLEST_SHARE,
            high=LARGEST_SHARE,
        )
    if k is not None and not SMALLEST_K <= k <= LARGEST_K:
        template = gettext_noop("k must be from %(low)s to %(high)s.")
        raise UserError(template, low=SMALLEST_K, high=LARGEST_K)
    asked = {
        "recipe": recipe or None,
        "holdout": holdout,
        "seed": seed,
        "top_words": top_words,
        "k": k,
    }
    return {name: value for name, value in asked.items() if value is not None}


def start_comparison(field: Field, user: User, old: int, new: int) -> Job:
    if get_version(field, old) == get_version(field, new):
        raise UserError(gettext_noop("Pick two different versions to compare."))
    return start_job(COMPARE, field, user, {"old": old, "new": new})


def start_upload(field: Field, user: User, name: str, size: int, content: IO[bytes]) -> Job:
    limits.check_size(name, size, limits.MAX_FILE_BYTES)
    return start_job(UPLOAD, field, user, {"file": NewFiles(field).keep(content)})


def start_evaluation(
    field: Field,
    user: User,
    name: str,
    content: IO[bytes],
    number: int | None = None,
    choices: Choices | None = None,
) -> Job:
    """Without a number, the live version is scored."""
    is_small = content.seek(0, os.SEEK_END) < SMALL_FILE_BYTES
    content.seek(0)
    arguments = {
        "version": get_version(field, number).number,
        "name": name,
        "file": NewFiles(field).keep(content),
        "choices": asdict(choices or Choices()),
    }
    kind = replace(EVALUATE, queue=Job.Queue.SHORT) if is_small else EVALUATE
    return start_job(kind, field, user, arguments)
