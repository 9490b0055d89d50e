import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classifier.ml.kernels.layout import KEY_COUNT, START, STOP
from classifier.ml.protocol import Settings
from classifier.ml.text.features import Featuriser, split_units
from classifier.ml.text.vocabulary import EARLINESS, Vocabulary

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
any_texts = st.lists(
    st.text(st.characters(exclude_categories=())) | st.text("ab 中国,"), max_size=6
)


def features(text, **options):
    counts = Featuriser(Settings(**options)).count([text])
    return dict(zip(counts.keys.tolist(), counts.values.tolist(), strict=True))


def test_units_are_words_han_characters_and_marks():
    text = "iPhone15上市了, 售价 99.5 𠮷😀"
    units = [text[start:stop] for start, stop in split_units([text]).rows[:, [START, STOP]]]
    assert " ".join(units) == "iPhone15 上 市 了 , 售 价 99 . 5 𠮷 😀"


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("ＮＢＡ　２０２４！", "nba 2024!"),
        ("臺灣的經濟與體育", "台湾的经济与体育"),
        ("ÉCOLE Москва", "école москва"),
        ("foot\u00adball\u200b", "football"),
        ("足 球\n比赛", "足球比赛"),
    ],
)
def test_width_case_and_script_are_folded(written, plain):
    assert features(written) == features(plain)


def test_words_share_their_stems():
    assert len(features("election").keys() & features("elections").keys()) == 2
    assert not features("election").keys() & features("selection").keys()


@quick
@given(any_texts)
def test_counts_match_a_counter_of_the_keys(texts):
    featuriser = Featuriser(Settings())
    counts = featuriser.count(texts)
    for row, text in enumerate(texts):
        entries = slice(*counts.starts[row : row + 2])
        keys = featuriser.keys([text])[1]
        expected = {key: 1 + math.log(n) for key, n in Counter(keys[keys != 0].tolist()).items()}
        assert counts.keys[entries].tolist() == list(expected)
        assert counts.values[entries] == pytest.approx(list(expected.values()))
        assert all(0 < key < KEY_COUNT for key in expected)


def test_a_word_repeated_very_often_is_counted():
    assert max(features("go " * 70_000).values()) == pytest.approx(1 + math.log(70_000))


@quick
@given(any_texts, any_texts)
def test_rows_match_the_formula(taught, texts):
    featuriser = Featuriser(Settings())
    vocabulary = Vocabulary.learn([featuriser.count(taught)], 2, lead=0.7)
    counts = featuriser.count(texts)
    rows = vocabulary.rows(counts)
    idf = dict(zip(vocabulary.keys.tolist(), vocabulary.idf, strict=True))
    for row in range(len(texts)):
        keys, values, places = (field[slice(*counts.starts[row : row + 2])] for field in counts[1:])
        values = values / (0.75 + values / 4) * (1 + 0.7 * EARLINESS[places])
        values *= [idf.get(key, vocabulary.unknown_idf) for key in keys.tolist()]
        known = np.isin(keys, vocabulary.keys)
        entries = slice(*rows.starts[row : row + 2])
        assert vocabulary.keys[rows.columns[entries]].tolist() == keys[known].tolist()
        assert rows.values[entries] == pytest.approx(values[known] / np.linalg.norm(values), 1e-4)


def test_a_muted_word_is_as_if_it_were_not_there():
    muted = ("新华社", "Associated Press", "AP", "电")
    text = "新華社北京电 (ap) associated PRESS: apple press 新华书店"
    assert features(text, muted_words=muted) == features("北京 () : apple press 新华书店")


def test_a_muted_word_does_not_reach_across_texts():
    counts = Featuriser(Settings(muted_words=("新华社",))).count(["新华", "社会", "新"])
    assert np.diff(counts.starts).tolist() == [3, 3, 1]


def test_a_stop_word_of_one_character_leaves_longer_words_whole():
    lost = features("中国").keys() - features("中国", stop_words=("中",)).keys()
    assert lost == features("中").keys()
    assert features("the 我们 end", stop_words=("The", "我们")) == features("end")
