"""Shapes in which public corpora and annotation tools give their rows."""

import json

import pytest

from classifier.files import ChoiceError, preview
from classifier.files.rows import FLAG_COLUMNS
from tests.files.samples import EXPECTED, NEWS, TEXTS, csv_text, pairs, rss

FLAGGED = [
    ("id", "正文", "体育", "财经", "汽车"),
    *(
        (f"a{n}", text, *(int(label == name) for name in ("体育", "财经", "汽车")))
        for n, (text, label) in enumerate(NEWS)
    ),
]


@pytest.mark.parametrize(
    ("name", "header", "line"),
    [
        ("a.txt", "", "{text}----{label}"),
        ("a.txt", "", "{text}@{label}"),
        ("a.txt", "", "{n}|,|{label}|,|{text}"),
        ("a.txt", "label text\n", "{label} {text}"),
        ("a.csv", "内容，分类\n", "{text}，{label}"),
        ("a.csv", "text, label\n", '"{text}", "{label}"'),
        ("a.csv", "", "__label__{label},{text}"),
        ("a.tsv", "label\ttext\n", "__label__{label}\t{text}"),
        ("a.csv", "v1,v2,,,\n", "{label},{text},,,"),
        ("a.csv", "newscontent,newstype\n", "{text},{label}"),
        ("a.csv", "正文,所属类\n", "{text},{label}"),
        ("a.csv", "TITLE,STORY,CATEGORY\n", "{text},ddUyU0VZz0BRneMioxUPQVP6s{n},{label}"),
        ("a.csv", "annotator,lead_time,desk_pick,text\n", "1,2.{n},{label},{text}"),
    ],
)
def test_a_shape(rows_in, name, header, line):
    lines = [line.format(n=n, text=text, label=label) for n, (text, label) in enumerate(NEWS)]
    assert pairs(rows_in(name, header + "\n".join(lines))) == EXPECTED


def test_a_short_file_whose_labels_all_differ(rows_in):
    few = list({label: (text, label) for text, label in NEWS}.values())
    content = "\n".join(f"{label} {text}" for text, label in few)
    assert pairs(rows_in("a.txt", content)) == [(text, [label]) for text, label in few]
    with pytest.raises(ChoiceError, match="去向"):
        rows_in("a.csv", csv_text([("正文", "去向"), *few]))


def test_the_first_word_of_segmented_text_is_no_label(rows_in):
    lines = ["球员 训练 备战 联赛", "股市 收盘 上涨", "新车 今天 正式 上市"]
    assert pairs(rows_in("a.txt", "\n".join(lines))) == [(line, []) for line in lines]


def test_row_numbers_from_0_are_not_labels(rows_in):
    rows = rows_in("a.csv", csv_text((n, f"{TEXTS[0]}之{n}") for n in range(12)))
    assert [(row.outside_id, row.labels) for row in rows] == [(str(n), []) for n in range(12)]


def test_doccano(rows_in):
    [row] = rows_in("a.csv", f"id,data,label\n1,{TEXTS[0]},体育#要闻\n")
    assert row.labels == ["体育", "要闻"]
    old = {"text": TEXTS[0], "annotations": [{"label": 4, "user": 1}], "annotation_approver": None}
    assert pairs(rows_in("a.jsonl", json.dumps(old))) == [(TEXTS[0], ["4"])]


def test_a_column_for_each_label(save, rows_in):
    content = csv_text([*FLAGGED, ("b1", "车企赞助球队", 1, "", "TRUE")])
    rows = rows_in("a.csv", content)
    assert pairs(rows) == [*EXPECTED, ("车企赞助球队", ["体育", "汽车"])]
    assert not rows[0].extra
    seen = preview(save("a.csv", content))
    assert seen.picked["label"] == FLAG_COLUMNS
    assert "体育, 财经, 汽车" in str(seen.notes[0])
    assert rows_in("a.csv", content, label="")[0].extra.keys() == {"体育", "财经", "汽车"}


@pytest.mark.parametrize("names", [("体育", "财经"), ("is_paid", "has_video", "是否原创")])
def test_columns_that_may_be_mere_yes_and_no_are_a_question(rows_in, names):
    content = csv_text([("id", "正文", *names), *(row[: 2 + len(names)] for row in FLAGGED[1:])])
    with pytest.raises(ChoiceError, match=names[0]):
        rows_in("a.csv", content)
    assert rows_in("a.csv", content, label=FLAG_COLUMNS)[0].labels == [names[0]]


def test_a_late_cell_that_is_neither_1_nor_0(rows_in):
    rows = rows_in("a.csv", csv_text([*FLAGGED, *FLAGGED[1:] * 130, ("b", "待定", 0, "?", 0)]))
    assert "财经 holds neither" in str(rows[-1].problem)


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("['体育' '要闻']", ["体育", "要闻"]),
        ("[ 3 14]", ["3", "14"]),
        ("['top 10 2020', 'a']", ["top 10 2020", "a"]),
        ("('体育',)", ["体育"]),
        ("{'体育'}", ["体育"]),
        ("[1, 0, 1]", ["0", "2"]),
        ("[0, 1]", ["0", "1"]),
        ("(其他)", ["(其他)"]),
    ],
)
def test_lists_as_scripts_write_them(rows_in, cell, labels):
    assert rows_in("a.csv", csv_text([("text", "labels"), (TEXTS[0], cell)]))[0].labels == labels


@pytest.mark.parametrize(
    "line", ["{{'text': '{}', 'label': '{}'}}", '{{"text": "{}", "label": "{}",}},']
)
def test_lines_that_are_nearly_json(rows_in, line):
    assert pairs(rows_in("a.txt", "\n".join(line.format(*pair) for pair in NEWS))) == EXPECTED


@pytest.mark.parametrize("above", [("稿件", "标注"), ("text", "label")])
def test_a_header_above_the_header(rows_in, above):
    assert pairs(rows_in("a.csv", csv_text([above, ("正文", "分类"), *NEWS]))) == EXPECTED


def test_of_two_short_columns_the_one_that_repeats_is_the_label(rows_in):
    assert pairs(rows_in("a.csv", "很好,正面\n太差,负面\n不错,正面\n"))[1] == ("太差", ["负面"])


@pytest.mark.parametrize(
    ("declared", "real", "title"),
    [
        ("GBK", "gb18030", "中央银行今天宣布降息𠮷"),
        ("big5", "cp950", "中央銀行今天宣布降息恒"),
        ("utf-8", "gbk", "中央银行今天宣布降息"),
        ("ISO-8859-1", "latin-1", "Un café près de la gare"),
    ],
)
def test_a_feed_and_the_encoding_that_it_declares(rows_in, declared, real, title):
    prolog = f'<?xml version="1.0" encoding="{declared}"?>'
    content = rss(f"<item><title>{title}</title></item>", prolog).replace("晚报", "News")
    assert rows_in("a.xml", content.encode(real))[0].title == title


def test_ninjs_with_a_guid_and_a_teaser(rows_in):
    bodies = [{"role": "teaser", "value": "快讯"}, {"role": "main", "value": TEXTS[0]}]
    item = {"guid": "a1", "versioncreated": "2024-03-05", "type": "text", "bodies": bodies}
    [row] = rows_in("a.json", json.dumps(item | {"subject": [{"name": "体育"}]}))
    assert (row.outside_id, row.text, row.labels) == ("a1", TEXTS[0], ["体育"])
