import random

import numpy as np
import pytest

from classifier.ml.evaluation.quantification import corrected_counts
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
    answered = true @ rates
    corrected = corrected_counts(answered, 1000 * rates)
    assert abs(corrected - true).sum() < abs(answered - true).sum() / 2
    assert corrected.sum() == pytest.approx(10_000)
    assert corrected_counts(answered, np.zeros((4, 4))) == pytest.approx(answered)
