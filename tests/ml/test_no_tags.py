import io
import random

import numpy as np
import pytest

from classifier.errors import UserError
from classifier.ml import TextClassifier
from classifier.ml.protocol import LabelHint
from classifier.ml.recipes import self_training
from classifier.ml.text import lexicon
from tests.ml.topics import topic_texts
from tests.support.shared import read_corpus

WORDS = {
    "Sport": "coach 联赛",
    "财经": "profit 亿元",
    "Health": "patients 医院",
    "天气": "storm 气温",
}
NAMES = dict.fromkeys(WORDS, "")


def news(count, seed):
    """Made-up texts, of which one in three has a word that the lexicon knows."""
    rng, names = random.Random(seed), dict(zip("ABCD", WORDS, strict=True))
    texts, topics = topic_texts(count, seed)
    labels = [names[topic] for topic in topics]
    known = [rng.choice([*WORDS[label].split(), "", "", "", ""]) for label in labels]
    return [f"{word} {text}" for word, text in zip(known, texts, strict=True)], labels


UNTAGGED, TEST = news(1200, 1)[0], news(400, 2)


@pytest.mark.parametrize(
    ("name", "topics"),
    [
        ("Sci/Tech", ["science and technology"]),
        ("WORLD NEWS", ["world"]),
        ("U.S. News", ["us"]),
        ("体育新闻", ["sport"]),
        ("財經頻道", ["economy, business and finance"]),
        ("ＩＴ", ["technology"]),
        ("Arts & Culture", ["culture"]),
        ("news_car", ["cars"]),
        ("Celebrities", ["celebrity"]),
        ("Health & Science", ["health", "science"]),
        ("国际军事", ["world", "military"]),
        ("Black Friday", []),
        ("Things we like in art", []),
        ("新闻", []),
        ("", []),
    ],
)
def test_a_name_finds_its_topics(name, topics):
    assert [topic.names[0] for topic in lexicon.find_topics(name)] == topics


def test_every_name_in_the_lexicon_finds_its_own_topic_with_both_languages():
    for topic in lexicon.all_topics():
        assert [name for name in topic.names if lexicon.find_topics(name) != (topic,)] == []
        assert {name.isascii() for name in topic.names} == {True, False}
        assert all(word.isascii() for word in topic.english)
        assert not all(word.isascii() for word in topic.chinese)


def test_a_broad_topic_leaves_a_part_to_the_label_that_is_named_for_it():
    assert "涨停" in lexicon.topic_words(["财经"])[0]
    finance, stocks = lexicon.topic_words(["财经", "股票"])
    assert "涨停" in stocks
    assert "涨停" not in finance


def test_names_and_untagged_texts_are_enough_but_give_no_confidence():
    TextClassifier().fit([], [], UNTAGGED, NAMES).save(file := io.BytesIO())
    file.seek(0)
    model = TextClassifier.load(file)
    assert model.score(*TEST) > 0.95
    answers = model.answer(TEST[0])
    assert answers.confidence.max() < 0.65
    assert np.mean(answers.doubts == "") > 0.95


def test_descriptions_stand_in_for_names_that_are_no_topic():
    hints = {"A": "a1, a2 and a3", "B": "b1 b2 b3", "C": "c1\nc2\nc3", "D": "d1、d2、d3"}
    model = TextClassifier().fit([], [], topic_texts(1200, 1)[0], hints)
    assert model.score(*topic_texts(400, 2)) > 0.95


def test_given_words_take_the_place_of_the_lexicons():
    swapped = {"Sport": LabelHint("", ["storm", "气温"]), "天气": LabelHint("", ["coach", "联赛"])}
    model = TextClassifier().fit([], [], UNTAGGED, NAMES | swapped)
    assert list(model.predict(["coach a1", "storm d1"])) == ["天气", "Sport"]


def test_a_few_tags_overrule_misleading_names():
    other = dict(zip(WORDS, np.roll(list(WORDS), 1).tolist(), strict=True))
    texts, labels = news(40, 3)
    model = TextClassifier().fit(texts, [other[label] for label in labels], UNTAGGED, NAMES)
    assert model.score(TEST[0], [other[label] for label in TEST[1]]) > 0.95


@pytest.mark.parametrize("count", [1, 8, 800])
def test_a_label_with_no_tag_is_still_suggested(count):
    tagged = [pair for pair in zip(*news(count, 3), strict=True) if pair[1] != "天气"]
    model = TextClassifier().fit(*zip(*tagged, strict=True), UNTAGGED, NAMES)
    assert model.score(*TEST) > 0.93


def test_labels_that_no_text_has_take_few_texts():
    hints = NAMES | dict.fromkeys(["宗教", "Travel", "Other"], "")
    assert TextClassifier().fit(*news(40, 3), UNTAGGED, hints).score(*TEST) > 0.95


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("untagged", [["x"], ["\u200b"], ["coach"] * 9, ["甲", "乙"], UNTAGGED[:3]])
def test_a_tiny_archive_leaves_the_answers_to_the_lexicon(untagged):
    model = TextClassifier().fit([], [], untagged, NAMES)
    assert np.isfinite(model.predict_proba(["", "x"])).all()
    texts = ["Doctors at the hospital treat cancer patients", "气象台预报暴雨和台风"]
    assert list(model.predict(texts)) == ["Health", "天气"]


@pytest.mark.parametrize(
    ("recipe", "untagged", "hints", "message"),
    [
        ("auto", [" "], NAMES, "no texts"),
        ("auto", UNTAGGED, {"Sport": ""}, "names of at least two labels"),
        ("linear", UNTAGGED, NAMES, "the recipe auto"),
    ],
)
def test_what_cannot_be_learnt_is_refused(recipe, untagged, hints, message):
    with pytest.raises(UserError, match=message):
        TextClassifier(recipe).fit([], [], untagged, hints)


def test_self_training_keeps_what_was_spread(monkeypatch):
    monkeypatch.setattr(self_training, "_LONG_TEXT", 0)
    shares = []
    model = TextClassifier().fit([], [], UNTAGGED, NAMES, progress=shares.append)
    assert model.score(*TEST) > 0.95
    assert shares == sorted(shares)
    assert len(shares) > self_training._STEPS


@pytest.mark.parametrize(("name", "least"), [("thucnews_titles", 0.72), ("ag_news_7600", 0.84)])
def test_no_tags_on_real_news(name, least):
    texts, labels = read_corpus(name, "train")
    model = TextClassifier().fit([], [], texts, dict.fromkeys(labels, ""))
    assert model.score(*read_corpus(name, "test")) > least


@pytest.mark.parametrize("tags", [0, 100])
def test_a_broad_label_does_not_swallow_a_narrow_one_with_editors_words(tags):
    texts, labels = news(1200, 1)
    narrow = [f"wicket {text}" for text in topic_texts(40, 3, "A")[0]]
    hints = NAMES | {"Overs": LabelHint("", ["wicket"])}
    model = TextClassifier().fit(texts[:tags], labels[:tags], texts[tags:] + narrow, hints)
    assert np.sum(model.predict(narrow) == "Overs") >= 15
    assert model.score(*TEST) > 0.95


def only(labels, *kept):
    return [[label] if label in kept else [] for label in labels]


def test_several_labels_from_names_need_evidence():
    texts, _ = news(600, seed=1)
    names = dict.fromkeys(["Sport", "Health"], "")
    model = TextClassifier().fit([], [], texts, names, multi_label=True)
    said = model.predict(["coach 联赛", "coach 联赛 patients 医院", "profit 亿元 b1 b2"])
    assert list(map(set, said)) == [{"Sport"}, {"Sport", "Health"}, set()]
    assert model.answer(texts).confidence.max() <= 0.5
    texts, labels = news(400, seed=2)
    given = [
        label in own
        for label, said in zip(labels, model.predict(texts), strict=True)
        for own in said
    ]
    assert len(given) > 60
    assert np.mean(given) > 0.95


@pytest.mark.parametrize("recipe", ["auto", "linear"])
def test_empty_sets_teach_the_answer_none(recipe):
    texts, labels = topic_texts(600, seed=1)
    saved = io.BytesIO()
    TextClassifier(recipe).fit(texts, only(labels, "A", "B")).save(saved)
    model, (texts, labels) = TextClassifier.load(saved), topic_texts(400, seed=2)
    right = model.score(texts, only(labels, "A", "B"))
    assert right > 0.9
    answers = model.answer(texts)
    assert answers.confidence.mean() == pytest.approx(right, abs=0.06)
    assert not answers.may_be_sure[~answers.chosen.any(1)].any()
    # A retired label's text gets no other label in its place.
    of_a = model.answer([texts[0], texts[2]], [-1, 0])
    assert (of_a.chosen.any(), of_a.doubts.tolist()) == (False, ["retired", ""])


@pytest.mark.parametrize("empty_sets", [0, 1])
def test_tags_that_nearly_all_have_a_label_keep_the_likeliest(empty_sets):
    texts, labels = topic_texts(400, seed=1)
    sets = [[]] * empty_sets + only(labels, *"ABCD")[empty_sets:]
    assert all(TextClassifier().fit(texts, sets).predict(topic_texts(400, seed=2)[0]))


def test_a_name_alone_finds_the_long_texts_that_are_about_it():
    rng = random.Random(0)
    texts = [" ".join(f"w{rng.randrange(3000)}" for _ in range(900)) for _ in range(200)]
    texts[:20] = [text + " zeppelin" * 3 for text in texts[:20]]
    names = dict.fromkeys(["Zeppelin", "Sport"], "")
    model = TextClassifier().fit([], [], texts, names, multi_label=True)
    assert model.predict(texts) == [["Zeppelin"]] * 20 + [[]] * 180
