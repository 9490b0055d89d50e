"""Training one version: its check, its model, its report, and how it does beside the live one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from classifier.errors import gettext_noop
from classifier.ml.outcomes import Array
from classifier.ml.suspects import Tagged
from classifier.models import Evaluation, Method, Origin, Project, Version
from classifier.queries.advice import disputes_behind
from classifier.queries.report_files import Learnt
from classifier.queries.training import (
    in_sample,
    label_hints,
    scoring_documents,
    training_documents,
)
from classifier.queries.unseen import Unseen
from classifier.services.out_of_fold import CrossCheck, cross_check
from classifier.services.review.checking import check
from classifier.services.review.fitting import Fitted, Learner, outcomes_on
from classifier.services.review.material import Material, Split
from classifier.services.review.reports import new_evaluation, slices_of
from classifier.services.running import Progress
from classifier.services.version_files import NewFiles


@dataclass(frozen=True)
class Draft:
    """A version whose files are stored, and whose rows are not saved yet."""

    version: Version
    evaluation: Evaluation | None
    cross_check: CrossCheck | None


def draft_version(
    learner: Learner, split: Split | None, fold_below: int, files: NewFiles, progress: Progress
) -> Draft:
    """With no split, the version is scored on the test datasets."""
    material, tagged = learner.material, learner.material.tagged
    version = Version(project=material.project, document_count=len(tagged))
    everything, evaluation = np.ones(len(tagged), bool), None
    if split:
        step = progress.part(0, 0.3, gettext_noop("Checking on held-out documents"))
        evaluation = _run_check(version, learner, split, fold_below, files, step)

    step = progress.part(0.3 if split else 0, 0.6, gettext_noop("Learning from all tags"))
    fitted = learner.fit(everything, step)
    version.recipe, version.label_ids = fitted.model.recipe, fitted.label_ids
    version.settings = _settings(material, fitted)
    version.file = files.write(fitted.model.save)
    Project.objects.filter(pk=material.project.pk).update(coming_file=version.file.name)
    if not split:
        step = progress.part(0.6, 0.65, gettext_noop("Scoring on the test datasets"))
        evaluation = tested(material, fitted, np.ones(len(material.tests), bool), files, step)

    if evaluation:
        evaluation.report["disputes"] = disputes_behind(material.project, evaluation.report)
        evaluation.report["unlabelled"] = _unlabelled(material, evaluation)

    step = progress.part(0.65, 1, gettext_noop("Finding out when it can be sure"))
    found = cross_checked(learner, fitted, step)
    learnt = Learnt(tagged.ids, tagged.digests, split.held if split else ~everything)
    version.lesson_file = store_learnt(learnt, files, found.unseen)
    return Draft(version, evaluation, found)


def cross_checked(learner: Learner, fitted: Fitted, progress: Progress) -> CrossCheck:
    """`fitted` has learnt from all tags."""
    material = learner.material
    tagged = Tagged(
        learner.texts.tolist(),
        learner.labels_of(np.ones(len(material.tagged), bool)),
        material.groups,
        material.untagged.texts.tolist(),
        label_hints(material.labels),
    )
    return cross_check(*fitted, tagged, material.tagged, progress)


def store_learnt(learnt: Learnt, files: NewFiles, unseen: Unseen | None = None) -> str:
    arrays = learnt._asdict() | (unseen._asdict() if unseen else {})
    return files.write(lambda file: np.savez(file, **arrays))


def tested(
    material: Material, fitted: Fitted, rows: Array, files: NewFiles, progress: Progress
) -> Evaluation:
    tests = material.tests[rows]
    return new_evaluation(
        files,
        Method.TEST,
        material.labels,
        outcomes_on(tests, material.labels, fitted, progress),
        slices_of(material.project, tests),
        stories=len(np.unique(material.test_groups[rows])),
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
    material, version.holdout = learner.material, split.share
    checked = check(learner, split, fold_below, progress)
    if not checked:
        return None
    version.check_file = files.write(checked.fitted.model.save)
    version.check_label_ids = checked.fitted.label_ids
    scored = material.tagged[checked.rows]
    return new_evaluation(
        files,
        checked.method,
        material.labels,
        checked.outcomes,
        slices_of(material.project, scored),
        stories=len(np.unique(material.groups[checked.rows])),
        share=split.share,
        check_learnt=int((~split.held).sum()),
        blind=int(scored.of_origin(Origin.BLIND).sum()),
        biased=int((~material.tagged.honest).sum()),
        unscored=len(
            np.setdiff1d(material.tagged.truth.nonzero()[1], checked.outcomes.used_columns())
        ),
        parts_reprints=split.parts_reprints,
    )


def _unlabelled(material: Material, evaluation: Evaluation) -> dict[str, float] | None:
    """What "none of these" costs a model that must give one label, and is not scored on those."""
    project, on_tests = material.project, evaluation.method == Method.TEST
    sample = scoring_documents(project) if on_tests else in_sample(training_documents(project))
    if project.multi_label or not (count := sample.none_of_these().count()):
        return None
    share = count / (count + int((material.tests if on_tests else material.tagged).honest.sum()))
    return {"share": share, "accuracy": evaluation.accuracy * (1 - share)}


def _settings(material: Material, fitted: Fitted) -> dict[str, Any]:
    counts = material.tagged.truth.sum(0).tolist()
    return {
        "seed": fitted.model.seed,
        "top_words": fitted.model.top_words,
        "k": fitted.model.k,
        "uploads": material.upload_ids,
        "untagged": len(material.untagged.texts),
        "tags": [(label.pk, count) for label, count in zip(material.labels, counts, strict=True)],
    }
