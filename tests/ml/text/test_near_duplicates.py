import random

import pytest

from classifier.ml.text.near_duplicates import near_duplicate_groups

HAN = [chr(code) for code in range(0x4E00, 0x4E00 + 800)]
WORDS = [f"w{number} " for number in range(3000)]


def test_headlines_match_across_small_edits_width_case_and_script():
    texts = [
        "国家统计局：十一月居民消费价格同比上涨2.1%",
        "Delta pilots ratify concession package after a week of talks",
        "國家統計局:十一月居民消費價格同比上漲２.１％(圖)",
        "DELTA PILOTS RATIFY CONCESSION PACKAGE AFTER A WEEK OF TALKS (AP)",
        "国家统计局：前三季度粮食产量再创新高",
        "Delta cancels flights after a week of storms",
    ]
    assert near_duplicate_groups(texts).tolist() == [0, 1, 0, 1, 4, 5]


def test_texts_with_no_words_are_nobodys_reprints():
    assert near_duplicate_groups(["", "", "！", "！"]).tolist() == [0, 1, 2, 3]
    assert near_duplicate_groups([]).tolist() == []


@pytest.mark.parametrize("units", [HAN, WORDS], ids=["zh", "en"])
@pytest.mark.parametrize("length", [20, 1000])
def test_one_unit_in_twenty_changed_is_a_reprint_and_half_is_not(units, length):
    rng = random.Random(length)
    originals = [rng.choices(units, k=length) for _ in range(100)]
    edited = [[rng.choice(units) if i % 20 == 7 else u for i, u in enumerate(t)] for t in originals]
    halves = [text[: length // 2] + rng.choices(units, k=length // 2) for text in originals]
    groups = near_duplicate_groups(["".join(text) for text in originals + edited + halves])
    assert groups.tolist() == [*range(100), *range(100), *range(200, 300)]


def test_a_reprint_of_a_reprint_joins_the_group():
    chain = ["".join(HAN[start : start + 100]) for start in (60, 0, 30, 15, 45)]
    assert near_duplicate_groups(chain).tolist() == [0] * 5
