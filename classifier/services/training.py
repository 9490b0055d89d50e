"""Asking for a version to be trained. The work itself is in `services.review`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from django.contrib.auth.models import User

from classifier.errors import UserError, gettext_noop
from classifier.ml.recipes import RECIPES, SEMANTIC
from classifier.models import Job, Project, Version
from classifier.services.jobs import JobKind, start_job
from classifier.services.running import Progress

if TYPE_CHECKING:
    from classifier.ml import TextClassifier

LANE = "train-{project}"
TRAIN = JobKind("train", gettext_noop("Training a version"), queue=Job.Queue.LONG, lane=LANE)
TRAIN_ALL = JobKind(
    "train-all", gettext_noop("Training all recipes"), queue=Job.Queue.LONG, lane=LANE
)
EXTRAS = JobKind(
    "report-extras",
    gettext_noop("Adding the learning curve"),
    queue=Job.Queue.LONG,
    lane="extras-{project}",
)
SMALLEST_SHARE, LARGEST_SHARE = 0.01, 0.9
SMALLEST_K, LARGEST_K = 0.0001, 1000


def start_training(
    project: Project,
    user: User | None,
    recipe: str | None = None,
    automatic: bool = False,
    after_upload: bool = False,
    **options: Any,
) -> Job:
    """`options` are those of `training_arguments`."""
    causes = {"automatic": automatic, "after_upload": after_upload}
    arguments = training_arguments(recipe, **options) | {c: True for c in causes if causes[c]}
    return start_job(TRAIN, project, user, arguments)


def start_training_all(project: Project, user: User) -> Job:
    return start_job(TRAIN_ALL, project, user)


def lacks_extras(version: Version) -> bool:
    evaluation = version.evaluation
    wanted = evaluation and evaluation.extras is None and not evaluation.too_few
    return bool(wanted and version.file and not version.uploaded)


def start_extras(version: Version) -> None:
    """Queue the slow figures of a version's report, which is on screen without them."""
    if lacks_extras(version):
        start_job(EXTRAS, version.project, None, {"version": version.number})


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


def new_classifier(
    project: Project,
    recipe: str | None = None,
    seed: int = 0,
    top_words: int | None = None,
    k: float | None = None,
) -> TextClassifier:
    """An unfitted model with the project's word lists."""
    from classifier.ml import TextClassifier
    from classifier.ml.protocol import Settings

    return TextClassifier(
        recipe or project.recipe,
        top_words=top_words,
        k=k or Settings.k,
        stop_words=project.stop_words.splitlines() or None,
        dictionary=project.dictionary.splitlines() or None,
        muted_words=project.muted_words.splitlines() or None,
        seed=seed,
    )


def run_training(job: Job, progress: Progress) -> dict[str, Any]:
    from classifier.services.review.training import train

    return train(job, progress)


def run_training_all(job: Job, progress: Progress) -> dict[str, Any]:
    from classifier.services.review.all_recipes import train_all

    return train_all(job, progress)


def run_extras(job: Job, progress: Progress) -> None:
    from classifier.services.review.extras import add_extras

    add_extras(job, progress)
