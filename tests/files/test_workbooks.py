from datetime import datetime

import pytest

from classifier.errors import UserError
from classifier.files import ChoiceError, Source, preview, read
from classifier.files.iptc import Topic, read_topics
from tests.files.samples import EXPECTED, NEWS, TEXTS, ods, pairs, xlsx

HEADED = [("正文", "分类"), *NEWS]


def test_no_header_and_label_numbers_from_zero(rows_in):
    names = ["体育", "财经", "汽车"]
    content = xlsx([(text, names.index(label)) for text, label in NEWS])
    assert pairs(rows_in("a.xlsx", content, label_names=names)) == EXPECTED


def test_ods(rows_in):
    assert pairs(rows_in("a.ods", ods(HEADED))) == EXPECTED


def test_a_table_away_from_the_corner_keeps_its_numbers_and_cells(rows_in):
    day = datetime(2024, 3, 5, 9, 30)
    sheet = [[], [None, "一季度样本"], [], [None, "正文", "分类", "日期"], [None, TEXTS[0], 3, day]]
    [row] = rows_in("a.xlsx", xlsx(sheet), text="B")
    assert (row.number, row.text, row.labels, row.date) == (5, TEXTS[0], ["3"], day)
    assert row.cells == ["", TEXTS[0], 3, day]


def test_a_label_merged_over_several_rows(rows_in):
    sheet = [HEADED[0], (TEXTS[0], "体育"), (TEXTS[3],), (TEXTS[1],)]
    rows = rows_in("a.xlsx", xlsx(sheet, lambda book: book.active.merge_cells("B2:B3")))
    assert [row.labels for row in rows] == [["体育"], ["体育"], []]


@pytest.mark.parametrize("header", [[("正文",)], []])
def test_a_sheet_for_each_label(rows_in, header):
    sheets = {name: header + [(t,) for t, label in NEWS if label == name] for _, name in NEWS}
    assert sorted(pairs(rows_in("a.xlsx", xlsx(sheets)))) == sorted(EXPECTED)


@pytest.mark.parametrize("names", [("Sheet1", "Sheet2"), ("train", "test"), ("1月", "2月")])
def test_some_sheet_names_are_no_labels(rows_in, names):
    rows = rows_in("a.xlsx", xlsx({name: list(zip(["text", *TEXTS])) for name in names}))
    assert pairs(rows) == [(text, []) for text in TEXTS] * 2


def test_notes_totals_and_hidden_sheets_are_left_out(save):
    sheets = {
        "说明": [("这份表格由编辑部整理，仅供内部使用",)],
        "汇总": [("分类", "数量"), ("体育", 3), ("财经", 3)],
        "一月": HEADED[:5],
        "二月": [("label", "text"), *(pair[::-1] for pair in NEWS[4:])],
        "旧稿": HEADED,
        "空": [],
    }
    source = save("a.xlsx", xlsx(sheets, lambda b: setattr(b["旧稿"], "sheet_state", "hidden")))
    found = preview(source)
    assert pairs(found.rows) == EXPECTED
    assert (found.sheets, found.sheets_read) == (list(sheets), ["一月", "二月"])
    assert "说明 (1), 汇总 (3), 旧稿 (9)" in str(found.notes[0])


def test_two_unlike_sheets_are_a_question(rows_in):
    content = xlsx({"已标": HEADED, "待标": list(zip(["正文", *TEXTS]))})
    with pytest.raises(ChoiceError, match="已标, 待标"):
        rows_in("a.xlsx", content)
    assert pairs(rows_in("a.xlsx", content, sheet="已标")) == EXPECTED


def test_a_stray_cell_in_the_far_corner_is_refused(rows_in):
    content = xlsx(HEADED, lambda book: book.active.cell(1_048_576, 16_384, "x"))
    with pytest.raises(UserError, match="stray cells"):
        rows_in("a.xlsx", content)


def test_html_and_text_exported_as_xls(rows_in):
    markup = "".join(f"<tr><td>{text}</td><td>{label}</td></tr>" for text, label in HEADED)
    assert pairs(rows_in("a.xls", f"<table>{markup}</table>")) == EXPECTED
    assert pairs(rows_in("a.xls", "\n".join(map("\t".join, HEADED)))) == EXPECTED


def test_a_file_is_known_by_the_name_that_the_user_gave_it(save):
    assert pairs(read(Source("a.xls", save("stored", xlsx(HEADED)).path))) == EXPECTED


def test_iptc(save):
    header = ["Level1/NewsCode", "Level2/NewsCode", "RetiredDate", "Name (en-GB)", "Name (zh-Hans)"]
    rows = [
        ["A banner"],
        [*header, "Definition (en-GB)"],
        ["m:1", "", "", "sport", "体育", "Games"],
        ["", "m:2", "2020-01-01", "jousting", "比武"],
        ["", "m:3", "", "curling", ""],
        ["", "m:4", "", "sports", "体育"],
    ]
    source = save("a.xlsx", xlsx(rows))
    assert read_topics(source, "zh", 2) == [
        Topic("m:1", "体育", "Games", "", 1, {"en": "sport", "zh": "体育"}, {"en": "Games"}),
        Topic("m:3", "curling", "", "m:1", 2, {"en": "curling"}, {}),
        Topic("m:4", "体育 (m:4)", "", "m:1", 2, {"en": "sports", "zh": "体育"}, {}),
    ]
    with pytest.raises(UserError, match="en-GB, zh-Hans"):
        read_topics(source, "fr", 1)
    with pytest.raises(UserError, match="not IPTC's"):
        read_topics(save("b.csv", "text\none\n"), "en", 1)
