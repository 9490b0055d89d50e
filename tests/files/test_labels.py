import pytest

from classifier.errors import UserError
from classifier.files.lists import parse_label_names, read_label_names, read_word_list
from tests.files.samples import csv_text, xlsx


@pytest.fixture
def labels_of(rows_in):
    def labels_of(cells, **choices):
        content = csv_text([("text", "label"), *((f"text {n}", c) for n, c in enumerate(cells))])
        return [row.labels for row in rows_in("a.csv", content, **choices)]

    return labels_of


@pytest.mark.parametrize(
    "cell",
    [
        "a|b",
        "a; b",
        "a,b",
        "a, b",
        "a，b",
        "a、b",
        "a#b",
        "a\nb",
        '["a", "b"]',
        "['a', 'b', 'a']",
        '{"choices": ["a", "b"]}',
    ],
)
def test_several_labels_in_a_cell(labels_of, cell):
    assert labels_of(["a", cell, "b"]) == [["a"], ["a", "b"], ["b"]]


def test_names_that_hold_separators_stay_whole(labels_of):
    names = [
        "crime, law and justice",
        "艺术、文化、娱乐和媒体",
        "Washington, D.C.",
        "Sci/Tech",
        "C#",
    ]
    cells = [*names, "crime", "文化", "|".join(names), "washington, d.c."]
    assert labels_of(cells)[:8] == [*([name] for name in names), ["crime"], ["文化"], names]


def test_several_labels_only_late_in_a_sorted_file(labels_of):
    assert labels_of(["体育"] * 1200 + ["体育,财经"])[-1] == ["体育", "财经"]


def test_a_chosen_separator(labels_of):
    assert labels_of(["a/b", "c|d"], label_separator="/") == [["a", "b"], ["c|d"]]
    assert labels_of(["c|d"], label_separator="") == [["c|d"]]


def test_width_case_and_spaces_make_no_new_label(labels_of):
    assert labels_of(["IT", " it", "ＩＴ\u3000", "IT\u200b"]) == [["IT"]] * 4


def test_numbers_and_missing_values(labels_of):
    cells = ["3", "3.0", "3.00e+00", "3.5", "nan", ""]
    assert labels_of(cells) == [["3"], ["3"], ["3"], ["3.5"], [], []]


def test_names_for_numbers(labels_of):
    names = ["新闻", "体育", "汽车"]
    assert labels_of([1] * 1200 + [0, 2], label_names=names)[-3:] == [["体育"], ["新闻"], ["汽车"]]
    assert labels_of([1, 2], label_names=names) == [["体育"], ["汽车"]]
    assert labels_of([1, 3], label_names=names) == [["新闻"], ["汽车"]]
    assert labels_of(["07", "体育"], label_names={"7": "新闻"}) == [["新闻"], ["体育"]]
    with pytest.raises(UserError, match="the label 3, but the 3 names"):
        labels_of([0, 3], label_names=names)


@pytest.mark.parametrize(
    "text",
    [
        "情感, 体育",
        "情感、体育",
        "情感 体育",
        "情感\r\n\r\n体育\n",
        '["情感", "体育"]',
        "标签\n情感\n体育",
    ],
)
def test_typed_names_in_order(text):
    assert parse_label_names(text) == ["情感", "体育"]


@pytest.mark.parametrize(
    "text",
    [
        "0 情感\n1 体育",
        "0 情感 1 体育",
        "0=情感，1=体育",
        "情感:0\n体育:1",
        "id,label\n0,情感\n1,体育",
        '{"情感": 0, "体育": 1}',
        "{0: '情感', 1: '体育'}",
    ],
)
def test_typed_names_by_number(text):
    assert parse_label_names(text) == {"0": "情感", "1": "体育"}


def test_one_number_with_two_names():
    with pytest.raises(UserError, match="two names"):
        parse_label_names("0 新闻\n0 体育")


def test_lists_in_files(save):
    names = save("a.xlsx", xlsx([[0, "新闻"], [1, "体育"]]))
    assert read_label_names(names) == {"0": "新闻", "1": "体育"}
    words = save("a.txt", "\ufeff的 \r\n\r\n的\r\n云计算\t5\r\n")
    assert read_word_list(words) == ["的", "云计算 5"]
