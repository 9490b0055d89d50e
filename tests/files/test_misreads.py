"""Files that are easy to read wrongly without a word. Each reads right, asks, or is refused."""

import io
import json
import zipfile

import pytest

from classifier.errors import UserError
from classifier.files import ChoiceError, Choices, limits, preview, read
from classifier.files.guards import guard_formula, unguard_formula
from classifier.files.row_maker import BAD_BYTES, UNCALCULATED
from tests.files.samples import EXPECTED, NEWS, TEXTS, csv_text, json_lines, pairs, xlsx, zipped

HEADED = [("text", "label"), *NEWS]
LABELS = ["sport", "money", "cars"]


def stories(count):
    return [(f"The day's news item {n}x", LABELS[n % 3]) for n in range(count)]


@pytest.mark.parametrize("others", [0, 300])
@pytest.mark.parametrize(
    "text",
    [
        "Obama’s plan",
        "Beyoncé’s “£5 deal” – live",
        "Größte Straße",
        "A eleição é amanhã",
        "Acme® at ¥300",
        "¿Qué pasa? ¡Gol!",
        "Obama’s 30°C",
    ],
)
def test_western_excel(rows_in, text, others):
    content = csv_text([("text", "label"), *stories(others), (text, "news")]).encode("cp1252")
    assert rows_in("a.csv", content)[-1].text == text


@pytest.mark.parametrize("others", [0, 30])
@pytest.mark.parametrize("text", ["He said “no” twice", "Obama’s plan", "财经", "午评：商"])
def test_little_chinese_in_gbk(rows_in, text, others):
    content = csv_text([("text", "label"), *stories(others), (text, "news")]).encode("gbk")
    assert rows_in("a.csv", content)[-1].text == text


@pytest.mark.parametrize("name", ["label", "分类"])
def test_a_column_of_labels_alone_is_no_text(rows_in, name):
    with pytest.raises(ChoiceError, match="looks like text"):
        rows_in("a.csv", "\n".join([name, *LABELS * 3]))


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8"])
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_damaged_byte_costs_its_row(rows_in, name, encoding):
    records = json_lines({"text": text, "label": label} for text, label in NEWS)
    content = (csv_text(HEADED) if name == "a.csv" else records).encode(encoding)
    content = content.replace("新款".encode(encoding), b"\xff")
    with pytest.raises(ChoiceError):
        rows_in(name, content)
    rows = rows_in(name, content, encoding=encoding)
    assert "\ufffd" in rows[2].cells[0]
    assert rows.pop(2).problem is BAD_BYTES
    assert pairs(rows) == EXPECTED[:2] + EXPECTED[3:]


def test_bare_entities(rows_in):
    content = "text,label\nAT&amp;amp;T&#39;s &lt;T&gt; plan,Arts &amp; Culture\n"
    assert pairs(rows_in("a.csv", content)) == [("AT&T's <T> plan", ["Arts & Culture"])]


@pytest.mark.parametrize("header", [("正文", "评价"), ("标题", "评论"), ("text", "review")])
def test_a_verdict_under_a_name_for_a_text(rows_in, header):
    assert pairs(rows_in("a.csv", csv_text([header, *NEWS]))) == EXPECTED


def test_search_engine_hits(rows_in):
    hits = [{"_type": "_doc", "_source": {"content": t, "channel": c}} for t, c in NEWS]
    assert pairs(rows_in("a.json", json.dumps({"took": 1, "hits": {"hits": hits}}))) == EXPECTED


def test_a_nul_in_a_name(rows_in):
    [row] = rows_in("a.json", json.dumps([{"text": TEXTS[0], "a\0b": "c"}]))
    assert row.extra == {"ab": "c"}


def test_sheets_with_other_headers(rows_in):
    sheets = {"a": [("标题", "栏目"), *NEWS[:2]], "b": [("新闻标题", "栏目"), *NEWS[2:]]}
    assert pairs(rows_in("a.xlsx", xlsx(sheets))) == EXPECTED


def test_what_is_left_out_is_counted_and_named(save):
    lists = {"news": [{"text": text} for text in TEXTS], "authors": [{"name": "Li"}] * 2}
    for name, content, choices, told in [
        ("a.xlsx", xlsx({"a": HEADED, "b": HEADED}), Choices(sheet="a"), "b (9)"),
        ("a.json", json.dumps(lists), Choices(), "authors (2)"),
        ("a.zip", zipped({"a.csv": csv_text(HEADED), "说明.txt": "x"}), Choices(), "1 (说明.txt)"),
    ]:
        assert told in str(preview(save(name, content), choices).notes[0])


@pytest.mark.parametrize("stored", [b"<v></v>", b"<v>0</v>"])
def test_formulas_with_no_stored_value(save, stored):
    rows = [("id", "text", "label"), *(("=ROW()", *row) for row in NEWS), (9, "新闻", "=C2")]
    with zipfile.ZipFile(io.BytesIO(xlsx(rows))) as book:
        members = {name: book.read(name) for name in book.namelist()}
    for empty in (b"<v></v>", b"<v />", b"<v/>"):
        members = {name: content.replace(empty, stored) for name, content in members.items()}
    found = preview(save("a.xlsx", zipped(members)))
    assert found.rows.pop().problem is UNCALCULATED
    assert pairs(found.rows) == EXPECTED
    assert {row.outside_id for row in found.rows} == {""}
    assert found.notes[0].values["count"] == 9


def test_a_plain_number_needs_no_guard():
    for number in ("-2.3%", "+5", "-1,234.50", "-1e-5", "-¥3", "-"):
        assert guard_formula(number) == number
        assert unguard_formula(guard_formula(f"'{number}")) == f"'{number}"
    assert guard_formula("-2%+A1") == "'-2%+A1"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.arff", "@relation news\n@attribute text string\n@data\n'a b',x\n'c d',y\n"),
        ("a.txt", "% News\n\n@RELATION news\n@attribute text string\n@data\n'a b',x\n"),
        ("a.txt", "<config>\n<port>80</port>\n</config>\n"),
        ("a.sql", "-- Dump\nDROP TABLE n;\nCREATE TABLE n (a, b);\nINSERT INTO n VALUES (1, 2);\n"),
        ("a.bib", "@article{li2020,\n  title={Some news},\n}\n" * 5),
        ("a.yaml", "- text: Some news\n  label: sport\n" * 20),
        ("a.xml", "<Workbook><Row><Cell>Some news</Cell></Row><Row/></Workbook>"),
    ],
)
def test_other_formats_are_refused(rows_in, name, content):
    with pytest.raises(UserError, match="cannot be read"):
        rows_in(name, content)


@pytest.mark.parametrize("blank", ["", ","])
def test_labels_that_start_late_in_a_bare_csv(rows_in, blank):
    early = [text for text, _ in stories(1200)]
    content = "".join(f"{text}{blank}\n" for text in early) + csv_text(NEWS, lineterminator="\n")
    assert pairs(rows_in("a.csv", content)) == [(text, []) for text in early] + EXPECTED


@pytest.mark.parametrize(("gap", "name"), [("/", "Sci/Tech"), (" ", "real estate")])
def test_a_separator_that_is_also_inside_a_name(rows_in, gap, name):
    names = [*LABELS, name]
    sets = [[one] for one in names] + [[a, b] for a in names for b in names if a != b]
    rows = [(text, gap.join(labels)) for (text, _), labels in zip(stories(16), sets, strict=True)]
    assert [row.labels for row in rows_in("a.csv", csv_text([HEADED[0], *rows]))] == sets


def test_one_long_file_in_each_folder_is_a_question(rows_in):
    article = "".join(f"这是文章的第{n}段。\n" for n in range(40))
    content = zipped({f"{name}/1.txt": article for name in ("体育", "财经")})
    with pytest.raises(ChoiceError, match="a document a line, or one article"):
        rows_in("a.zip", content)
    assert [len(rows_in("a.zip", content, lines=lines)) for lines in (False, True)] == [2, 80]


def test_single_quotes_that_start_late_and_a_fence(rows_in):
    rows = [*((text.replace("'", ""), label) for text, label in stories(500))]
    rows += [("Up, then down", "money"), ("It's over", "sport")]
    content = f"```csv\n{csv_text([HEADED[0], *rows], quotechar=chr(39))}```\n"
    assert pairs(rows_in("a.csv", content)) == [(text, [label]) for text, label in rows]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_two_bare_rows_with_commas_in_their_texts(rows_in, name):
    rows = [
        ("Rates rose, and shares fell.", "money"),
        ("They won, at last, at home.", "U.S. sport"),
    ]
    content = "".join(f"{text},{label}\n" for text, label in rows)
    assert pairs(rows_in(name, content)) == [(text, [label]) for text, label in rows]


def test_late_rows_with_more_labels(rows_in):
    rows = [*stories(1200), ("A late story", *LABELS)]
    assert pairs(rows_in("a.csv", csv_text(rows)))[-1] == ("A late story", LABELS)


def test_too_many_rows_are_refused_before_the_first_is_given(save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 5000)
    assert next(read(save("a.csv", csv_text([HEADED[0], *stories(5000)]) + "\n\n")))
    with pytest.raises(UserError, match="limit of 5000 rows"):
        next(read(save("a.csv", csv_text([HEADED[0], *stories(5001)]))))
