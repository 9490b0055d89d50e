"""The job that adds a report's slow figures: a learning curve, a test on the newest, and leaks."""

from functools import partial
from typing import Any

import numpy as np

from classifier.jobs.runner import Progress
from classifier.ml.arrays import Array
from classifier.ml.evaluation import metrics
from classifier.ml.evaluation.leaks import find_leaks
from classifier.ml.evaluation.metrics import curve_sizes, expected_gain
from classifier.ml.evaluation.outcomes import Outcomes
from classifier.models import Evaluation, Job, Method, Version
from classifier.models.evaluations import ENOUGH_TO_TELL
from classifier.predictions.out_of_fold import learnt_by
from classifier.versions.training.fitting import Learner, new_classifier, outcomes_on
from classifier.versions.training.project_data import FEW_UNTAGGED, ProjectData, read_project_data

# No model here learns from more than this.
MOST_DOCUMENTS, MOST_CHARACTERS = 50_000, 30_000_000
MOST_SCORED = 10_000
NEWEST_SHARE = 0.2
MORE_TAGS = 500


def add_diagnostics(job: Job, progress: Progress) -> None:
    version = job.field.versions.usable().filter(number=job.arguments["version"]).first()
    if not version or not version.evaluation or version.evaluation.diagnostics is not None:
        return
    project_data = read_project_data(job.field, progress.part(0, 0.1), FEW_UNTAGGED)
    settings = version.settings["seed"], version.settings["top_words"], version.settings.get("k")
    new_model = partial(new_classifier, job.field, version.recipe, *settings)
    learner = Learner.prepare(project_data, new_model, progress.part(0.1, 0.15))
    learnt, ids = learnt_by(version), project_data.tagged.ids
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(ids, learnt.ids)))
    held = _with_reprints(project_data, np.isin(ids, learnt.ids[learnt.held]))
    diagnostics = {
        **_curve(learner, version, rows, held, progress.part(0.15, 0.65)),
        "newest": _newest(learner, rows, progress.part(0.65, 0.95)),
        "leaks": _leaks(project_data, rows[:MOST_SCORED]),
    }
    Evaluation.objects.filter(pk=version.evaluation.pk, diagnostics__isnull=True).update(
        diagnostics=diagnostics
    )


def _curve(
    learner: Learner, version: Version, rows: Array, held: Array, progress: Progress
) -> dict[str, Any]:
    project_data = learner.project_data
    pool = _affordable(project_data, rows[~held[rows]])
    if version.evaluation and version.evaluation.method == Method.TEST:
        scored = project_data.tests[np.argsort(project_data.tests.sample_keys)[:MOST_SCORED]]
    else:
        scored = project_data.tagged[
            rows[(held & project_data.tagged.unbiased)[rows]][:MOST_SCORED]
        ]
    sizes = [size for size in curve_sizes(len(pool)) if learner.can_fit(pool[:size])]
    if len(sizes) < 3 or len(scored) < ENOUGH_TO_TELL:
        return {"curve": []}
    points = []
    for size in sizes:
        step = progress.part(size / len(pool) / 2, size / len(pool))
        fitted = learner.fit(np.sort(pool[:size]), step.part(0, 0.9), scored=held)
        outcomes = outcomes_on(scored, project_data.labels, fitted, step.part(0.9, 1))
        points.append({"size": size} | _score(outcomes))
    accuracies = [point["accuracy"] for point in points]
    gain = expected_gain(sizes, accuracies, version.document_count, MORE_TAGS)
    return {"curve": points, "gain": gain, "more": MORE_TAGS}


def _newest(learner: Learner, rows: Array, progress: Progress) -> dict[str, Any] | None:
    """Learn from the older documents and score the newest. As many at random are the control."""
    tagged = learner.project_data.tagged
    rows = _affordable(learner.project_data, rows[~np.isnat(tagged.dates[rows])])
    unbiased = rows[tagged.unbiased[rows]]
    if len(unbiased) * NEWEST_SHARE < ENOUGH_TO_TELL:
        return None
    first = np.sort(tagged.dates[unbiased])[int(len(unbiased) * (1 - NEWEST_SHARE))]
    older, newest = rows[tagged.dates[rows] < first], unbiased[tagged.dates[unbiased] >= first]
    if len(older) < len(newest):
        return None
    by_time = _trial(learner, older, newest, len(older), progress.part(0, 0.5))
    if not by_time:
        return None
    at_random = _trial(
        learner, rows, unbiased[: len(newest)], by_time["size"], progress.part(0.5, 1)
    )
    if not at_random:
        return None
    counts = (trial[name] for trial in (by_time, at_random) for name in ("right", "count"))
    since = str(np.datetime_as_string(first, "D"))
    return by_time | {"since": since, "control": at_random, "worse": metrics.clearly_lower(*counts)}


def _trial(
    learner: Learner, pool: Array, scored: Array, size: int, progress: Progress
) -> dict[str, Any] | None:
    pool = np.sort(pool[~_with_reprints(learner.project_data, scored)[pool]][:size])
    if not learner.can_fit(pool):
        return None
    fitted = learner.fit(pool, progress.part(0, 0.9), scored=scored)
    return {"size": len(pool)} | _score(learner.score(scored, fitted, progress.part(0.9, 1)))


def _leaks(project_data: ProjectData, rows: Array) -> list[dict[str, Any]]:
    sample = project_data.tagged[rows]
    return [
        leak._asdict() | {"label": project_data.labels[leak.column].name}
        for leak in find_leaks(sample.texts.tolist(), sample.truth)
    ]


def _score(outcomes: Outcomes) -> dict[str, Any]:
    right, count = int(outcomes.right.sum()), len(outcomes)
    interval = metrics.interval(right / count, count)
    return {"right": right, "count": count, "accuracy": right / count, "interval": interval}


def _with_reprints(project_data: ProjectData, rows: Array) -> Array:
    return np.isin(project_data.groups, project_data.groups[rows])


def _affordable(project_data: ProjectData, rows: Array) -> Array:
    rows = rows[:MOST_DOCUMENTS]
    return rows[
        np.cumsum([len(text) for text in project_data.tagged.texts[rows]]) <= MOST_CHARACTERS
    ]
