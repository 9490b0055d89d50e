import numpy as np
import pytest

from classifier.ml.active_learning import order_untagged
from classifier.ml.answers import Answers
from tests.ml.topics import TOPICS, topic_texts


def answers_of(probabilities, doubts=None):
    probabilities = np.array(probabilities)
    chosen = probabilities >= probabilities.max(1, keepdims=True).clip(max=0.5)
    doubts = np.array(doubts or [""] * len(chosen))
    return Answers(probabilities, chosen, probabilities.max(1), doubts)


@pytest.mark.parametrize("seed", range(5))
def test_with_no_model_the_first_texts_cover_the_topics(seed):
    stories = [" ".join(f"{topic}{i}" for i in range(12)) for topic in "abcdefgh"]
    texts = [f"{story} n{i}x{j}" for j, story in enumerate(stories) for i in range(5 + 9 * j)]
    first = order_untagged(texts, None, 8, seed)
    assert {texts[row][0] for row in first} == set("abcdefgh")


@pytest.mark.parametrize(
    ("sure", "unsure"), [([0.99, 0.01], [0.55, 0.45]), ([0.99, 0.98, 0.01], [0.99, 0.45, 0.01])]
)
def test_texts_that_the_model_is_unsure_of_come_first(sure, unsure):
    texts, labels = topic_texts(3000, seed=0)
    answers = answers_of([unsure if label == TOPICS[0] else sure for label in labels])
    assert {labels[row] for row in order_untagged(texts, answers, 20, 0)} == {TOPICS[0]}


def test_reprints_and_empty_texts_wait():
    texts = [*topic_texts(200, seed=0)[0], *["the very same story"] * 50, *[""] * 50]
    answers = answers_of([[0.6, 0.4]] * 300, [""] * 250 + ["empty"] * 50)
    for given in (answers, None):
        first = [texts[row] for row in order_untagged(texts, given, 60, 0)]
        assert first.count("the very same story") == 1 and "" not in first


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("size", "count"), [(0, 5), (1, 1), (3, 9), (9, 0), (1600, 1550)])
def test_it_gives_as_many_distinct_texts_as_it_can(size, count):
    for texts in (topic_texts(size, seed=0)[0], [""] * size):
        order = order_untagged(texts, None, count, 7)
        assert len(set(order)) == len(order) == min(size, count)
        assert set(order) <= set(range(size))
        assert order == order_untagged(texts, None, count, 7)
