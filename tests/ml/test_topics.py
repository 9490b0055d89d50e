import random

import numpy as np
import pytest

from classifier.ml.protocol import Settings
from classifier.ml.topics.model import TopicModel
from tests.support.factories import TOPICS, news


def made_up(groups, size, shared=0.7):
    """Texts in a language that the lexicon does not know, and the group of each."""
    rng = random.Random(0)
    words = [["".join(rng.choices("бвгджзклмн", k=7)) for _ in range(25)] for _ in range(groups)]
    truth = [number % groups for number in range(groups * size)]
    return [
        " ".join(
            rng.choice(words[g] if rng.random() < shared else rng.choice(words)) for _ in range(8)
        )
        for g in truth
    ], truth


def purity(found, truth):
    table = np.zeros((max(found) + 1, max(truth) + 1))
    np.add.at(table, (found, truth), 1)
    return min(table.max(0).sum(), table.max(1).sum()) / len(truth)


def test_topics_are_found_named_and_given_to_new_texts():
    texts, labels = zip(*news(150), strict=True)
    model = TopicModel(texts)
    assert [model.topics[number].name for number in model.topic_of] == list(labels)
    for topic in model.topics:
        assert set(topic.words[:5]) <= set(TOPICS[topic.name].split())
        assert {labels[place] for place in topic.typical} == {topic.name}
    texts, labels = zip(*news(30, seed=1), strict=True)
    assert [model.topics[number].name for number in model.predict(texts)] == list(labels)


def test_the_number_of_topics_is_found_without_the_lexicon():
    texts, truth = made_up(6, 80)
    model = TopicModel(texts)
    assert len(model.topics) == 6
    assert purity(model.topic_of, truth) > 0.95
    assert all(topic.name == ", ".join(topic.words[:3]) for topic in model.topics)


def test_sentence_vectors_mend_what_words_leave_unclear():
    texts, truth = made_up(3, 150, shared=0.45)
    vectors = np.random.default_rng(0).normal(np.eye(16)[truth], 0.3)
    alone, helped = (TopicModel(texts, 3, vectors=given).topic_of for given in (None, vectors))
    assert purity(helped, truth) > purity(alone, truth) + 0.03


def test_five_headlines_that_share_no_word():
    texts = [
        "Striker scores twice in the cup final",
        "Shares rise as investors cheer profits",
        "Coach praises his goalkeeper",
        "Stocks slide on Wall Street",
        "Champions win another league match",
    ]
    first, second, *rest = TopicModel(texts).topic_of
    assert first != second and rest == [first, second, first]


@pytest.mark.parametrize("count", [None, 1, 3, 40])
@pytest.mark.parametrize(
    "texts", [[""], ["", "!!", " "], ["同一条"] * 9, list("abcde"), [text for text, _ in news(45)]]
)
def test_every_topic_has_a_text_and_a_name_of_its_own(texts, count):
    model = TopicModel(texts, count)
    wanted = min(count, len(set(texts))) if count else len(model.topics)
    assert set(model.topic_of) == set(range(wanted))
    assert len({topic.name for topic in model.topics} - {""}) == wanted


def test_muted_words_describe_no_topic():
    model = TopicModel([text for text, _ in news(90)], 3, Settings(muted_words=("球队",)))
    words = {word for topic in model.topics for word in topic.words}
    assert "比赛" in words and "球队" not in words
