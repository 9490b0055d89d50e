import io
import subprocess
import sys

import numpy as np
import pytest

from classifier.ml import TextClassifier
from tests.ml.topics import TOPICS, topic_texts
from tests.support.shared import read_corpus

TEST = topic_texts(400, seed=1)
UNTAGGED = topic_texts(1500, seed=2)[0]


def test_untagged_texts_make_a_few_tags_go_far():
    texts, labels = topic_texts(16, seed=3)
    assert TextClassifier().fit(texts, labels).score(*TEST) < 0.75
    assert TextClassifier().fit(texts, labels, UNTAGGED).score(*TEST) > 0.95


def test_one_tag_for_each_label_is_enough():
    assert TextClassifier().fit(*topic_texts(4, seed=3), UNTAGGED).score(*TEST) > 0.9


def test_untagged_texts_do_no_harm_when_labels_ignore_their_topics():
    def by_mood(count, seed):
        moods = np.random.default_rng(seed).choice(["glad", "sad"], count).tolist()
        texts = topic_texts(count, seed)[0]
        return [f"{text} {mood}" for text, mood in zip(texts, moods, strict=True)], moods

    tagged, test = by_mood(150, 4), by_mood(400, 5)
    alone = TextClassifier().fit(*tagged).score(*test)
    assert TextClassifier().fit(*tagged, by_mood(1500, 6)[0]).score(*test) >= alone - 0.01


def test_random_labels_get_no_confidence():
    texts, labels = topic_texts(120, seed=3)
    labels = np.random.default_rng(0).permutation(labels)
    model = TextClassifier().fit(texts, labels, UNTAGGED)
    assert model.answer(TEST[0]).confidence.mean() < 0.4
    folds = model.out_of_fold(texts, labels, untagged=UNTAGGED)
    assert np.mean(model.classes_[folds.probabilities.argmax(1)] == labels) < 0.45


def test_several_labels_learn_from_untagged_texts():
    texts, labels = topic_texts(16, seed=3)
    model = TextClassifier().fit(texts, [[label] for label in labels], UNTAGGED)
    assert model.score(*TEST) > 0.9


def test_a_label_with_a_hint_needs_no_tags():
    texts, labels = topic_texts(24, seed=3, topics=TOPICS[:-1])
    hints = {TOPICS[-1]: "d1 d2 d3", "unused": ""}
    model = TextClassifier().fit(texts, labels, UNTAGGED, hints)
    assert list(model.classes_) == [*TOPICS, "unused"]
    assert model.score(*TEST) > 0.9
    assert len(TextClassifier("linear").fit(texts, labels, UNTAGGED, hints).classes_) == 3


@pytest.mark.parametrize("several", [False, True])
def test_a_hinted_word_counts_however_many_tags_there_are(several):
    texts, labels = topic_texts(800, seed=3)
    labels = [[label] for label in labels] if several else labels
    model = TextClassifier().fit(texts, labels, label_hints={"B": "quidditch\n魁地奇"})
    assert model.score(*TEST) > 0.95
    assert list(model.word_weights(["quidditch", "魁地奇"]).argmax(1)) == [1, 1]
    assert model.predict_proba(["quidditch", "魁地奇"])[:, 1].min() > 0.5


def test_a_poor_hint_does_not_outvote_the_rest_of_a_text():
    hints = {"A": "\n".join(f"x{number}" for number in range(20))}
    assert TextClassifier().fit(*topic_texts(200, seed=3), UNTAGGED, hints).score(*TEST) > 0.97


def test_a_loaded_model_answers_the_same_by_folds_too():
    texts, labels = topic_texts(40, seed=3)
    shares = []
    model = TextClassifier().fit(texts, labels, UNTAGGED, progress=shares.append)
    assert shares == sorted(shares)
    model.save(file := io.BytesIO())
    file.seek(0)
    loaded = TextClassifier.load(file)
    np.testing.assert_array_equal(loaded.predict_proba(texts), model.predict_proba(texts))
    by_folds = loaded.out_of_fold(texts, labels, untagged=UNTAGGED).probabilities
    np.testing.assert_allclose(by_folds, model.held_out_[1].probabilities, atol=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labels", [["x", "y"], [1, 2], [["x", "y"], []]])
@pytest.mark.parametrize("texts", [["a1 a2", "b1 b2"], ["", " "], ["a1", "a1"]])
@pytest.mark.parametrize(
    "untagged", [["", " "], ["\u200b"], ["a1"] * 9, ["甲", "乙"], UNTAGGED[:30]]
)
def test_odd_input_gives_sound_answers(texts, labels, untagged):
    model = TextClassifier().fit(texts, labels, untagged)
    assert np.isfinite(model.predict_proba(["a1", ""])).all()
    assert np.isfinite(model.out_of_fold(texts, labels).probabilities).all()
    model.save(file := io.BytesIO())
    file.seek(0)
    TextClassifier.load(file)


def test_the_recipe_loads_without_sparse_matrices():
    script = "import sys, classifier.ml.recipes.auto; sys.exit('scipy.sparse' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_seventy_tags_on_real_headlines():
    texts, labels = read_corpus("thucnews_titles", "train")
    rows = np.random.default_rng(0).permutation(len(texts))
    texts, labels = np.array(texts, object)[rows], np.array(labels, object)[rows]
    model = TextClassifier().fit(texts[:70], labels[:70], texts[70:])
    assert model.score(*read_corpus("thucnews_titles", "test")) > 0.68
