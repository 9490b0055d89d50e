import io

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from classifier.ml.evaluation import holdout, metrics, report, sign_test
from classifier.ml.evaluation.leaks import find_leaks
from classifier.ml.evaluation.metrics import curve_sizes, expected_gain
from classifier.ml.evaluation.outcomes import Outcomes, table_of
from classifier.ml.evaluation.report import by_month, months_of
from tests.support.factories import news

SEEDS = range(8)


def tables(seed, several):
    rng = np.random.default_rng(seed)
    count, width = rng.integers(5, 200), rng.integers(2, 12)
    truth, noise = (np.eye(width, dtype=bool)[rng.integers(width, size=count)] for _ in range(2))
    if several:
        truth, noise = (table | (rng.random(table.shape) < 0.15) for table in (truth, noise))
    chosen = np.where(rng.random((count, 1)) < 0.6, truth, noise)
    return Outcomes(np.arange(count), truth, chosen, rng.random(count))


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_scores_are_scikit_learns(seed, several):
    outcomes = tables(seed, several)
    outcomes = outcomes.columns(outcomes.used_columns())
    both = outcomes.truth, outcomes.chosen
    ours = report.summary(outcomes, len(outcomes))
    theirs = sk.precision_recall_fscore_support(*both, zero_division=0)
    for name, expected in zip(("precision", "recall", "f1", "support"), theirs, strict=True):
        assert [row[name] for row in ours["scores"]] == pytest.approx(expected)
    assert ours["accuracy"] == pytest.approx(sk.accuracy_score(*both))
    for mean in ("micro", "macro"):
        assert ours[f"{mean}_f1"] == pytest.approx(sk.f1_score(*both, average=mean))
    if not several:
        expected = sk.confusion_matrix(outcomes.truth.argmax(1), outcomes.chosen.argmax(1))
        assert (metrics.confusion(*both) == expected).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_each_cell_counts_the_texts_that_it_lists(seed):
    outcomes = tables(seed, several=True)
    matrix = metrics.confusion(outcomes.truth, outcomes.chosen)
    for (row, column), count in np.ndenumerate(matrix):
        assert metrics.in_cell(outcomes.truth, outcomes.chosen, row, column).sum() == count


@pytest.mark.parametrize(("right", "count"), [(0, 5), (5, 5), (27, 30), (1700, 2000), (1, 1)])
def test_the_interval_is_wilsons(right, count):
    expected = stats.binomtest(right, count).proportion_ci(method="wilson")
    assert metrics.interval(right / count, count) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (6, 0), (7, 7), (12, 30), (5100, 4900)])
def test_the_sign_test_is_the_exact_binomial(wins, losses):
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert sign_test.sign_test(wins, losses) == pytest.approx(expected)


def test_reprints_vote_once():
    old, new = np.array([0, 0, 0, 1], bool), np.array([1, 1, 1, 0], bool)
    assert sign_test.votes(old, new, np.array([0, 0, 0, 1])) == (1, 1)


def test_a_label_collapses_only_if_it_was_found_often_enough_to_know():
    support = np.array([50, 50, 3])
    old = metrics.LabelScores(support, np.array([50, 50, 3]), np.array([45, 45, 3]))
    new = metrics.LabelScores(support, np.array([95, 8, 0]), np.array([48, 5, 0]))
    assert sign_test.collapsed(old, new).tolist() == [1]


def test_calibration_error_against_a_loop():
    outcomes = tables(1, several=False)
    expected = 0
    for low in range(10):
        rows = (outcomes.confidence >= low / 10) & (outcomes.confidence < (low + 1) / 10)
        gap = outcomes.confidence[rows].mean() - outcomes.right[rows].mean()
        expected += abs(gap) * rows.mean()
    assert metrics.calibration_error(outcomes.confidence, outcomes.right) == pytest.approx(expected)


def test_the_baseline_is_the_commonest_whole_answer():
    columns, share = metrics.commonest_answer(table_of([[0, 9], [0, 9], [0], [1], [2]], 10))
    assert (columns.tolist(), share) == ([0, 9], 0.4)


def test_a_gap_is_clear_only_with_enough_texts():
    assert metrics.clearly_lower(600, 1000, 680, 1000)
    assert not metrics.clearly_lower(60, 100, 68, 100)
    assert not metrics.clearly_lower(680, 1000, 600, 1000)


def test_outcomes_come_back_from_their_file():
    outcomes, file = tables(3, several=True), io.BytesIO()
    outcomes.slices["length"] = outcomes.keys % 3
    outcomes.save(file)
    file.seek(0)
    loaded = Outcomes.load(file)
    for name in ("keys", "truth", "chosen", "confidence"):
        assert (getattr(loaded, name) == getattr(outcomes, name)).all()
    assert (loaded.slices["length"] == outcomes.keys % 3).all()


def candidates(count, seed, reprints=False):
    rng = np.random.default_rng(seed)
    groups = rng.integers(count, size=count) if reprints else np.arange(count)
    blind = rng.random(count) < 0.05 * reprints
    strata = rng.choice(7, count, p=np.arange(1, 8) / 28)[groups]
    return holdout.Candidates(strata, groups, rng.random(count), ~blind, blind)


def first_split(texts, share):
    return holdout.hold_out(texts, share, np.full(len(texts.groups), holdout.NEW), False)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_share_is_exact_and_stratified(seed):
    texts = candidates(100, seed)
    held = first_split(texts, 0.3)
    assert held.sum() == 30
    assert np.abs(np.bincount(texts.strata, held) - 0.3 * np.bincount(texts.strata)).max() < 1


@pytest.mark.parametrize("seed", SEEDS)
def test_reprints_stay_together_and_blind_tags_are_held_out(seed):
    texts = candidates(600, seed, reprints=True)
    held = first_split(texts, 0.2)
    assert held[texts.forced].all()
    assert not set(texts.groups[held]) & set(texts.groups[~held])
    assert held[texts.sampled].mean() == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_text_changes_sides_as_more_arrive(seed):
    texts, held = candidates(300, seed), np.zeros(0, bool)
    for count in range(20, 301, 7):
        before = np.concatenate([held, np.full(count - len(held), holdout.NEW)])
        now = holdout.hold_out(holdout.Candidates(*(c[:count] for c in texts)), 0.2, before, True)
        assert (now[: len(held)] == held).all()
        held = now
    assert held.sum() == 60


def test_a_larger_share_keeps_what_was_held_out():
    texts = candidates(200, 0)
    held = first_split(texts, 0.2)
    larger = holdout.hold_out(
        texts._replace(sample_keys=-texts.sample_keys), 0.4, held.astype(int), False
    )
    assert larger.sum() == 80
    assert larger[held].all()


def test_the_gain_follows_a_power_law_and_is_never_negative():
    sizes = curve_sizes(1600)
    assert sizes == [100, 200, 400, 800, 1600]
    gain = expected_gain(sizes, [1 - size**-0.3 for size in sizes], 2000, 500)
    assert gain == pytest.approx(2000**-0.3 - 2500**-0.3)
    assert expected_gain(sizes, [0.9, 0.9, 0.9, 0.89, 0.88], 2000, 500) == 0


def test_a_byline_is_a_leak_and_a_topics_words_are_not():
    rows = news(300)
    texts = [
        f"\n{'某网体育讯' * (label == '体育')}本报消息，{text.replace('，', '')}。"
        for text, label in rows
    ]
    truth = table_of([[index % 3] for index in range(len(rows))], 3)
    found = [(leak.phrase, leak.column) for leak in find_leaks(texts, truth)]
    assert found == [("某网体育讯", 0)]


def test_the_newest_months_are_kept_however_few_their_documents():
    months = np.arange("2020-01", "2024-01", dtype="datetime64[M]")
    dates = np.concatenate([months, months[:20], [np.datetime64("NaT")]]).astype("datetime64[s]")
    codes, names = by_month(months_of(dates))
    assert (names[0], names[-1], len(names)) == ("2021-01", "2023-12", 36)
    assert (codes[0], codes[47], codes[-1]) == (-1, 35, -1)
