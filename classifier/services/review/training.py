"""The training job."""

from functools import partial
from typing import Any

import numpy as np
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.models import Job, Project, Version
from classifier.models.evaluations import ENOUGH_TO_TELL
from classifier.services import promotion
from classifier.services.review.comparing import bench_of
from classifier.services.review.drafts import draft_version
from classifier.services.review.fitting import Learner
from classifier.services.review.material import FEW_UNTAGGED, UNTAGGED, Material, read_material
from classifier.services.review.publishing import beside_live, save_draft
from classifier.services.running import Progress
from classifier.services.training import new_classifier, start_extras
from classifier.services.version_files import new_files

DEFAULT_SHARE = Project._meta.get_field("holdout").default
# With fewer documents held out, the interval is wider than about 4 points either way.
ROUGH_SHARE = 400


def train(job: Job, progress: Progress) -> dict[str, Any]:
    project, asked = job.project, job.arguments
    automatic = asked.get("automatic", False)
    step = progress.part(0, 0.1, gettext_noop("Reading the documents"))
    material = read_material(project, step, FEW_UNTAGGED if automatic else UNTAGGED)
    require_two_labels(material)
    bench = bench_of(material, asked.get("holdout") or project.holdout)
    settings = {name: asked[name] for name in ("recipe", "seed", "top_words", "k") if name in asked}
    new_model = partial(new_classifier, project, **settings)
    with new_files(project) as files:
        learner = Learner.prepare(material, new_model, progress.part(0.1, 0.2))
        step = progress.part(0.2, 0.93)
        draft = draft_version(learner, bench.split, fold_below(job, material), files, step)
        draft.version.automatic = automatic
        draft.version.after_upload = asked.get("after_upload", False)
        step = progress.part(0.93, 1, gettext_noop("Comparing with the live version"))
        comparison = beside_live(bench, draft, files, step)
        with transaction.atomic():
            version = save_draft(draft, job, comparison)
            promotion.consider(version)
            if not automatic:
                start_extras(version)
            return progress.finish(result_of(version))


def fold_below(job: Job, material: Material) -> int:
    """The size of held-out share below which the project is cross-validated."""
    # Someone who has set the share gets exactly that share, however small.
    if job.arguments.get("holdout") or job.project.holdout != DEFAULT_SHARE:
        return 0
    if not job.arguments.get("automatic"):
        return ROUGH_SHARE
    # Four more fits are worth it here only if they make the figure enough to tell.
    return ENOUGH_TO_TELL if material.tagged.honest.sum() >= ENOUGH_TO_TELL else 0


def require_two_labels(material: Material) -> None:
    used = np.flatnonzero(material.tagged.truth.any(0))
    if len(used) == 1:
        raise UserError(
            gettext_noop(
                "Training needs at least two labels, and every tagged document has “%(label)s”. "
                "Import or tag documents of another label."
            ),
            label=material.labels[used[0]].name,
        )
    if not len(used):
        raise UserError(
            gettext_noop(
                "There are no tags to learn from outside the test datasets. "
                "Import a file with labels, or tag documents at the desk."
            )
        )


def result_of(version: Version) -> dict[str, Any]:
    evaluation = version.evaluation
    return {
        "url": version.get_absolute_url(),
        "version": version.number,
        "live": version.is_live,
        "accuracy": evaluation and evaluation.accuracy,
        "macro_f1": evaluation and evaluation.macro_f1,
    }
