"""Scoring a recipe on the project's own tags, by models that did not learn from them."""

from dataclasses import dataclass

import numpy as np

from classifier.ml.holdout import deal
from classifier.ml.outcomes import Array, Outcomes
from classifier.models import Method
from classifier.services.review.fitting import Fitted, Learner
from classifier.services.review.material import Split
from classifier.services.running import Progress

FOLDS = 5


@dataclass(frozen=True)
class Check:
    method: Method
    # Fitted without the held-out share.
    fitted: Fitted
    rows: Array
    outcomes: Outcomes


def check(learner: Learner, split: Split, fold_below: int, progress: Progress) -> Check | None:
    """None if there is no honest tag to score on, or too little is left to learn from.

    If the held-out share has fewer honest tags than `fold_below`, every imported tag is scored.
    """
    tagged, held = learner.material.tagged, split.held
    if not learner.can_fit(~held):
        return None
    folds = [np.flatnonzero(held & tagged.honest)]
    if len(folds[0]) < fold_below:
        folds += deal(split.candidates, np.flatnonzero(split.candidates.sampled & ~held), FOLDS - 1)
    groups = split.candidates.groups
    blind = np.isin(groups, groups[split.candidates.forced])
    sides = [held] + [blind | np.isin(groups, groups[fold]) for fold in folds[1:]]
    first, rows, parts = None, [], []
    for number, (fold, left_out) in enumerate(zip(folds, sides, strict=True)):
        step = progress.part(number / len(folds), (number + 1) / len(folds))
        if learner.can_fit(~left_out):
            fitted = learner.fit(~left_out, step.part(0, 0.9), scored=left_out)
            first = first or fitted
            if len(fold):
                rows.append(fold)
                parts.append(learner.score(fold, fitted, step.part(0.9, 1)))
    if not first or not parts:
        return None
    method = Method.FOLDS if len(folds) > 1 else Method.HELD_OUT
    return Check(method, first, np.concatenate(rows), Outcomes.join(parts))
