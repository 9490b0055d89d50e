import numpy as np
import pytest
from scipy.stats import beta

from classifier.ml.answers import Answers
from classifier.ml.thresholds import (
    Sample,
    falls_short,
    find_threshold,
    tags_needed,
    tightened_threshold,
)


def slow_threshold(confidence, right, target):
    for cut in sorted(set(confidence[confidence >= 0.5])):
        good, bad = right[confidence >= cut].sum(), (~right[confidence >= cut]).sum()
        if good and beta.ppf(0.1, good, bad + 1) >= target:
            return cut
    return None


@pytest.mark.parametrize("seed", range(20))
def test_the_threshold_is_the_lowest_with_a_clopper_pearson_bound_on_target(seed):
    rng = np.random.default_rng(seed)
    confidence = rng.beta(5, 1, rng.integers(1, 600)).round(2)
    right, target = rng.random(len(confidence)) < confidence, rng.choice([0.8, 0.9, 0.95])
    sample = Sample.from_bytes(Sample.of(confidence, right).to_bytes())
    assert find_threshold(sample, target) == slow_threshold(confidence, right, target)


def test_the_target_is_met_in_most_samples():
    rng, met = np.random.default_rng(0), []
    for _ in range(300):
        confidence = rng.uniform(0.6, 1, 3000)
        threshold = find_threshold(Sample.of(confidence, rng.random(3000) < confidence), 0.95)
        met.append((threshold + 1) / 2 >= 0.95)
    assert np.mean(met) >= 0.85


@pytest.mark.parametrize("target", [0.8, 0.95, 0.99])
def test_with_too_few_tags_nothing_is_sure(target):
    count = tags_needed(target)
    assert find_threshold(Sample.of([0.9] * count, [True] * count), target) == 0.9
    assert find_threshold(Sample.of([0.9] * (count - 1), [True] * (count - 1)), target) is None
    assert find_threshold(Sample.from_bytes(Sample.of([], []).to_bytes()), target) is None


def test_doubted_answers_are_no_evidence():
    chosen = np.ones((100, 1), bool)
    answers = Answers(chosen * 1.0, chosen, np.ones(100), np.full(100, "unknown"))
    assert find_threshold(Sample.of_answers(answers, chosen), 0.9) is None


def test_chance_alone_does_not_tighten():
    assert not falls_short(100, 93, 0.95)
    assert falls_short(100, 91, 0.95)
    audited = Sample.of([0.99] * 60 + [0.8] * 40, [True] * 90 + [False] * 10)
    assert tightened_threshold(audited, 0.95) == 0.99
    assert tightened_threshold(Sample.of([0.9] * 50, [True, False] * 25), 0.95) is None
