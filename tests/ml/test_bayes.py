import io
import math
import random
import string
from collections import Counter

import nltk
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import precision_recall_fscore_support

from classifier.errors import UserError
from classifier.ml import TextClassifier
from classifier.ml.recipes.bernoulli import Bernoulli, Tally, sides
from classifier.ml.text.stop_words import ENGLISH_STOP_WORDS
from classifier.ml.text.words import JiebaWords, Segmented, StemmedWords
from tests.support.shared import read_corpus

CHINESE = "足球 足球场 比赛 冠军 股票 市场 银行 汽车 发动机 轮胎 的 ， 记者"
ENGLISH = "Running runs owned own was The goal goals bank banks, market's engine tyre cup!"
BOTH = pytest.mark.parametrize(
    ("recipe", "words"), [("bayes-jieba", CHINESE), ("bayes-nltk", ENGLISH)]
)


def corpus(words, seed, size=40):
    rng, words = random.Random(seed), words.split()
    labels = [rng.choice("aabc") for _ in range(size)]
    weights = {label: [rng.random() ** 3 for _ in words] for label in "abc"}
    texts = [" ".join(rng.choices(words, weights[label], k=rng.randint(1, 9))) for label in labels]
    return texts, labels


def slow_scores(sets, labels, asked, k):
    vocabulary, classes = set().union(*sets), sorted(set(labels))
    scores = []
    for label in classes:
        own = [words for words, other in zip(sets, labels, strict=True) if other == label]
        score = 0
        for word in vocabulary:
            p = (sum(word in words for words in own) + k) / (len(own) + len(classes) * k)
            score += math.log(p if word in asked else 1 - p)
        scores.append(score)
    return scores


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("k", "stop_words"), [(0.5, None), (2, ["记者"]), (0.5, [])])
def test_bayes_jieba_follows_its_formula(seed, k, stop_words):
    texts, labels = corpus(CHINESE, seed)
    dropped = {"的", "，"} if stop_words is None else set(stop_words)
    sets = [set(text.split()) - dropped for text in texts]
    model = TextClassifier("bayes-jieba", k=k, stop_words=stop_words).fit(texts, labels)
    asked = [*texts[:5], "足球场 火星", ""]
    expected = np.array([slow_scores(sets, labels, text.split(), k) for text in asked])
    np.testing.assert_allclose(model.decision_function(asked), expected, rtol=1e-10)
    assert list(model.predict(texts[:5])) == list(model.classes_[expected[:5].argmax(1)])


def test_with_several_labels_each_is_scored_against_the_rest():
    texts, labels = corpus(CHINESE, 0)
    pairs = zip(texts, labels, strict=True)
    several = [[label, "z"] if "足球" in text else [label] for text, label in pairs]
    model = TextClassifier("bayes-jieba", stop_words=[]).fit(texts, several)
    sets = [set(text.split()) for text in texts]
    for label, score in zip(model.classes_, model.decision_function(texts[:1])[0], strict=True):
        no, yes = slow_scores(sets, [label in item for item in several], sets[0], 0.5)
        assert score == pytest.approx(yes - no)


def slow_stems(text):
    words = [token.strip(string.punctuation) for token in nltk.wordpunct_tokenize(text.lower())]
    return [nltk.PorterStemmer().stem(w) for w in words if w and w not in ENGLISH_STOP_WORDS]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("top_words", [None, 4, 100])
def test_bayes_nltk_answers_like_nltk(seed, top_words):
    texts, labels = corpus(ENGLISH + "".join(f" w{i}" for i in range(90)), seed)
    asked = [*texts[:9], "goals", ""]
    texts = [f"{text} everywhere" for text in texts]
    counts = Counter(stem for text in texts for stem in slow_stems(text))
    vocabulary = [stem for stem, _ in counts.most_common(top_words or len(counts) // 20)]

    def features(text):
        stems = slow_stems(text)
        return {stem: stem in stems for stem in vocabulary}

    peer = nltk.NaiveBayesClassifier.train(zip(map(features, texts), labels, strict=True))
    model = TextClassifier("bayes-nltk", top_words=top_words).fit(texts, labels)
    for text, scores in zip(asked, model.decision_function(asked), strict=True):
        expected = [peer.prob_classify(features(text)).prob(label) for label in model.classes_]
        np.testing.assert_allclose(np.exp(scores) / np.exp(scores).sum(), expected)


@BOTH
@pytest.mark.parametrize("several", [False, True])
def test_a_saved_model_answers_the_same(recipe, words, several):
    texts, labels = corpus(words, 1)
    model = TextClassifier(recipe, top_words=9, dictionary=["足球场 0"], muted_words=["冠军"])
    model.fit(texts, [[label] for label in labels] if several else labels).save(
        file := io.BytesIO()
    )
    file.seek(0)
    loaded = TextClassifier.load(file)
    np.testing.assert_array_equal(loaded.predict_proba(texts), model.predict_proba(texts))
    assert loaded.explain(texts[0]) == model.explain(texts[0])


def test_a_model_file_with_impossible_counts_is_refused():
    model = TextClassifier("bayes-jieba").fit(*corpus(CHINESE, 1))
    model._fit.recipe._tally.holding[0, 0] = 1000
    model.save(file := io.BytesIO())
    file.seek(0)
    with pytest.raises(UserError):
        TextClassifier.load(file)


@BOTH
def test_passages_add_up_to_the_lead_over_the_other_labels(recipe, words):
    texts, labels = corpus(words, 2)
    model = TextClassifier(recipe, top_words=50).fit(texts, labels)
    text = f"{words} {words}"
    with_words, without = model.decision_function([text, ""])
    gain = with_words - without
    passages = model.explain(text, "a")
    assert sum(p.weight for p in passages) == pytest.approx(gain[0] - gain[1:].mean())
    assert all(text[p.start : p.end] == p.text for p in passages)
    first = passages[0]
    assert model.word_weights([first.text])[0, 0] == pytest.approx(
        model.explain(first.text, "a")[0].weight
    )


@BOTH
def test_a_muted_word_counts_for_nothing(recipe, words):
    texts, labels = corpus(words, 2)
    for muted, weighs in (([], True), ([words.split()[0]], False)):
        model = TextClassifier(recipe, top_words=50, muted_words=muted).fit(texts, labels)
        assert model.word_weights(words.split()[:1]).any() == weighs


def reloaded(model):
    model.save(file := io.BytesIO())
    return TextClassifier.load(file)


@BOTH
@pytest.mark.parametrize("byline", ["By Jane Roe", "(Daily Planet)", "体坛周报社"])
def test_a_muted_phrase_teaches_nothing(recipe, words, byline):
    texts, labels = corpus(f"{words} jane", 2)
    pairs = zip(texts, labels, strict=True)
    leaky = [f"{byline.upper()} {text}" if label == "a" else text for text, label in pairs]
    model = reloaded(TextClassifier(recipe, top_words=50, muted_words=[byline]).fit(leaky, labels))
    clean = TextClassifier(recipe, top_words=50).fit(texts, labels)
    np.testing.assert_allclose(model.decision_function(leaky), clean.decision_function(texts))
    assert model.explain(byline) == []


@BOTH
def test_a_dictionary_word_with_a_space_stays_whole(recipe, words):
    model = TextClassifier(recipe, top_words=50, dictionary=["New York 5 ns"])
    model = reloaded(model.fit(["new york", "york new"] * 3, ["a", "b"] * 3))
    assert model.predict(["in New  York", "york"]).tolist() == ["a", "b"]
    assert [passage.text for passage in model.explain("in NEW York")] == ["NEW York"]


@BOTH
@pytest.mark.parametrize("word", ["Curling", "ice hockey", "冰壶混双"])
def test_an_added_word_makes_its_label_100_times_as_likely(recipe, words, word):
    texts, labels = corpus(words, 2)
    model = reloaded(TextClassifier(recipe).fit(texts, labels, label_hints={"b": f"luge\n{word}"}))
    asked = [f"{texts[0]} {word.lower()}", texts[0]]
    plain = TextClassifier(recipe).fit(texts, labels).decision_function(asked)
    gains = np.exp(model.decision_function(asked) - plain)
    np.testing.assert_allclose(gains, [[1, 100, 1], [1, 1, 1]])
    assert model.word_weights([word]).argmax() == 1 and model.explain(word, "b")[0].text == word


@BOTH
@pytest.mark.parametrize("several", [False, True])
def test_the_working_adds_up_to_the_scores(recipe, words, several):
    texts, labels = corpus(words, 3)
    model = TextClassifier(recipe, top_words=6, k=2)
    model.fit(texts, [[label] for label in labels] if several else labels, None, {"a": "luge"})
    for text in (f"{texts[0]} luge", ""):
        own, *rest = model.bayes.working(text).sums
        total = own.total - sum(side.total for side in rest)
        np.testing.assert_allclose(total, model.decision_function([text])[0])


@BOTH
def test_a_fold_never_sees_the_text_that_it_answers(recipe, words):
    texts, labels = [f"only{i}" for i in range(40)], ["a", "b"] * 20
    model = TextClassifier(recipe, top_words=50).fit(texts, labels)
    assert model.score(texts, labels) == 1
    np.testing.assert_allclose(model.out_of_fold(texts, labels).probabilities, 0.5, atol=1e-3)


@BOTH
def test_texts_without_words_can_be_learnt_and_answered(recipe, words):
    model = TextClassifier(recipe).fit(["，", "!"], ["a", "b"])
    assert model.predict_proba([]).shape == (0, 2)
    assert list(model.answer(["", words.split()[0]]).doubts != "") == [True, True]
    assert model.explain(words.split()[0]) == []


def test_a_segmented_text_is_not_split_again(monkeypatch):
    monkeypatch.delattr(JiebaWords, "split")
    texts = [Segmented("足球", ["甲"]), Segmented("足球", ["乙"])] * 3
    assert (
        TextClassifier("bayes-jieba").fit(texts, ["a", "b"] * 3).score(texts, ["a", "b"] * 3) == 1
    )


@pytest.fixture(scope="module")
def reviews():
    parts = [read_corpus("movie_reviews", part) for part in ("train", "test")]
    return [([Segmented(t, StemmedWords().split(t)) for t in texts], y) for texts, y in parts]


@pytest.mark.parametrize(
    ("top_words", "stems", "accuracy"), [(None, 1184, 0.7725), (2000, 2000, 0.785)]
)
def test_bayes_nltk_on_movie_reviews(reviews, top_words, stems, accuracy):
    model = TextClassifier("bayes-nltk", top_words=top_words).fit(*reviews[0])
    assert len(model._fit.recipe._columns) == stems
    assert model.score(*reviews[1]) == accuracy


def test_the_published_table_for_movie_reviews(reviews):
    """It had two slips: stems from the test reviews too, and unstemmed words matched to them."""
    splitter = StemmedWords()
    (train, train_labels), (test, test_labels) = reviews
    words = (word for text in train + test for word in text.words)
    counts = Counter(splitter.stem(word) for word in words if not splitter.is_stop_word(word))
    vocabulary = [stem for stem, _ in counts.most_common(len(counts) // 20)]

    def present(texts):
        sets = (set(text.words) - ENGLISH_STOP_WORDS for text in texts)
        return sparse.csr_array([[int(stem in words) for stem in vocabulary] for words in sets])

    classes = np.array(["pos", "neg"])
    tally = Tally.of(present(train), np.array(train_labels)[:, None] == classes)
    model = Bernoulli.of(*sides(tally, 0.5, like_nltk=True, multi_label=False))
    predicted = classes[model.scores(present(test)).argmax(1)]
    table = precision_recall_fscore_support(test_labels, predicted, labels=classes)[:3]
    assert np.mean(predicted == test_labels) == pytest.approx(0.78, abs=0.0051)
    np.testing.assert_allclose(
        np.transpose(table), [[0.80, 0.76, 0.78], [0.77, 0.81, 0.79]], atol=0.0051
    )
