import numpy as np
import pytest

from classifier.ml.keywords.boilerplate import without_boilerplate
from classifier.ml.keywords.model import KeywordModel

HUAWEI = "华为创始人任正非在深圳宣布裁员"


def keywords(text, archive=()):
    return set(KeywordModel.fit(untagged=archive).predict([text])[0])


@pytest.mark.parametrize("size", [1, 3, 15])
def test_a_small_archive_about_one_story_does_not_hide_its_names(size):
    assert keywords(HUAWEI, [f"{HUAWEI}{n}" for n in range(size)]) == {"华为", "任正非", "深圳"}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("He sold the Royal Bank of Oz in New York.", {"Royal Bank of Oz", "New York"}),
        ("On Monday Minister Li Na met George W. Bush.", {"Li Na", "George W. Bush"}),
        ("Okoro spoke, and it was Amara Okoro who led the U.S. team.", {"Amara Okoro", "U.S."}),
        ("Tesla Reportedly Refusing To Stay In Berlin", {"Tesla", "Berlin"}),
        ("Jane Okoro Warns Of Huge Mistakes", {"Jane Okoro"}),
    ],
)  # fmt: skip
def test_names_are_given_whole_and_once(text, names):
    assert keywords(text) == names


def test_the_archive_tells_a_name_in_a_title_from_a_word():
    archive = ["they met Zorn there", "a tepid quay"] * 5
    (found,) = KeywordModel.fit(untagged=archive).answer(["Tepid Of Quay To Zorn"], 5)
    assert found[0].name == "Zorn"


def test_a_plural_is_not_given_beside_its_singular():
    assert keywords("The vaccine works, and vaccines are cheap: a vaccine helps.") == {"vaccine"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("新华社北京4月1日电(记者王小明)", "【编辑:李小红】"),
        ("本报讯（记者 王小明）据美联社4日报道", "&nbsp;来源：某某日报"),
        ("LEEDS, England (Reuters) - ", " (Reporting by Jane Okoro) https://example.org/a"),
        ("By Jane Okoro\n<p>", "</p> © 2020 Acme Media"),
    ],
)
def test_credits_datelines_and_markup_are_left_out(before, after):
    story = "Acme Is Sued By Jane Okoro, 市政府今天开会。" * 3
    assert without_boilerplate(f"{before}{story}{after}").strip("|()【】 \n") == story


def test_no_mixture_of_capitals_and_marks_fails_or_depends_on_its_neighbours():
    random = np.random.default_rng(0)
    pieces = [
        *".-&W\n",
        "New",
        "York",
        "U.S",
        "Bank",
        "of",
        "Jane",
        "Okoro",
        "St",
        "Okoros",
        "华为",
    ]
    texts = [
        random.choice([" ", ""]).join(random.choice(pieces, random.integers(9))) for _ in range(150)
    ]
    model = KeywordModel.fit(untagged=texts)
    for text, together in zip(texts, model.answer(texts), strict=True):
        alone = sorted(keyword.probability for keyword in model.answer([text])[0])
        assert alone == pytest.approx(sorted(k.probability for k in together), abs=1e-4), text
