"""Ranking the suspect tags of a project that no training has checked."""

from functools import partial
from typing import Any

import numpy as np

from classifier.models import Project
from classifier.services.review.drafts import cross_checked
from classifier.services.review.fitting import Learner
from classifier.services.review.material import read_material
from classifier.services.review.training import require_two_labels
from classifier.services.running import Progress
from classifier.services.training import new_classifier


def fresh_ranking(project: Project, progress: Progress) -> list[Any]:
    """As a training would rank them, but no version is made."""
    material = read_material(project, progress.part(0, 0.1))
    require_two_labels(material)
    learner = Learner.prepare(material, partial(new_classifier, project), progress.part(0.1, 0.2))
    fitted = learner.fit(np.ones(len(material.tagged), bool), progress.part(0.2, 0.6))
    return cross_checked(learner, fitted, progress.part(0.6, 1)).ranking
