import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from classifier.errors import UserError
from classifier.ml import TextClassifier
from classifier.ml.keywords.boilerplate import without_boilerplate
from classifier.ml.keywords.kinds import guess_kinds
from classifier.ml.keywords.model import KeywordModel
from classifier.ml.keywords.near_duplicates import near_duplicate_pairs
from classifier.ml.keywords.spans import NameIndex, Passages
from classifier.ml.keywords.terms import Term
from classifier.ml.keywords.usage import _top_products

HUAWEI = "华为创始人任正非在深圳宣布裁员"
TEAMS, FIRMS = ["湖人", "火箭", "勇士", "马刺"], ["腾讯", "小米", "百度", "联想"]
CITIES = ["北京", "上海", "深圳", "杭州", "成都"]
# This desk adds a topic that is never in the text, and never tags the city.
TAGGED = [
    *((f"{team}在{city}赢得比赛", [team, "篮球"]) for team in TEAMS for city in CITIES),
    *((f"{firm}在{city}发布新手机", [firm, "科技"]) for firm in FIRMS for city in CITIES),
]


@pytest.fixture(scope="module")
def taught():
    return KeywordModel.fit(*zip(*TAGGED, strict=True))


def saved(model):
    file = io.BytesIO()
    model.save(file)
    return file


def test_with_no_tags_keywords_are_the_names_in_the_text():
    english = "Huawei founder Ren Zhengfei said in Shenzhen that Huawei would cut jobs."
    chinese, latin, titled = KeywordModel.fit().predict(
        [HUAWEI, english, "他说《你好，明天》很好看"]
    )
    assert set(chinese) == {"华为", "任正非", "深圳"}
    assert set(latin) == {"Huawei", "Ren Zhengfei", "Shenzhen"}
    assert titled == ["你好，明天"]


def test_what_the_whole_archive_says_is_no_keyword():
    archive = [f"深圳{word}" for word in ["下雨", "开会", "修路", "放假"] * 10]
    assert set(KeywordModel.fit(untagged=archive).predict([HUAWEI])[0]) == {"华为", "任正非"}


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
        ("Tesla Reportedly Refusing To Stay 4th In Berlin", {"Tesla", "Berlin"}),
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


def test_tags_teach_which_terms_the_desk_uses(taught):
    found = taught.predict(["火箭在南京赢得比赛", "小米在深圳发布新手机"])
    assert list(map(set, found)) == [{"火箭", "篮球"}, {"小米", "科技"}]


def test_other_names_count_as_the_keyword():
    model = KeywordModel.fit(terms=[Term("华为", ["Huawei"]), Term("裁员", ["job cuts"])])
    found = model.predict(["ＨＵＡＷＥＩ announces job  cuts", "華為和Huawei"])
    assert list(map(set, found)) == [{"华为", "裁员"}, {"华为"}]


def test_a_few_tags_count_as_a_list():
    model = KeywordModel.fit(["公司宣布裁员"], [["裁员"]])
    assert "裁员" in model.predict([HUAWEI])[0]


def test_runners_up_follow_the_chosen():
    (found,) = KeywordModel.fit().answer([HUAWEI], runners_up=5)
    assert [keyword.name for keyword in found if not keyword.chosen] == ["裁员", "宣布"]
    chances = [keyword.probability for keyword in found]
    assert chances == sorted(chances, reverse=True)


def test_an_answer_does_not_depend_on_the_texts_beside_it(taught):
    random = np.random.default_rng(0)
    pieces = [*"华为任正非火箭《》·-. \n\ud800😀3", "Ab", "cd", "the", "小米", "比赛", "U"]
    texts = ["".join(random.choice(pieces, random.integers(12))) for _ in range(120)]
    for model in (taught, KeywordModel.fit(untagged=texts)):
        for text, together in zip(texts, model.answer(texts), strict=True):
            (alone,) = model.answer([text])
            assert sorted(k.probability for k in alone) == pytest.approx(
                sorted(k.probability for k in together), abs=1e-4
            )
        assert model.predict([]) == []
        assert model.predict(["", "。"]) == [[], []]


@pytest.mark.parametrize("texts", [[""] * 12, ["一样的话"] * 12])
def test_tags_that_teach_nothing_still_fit(texts):
    model = KeywordModel.fit(texts, [["别的"], []] * 6, groups=[0] * 12)
    assert set(model.predict([HUAWEI])[0]) >= {"任正非"}


def test_a_saved_model_answers_the_same(taught):
    for model in (taught, KeywordModel.fit(untagged=[HUAWEI] * 3, terms=[Term("a", ["深圳"])])):
        assert KeywordModel.load(saved(model)).answer([HUAWEI], 5) == model.answer([HUAWEI], 5)


def test_a_ranker_saved_with_fewer_figures_still_answers(taught):
    older = replace(taught, ranker=replace(taught.ranker, hidden=taught.ranker.hidden[:, 13:100]))
    assert set(KeywordModel.load(saved(older)).predict(["火箭在南京赢得比赛"])[0]) == {
        "火箭",
        "篮球",
    }


def test_a_large_project_counts_mentions_beyond_the_leads(monkeypatch):
    monkeypatch.setattr("classifier.ml.keywords.usage._MOST_CLUED", 0)
    model = KeywordModel.fit([f"{'今天下雨。' * 30}{team}" for team in TEAMS * 3], [["湖人"]] * 12)
    assert model.usage.term_counts[:, 0].tolist() == [12, 3, 3]


def test_a_foreign_or_damaged_file_is_refused(taught):
    damaged = io.BytesIO()
    with zipfile.ZipFile(saved(taught)) as whole, zipfile.ZipFile(damaged, "w") as archive:
        for name in whole.namelist():
            content = whole.read(name)
            is_index = name == "usage.postings.columns.npy"
            archive.writestr(name, content[:-4] + b"\xff\xff\xff\x0f" if is_index else content)
    for file in (damaged, saved(TextClassifier().fit(["a", "b"], ["a", "b"]))):
        with pytest.raises(UserError, match="damaged"):
            KeywordModel.load(file)


def test_names_are_found_wherever_a_slow_search_finds_them():
    random = np.random.default_rng(1)
    names, texts = (
        sorted({"".join(random.choice([*"甲乙丙"], random.integers(1, most))) for _ in range(30)})
        for most in (5, 12)
    )
    passages = Passages(texts)
    starts, stops, numbers = NameIndex(names).find(passages)
    assert passages.spell(starts, stops) == [names[number] for number in numbers]
    uses = (text.startswith(name, i) for text in texts for name in names for i in range(12))
    assert len(set(zip(starts, stops, strict=True))) == sum(uses)


def test_an_out_of_fold_answer_knows_the_other_stories_tags_and_not_its_own():
    texts = [text for text, _ in TAGGED] * 2
    tags = [[*names, f"only{row}"] for row, (_, names) in enumerate(TAGGED)] * 2
    model = KeywordModel.fit(texts, tags, groups=[*range(len(TAGGED))] * 2, out_of_fold=True)
    assert len(model.unseen) == len(texts)
    for (name, topic, own), found in zip(tags, model.unseen, strict=True):
        assert {name, topic} <= {one.name for one in found if one.chosen}
        assert own not in {one.name for one in found}
    assert not KeywordModel.fit(texts[:15], tags[:15], out_of_fold=True).unseen


def test_top_products_are_those_of_the_whole_product():
    random = np.random.default_rng(2)
    left, right = (random.random((20, 20)) * (random.random((20, 20)) < 0.3) for _ in range(2))
    product = left @ right
    product[product < np.sort(product)[:, [-4]]] = 0
    assert _top_products(csr_array(left), csr_array(right), 4).toarray() == pytest.approx(product)


def test_kinds_are_guessed():
    kinds = guess_kinds(["华为", "任正非", "深圳", "裁员"], [HUAWEI] * 4)
    assert kinds == ["organisation", "person", "place", ""]
    text = "Jane Okoro joined Acme Corp near Leeds in March. It makes glue, Okoro said."
    kinds = guess_kinds(["Acme Corp", "Jane Okoro", "Leeds", "glue", "March"], [text] * 5)
    assert kinds == ["organisation", "person", "place", "", ""]


def test_a_kind_is_guessed_from_the_name_alone_only_where_that_is_plain():
    wanted = {
        "person": ["陈晓敏", "简·奥科罗", "Jane Okoro"],
        "organisation": ["WHO", "Bank of Oz", "Nashville Herons", "宁波某某大学"],
        "place": ["伊拉克", "U.S.", "Okoro Valley", "青禾县"],
        "": [
            "Who",
            "apple",
            "师范生",
            "影视公司",
            "奥迪Q5",
            "卡罗拉",
            "Okoro's",
            "Okoro",
            "",
            "楼市",
        ],
    }
    for kind, names in wanted.items():
        assert guess_kinds(names, [""] * len(names)) == [kind] * len(names)
    assert guess_kinds(["Zorn"], ["Zorn said so. Zorn said it again."]) == [""]


def test_near_duplicates():
    same = [
        ("华为", "华为公司"), ("特朗普", "特郎普"), ("蓝色星球", "藍色星球"), ("歼-15", "歼15"),
        ("Apple", "Apple Inc."), ("policy", "Policies"), ("Gaddafi", "Gadhafi"),
        ("e-mail", "email"),
    ]  # fmt: skip
    others = ["C++", "C#", "iPhone 7", "iPhone 8", "3.5", "35", "present", "prevent"]
    names = [*(name for pair in same for name in pair), *others, "!", "?"]
    assert [(names[a], names[b]) for a, b in near_duplicate_pairs(names)] == same
