"""Confidence, doubts, several labels per text, and merged or retired labels."""

import numpy as np
import pytest

from classifier.ml import TextClassifier
from classifier.ml.evaluation.metrics import calibration_error
from tests.ml.samples import news, noisy
from tests.support.shared import read_corpus

FRENCH = "Le gouvernement a présenté mercredi son projet de loi sur les retraites aux syndicats."
GERMAN = "Die Mannschaft hat am Samstag das Spiel in München mit zwei Toren gewonnen."
JAPANESE = "政府は水曜日、新しい経済対策を発表しました。"
ENGLISH = "The government presented its pension bill to the unions on Wednesday."
CHINESE = "政府周三向工会提交了养老金法案"


@pytest.fixture(scope="module")
def model():
    return TextClassifier().fit(*news())


def mixed(count, seed):
    """Texts that join one or two topics, and their lists of labels."""
    first, second = (noisy(count, [8, 4, 2, 1], seed + n, clarity=0.55) for n in (0, 100))
    lengths = 1 + (np.arange(count) % 3 == 0)
    rows = list(zip(first[0], second[0], first[1], second[1], lengths, strict=True))
    return [" ".join(r[: r[4]]) for r in rows], [sorted(set(r[2 : 2 + r[4]])) for r in rows]


def test_confidence_is_the_chance_of_being_right():
    model = TextClassifier().fit(*noisy(2000, [4, 2, 1, 1]))
    texts, labels = noisy(5000, [4, 2, 1, 1], seed=1)
    answers = model.answer(texts)
    right = answers.chosen.argmax(1) == labels
    assert 0.5 < right.mean() < 0.9
    assert calibration_error(answers.confidence, right) < 0.03
    assert (answers.chosen.argmax(1) == model.predict(texts)).all()


def test_several_labels_per_text():
    model = TextClassifier().fit(*mixed(2000, 0))
    texts, labels = mixed(4000, 1)
    answers, predicted = model.answer(texts), model.predict(texts)
    right = np.array([sorted(a) == b for a, b in zip(predicted, labels, strict=True)])
    assert model.multi_label_ and model.score(texts, labels) == right.mean() > 0.7
    assert {1, 2} <= set(map(len, predicted))
    assert [item[0] for item in predicted] == answers.probabilities.argmax(1).tolist()
    assert calibration_error(answers.confidence, right) < 0.04
    assert [len(item) for item in model.predict(["", "unheard of"])] == [0, 1]


def test_unfamiliar_texts_are_doubted(model):
    texts = ["球队获得联赛冠军", " \n\u200b", ENGLISH, JAPANESE, "魑魅魍魉饕餮", "球", "？？ 123"]
    answers = model.answer(texts)
    assert answers.doubts.tolist() == ["", "empty", "language", "language", *["unknown"] * 3]
    assert answers.chosen.sum(1).tolist() == [1, 0, 1, 1, 1, 1, 1]
    assert answers.confidence[1] == 0


def test_a_project_in_two_scripts_doubts_neither():
    (chinese, names), (latin, numbers) = news(), noisy(30, [1, 1])
    model = TextClassifier().fit(chinese + latin, names + [str(number) for number in numbers])
    assert not model.answer([chinese[0], latin[0]]).doubts.any()


@pytest.mark.parametrize(
    ("corpus", "own", "foreign"),
    [
        ("ag_news_7600", ENGLISH, [FRENCH, GERMAN, JAPANESE, CHINESE]),
        ("thucnews_titles", CHINESE, [FRENCH, ENGLISH, JAPANESE]),
    ],
)
def test_other_languages_are_doubted_by_real_models(corpus, own, foreign):
    model = TextClassifier("linear").fit(*read_corpus(corpus, "train"))
    assert (model.answer([own, *foreign]).doubts != "").tolist() == [False] + [True] * len(foreign)


def zipf_texts(count, length, seed, shift=0, clues=0.2):
    """Texts of common and rare words. Another `shift` makes other known words the common ones."""
    random, labels = np.random.default_rng(seed), np.arange(count) % 3
    words = (random.zipf(1.3, (count, length)) + shift) % 400
    words = np.where(
        random.random(words.shape) < clues, 400 + words % 9 * 3 + labels[:, None], words
    )
    return [" ".join(f"w{word}" for word in row) for row in words], labels


@pytest.mark.parametrize("recipe", ["auto", "bayes-jieba"])
def test_known_words_do_not_make_another_kind_of_text_familiar(recipe):
    far, _ = zipf_texts(200, 80, 1, shift=200)
    # Not even if such texts wait, untagged, in the same project.
    model = TextClassifier(recipe).fit(*zipf_texts(600, 80, 0), untagged=far)
    assert (model.answer(zipf_texts(300, 80, 2)[0]).doubts != "").mean() < 0.03
    assert (model.answer(far).doubts == "unlike").mean() > 0.9
    assert (model.answer(zipf_texts(200, 80, 3, clues=0)[0]).doubts != "").mean() > 0.9


def test_merged_labels_add_up(model):
    texts = ["球队股票", "轿车油耗"]
    plain, merged = model.predict_proba(texts), model.answer(texts, [2, 0, 2])
    assert merged.probabilities[:, 2] == pytest.approx(plain[:, 0] + plain[:, 2])
    assert merged.chosen.tolist() == [[False, False, True], [True, False, False]]
    assert merged.confidence == pytest.approx(merged.probabilities.max(1))


@pytest.mark.parametrize("several", [False, True])
def test_a_retired_labels_text_gets_no_confident_answer(several):
    texts, labels = news()
    model = TextClassifier().fit(texts, [[label] for label in labels] if several else labels)
    answers = model.answer(["轿车油耗试驾", "球队冠军进球"], [0, -1, 1])
    assert answers.confidence[0] < 0.2 and answers.confidence[1] > 0.8
    assert answers.doubts.tolist() == ["retired", ""]
    assert model.answer(["轿车"], [-1, -1, -1]).confidence.tolist() == [0]
