"""scikit-learn's own tools, run on the classifier."""

import io

import numpy as np
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_validate
from sklearn.preprocessing import MultiLabelBinarizer

from classifier.errors import UserError
from classifier.ml import TextClassifier
from tests.ml.samples import news, noisy

TEXTS, NUMBERS = noisy(150, [1, 1])
NAMES = [["no", "yes"][number] for number in NUMBERS]


def test_a_search_by_roc_auc_finds_the_better_candidate():
    grid = {"top_words": [1, 500]}
    search = GridSearchCV(TextClassifier("bayes-nltk"), grid, scoring="roc_auc", cv=2)
    assert search.fit(TEXTS, NAMES).best_params_ == {"top_words": 500}
    assert search.best_score_ > 0.7


def test_two_labels_have_one_score_which_is_for_the_second():
    model = TextClassifier().fit(X=TEXTS, y=NAMES)
    assert ((model.decision_function(X=TEXTS) > 0) == (model.predict(X=TEXTS) == "yes")).all()


@pytest.mark.parametrize(("texts", "labels"), [(TEXTS, NAMES), news()])
def test_it_can_be_calibrated_again(texts, labels):
    calibrated = CalibratedClassifierCV(TextClassifier(), cv=2).fit(texts, labels)
    assert calibrated.score(texts, labels) > 0.8


def test_score_takes_weights():
    model, (texts, labels) = TextClassifier().fit(TEXTS, NUMBERS), noisy(100, [1, 1], seed=1)
    weights = np.arange(100)
    expected = accuracy_score(labels, model.predict(texts), sample_weight=weights)
    assert model.score(texts, labels, weights) == pytest.approx(expected)
    assert model.score(texts, labels) != pytest.approx(expected)
    with pytest.raises(UserError, match="one weight"):
        model.score(texts, labels, [1])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_an_indicator_matrix_comes_back_as_one(form):
    texts, labels = news()
    sets = [[label] for label in labels]
    matrix = MultiLabelBinarizer(classes=["unused", *sorted(set(labels))]).fit_transform(sets)
    TextClassifier().fit(texts, form(matrix)).save(file := io.BytesIO())
    model = TextClassifier.load(file)
    assert (model.predict(texts) == matrix).all() and model.score(texts, form(matrix)) == 1
    with pytest.raises(UserError, match="only 0 and 1"):
        model.fit(texts, form(2 * matrix))


def test_indicator_matrices_are_cross_validated():
    texts, labels = news()
    matrix = MultiLabelBinarizer().fit_transform([[label] for label in labels])
    scoring = ["f1_micro", "roc_auc", "average_precision"]
    found = cross_validate(TextClassifier(), texts, matrix, scoring=scoring, cv=2)
    assert min(found[f"test_{name}"].min() for name in scoring) > 0.9
    assert cross_val_predict(TextClassifier(), texts, matrix, cv=2).shape == matrix.shape
