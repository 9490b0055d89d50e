from datetime import datetime

import pytest

from classifier.files import ChoiceError, preview
from tests.files.samples import EXPECTED, NEWS, TEXTS, csv_text, pairs

CITIES = ["北京", "上海"] * 4
LABELS = [label for _, label in NEWS]
NUMBERS = [["体育", "财经", "汽车"].index(label) for label in LABELS]


def table(header, *columns):
    return csv_text([*([header] if header else []), *zip(*columns, strict=True)])


@pytest.mark.parametrize(
    "header",
    [
        ("text", "label"),
        (" Content ", "CATEGORY"),
        ("新闻内容", "新闻类别"),
        ("正文（必填）", "所属栏目"),
        ("articleBody", "class_name"),
        ("ｔｅｘｔ", "ｌａｂｅｌ"),
        ("标题", "频道"),
        ("Inhalt", "Ressort"),
        ("0", "1"),
        ("text", ""),
        None,
    ],
)
def test_text_and_label(rows_in, header):
    assert pairs(rows_in("a.csv", table(header, TEXTS, LABELS))) == EXPECTED


def test_every_role_and_the_other_columns(rows_in):
    content = (
        "编号,标题,正文,来源,发布时间,原文链接,分类,作者\n"
        "A7,降息,央行宣布降息,晚报,2024年3月5日 14:30,https://example.com/7,财经,小王\n"
        "A8,夺冠,女排夺得冠军,晚报,上周,javascript:go(),体育,\n"
    )
    first, second = rows_in("a.csv", content)
    assert (first.outside_id, first.title, first.text) == ("A7", "降息", "央行宣布降息")
    assert (first.source, first.link, first.labels) == ("晚报", "https://example.com/7", ["财经"])
    assert (first.date, first.extra) == (datetime(2024, 3, 5, 14, 30), {"作者": "小王"})
    assert (second.date, second.link) == (None, "")
    assert second.extra == {"发布时间": "上周", "原文链接": "javascript:go()"}
    assert dict(zip(first.header, first.cells, strict=True))["发布时间"] == "2024年3月5日 14:30"


def test_roles_from_values_alone(rows_in):
    links = [f"https://example.com/{n}" for n in range(8)]
    bodies = [text * 3 for text in TEXTS]
    content = table(None, range(1, 9), ["2024-03-05"] * 8, TEXTS, bodies, links, NUMBERS, LABELS)
    row = rows_in("a.csv", content)[0]
    assert (row.outside_id, row.title, row.text, row.link) == ("1", TEXTS[0], bodies[0], links[0])
    assert (row.date, row.labels) == (datetime(2024, 3, 5), ["体育"])


@pytest.mark.parametrize("name", ["source", "来源", "author", "language", "predicted_label"])
def test_a_column_such_as_source_is_not_the_label(rows_in, name):
    assert not any(row.labels for row in rows_in("a.csv", table(("text", name), TEXTS, CITIES)))


@pytest.mark.parametrize(
    ("header", "candidates"),
    [(("text", "category", "section"), ["category", "section"]), (None, ["B", "C"])],
)
def test_two_possible_labels_are_a_question(save, rows_in, header, candidates):
    content = table(header, TEXTS, LABELS, CITIES)
    [question] = preview(save("a.csv", content)).questions
    assert (question.choice, question.candidates) == ("label", candidates)
    with pytest.raises(ChoiceError, match=f"{candidates[0]}.*{candidates[1]}"):
        rows_in("a.csv", content)
    for choice in (candidates[0], 1, "1", "b"):
        assert pairs(rows_in("a.csv", content, label=choice)) == EXPECTED
    assert [row.text for row in rows_in("a.csv", content, label="")] == TEXTS


def test_an_unknown_name_is_not_taken_for_the_label_unasked(rows_in):
    with pytest.raises(ChoiceError, match="分社"):
        rows_in("a.csv", table(("正文", "分社"), TEXTS, CITIES))


def test_two_possible_texts_are_a_question(rows_in):
    content = table(("premise", "hypothesis", "label"), TEXTS, TEXTS[::-1], LABELS)
    with pytest.raises(ChoiceError, match="premise, hypothesis"):
        rows_in("a.csv", content)
    assert pairs(rows_in("a.csv", content, text="Premise")) == EXPECTED


def test_a_chosen_name_shows_the_header(rows_in):
    assert len(rows_in("a.csv", "was\neins\nzwei\n", text="was")) == 2


def test_a_missing_column_names_those_that_exist(rows_in):
    with pytest.raises(ChoiceError, match=r"no column “body”.*text, label"):
        rows_in("a.csv", table(("text", "label"), TEXTS, LABELS), text="body")


def test_a_name_is_preferred_to_its_number(rows_in):
    content = table(("label", "label_name", "text"), NUMBERS, LABELS, TEXTS)
    assert pairs(rows_in("a.csv", content)) == EXPECTED


@pytest.mark.parametrize("label", ["新闻", "评论", "story", "情感"])
def test_a_label_that_reads_like_a_column_name(rows_in, label):
    rows = rows_in("a.csv", csv_text([("市长今天视察了新建的地铁线路", label), *NEWS]))
    assert pairs(rows) == [("市长今天视察了新建的地铁线路", [label]), *EXPECTED]


def test_an_export_is_read_whatever_its_other_columns(rows_in):
    header = ("id", "title", "text", "labels", "label", "content", "outside_id")
    blank = [""] * 8
    content = table(header, range(8), blank, TEXTS, blank, CITIES, TEXTS[::-1], range(8))
    assert pairs(rows_in("a.csv", content)) == [(text, []) for text in TEXTS]


def test_the_order_of_day_and_month(save, rows_in):
    unclear = "text,date\none,03/04/2024\n"
    assert rows_in("a.csv", unclear)[0].extra == {"date": "03/04/2024"}
    assert "03/04/2024" in str(preview(save("a.csv", unclear)).notes[0])
    assert rows_in("a.csv", unclear, day_first=False)[0].date == datetime(2024, 3, 4)
    assert rows_in("a.csv", unclear + "two,25/04/2024\n")[0].date == datetime(2024, 4, 3)


def with_remarks(header, share_of_rows, length=30):
    texts = [f"第{number}篇：{'球队赢得比赛' * length}" for number in range(40)]
    remarks = [f"{n}号{'编辑的备注很长' * 300}" * (n % share_of_rows == 1) for n in range(40)]
    return texts, table(header, texts, [0, 1] * 20, remarks)


@pytest.mark.parametrize(
    "header", [None, ("Inhalt", "Ressort", "Notiz"), ("摘要", "类别", "Notiz")]
)
def test_a_few_long_remarks_are_not_the_text(rows_in, header):
    texts, content = with_remarks(header, 20)
    assert [row.text for row in rows_in("a.csv", content, label="B")] == texts


def test_it_asks_between_a_full_column_and_a_longer_one_that_is_often_empty(rows_in):
    with pytest.raises(ChoiceError, match=r"holds the text.*Notiz, Inhalt"):
        rows_in("a.csv", with_remarks(("Inhalt", "Ressort", "Notiz"), 4)[1])


def test_a_few_remarks_do_not_make_headlines_into_titles(rows_in):
    headlines, content = with_remarks(None, 20, length=3)
    rows = rows_in("a.csv", content)
    assert [row.text for row in rows] == headlines
    assert sum("C" in row.extra for row in rows) == 2


def test_headlines_are_the_titles_of_some_articles(rows_in):
    headlines, content = with_remarks(None, 4, length=3)
    rows = rows_in("a.csv", content)
    assert [row.title for row in rows] == headlines
    assert sum(bool(row.text) for row in rows) == 10
