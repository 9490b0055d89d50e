import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, cross_val_score

from classifier.errors import UserError
from classifier.ml import TextClassifier, kernels, warm_up
from tests.ml.samples import news, noisy
from tests.support.shared import read_corpus

TEXTS, LABELS = news()


@pytest.fixture(scope="module", params=["auto", "linear"])
def model(request):
    return TextClassifier(request.param).fit(TEXTS, LABELS)


def test_it_labels_new_texts(model):
    texts, labels = news(seed=1)
    assert model.classes_.tolist() == ["体育", "汽车", "财经"]
    assert model.predict(texts).tolist() == labels
    assert model.score(texts, labels) == 1
    assert model.predict_proba(texts).sum(1) == pytest.approx(1)
    assert model.predict(["球隊贏得聯賽冠軍"]).tolist() == ["体育"]


def test_an_answer_does_not_depend_on_the_other_texts(model):
    texts = [*TEXTS[:3], ""] * 4000  # several batches, on several threads
    together = model.predict_proba(texts)
    alone = np.vstack([model.predict_proba([text]) for text in texts[:4]])
    np.testing.assert_allclose(together, np.tile(alone, (4000, 1)))
    assert model.predict_proba([]).shape == (0, 3)


def test_passages_add_up_to_the_score(model):
    text = "  記者：球队在 NBA 联赛进球，股票上涨，球队赢了😀"
    gains = model.decision_function([text])[0] - model.decision_function([""])[0]
    for label, gain in zip(model.classes_, gains, strict=True):
        passages = model.explain(text, label)
        assert sum(passage.weight for passage in passages) == pytest.approx(gain, abs=1e-4)
        assert all(text[passage.start : passage.end] == passage.text for passage in passages)
    weights = {passage.text: passage.weight for passage in model.explain(text)}
    assert weights["联赛"] > 0 > weights["股票"]
    assert model.explain("") == model.explain("xyzzy") == []


def test_word_weights_favour_the_words_label(model):
    weights = model.word_weights(["冠军", "油耗", "利率", "xyzzy", ""])
    assert weights[:3].argmax(1).tolist() == [0, 1, 2]
    assert not weights[3:].any()


def test_a_muted_byline_teaches_nothing():
    leaky = [f"体坛社{text}" if text in TEXTS[::3] else text for text in TEXTS]
    model = TextClassifier(muted_words=["体坛社"]).fit(leaky, LABELS)
    clean = TextClassifier().fit(TEXTS, LABELS)
    assert (model.predict_proba(["体坛社银行"]) == clean.predict_proba(["银行"])).all()
    assert [passage.text for passage in model.explain("体坛社：银行")] == ["银行"]


def test_out_of_fold_answers_never_saw_their_text_or_its_reprints():
    texts, labels = noisy(150, [1, 1], clarity=0)
    texts, labels, groups = texts * 2, np.tile(labels, 2), [*range(150)] * 2
    model = TextClassifier().fit(texts, labels, groups=groups)
    assert model.score(texts, labels) > 0.95
    apart, together = model.out_of_fold(texts, labels), model.out_of_fold(texts, labels, groups)
    assert (together.chosen.argmax(1) == labels).mean() < 0.65
    assert (apart.chosen.argmax(1) == labels).mean() > 0.7
    rows, answers = model.held_out_
    np.testing.assert_allclose(answers.probabilities, together.probabilities[rows], atol=1e-5)


def test_small_labels_are_not_swallowed():
    model = TextClassifier().fit(*noisy(1500, [30, 1, 1], clarity=0.5))
    assert model.score(*noisy(400, [0, 1, 1], seed=1, clarity=0.5)) > 0.5


def test_hundreds_of_labels():
    model = TextClassifier().fit(*noisy(1500, [1] * 200, clarity=0.6))
    assert model.score(*noisy(300, [1] * 200, seed=1, clarity=0.6)) > 0.95


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize(
    "texts",
    [
        ["球队", "股票"],
        ["a b", "c d", "e f"],
        ["球队进球", "股票", "轿车", "银行利率", "油耗", "x"],
    ],
)
def test_labels_with_one_document_are_learnt_without_confidence(texts, several):
    labels = [[number] if several else number for number in range(len(texts))]
    model = TextClassifier().fit(texts, labels)
    assert model.predict_proba(texts).argmax(1).tolist() == list(range(len(texts)))
    assert model.answer(texts).confidence.max() < 0.95


@pytest.mark.parametrize("texts", [["", " "], ["same"] * 4, ["!", "?"], ["\ud800", "\x00"]])
def test_texts_that_teach_nothing_still_give_probabilities(texts):
    model = TextClassifier().fit(texts, [0, 1] * (len(texts) // 2), groups=[7] * len(texts))
    assert model.predict_proba(["word"])[0] == pytest.approx([0.5, 0.5], abs=0.25)


def test_progress_rises_and_can_cancel(model):
    shares = []
    TextClassifier().fit(TEXTS, LABELS, progress=shares.append)
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)

    def cancel(share):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.fit(*noisy(50, [1] * 20), progress=cancel)
    assert model.score(TEXTS, LABELS) == 1


def test_it_works_in_scikit_learn():
    texts, labels = np.array(TEXTS), np.unique(LABELS, return_inverse=True)[1] * 10
    model = TextClassifier("linear", muted_words=["今天"], seed=3)
    assert is_classifier(model) and clone(model).get_params() == model.get_params()
    for scoring in (None, "f1_macro", "roc_auc_ovr"):
        assert cross_val_score(model, texts, labels, cv=2, scoring=scoring).min() > 0.95
    assert cross_val_score(model, texts, labels == 0, cv=2, scoring="neg_log_loss").min() > -0.3
    search = GridSearchCV(model, {"recipe": ["linear", "auto"]}, cv=2).fit(texts, labels)
    predicted = pickle.loads(pickle.dumps(search.best_estimator_)).predict(texts)
    assert predicted.dtype.kind == "i" and (predicted == labels).all()


@pytest.mark.parametrize(
    ("options", "texts", "labels", "message"),
    [
        ({}, [], [], "two labels"),
        ({}, ["a", "b"], ["x", "x"], "two labels"),
        ({}, "ab", ["x", "y"], "list of texts"),
        ({}, ["a", None], ["x", "y"], "index 1 is of type NoneType"),
        ({}, ["a", "b"], ["x"], "2 texts but labels for 1"),
        ({}, ["a", "b"], ["x", float("nan")], "none may be missing"),
        ({"recipe": "best"}, ["a", "b"], ["x", "y"], "no recipe called “best”"),
        ({"k": 0}, ["a", "b"], ["x", "y"], "k must be"),
        ({"muted_words": "ab"}, ["a", "b"], ["x", "y"], "list of texts"),
    ],
)
def test_bad_input_is_named(options, texts, labels, message):
    with pytest.raises(UserError, match=message):
        TextClassifier(**options).fit(texts, labels)


def test_an_unfitted_model_and_an_unknown_label_are_named(model):
    with pytest.raises(UserError, match="not been fitted"):
        TextClassifier().predict(["a"])
    with pytest.raises(UserError, match="no label “天气”"):
        model.explain("a", "天气")


def test_nothing_is_compiled_after_the_warm_up(tmp_path):
    warm_up()
    TextClassifier(stop_words=["的", "我们"]).fit(TEXTS, [[x] for x in LABELS]).save(tmp_path / "m")
    model = TextClassifier.load(tmp_path / "m")
    (
        model.explain("球队"),
        model.word_weights([]),
        model.answer([""]),
        model.out_of_fold(TEXTS, LABELS),
    )
    assert {len(getattr(kernels, name).signatures) for name in kernels.MODULES} == {1}


def test_loading_a_model_waits_for_no_heavy_import(tmp_path):
    TextClassifier(muted_words=["今天"]).fit(TEXTS, LABELS).save(tmp_path / "m")
    code = (
        "import sys; from classifier.ml import TextClassifier; TextClassifier.load(sys.argv[1]); "
        "assert not {'numba', 'scipy', 'jieba', 'sklearn', 'django'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "m"], check=True)


@pytest.mark.parametrize(
    ("recipe", "train", "test", "least"),
    [
        ("linear", "thucnews_titles", "thucnews_titles", 0.87),
        ("auto", "thucnews_titles", "thucnews_titles", 0.88),
        ("auto", "ag_news_7600", "ag_news_7600", 0.89),
        ("auto", "sib200_zh_hans", "sib200_zh_hant", 0.82),
    ],
)
def test_accuracy_on_real_news(recipe, train, test, least):
    model = TextClassifier(recipe).fit(*read_corpus(train, "train"))
    assert model.score(*read_corpus(test, "test")) >= least


def test_a_table_of_one_column_holds_one_label_for_each_text():
    model = TextClassifier().fit(TEXTS, np.array(LABELS)[:, None])
    assert model.predict(TEXTS).tolist() == LABELS
