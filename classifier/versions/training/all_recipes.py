"""The job that trains every recipe on the same documents, and ranks them."""

import time
from functools import partial
from typing import Any

import numpy as np
from django.db import transaction
from django.urls import reverse

from classifier.errors import gettext_noop
from classifier.jobs.runner import Progress
from classifier.ml.recipes.registry import RECIPES
from classifier.models import Job
from classifier.projects.labels import require_labels
from classifier.versions import promotion
from classifier.versions.comparison import Bench, bench_of, verdict
from classifier.versions.requests import start_diagnostics
from classifier.versions.stored_files import new_files, read_outcomes
from classifier.versions.training.drafts import Draft, draft_version
from classifier.versions.training.fitting import Learner, new_classifier
from classifier.versions.training.job import fold_below, require_two_labels
from classifier.versions.training.project_data import UNTAGGED, read_project_data
from classifier.versions.training.publishing import beside_live, save_draft


def train_all(job: Job, progress: Progress) -> dict[str, Any]:
    field = job.field
    require_labels(field)
    step = progress.part(0, 0.05, gettext_noop("Reading the documents"))
    project_data = read_project_data(field, step, UNTAGGED)
    require_two_labels(project_data)
    bench = bench_of(project_data, field.holdout)
    # A tie goes to the project's own recipe.
    recipes = list(dict.fromkeys([field.recipe, *RECIPES]))
    drafts, seconds = [], {}
    with new_files(field) as files:
        for place, recipe in enumerate(recipes):
            step = progress.part(0.05, 0.95).part(place / len(recipes), (place + 1) / len(recipes))
            new_model = partial(new_classifier, field, recipe)
            started = time.monotonic()
            learner = Learner.prepare(project_data, new_model, step.part(0, 0.4))
            drafts.append(
                draft_version(
                    learner, bench.split, fold_below(job, project_data), files, step.part(0.4, 1)
                )
            )
            seconds[recipe] = time.monotonic() - started
        drafts.sort(key=lambda draft: -draft.evaluation.accuracy if draft.evaluation else 0)
        rows = [_row(bench, draft, drafts[0], seconds) for draft in drafts]
        comparison = beside_live(bench, drafts[0], files, progress.part(0.95, 1))
        with transaction.atomic():
            # The winner is saved last, so that it is the newest.
            for draft, row in zip(drafts[:0:-1], rows[:0:-1], strict=True):
                draft.version.reason_template = gettext_noop("Another recipe ranked first.")
                row["version"] = save_draft(draft, job).number
            winner = save_draft(drafts[0], job, comparison)
            rows[0]["version"] = winner.number
            promotion.consider(winner)
            start_diagnostics(winner)
            url = reverse("ranking", args=[field.address, job.pk])
            return progress.finish({"url": url, "ranking": rows})


def _row(bench: Bench, draft: Draft, winner: Draft, seconds: dict[str, float]) -> dict[str, Any]:
    row: dict[str, Any] = {"seconds": seconds[draft.version.recipe], "verdict": ""}
    if draft is not winner and draft.evaluation and winner.evaluation:
        best, own = (
            read_outcomes(e.outcomes_file.name) for e in (winner.evaluation, draft.evaluation)
        )
        groups = bench.groups[np.searchsorted(bench.examples.ids, own.keys)]
        row["verdict"] = verdict(best.right, own.right, groups)
    return row
