"""The training job."""

from functools import partial
from typing import Any

import numpy as np
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.jobs import runner
from classifier.jobs.runner import Progress
from classifier.ml import sharing_features
from classifier.models import Field, Job, Version
from classifier.models.evaluations import ENOUGH_TO_TELL
from classifier.versions import promotion
from classifier.versions.comparison import bench_of
from classifier.versions.keywords.drafts import draft_keywords
from classifier.versions.requests import start_diagnostics
from classifier.versions.stored_files import new_files
from classifier.versions.training.drafts import draft_version
from classifier.versions.training.fitting import Learner, new_classifier
from classifier.versions.training.project_data import (
    FEW_UNTAGGED,
    UNTAGGED,
    ProjectData,
    read_project_data,
)
from classifier.versions.training.publishing import beside_live, save_draft

DEFAULT_SHARE = Field._meta.get_field("holdout").default
# With fewer documents held out, the interval is wider than about 4 points either way.
ROUGH_SHARE = 400


def train(job: Job, progress: Progress) -> dict[str, Any]:
    """Then the training that follows it, while the texts' features are still in memory."""
    waiting = job.followers.filter(state=Job.State.QUEUED).values_list("pk", flat=True)
    if not (follower := waiting.first()):
        return _train(job, progress)
    with sharing_features():
        result = _train(job, progress)
        if claimed := runner.claim(follower):
            runner.run(claimed, train)
    return result


def _train(job: Job, progress: Progress) -> dict[str, Any]:
    field, asked = job.field, job.arguments
    automatic = asked.get("automatic", False)
    step = progress.part(0, 0.1, gettext_noop("Reading the documents"))
    project_data = read_project_data(field, step, FEW_UNTAGGED if automatic else UNTAGGED)
    if not project_data.can_start_from_names(asked.get("recipe") or field.recipe):
        require_two_labels(project_data)
    bench = bench_of(project_data, asked.get("holdout") or field.holdout)
    settings = {name: asked[name] for name in ("recipe", "seed", "top_words", "k") if name in asked}
    new_model = partial(new_classifier, field, **settings)
    with new_files(field) as files:
        if field.takes_keywords:
            draft = draft_keywords(bench, asked.get("seed", 0), files, progress.part(0.1, 0.93))
        else:
            learner = Learner.prepare(project_data, new_model, progress.part(0.1, 0.2))
            step = progress.part(0.2, 0.93)
            draft = draft_version(learner, bench.split, fold_below(job, project_data), files, step)
        draft.version.automatic = automatic
        draft.version.after_upload = asked.get("after_upload", False)
        step = progress.part(0.93, 1, gettext_noop("Comparing with the live version"))
        comparison = beside_live(bench, draft, files, step)
        with transaction.atomic():
            version = save_draft(draft, job, comparison)
            promotion.consider(version)
            if not automatic:
                start_diagnostics(version)
            return progress.finish(result_of(version))


def fold_below(job: Job, project_data: ProjectData) -> int:
    """The size of held-out share below which the project is cross-validated."""
    # Someone who has set the share gets exactly that share, however small.
    if job.arguments.get("holdout") or job.field.holdout != DEFAULT_SHARE:
        return 0
    if not job.arguments.get("automatic"):
        return ROUGH_SHARE
    # Four more fits are worth it here only if they make the figure enough to tell.
    return ENOUGH_TO_TELL if project_data.tagged.unbiased.sum() >= ENOUGH_TO_TELL else 0


def require_two_labels(project_data: ProjectData) -> None:
    if project_data.field.takes_keywords:
        return
    used = np.flatnonzero(project_data.tagged.truth.any(0))
    if len(used) == 1:
        raise UserError(
            gettext_noop(
                "Training needs at least two labels, and every tagged document has “%(label)s”. "
                "Import or tag documents of another label."
            ),
            label=project_data.labels[used[0]].name,
        )
    if not len(used):
        raise UserError(
            gettext_noop(
                "There are no tags to learn from outside the test datasets. "
                "Import a file with labels, or tag documents at the desk. "
                "The recipe auto can also start from two labels and some untagged documents."
            )
        )


def result_of(version: Version) -> dict[str, Any]:
    evaluation = version.evaluation
    report = evaluation.report if evaluation else {}
    return {
        "url": version.get_absolute_url(),
        "version": version.number,
        "live": version.is_live,
        "accuracy": evaluation and evaluation.accuracy,
        "macro_f1": evaluation and evaluation.macro_f1,
        **{name: report[name] for name in ("precision", "recall") if name in report},
    }
