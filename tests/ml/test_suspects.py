import numpy as np
import pytest
from scipy.special import softmax

from classifier.ml import TextClassifier
from classifier.ml.evaluation.label_errors import Tagged, find_suspects
from classifier.ml.evaluation.label_noise import estimate_noise
from classifier.ml.keywords import suspects as keyword_suspects
from tests.support.factories import TOPICS, news


@pytest.mark.parametrize("share", [0, 0.1, 0.2])
@pytest.mark.parametrize("label_count", [2, 6, 120])
def test_the_share_of_slips_is_recovered(share, label_count):
    rng = np.random.default_rng(0)
    chances = softmax(6 * rng.standard_normal((4000, label_count)), 1)
    given = (chances.cumsum(1) < rng.random((4000, 1))).sum(1)
    slipped = rng.random(4000) < share
    given[slipped] = (given[slipped] + rng.integers(1, label_count, slipped.sum())) % label_count
    noise = estimate_noise(chances, given)
    assert noise.share == pytest.approx(share, abs=0.025)
    if share:
        assert slipped[noise.log_odds > 0].mean() > 0.75


@pytest.mark.parametrize("recipe", ["auto", "bayes-jieba"])
def test_many_slips_are_found_and_a_lone_label_or_an_empty_text_does_no_harm(recipe):
    texts, true = map(list, zip(*news(400), ("熊猫，竹子", "动物"), ("", "体育"), strict=True))
    names = list(TOPICS)
    given = [names[(names.index(name) + 1) % 3] for name in true[:40]] + true[40:]
    tagged = Tagged(texts, given, np.arange(len(texts)))
    model = tagged.fit(TextClassifier(recipe), bool)
    found = find_suspects(model, tagged, tagged.out_of_fold(model, bool), 1000, bool)
    first = found.rows[:41] < 40
    assert first.sum() == 40
    assert found.disputed[:41][first].all()
    suggested = model.classes_[found.suggested[:41][first].argmax(1)]
    assert suggested.tolist() == [true[row] for row in found.rows[:41][first]]
    assert len(found.rows) == len(texts) - 1


def test_another_texts_keywords_rank_above_a_good_list_that_lacks_one():
    given = [["NBA", "骑士"], ["草书", "狂草"]]
    offered = [{"NBA": 0.6, "骑士": 0.5, "詹姆斯": 0.95}, {"陈冠希": 0.8}]
    assert keyword_suspects.find_suspects(given, offered, 2) == [
        (1, ["草书", "狂草", "陈冠希"], True),
        (0, ["NBA", "骑士", "詹姆斯"], True),
    ]
