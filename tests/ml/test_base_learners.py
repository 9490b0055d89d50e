"""The compiled solvers against slow, obvious versions of their formulas."""

import numpy as np
import pytest
from scipy import optimize, sparse

from classifier.ml.protocol import Settings, TrainingSet
from classifier.ml.recipes.base_learners import Bayes, Svm
from classifier.ml.recipes.ensemble import learn_ensemble
from classifier.ml.recipes.linear_model import LinearModel
from classifier.ml.recipes.subproblems import NO_FOLD, TrainingMatrix
from classifier.ml.text.features import Featuriser
from classifier.ml.text.vocabulary import Vocabulary
from tests.ml.samples import noisy

TEXTS, LABELS = noisy(60, [3, 1])
TAUGHT, LANE, TYPICAL_SIZE = 50, 5, 30.0


@pytest.fixture
def vocabulary():
    return Vocabulary.learn([Featuriser(Settings()).count(TEXTS)], 2)


@pytest.fixture
def rows(vocabulary):
    return vocabulary.rows(Featuriser(Settings()).count(TEXTS))


@pytest.fixture
def problems(rows):
    truth, folds = np.eye(2, dtype=bool)[LABELS], np.arange(len(TEXTS)) >= TAUGHT
    training_set = TrainingSet(TEXTS, truth, False, folds, [], [], [], print)
    lanes = [(0, 0)] * LANE + [(1, 1), (NO_FOLD, 0)]  # the neighbours must not leak
    return TrainingMatrix(rows, training_set, 0).problems(lanes, np.zeros(0, int))[0]


def dense(rows):
    shape = len(rows.words), rows.width
    return sparse.csr_array((rows.values, rows.columns, rows.starts), shape).toarray().astype(float)


def test_the_svm_finds_the_minimum_of_its_objective(rows, problems):
    svm = Svm(smoothing=2.0, power=1.5, cost=1.5, passes=60)
    matrix, has = dense(rows)[:TAUGHT], LABELS[:TAUGHT] == 1
    inside, outside = (matrix[has] > 0).sum(0), (matrix[~has] > 0).sum(0)
    share = (inside.sum() + 1) / (inside.sum() + outside.sum() + 2)
    ratios = np.log((inside + 2 * share) / (outside + 2 * (1 - share)) * (1 - share) / share)
    emphasis = (np.where(ratios > 0, ratios, -svm.against * ratios) + 0.3) ** 1.5
    stretch = np.sqrt(np.append(emphasis / (matrix**2 @ emphasis).mean(), 0.05))
    signed = np.c_[matrix, np.ones(TAUGHT)] * stretch * np.where(has, 1, -1)[:, None]
    costs = 1.5 * np.where(has, np.sqrt(TYPICAL_SIZE / has.sum()), 1)

    def objective(weights):
        misses = np.maximum(0, 1 - signed @ weights)
        return weights @ weights / 2 + costs @ misses**2, weights - 2 * (costs * misses) @ signed

    best = optimize.minimize(objective, 0 * stretch, jac=True, method="CG").x * stretch
    weights, bias = svm.solve(problems)
    assert [*weights[: matrix.shape[1], LANE], bias[LANE]] == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize("complement", [False, True])
def test_naive_bayes_weights_are_log_shares(rows, problems, complement):
    matrix = dense(rows)[:TAUGHT]
    seen = matrix.any(0)
    added = 0.5 * (matrix.sum() + 1) / len(TEXTS) * TYPICAL_SIZE / (seen.sum() + 1)
    amounts = matrix[LABELS[:TAUGHT] != complement].sum(0)
    shares = (amounts + added) / (amounts.sum() / (seen.sum() + 1) + added)
    weights, _ = Bayes(0.5, complement).solve(problems)
    expected = np.log(shares) * seen * (-1 if complement else 1)
    assert weights[: len(seen), LANE] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("label_count", [2, 16, 37])
@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
def test_one_byte_weights_score_like_the_real_ones(vocabulary, rows, label_count, kind):
    random = np.random.default_rng(0)
    weights, bias = random.normal(size=(rows.width, label_count)), np.arange(label_count)
    weights *= random.random(weights.shape) < 0.5
    model = LinearModel.of(Settings(), vocabulary, rows, kind(weights), bias)
    scores = model.read(TEXTS).scores
    assert sum(p.weight for p in model.explain(TEXTS[0], 1)) + 1 == pytest.approx(
        scores[0, 1], abs=1e-5
    )
    assert scores == pytest.approx(dense(rows) @ weights + bias, abs=0.03)


def test_the_blend_leans_on_the_member_that_knows():
    random = np.random.default_rng(0)
    truth = np.eye(4, dtype=bool)[random.integers(4, size=1000)]
    scores = random.normal(size=(2, 1000, 4))
    scores[1] += 2 * truth
    shares = learn_ensemble(scores, truth, usual=np.array([1.0, 0.3])).shares
    assert shares[1] > 8 * shares[0] > 0
