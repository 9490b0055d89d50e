import csv
import random
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest

from classifier.errors import UserError
from classifier.files import Source, read
from classifier.files.text import label_key
from classifier.files.writers.tables import SUFFIXES, write_table, write_workbook

HEADER = ["id", "title", "text", "labels", "model_labels", "note"]
PIECES = [
    *"=+-@'\"\\,;|\t\n\r #[]{}、，_\x01\x0b\x1b\x85\u2028\ufeff\uffff＝",
    *("\r\n", "_x000D_", "_x005F_", "_!_", "__label__", "#N/A", "nan", "3.0", "007", "&"),
    *("<ABC>", "汉字", "😀", "text", "label", " and ", "1e5", "Total"),
]
FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "#N/A"]


def random_rows(seed, count):
    rng = random.Random(seed)

    def text(most):
        return "".join(rng.choices(PIECES, k=rng.randint(1, most))).strip()

    names = {label_key(name): name for name in (text(3) for _ in range(12)) if label_key(name)}
    for number in range(count):
        labels = rng.sample(list(names.values()), rng.randint(0, 3))
        yield [
            number,
            rng.choice(["", text(4)]),
            text(12) or "x",
            labels,
            labels[:1],
            text(3),
        ]


def written(tmp_path, suffix, rows):
    path = tmp_path / f"export{suffix}"
    write_table(path, HEADER, iter(rows))
    return path


def assert_round_trip(tmp_path, suffix, rows):
    path = written(tmp_path, suffix, rows)
    found = read(Source(path.name, path))
    back = [(r.title, r.text, r.labels, r.extra.get("note", "")) for r in found]
    assert back == [(title, text, labels, note) for _, title, text, labels, _, note in rows]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_round_trip(tmp_path, suffix):
    # A few rows leave the least evidence of the separator and the header.
    for seed in range(4 if suffix == ".xlsx" else 150):
        count = 200 if suffix == ".xlsx" else 1 + seed % 7
        assert_round_trip(tmp_path, suffix, list(random_rows(seed, count)))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_long_texts_round_trip(tmp_path, suffix):
    texts = [
        "长" * 32_767,
        "长" * 32_768,
        "😀" * 20_000,
        "a\x01" * 40_000,
        "= " * 70_000 + "x",
        "短",
    ]
    assert_round_trip(
        tmp_path, suffix, [[1, "", text, ["a"], [], text[:40_001].strip()] for text in texts]
    )


def test_excel_cells_are_within_its_limit_and_never_formulas(tmp_path):
    rows = [[1, text, text + "😀" * 40_000, [text], [], None] for text in FORMULAS]
    sheet = openpyxl.load_workbook(written(tmp_path, ".xlsx", rows)).active
    cells = [cell for row in sheet.iter_rows() for cell in row if isinstance(cell.value, str)]
    assert {cell.data_type for cell in cells} == {"s"}
    assert max(len(cell.value.encode("utf-16-le")) for cell in cells) <= 2 * 32_767
    assert sheet["G1"].value == "text (continued 2)"


def test_csv_opens_in_excel_as_chinese_and_runs_nothing(tmp_path):
    path = written(tmp_path, ".csv", [[-5, text, "", ["a", "b"]] for text in FORMULAS[:-1]])
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as stream:
        assert list(csv.reader(stream))[1:] == [["-5", f"'{t}", "", "a|b"] for t in FORMULAS[:-1]]


def test_a_workbook_keeps_numbers_and_dates(tmp_path):
    day = datetime(2024, 3, 5, 9, 30)
    row = [0.5, day, day.replace(tzinfo=UTC), 6553579468705759758]
    write_workbook(tmp_path / "a.xlsx", {"a/b": [row], "空": []})
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book.sheetnames == ["a b", "空"]
    assert next(book.active.values) == (0.5, day, "2024-03-05 09:30:00+00:00", str(row[3]))


def test_a_workbook_keeps_other_values_and_tells_its_sheets_apart(tmp_path):
    day = datetime(2024, 3, 5, 9, 30)
    row = (0, False, day.time(), timedelta(hours=30), " <a> & b ")
    write_workbook(tmp_path / "a.xlsx", {"a&b": [row, [day.date(), day.replace(1850)]], "A&B": []})
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book.sheetnames == ["a&b", "2 A&B"]
    first, second = book.active.values
    assert (first, second[:2]) == (row, (datetime(2024, 3, 5), "1850-03-05 09:30:00"))
    assert book.active.freeze_panes == "A2"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failed_write_leaves_the_old_file(tmp_path, suffix):
    def rows():
        yield [1]
        raise KeyError

    path = tmp_path / f"a{suffix}"
    path.write_text("old")
    with pytest.raises(KeyError):
        write_table(path, ["id"], rows())
    assert [found.read_text() for found in tmp_path.iterdir()] == ["old"]


def test_a_path_that_cannot_be_written(tmp_path):
    with pytest.raises(UserError, match="must end in"):
        write_table(tmp_path / "a.pdf", [], [])
    with pytest.raises(UserError, match="cannot be written"):
        write_table(tmp_path / "missing/a.csv", [], [])
