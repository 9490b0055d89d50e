"""Tables whose first rows, or usual rows, do not show all that they hold."""

import pytest

from classifier.files import ChoiceError
from classifier.files.tables import SAMPLE_ROWS
from tests.files.samples import csv_text, json_lines, pairs, xlsx

NAMES = ["体育", "财经", "汽车", "旅游"]
MANY = SAMPLE_ROWS + 200


def news(count, text="第{}篇报道：本市今天发生的一件事"):
    return [(text.format(number), NAMES[number % 4]) for number in range(count)]


def expected(rows):
    return [(text, list(filter(None, labels))) for text, *labels in rows]


@pytest.mark.parametrize("header", [[], [("text", "tag")], [("正文", "新闻类别")]])
def test_labels_that_start_far_down(rows_in, header):
    rows = [(text, label * (n > SAMPLE_ROWS)) for n, (text, label) in enumerate(news(MANY))]
    assert pairs(rows_in("a.csv", csv_text(header + rows))) == expected(rows)


def test_a_column_for_each_label_in_a_sorted_file(rows_in):
    names = [*NAMES, "Media"]
    rows = [(text, names[max(0, n - SAMPLE_ROWS) // 40]) for n, (text, _) in enumerate(news(MANY))]
    marked = [(text, *("1" * (name == label) for name in names)) for text, label in rows]
    assert pairs(rows_in("a.csv", csv_text([("text", *names), *marked]))) == expected(rows)


def test_json_keys_that_change_far_down(rows_in):
    rows = news(MANY)
    records = [{"text": text, "label": label} for text, label in rows[:SAMPLE_ROWS]]
    records += [{"content": text, "category": label} for text, label in rows[SAMPLE_ROWS:]]
    assert pairs(rows_in("a.jsonl", json_lines(records))) == expected(rows)


def test_records_with_label_and_records_with_labels(rows_in):
    records = [{"text": "one", "label": "a"}, {"text": "two", "labels": ["a", "b"]}]
    assert pairs(rows_in("a.jsonl", json_lines(records))) == [("one", ["a"]), ("two", ["a", "b"])]


def test_joined_files_with_their_columns_in_another_order(rows_in):
    rows = news(MANY)
    swapped = [("label", "text"), *(row[::-1] for row in rows[-9:])]
    found = rows_in("a.csv", csv_text([("text", "label"), *rows[:-9], *swapped]))
    assert pairs(row for row in found if not row.problem) == expected(rows)


@pytest.mark.parametrize(
    "header", [[], [("text", "label1", "label2", "label3")], [("正文", "标签", "标签2", "标签3")]]
)
def test_labels_that_go_on_in_further_columns(rows_in, header):
    rows = [(*row, *(NAMES * 2)[n % 4 + 1 :][: n % 3]) for n, row in enumerate(news(80))]
    assert pairs(rows_in("a.csv", csv_text(header + rows))) == expected(rows)


def test_two_full_columns_of_labels_are_not_joined(rows_in):
    rows = [("text", "label", "label2"), *((*row, NAMES[0]) for row in news(40))]
    assert pairs(rows_in("a.csv", csv_text(rows))) == expected(news(40))


@pytest.mark.parametrize("gap", [" ", "/", "\n"])
def test_labels_joined_by_a_gap_in_a_sorted_file(rows_in, gap):
    sets = [["oil"]] * SAMPLE_ROWS + [["oil", "gas"], ["oil", "tin"], ["gas", "tin"]]
    sets += [["gas"], ["tin"]]
    rows = [("text", "labels"), *((f"story {n}", gap.join(one)) for n, one in enumerate(sets))]
    assert [row.labels for row in rows_in("a.csv", csv_text(rows))] == sets


def test_names_with_spaces_stay_whole(rows_in):
    names = ["World", "World News", "Good News", "Weird News", "Sci/Tech", "Tech"]
    rows = [(f"story {n}", name) for n, name in enumerate(names * 5)]
    assert pairs(rows_in("a.csv", csv_text([("text", "label"), *rows]))) == expected(rows)


def test_a_nearly_empty_label_column_beside_a_full_one_is_a_question(rows_in):
    rows = [(*row, "x" * (n == 3)) for n, row in enumerate(news(40))]
    with pytest.raises(ChoiceError, match="label, category"):
        rows_in("a.csv", csv_text([("text", "category", "label"), *rows]))


@pytest.mark.parametrize("remark", ["待查", "这一条要再核对一下，第{}号"])
def test_a_remark_after_the_label_on_a_few_rows(rows_in, remark):
    rows = news(200, "第{}篇报道：本市今天发生的一件事，记者赶到现场作了详细的采访")
    ragged = [
        (*row, *[remark.format(n)] * (n % 4 == 0 and n % 5 == 0)) for n, row in enumerate(rows)
    ]
    found = rows_in("a.csv", csv_text(ragged), label=None if remark == "待查" else "B")
    assert pairs(found) == expected(rows)
    assert not any(row.title for row in found)


@pytest.mark.parametrize("header", [[], [("text", "label")]])
@pytest.mark.parametrize("text", ["Story {}: rain, then sun", "Story {}: rain, then sun.\nMore"])
def test_rows_that_stop_before_their_label(rows_in, header, text):
    rows = [row[: 1 + (n < 8 or n > 95)] for n, row in enumerate(news(100, text))]
    assert pairs(rows_in("a.csv", csv_text(header + rows))) == expected(rows)


def test_a_credit_at_the_end_of_each_line_is_no_label(rows_in):
    lines = [
        f"{text}【编辑:{'张李王'[n % 3]}明】" for n, (text, _) in enumerate(news(300, "第{}篇"))
    ]
    assert pairs(rows_in("a.txt", "\n".join(lines))) == [(line, []) for line in lines]


def test_a_total_under_the_row_numbers(rows_in):
    rows = [("序号", "内容", "类别"), *((n, *row) for n, row in enumerate(news(8))), ("合计", 8)]
    assert "total" in str(rows_in("a.csv", csv_text(rows))[-1].problem)


@pytest.mark.parametrize("header", [[], [("text", "label")]])
def test_a_sheet_that_goes_on_from_another(rows_in, header):
    rows = news(240)
    sheets = {"Sheet1": header + rows[:200], "Sheet2": [(*rows[200], "", "ok"), *rows[201:]]}
    assert pairs(rows_in("a.xlsx", xlsx(sheets))) == expected(rows)


def test_a_mark_on_one_sheet_of_a_sheet_for_each_label(rows_in):
    sheets = {name: [[text] for text, _ in news(40)] for name in NAMES}
    sheets["财经"][5].append("待查")
    labels = [row.labels for row in rows_in("a.xlsx", xlsx(sheets))]
    assert labels == [[name] for name in NAMES for _ in range(40)]


def test_unquoted_commas_in_nearly_every_text(rows_in):
    rows = [(f"story {n}" + ", and more" * (n % 9 + 1), NAMES[n % 4]) for n in range(40)]
    content = "text,label\n" + "".join(f"{text},{label}\n" for text, label in rows)
    assert pairs(rows_in("a.csv", content)) == expected(rows)


def test_a_tab_inside_a_text(rows_in):
    rows = [*news(40), ("前半句\t后半句", "体育")]
    content = "".join(f"{text}\t{label}\n" for text, label in rows)
    assert pairs(rows_in("a.tsv", content)) == expected(rows)


def test_a_path_is_no_title(rows_in):
    rows = news(40, "第{}篇报道：本市今天发生的一件事，记者赶到现场作了详细的采访")
    content = csv_text((f"语料/{row[1]}/{n}.txt", *row) for n, row in enumerate(rows))
    assert [(row.title, row.text) for row in rows_in("a.csv", content)] == [
        ("", text) for text, _ in rows
    ]


def test_a_subtotal_is_skipped_but_not_a_headline_that_ends_like_one(rows_in):
    content = csv_text([("label", "text"), (1, "本周要闻汇总"), ("1 汇总", 1)])
    assert [bool(row.problem) for row in rows_in("a.csv", content)] == [False, True]


@pytest.mark.parametrize("header", [("comments", "label"), ("text", "cat_name")])
def test_further_names(rows_in, header):
    assert pairs(rows_in("a.csv", csv_text([header, *news(8)]))) == expected(news(8))


def test_every_part_of_a_json_object_and_nothing_else(rows_in):
    records = [{"text": text, "label": label} for text, label in news(8)]
    parts = {"name": "news", "train": records[:5], "test": records[5:]}
    wrapped = {"features": [{"name": "text"}], "rows": [{"row": record} for record in records]}
    for whole in (parts, wrapped):
        assert pairs(rows_in("a.json", json_lines([whole]))) == expected(news(8))


def test_an_export_keeps_names_that_are_made_of_other_names(rows_in):
    names = ["oil", "gas", "tin", "oil gas", "oil tin", "gas tin"]
    rows = [("id", "title", "text", "labels"), *((1, "", "story", name) for name in names)]
    assert [row.labels for row in rows_in("a.csv", csv_text(rows))] == [[name] for name in names]


def test_a_late_semicolon_in_a_table_of_one_column(rows_in):
    texts = ["rain; then\nsun", *(text for text, _ in news(MANY)), "snow; then ice"]
    rows = rows_in("a.csv", csv_text([["text"], *zip(texts)]))
    assert [row.text for row in rows] == texts
