import pytest

from classifier.errors import UserError
from classifier.files import ChoiceError, preview
from classifier.files.decoding import bytes_file, read_text
from tests.files.samples import EXPECTED, NEWS, TEXTS, csv_text, pairs
from tests.support import factories

HEADED = [("正文", "分类"), *NEWS]


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("quote", ['"', "'"])
def test_separators_and_quotes(rows_in, header, separator, quote):
    news = [(f'{text}{separator} 他说 "好"\nit\'s so', label) for text, label in NEWS]
    content = csv_text([("text", "label")] * header + news, delimiter=separator, quotechar=quote)
    assert pairs(rows_in("a.csv", content)) == [(text, [label]) for text, label in news]


@pytest.mark.parametrize("separator", ["\t", "_!_", "|||", ",", "，", "：", " ", "###", "|"])
@pytest.mark.parametrize("label_first", [True, False])
def test_a_label_and_a_text_on_each_line(rows_in, separator, label_first):
    lines = [separator.join(pair[::-1] if label_first else pair) for pair in NEWS]
    assert pairs(rows_in("a.txt", "\n".join(lines))) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
def test_encodings_and_line_ends(rows_in, encoding, ending):
    content = csv_text(HEADED, lineterminator=ending).encode(encoding)
    assert pairs(rows_in("a.csv", content)) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
@pytest.mark.parametrize("shift", range(4))
def test_the_sample_for_the_encoding_ends_between_characters(rows_in, encoding, shift):
    rows = [
        ("text", "label"),
        ("a" * (shift + 1), "x"),
        *[("汉😀字的编码都在这里" * 333, "x")] * 30,
    ]
    assert rows_in("a.csv", csv_text(rows).encode(encoding))[-1].text == rows[-1][0]


def test_big5(rows_in):
    text = "中央銀行今天宣布調降利率，股市隨即上漲"
    assert pairs(rows_in("a.csv", f"內容,分類\n{text},財經\n".encode("big5"))) == [(text, ["財經"])]


@pytest.mark.parametrize("label", ["体育", "教育", "文化", "社会", "健康", "café"])
def test_utf8_with_little_that_is_not_ascii(rows_in, label):
    assert rows_in("a.csv", f"text,label\nSome news in English,{label}\n")[0].labels == [label]


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "big5"])
@pytest.mark.parametrize("count", [1, 2])
def test_a_file_of_a_row_or_two(rows_in, encoding, count):
    rows = [("中央今天公布利率", "金融"), ("女排再度得到第一名", "排球")][:count]
    content = csv_text([("text", "label"), *rows]).encode(encoding)
    assert pairs(rows_in("a.csv", content)) == [(text, [label]) for text, label in rows]


def test_chinese_that_starts_late_in_the_file(rows_in):
    content = csv_text([("text", "label"), *[("plain words " * 99, "x")] * 200, *NEWS])
    assert pairs(rows_in("a.csv", content.encode("gb18030")))[200:] == EXPECTED


def test_an_encoding_that_does_not_fit_is_refused(rows_in):
    content = csv_text(HEADED).encode("gb18030")
    with pytest.raises(ChoiceError, match="is not clear"):
        rows_in("a.csv", content, encoding="utf-8")
    with pytest.raises(ChoiceError, match="no encoding called hex"):
        rows_in("a.csv", content, encoding="hex")


@pytest.mark.parametrize(
    "above", ["新闻样本\n\n", "新闻样本,\n导出时间,2024-01-05\n", "sep=,\n", "稿件信息,标注\n"]
)
def test_rows_above_the_header(rows_in, above):
    assert pairs(rows_in("a.csv", above + csv_text(HEADED, lineterminator="\n"))) == EXPECTED


@pytest.mark.parametrize("above", ["样本\n", "# Exported on the fifth of January\n"])
def test_a_title_above_a_table_with_no_header(save, rows_in, above):
    content = above + csv_text(NEWS, delimiter="\t")
    assert pairs(rows_in("a.tsv", content)) == EXPECTED
    assert "above row 2" in str(preview(save("a.tsv", content)).notes[0])


def test_a_first_row_with_no_label_is_not_a_title(rows_in):
    rows = rows_in("a.csv", csv_text([("这篇报道还没有人来得及给它加上标签", ""), *NEWS]))
    assert len(rows) == 1 + len(NEWS)


def test_empty_rows_keep_their_place_except_at_the_end(rows_in):
    rows = rows_in("a.csv", "text,label\none,a\n\n,b\n,\ntwo,b\n,\n\n")
    assert [(row.number, row.text, bool(row.problem)) for row in rows] == [
        (2, "one", False),
        (3, "", True),
        (4, "", True),
        (5, "", True),
        (6, "two", False),
    ]


def test_a_few_rows_typed_by_hand(rows_in):
    typed = "Stocks fell on Monday, business\nThe team won the cup, sport\n"
    assert [row.labels for row in rows_in("a.csv", typed)] == [["business"], ["sport"]]
    assert pairs(rows_in("a.txt", "体育,国足赢了比赛\n财经,股市涨了不少"))[1] == (
        "股市涨了不少",
        ["财经"],
    )


def test_one_column_keeps_its_commas(rows_in):
    texts = ["Shares rose, then fell", "Rain, wind and snow", "", "A win, at last"]
    assert [row.text for row in rows_in("a.csv", "\n".join(["text", *texts]))] == texts
    assert [row.text for row in rows_in("a.csv", "\n".join(texts))] == texts
    assert [row.text for row in rows_in("a.csv", csv_text(zip(["text", *texts])))] == texts


def test_a_stray_quote_does_not_swallow_rows(rows_in):
    news = [*NEWS * 60, ('"未完的引语', "体育"), *NEWS, ('"引语" 和其后的话', "财经")]
    content = "".join(f"{text}\t{label}\n" for text, label in news)
    assert pairs(rows_in("a.tsv", content)) == [(text, [label]) for text, label in news]


def test_a_file_cut_off_inside_a_cell(rows_in):
    with pytest.raises(UserError, match=r"Row 10 .* quote"):
        rows_in("a.csv", csv_text(HEADED) + '"第一段\n第二')


def test_quotes_escaped_with_a_backslash(rows_in):
    content = 'text,label\n"He said \\"no\\", twice",a\n"She said \\"yes\\"",b\n'
    assert [row.text for row in rows_in("a.csv", content)] == [
        'He said "no", twice',
        'She said "yes"',
    ]


def test_an_unquoted_separator_in_the_text(rows_in):
    rows = rows_in("a.csv", csv_text(HEADED) + "one, two,体育\none,体育,a note\none,体育,财经\n")
    assert pairs(rows[-3:-1]) == [("one, two", ["体育"]), ("one", ["体育"])]
    assert rows[-2].extra == {"C": "a note"}
    assert "3 cells" in str(rows[-1].problem)


def test_a_repeated_header_and_a_total_are_skipped(rows_in):
    rows = rows_in("a.csv", csv_text([*HEADED, *HEADED, ("合计", 16)]))
    assert pairs(row for row in rows if not row.problem) == EXPECTED * 2


def test_a_very_long_cell(rows_in):
    assert len(rows_in("a.csv", csv_text([HEADED[0], ("长" * 300_000, "x")]))[0].text) == 300_000


def test_fasttext(rows_in):
    content = "__label__a __label__b-c one, two\nthree\t__label__a\n__label__2 , four\n"
    assert pairs(rows_in("cooking.train", content)) == [
        ("one, two", ["a", "b-c"]),
        ("three", ["a"]),
        ("four", ["2"]),
    ]


def test_a_text_file_is_a_list_or_an_article(rows_in):
    article = "央行降息\n" + "".join(f"{text}。\n" for text in TEXTS)
    assert [row.text for row in rows_in("a.txt", article)] == [article.strip()]
    assert [row.text for row in rows_in("a.txt", "\n".join(TEXTS))] == TEXTS
    assert len(rows_in("a.txt", article, lines=True)) == 1 + len(TEXTS)
    assert len(rows_in("a.txt", "\n".join(TEXTS), lines=False)) == 1


def test_first_words_of_english_lines_are_not_labels(rows_in):
    lines = [f"{start} market rose by {n}{start}" for n in range(20) for start in ("The", "A")]
    assert pairs(rows_in("a.txt", "\n".join(lines))) == [(line, []) for line in lines]


def test_short_utf8_is_never_taken_for_gb18030():
    texts = [text for text, _ in factories.news(120)]
    assert [read_text(bytes_file("a.txt", text.encode())) for text in texts] == texts
