"""Training one version: its check, its model, its report, and how it does beside the live one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from classifier.errors import gettext_noop
from classifier.jobs.runner import Progress
from classifier.ml.arrays import Array
from classifier.ml.evaluation.label_errors import Tagged
from classifier.models import Evaluation, Method, Origin, Version
from classifier.predictions.out_of_fold import Learnt, Unseen, UnseenKeywords
from classifier.tags.samples import in_sample, label_hints, scoring_documents, training_documents
from classifier.versions.evaluation.advice import disputes_behind
from classifier.versions.evaluation.new_reports import new_evaluation, slices_of
from classifier.versions.stored_files import NewFiles
from classifier.versions.training.cross_validation import CrossCheck, cross_check
from classifier.versions.training.fitting import Fitted, Learner, check, outcomes_on
from classifier.versions.training.project_data import ProjectData, Split


@dataclass(frozen=True)
class Draft:
    """A version whose files are stored, and whose rows are not saved yet."""

    version: Version
    evaluation: Evaluation | None
    cross_check: CrossCheck | None


def draft_version(
    learner: Learner, split: Split | None, fold_below: int, files: NewFiles, progress: Progress
) -> Draft:
    """With no split, the version is scored on the test datasets, if there are any."""
    project_data, tagged = learner.project_data, learner.project_data.tagged
    version = Version(field=project_data.field, document_count=len(tagged))
    everything, evaluation = np.ones(len(tagged), bool), None
    if split:
        step = progress.part(0, 0.3, gettext_noop("Checking on held-out documents"))
        evaluation = _run_check(version, learner, split, fold_below, files, step)

    step = progress.part(0.3 if split else 0, 0.6, gettext_noop("Learning from all tags"))
    fitted = learner.fit(everything, step)
    version.recipe, version.label_ids = fitted.model.recipe, fitted.label_ids
    version.settings = _settings(project_data, fitted)
    version.file = files.write(fitted.model.save)
    if not split and len(project_data.tests):
        step = progress.part(0.6, 0.65, gettext_noop("Scoring on the test datasets"))
        evaluation = tested(
            project_data, fitted, np.ones(len(project_data.tests), bool), files, step
        )

    if evaluation:
        evaluation.report["disputes"] = disputes_behind(project_data.field, evaluation.report)
        evaluation.report["unlabelled"] = _unlabelled(project_data, evaluation)

    step = progress.part(0.65, 1, gettext_noop("Finding out when it can be sure"))
    found = cross_checked(learner, fitted, step)
    learnt = Learnt(tagged.ids, tagged.digests, split.held if split else ~everything)
    version.training_set_file = store_learnt(learnt, files, found.unseen)
    return Draft(version, evaluation, found)


def cross_checked(learner: Learner, fitted: Fitted, progress: Progress) -> CrossCheck:
    """`fitted` has learnt from all tags."""
    project_data = learner.project_data
    tagged = Tagged(
        learner.texts.tolist(),
        learner.labels_of(np.ones(len(project_data.tagged), bool)),
        project_data.groups,
        learner.untagged.tolist(),
        label_hints(project_data.labels),
    )
    return cross_check(*fitted, tagged, project_data.tagged, progress)


def store_learnt(
    learnt: Learnt, files: NewFiles, unseen: Unseen | UnseenKeywords | None = None
) -> str:
    arrays = learnt._asdict() | (unseen._asdict() if unseen else {})
    return files.write(lambda file: np.savez(file, **arrays))


def tested(
    project_data: ProjectData, fitted: Fitted, rows: Array, files: NewFiles, progress: Progress
) -> Evaluation:
    tests = project_data.tests[rows]
    return new_evaluation(
        files,
        Method.TEST,
        project_data.labels,
        outcomes_on(tests, project_data.labels, fitted, progress),
        slices_of(project_data.field, tests),
        stories=len(np.unique(project_data.test_groups[rows])),
        left_out=int((~rows).sum()),
    )


def _run_check(
    version: Version,
    learner: Learner,
    split: Split,
    fold_below: int,
    files: NewFiles,
    progress: Progress,
) -> Evaluation | None:
    """Give the version its check model, and return the report."""
    project_data, version.holdout = learner.project_data, split.share
    checked = check(learner, split, fold_below, progress)
    if not checked:
        return None
    version.check_file = files.write(checked.fitted.model.save)
    version.check_label_ids = checked.fitted.label_ids
    scored = project_data.tagged[checked.rows]
    return new_evaluation(
        files,
        checked.method,
        project_data.labels,
        checked.outcomes,
        slices_of(project_data.field, scored),
        stories=len(np.unique(project_data.groups[checked.rows])),
        share=split.share,
        check_learnt=int((~split.held).sum()),
        blind=int(scored.of_origin(Origin.BLIND).sum()),
        biased=int((~project_data.tagged.unbiased).sum()),
        unscored=len(
            np.setdiff1d(project_data.tagged.truth.nonzero()[1], checked.outcomes.used_columns())
        ),
        parts_reprints=split.parts_reprints,
    )


def _unlabelled(project_data: ProjectData, evaluation: Evaluation) -> dict[str, float] | None:
    """What "none of these" costs a model that must give one label, and is not scored on those."""
    field, on_tests = project_data.field, evaluation.method == Method.TEST
    sample = scoring_documents(field) if on_tests else in_sample(training_documents(field))
    if field.multi_label or not (count := sample.none_of_these().count()):
        return None
    share = count / (
        count + int((project_data.tests if on_tests else project_data.tagged).unbiased.sum())
    )
    return {"share": share, "accuracy": evaluation.accuracy * (1 - share)}


def _settings(project_data: ProjectData, fitted: Fitted) -> dict[str, Any]:
    counts = project_data.tagged.truth.sum(0).tolist()
    lengths, trial = list(map(len, project_data.tagged.texts)), fitted.model.language_model_trial
    return {
        "length": int(np.median(lengths or [0])),
        "language_model": trial._asdict() if trial else None,
        "seed": fitted.model.seed,
        "top_words": fitted.model.top_words,
        "k": fitted.model.k,
        "uploads": project_data.upload_ids,
        "untagged": len(project_data.untagged.texts),
        "tags": [
            (label.pk, count) for label, count in zip(project_data.labels, counts, strict=True)
        ],
    }
