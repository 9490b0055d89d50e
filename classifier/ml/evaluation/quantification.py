"""How many texts have each label, given a model's answers and the mistakes that it makes."""

import numpy as np

from classifier.ml.arrays import Array

_ROUNDS = 5
# Added to the right answers, so that a label with few held-out texts is taken at its word.
_BENEFIT = 2
# With so many held-out texts for each label, half of the correction is made.
_HALF_TRUSTED = 25


def corrected_counts(answered: Array, confusion: Array) -> Array:
    """[K] the expected number of texts of each label. It adds up to the number of answers.

    `answered[j]` texts were given label j, and `confusion[i, j]` held-out texts of label i were.
    EM moves the labels' shares p from the held-out ones towards the maximum of
    Σ_j answered[j] ln Σ_i p[i] P(j | i). It stops early, and is mixed with the plain counts:
    on news, the maximum itself magnifies the matrix's errors and is no better than no correction.
    """
    trust = confusion.sum() / (confusion.sum() + _HALF_TRUSTED * len(confusion))
    confusion = confusion + _BENEFIT * np.eye(len(confusion))
    rates, counts = confusion / confusion.sum(1, keepdims=True), confusion.sum(1)
    for _ in range(_ROUNDS):
        counts = counts * (rates @ (answered / np.maximum(counts @ rates, 1e-12)))
    return trust * counts + (1 - trust) * answered


def corrected_count(answered: int, texts: int, scores: dict[str, int], held_out: int) -> float:
    """For one label of several that a text may have. `scores` are the label's in a report."""
    right, missed = scores["right"], scores["support"] - scores["right"]
    wrong = scores["called"] - right
    confusion = np.array([[right, missed], [wrong, held_out - right - missed - wrong]])
    return float(corrected_counts(np.array([answered, texts - answered]), confusion)[0])
