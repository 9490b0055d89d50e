"""The tags most likely wrong, from out-of-fold answers."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classifier.ml.answers import EMPTY, Answers


class Ranking(NamedTuple):
    """m of the answered texts, the likeliest to be wrongly tagged first."""

    rows: NDArray[Any]  # [m]
    suggested: NDArray[Any]  # [m, K] bool: the likeliest labels other than those it has
    disputed: NDArray[Any]  # [m] bool: the model would have tagged it otherwise


def rank_suspects(answers: Answers, truth: NDArray[Any], multi_label: bool, most: int) -> Ranking:
    """Rank by the probability that the model gives to a text's own tags, [n, K] bool."""
    if multi_label:
        belief = np.where(truth, answers.probabilities, 1 - answers.probabilities).prod(1)
    else:
        belief = (answers.probabilities * truth).sum(1)
    rows = np.argsort(belief, kind="stable")
    rows = rows[answers.doubts[rows] != EMPTY][:most]
    probabilities, chosen, truth = answers.probabilities[rows], answers.chosen[rows], truth[rows]
    disputed = (chosen != truth).any(1)
    runner_up = np.eye(truth.shape[1], dtype=bool)[np.where(truth, -1, probabilities).argmax(1)]
    if multi_label:
        runner_up |= truth
    return Ranking(rows, np.where(disputed[:, None], chosen, runner_up), disputed)
