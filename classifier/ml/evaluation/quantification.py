"""How many texts have each label, given a model's answers and the mistakes that it makes."""

import numpy as np

from classifier.ml.arrays import Array

_ROUNDS = 100
# The prior weighs as much as so many texts for each label.
_PRIOR_TEXTS = 2


def corrected_counts(answered: Array, confusion: Array) -> Array:
    """[K] the expected number of texts of each label. It adds up to the number of answers.

    `answered[j]` texts were given label j, and `confusion[i, j]` held-out texts of label i were.
    The labels' shares p maximise Σ_j answered[j] ln Σ_i p[i] P(j | i), by EM. A prior holds them
    near the held-out shares where the answers are few or say little.
    """
    # Half a right answer, so that a label that the held-out texts lack is taken at its word.
    confusion = confusion + np.eye(len(confusion)) / 2
    rates = confusion / confusion.sum(1, keepdims=True)
    shares = prior = confusion.sum(1) / confusion.sum()
    for _ in range(_ROUNDS):
        counts = shares * (rates @ (answered / (shares @ rates)))
        shares = counts + _PRIOR_TEXTS * len(prior) * prior
        shares = shares / shares.sum()
    return counts


def corrected_count(answered: int, texts: int, scores: dict[str, int], held_out: int) -> float:
    """For one label of several that a text may have. `scores` are the label's in a report."""
    right, missed = scores["right"], scores["support"] - scores["right"]
    wrong = scores["called"] - right
    confusion = np.array([[right, missed], [wrong, held_out - right - missed - wrong]])
    return float(corrected_counts(np.array([answered, texts - answered]), confusion)[0])
