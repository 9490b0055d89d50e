import numpy as np
import pytest
from scipy.stats import beta

from classifier.ml.answers import Answers
from classifier.ml.confidence.distribution_shift import shift_score
from classifier.ml.confidence.sequential_test import RISK, checks_needed
from classifier.ml.confidence.thresholds import (
    Sample,
    cross_validated,
    falls_short,
    find_threshold,
    tagging_threshold,
    tags_needed,
)
from tests.support.factories import news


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


def test_chance_alone_fails_no_audit():
    assert not falls_short(100, 93, 0.95)
    assert falls_short(100, 89, 0.95)


@pytest.mark.parametrize(("documents", "threshold"), [(44, None), (45, 0.9)])
def test_the_keywords_of_one_document_are_one_trial(documents, threshold):
    further = np.arange(10 * documents) % 10 > 0
    sample = Sample.of(np.full(len(further), 0.9), np.ones(len(further)), further)
    assert find_threshold(Sample.from_bytes(sample.to_bytes()), 0.95) == threshold


def test_an_outlook_is_not_flattered_by_the_choice_of_its_threshold():
    rng, picked, fair = np.random.default_rng(0), np.zeros(2), np.zeros(2)
    for _ in range(200):
        sample = Sample.of(rng.uniform(0.5, 1, 30), rng.random(30) < 0.74)
        picked += sample.above(tagging_threshold(sample, 0.75))
        fair += cross_validated(sample, 0.75).above(0)
    assert picked[1] / picked[0] > 0.9
    assert fair[1] / fair[0] == pytest.approx(0.74, abs=0.06)


@pytest.mark.parametrize(
    ("precision", "least", "most"), [(0.9, 0, 0.03), (0.95, 0, RISK), (0.99, 0.95, 1)]
)
def test_the_release_test_keeps_its_risk_when_asked_after_every_check(precision, least, most):
    runs = (np.random.default_rng(0).random((500, 300)) < precision).cumsum(1).tolist()
    passed = [any(not checks_needed(*pair, 0.95) for pair in enumerate(run, 1)) for run in runs]
    assert least <= np.mean(passed) <= most


def test_a_shift_shows_in_the_words_or_in_the_confidence():
    known = [text for text, label in news(450) if label != "汽车"]
    mixed = [text for text, _ in news(150, 1)]
    like = [text for text, label in news(150, 1) if label != "汽车"]
    sure = np.linspace(0.8, 1, 300)
    assert shift_score(known, sure, like, sure[::3]) < 1.3
    assert shift_score(known, sure, mixed, sure[::2]) > 5
    assert shift_score(known, sure, like, sure[::3] - 0.1) > 5
