"""Sparse weights, and features that several models share."""

import io
from unittest import mock

import numpy as np
import pytest
from scipy import sparse

from classifier.errors import UserError
from classifier.ml import TextClassifier, model_file, sharing_features
from classifier.ml.recipes.weight_tables import SparseWeights
from classifier.ml.text import features
from tests.ml.samples import news, noisy


def saved(model):
    model.save(file := io.BytesIO())
    return file


def test_the_file_follows_the_tags_and_not_labels_times_features():
    texts, labels = noisy(4000, [1] * 400, clarity=0.5)
    model = TextClassifier.load(file := saved(TextClassifier().fit(texts, labels)))
    assert len(file.getvalue()) < 3e6  # a byte for each label and feature would make 19 MB
    assert model.score(*noisy(500, [1] * 400, seed=1, clarity=0.5)) > 0.95


def test_out_of_fold_answers_have_not_learnt_their_own_texts():
    texts, labels = noisy(1500, [1] * 60, clarity=0)
    model = TextClassifier().fit(texts, labels)
    assert model.score(texts, labels) > 0.9
    assert (model.out_of_fold(texts, labels).chosen.argmax(1) == labels).mean() < 0.04


def test_names_help_where_they_are_true_and_do_no_harm_where_not():
    texts, labels = news(90)
    unseen = ["篮球 主场 夺冠", "央行 汇率 债券"]
    assert TextClassifier().fit(texts, labels).predict(unseen).tolist() == ["体育", "财经"]
    texts, numbers = noisy(600, [1, 1], clarity=0.3)
    texts = [
        f"{text} {unseen[number]}" if i % 2 else text
        for i, (text, number) in enumerate(zip(texts, numbers, strict=True))
    ]
    swapped = np.array(["财经", "体育"])[numbers]
    assert TextClassifier().fit(texts, swapped).predict(unseen).tolist() == ["财经", "体育"]


def test_a_label_with_no_tag_is_suggested_among_many_that_have_them():
    texts, numbers = noisy(4000, [1] * 400, clarity=0.5)
    model = TextClassifier().fit(texts, numbers.astype(str), label_hints={"地震": ""})
    assert model.predict(["震中 震级 余震"])[0] == "地震"


def test_finer_labels_that_the_desk_does_not_use_leave_the_texts_to_those_it_does():
    texts, numbers = noisy(900, [1] * 4, clarity=0.6)
    sections = [f"s{number}" for number in numbers]
    hints = {f"topic {word}": f"{word}x" for word in range(80)}
    hints |= {f"s{n}": " ".join(f"{20 * n + word}x" for word in range(5)) for n in range(4)}
    model = TextClassifier().fit(texts[:40], sections[:40], texts[300:], hints)
    assert model.score(texts[100:300], sections[100:300]) > 0.85


def test_a_thousand_labels_and_one_document_make_a_model_that_loads():
    hints = {f"topic {number}": f"{number}x" for number in range(1000)}
    model = TextClassifier().fit([], [], ["7x 8x 体育"], hints | {"体育": ""})
    assert TextClassifier.load(io.BytesIO(saved(model).getvalue())).predict(["500x"]) == "topic 500"


def test_pruning_keeps_the_weights_that_matter_most():
    weights = sparse.csr_array(np.array([[1.0, -9, 0], [0, 0, 0], [3, 0, 2.5], [0, 0, 2]]))
    table = SparseWeights.of(weights, np.array([0, 0, 0, 80]), most=3)
    kept = [table.of_label(np.arange(4), label) for label in range(3)]
    assert np.transpose(kept).round(2).tolist() == [[0, -9, 0], [0, 0, 0], [3, 0, 0], [0, 0, 2]]


@pytest.mark.parametrize(("name", "value"), [("labels", 60), ("starts", -1), ("starts", 10**9)])
def test_sparse_weights_that_point_outside_are_refused(name, value):
    header, parts = model_file.read_model(saved(TextClassifier().fit(*noisy(600, [1] * 60))))
    arrays = {key: array.copy() for key, array in parts._arrays.items()}
    arrays[f"recipe.{name}"][5] = value
    model_file.write_model(file := io.BytesIO(), header, arrays)
    with pytest.raises(UserError, match="damaged"):
        TextClassifier.load(file)


def test_models_share_features_and_give_what_they_give_alone():
    texts, labels = news(90)
    parts = slice(60), slice(None, 20, -1), slice(None)
    settings = {}, {}, {"muted_words": ["球队"]}

    def work():
        models = [
            TextClassifier(**own).fit(texts[part], labels[part])
            for own, part in zip(settings, parts, strict=True)
        ]
        return [model.predict_proba(texts).tolist() for model in models]

    alone = work()
    spy = mock.patch.object(features, "split_units", wraps=features.split_units)
    with spy as split, sharing_features():
        assert work() == alone
    cut = [text for call in split.call_args_list for text in call.args[0] if text in texts]
    assert sorted(cut) == sorted(texts * 2)  # once more for the model with a muted word
