"""Ranking the suspect tags of a project that no training has checked."""

from functools import partial
from typing import Any

import numpy as np

from classifier.jobs.runner import Progress
from classifier.models import Field
from classifier.versions.keywords.drafts import KeywordLearner
from classifier.versions.training.drafts import cross_checked
from classifier.versions.training.fitting import Learner, new_classifier
from classifier.versions.training.job import require_two_labels
from classifier.versions.training.project_data import read_project_data


def fresh_ranking(field: Field, progress: Progress) -> list[Any]:
    """As a training would rank them, but no version is made."""
    project_data = read_project_data(field, progress.part(0, 0.1))
    if field.takes_keywords:
        return KeywordLearner(project_data).fit_all(progress.part(0.1, 1))[1].ranking
    require_two_labels(project_data)
    learner = Learner.prepare(project_data, partial(new_classifier, field), progress.part(0.1, 0.2))
    fitted = learner.fit(np.ones(len(project_data.tagged), bool), progress.part(0.2, 0.6))
    return cross_checked(learner, fitted, progress.part(0.6, 1)).ranking
