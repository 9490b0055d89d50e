import random

import numpy as np
import pytest

from classifier.ml.evaluation.quantification import Strata, estimated_counts
from classifier.ml.topics.rising import rising_groups

USUAL = [
    "council",
    "school",
    "budget",
    "football",
    "weather",
    "market",
    "film",
    "court",
    "traffic",
    "museum",
]


def usual(count, seed):
    rng = random.Random(seed)
    return [f"{' '.join(rng.sample(USUAL, 3))} {seed} {number}" for number in range(count)]


def test_words_of_one_story_are_one_group_and_dates_and_reprints_do_not_rise():
    virus = [f"The Virus: {'lockdown' * (n % 2)} in March, day {n}" for n in range(30)]
    city = [f"{n}: Hong Kong {USUAL[n % 10]}" for n in range(12)]
    groups = rising_groups(usual(200, 1) + virus + city + ["one wire story"] * 40, usual(200, 2))
    assert [set(group.words) for group in groups] == [{"Virus", "day", "lockdown"}, {"Hong Kong"}]
    assert rising_groups(virus, []) == []


@pytest.mark.parametrize("seed", range(5))
def test_chance_alone_makes_nothing_rise(seed):
    assert rising_groups(usual(100, seed), usual(100, seed + 10)) == []


@pytest.mark.parametrize("seed", range(5))
def test_corrected_counts_undo_known_mistakes(seed):
    rng = np.random.default_rng(seed)
    rates = 0.6 * np.eye(4) + 0.4 * rng.dirichlet(np.ones(4), 4)
    true = 10_000 * rng.dirichlet(np.full(4, 3))
    answered = rng.multinomial(10_000, true @ rates / 10_000)
    strata = Strata(np.arange(4), answered, np.full(4, 0.8), np.zeros((4, 4)))
    corrected, _ = estimated_counts(strata, 1000 * rates)
    assert abs(corrected - true).sum() < abs(answered - true).sum() * 0.8
    assert corrected.sum() == pytest.approx(10_000)
    assert estimated_counts(strata, np.zeros((4, 4)))[0] == pytest.approx(answered)


def test_checks_find_a_label_that_the_model_never_gives_and_the_margin_holds():
    rng, size, held = np.random.default_rng(0), np.array([6000, 4000]), 0
    shares, confusion = np.array([[0.7, 0.1, 0.2], [0.1, 0.6, 0.3]]), np.diag([100.0, 100, 0])
    for _ in range(200):
        strata = Strata(np.arange(2), size, np.full(2, 0.9), rng.multinomial(300, shares))
        counts, variances = estimated_counts(strata, confusion)
        margin = 1.96 * variances[2] ** 0.5
        held += abs(counts[2] - rng.multinomial(size, shares)[:, 2].sum()) < margin < 400
    assert 180 <= held < 200
