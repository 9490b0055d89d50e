import gzip
import json
import random
import subprocess
import sys
import tracemalloc

import pytest

from classifier.errors import UserError
from classifier.files import Choices, Source, limits, preview, read
from tests.files.samples import (
    NEWS,
    csv_text,
    docx,
    json_lines,
    ods,
    parquet,
    rss,
    tarred,
    xlsx,
    zipped,
)

TABLE = csv_text([("text", "label", "date"), *((*pair, "3/4/2024 9:30") for pair in NEWS)])
RECORDS = [{"text": text, "labels": [label], "meta": {"id": 1}} for text, label in NEWS]
TASK = {"data": {"text": "a"}, "annotations": [{"result": [{"value": {"choices": ["x"]}}]}]}
NINJS = {"uri": "a", "headlines": [{"value": "b"}], "bodies": [{"value": "c"}], "subjects": []}
SOUND = {
    "a.csv": TABLE,
    "b.csv": csv_text(NEWS, delimiter=";", quoting=1),
    "a.txt": "".join(f"{label} {text}\n" for text, label in NEWS),
    "b.txt": "".join(f"__label__{label} {text}\n" for text, label in NEWS),
    "a.jsonl": json_lines(RECORDS[:3]),
    "a.json": json.dumps([TASK, NINJS]),
    "b.json": json.dumps({"items": RECORDS[:2]}, indent=1),
    "a.xml": rss("<item><title>a</title><pubDate>5 Mar 2024</pubDate><link>/b</link></item>"),
    "b.xml": "<a><text>a &amp; b</text><cats><c>x</c></cats></a>\n<a><text><p>c</p></text></a>",
    "c.xml": "<nitf><body><hl1>a</hl1><body.content><p>b</p></body.content></body></nitf>",
    "a.csv.gz": gzip.compress(TABLE.encode(), mtime=0),
    "a.parquet": parquet(RECORDS),
    "a.tgz": tarred({"体育/1.txt": "a", "b/2.txt": "b"}),
    "a.html": "<html><title>a</title><h1>b</h1><article><p>c</p></article></html>",
    "a.docx": docx("<w:p><w:r><w:t>a</w:t></w:r></w:p>"),
    "a.zip": zipped({"体育/1.txt": "a", "b/2.html": "<p>b</p>", "c.csv": TABLE, "class.txt": "a"}),
    "a.xlsx": xlsx(NEWS),
    "a.ods": ods(NEWS),
}
JUNK = [bytes([n]) for n in b"\0\xff\r\n\t\"',;|[]{}<>&\\0"] + [b"null", b"[]", b"{}", b"1e999"]


def mutated(content, rng):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(content) + 1)
        size = rng.choice([0, 1, 1, 3, 30, len(content)])
        junk = rng.choice([*JUNK, b"", rng.randbytes(min(size, 30)), content[:size]])
        content[start : start + size] = junk
    return bytes(content)


def random_json(rng, depth=0):
    keys = "text label data annotations result value choices uri bodies columns cats accept answer"
    kind = rng.randrange(4 if depth < 4 else 1)
    if kind == 0:
        return rng.choice([None, 1, 2.5, True, "", "some words", "<p>a</p>", "['a']"])
    items = [random_json(rng, depth + 1) for _ in range(rng.randrange(4))]
    return items if kind == 1 else {rng.choice(keys.split()): item for item in items}


def is_read(source):
    """Anything but rows that can be stored, or a UserError, fails the test."""
    try:
        preview(source)
        rows = list(read(source))
    except UserError:
        return False
    stored = "".join(part for row in rows for part in (row.title, row.text, *row.labels))
    assert b"\0" not in stored.encode()
    return True


@pytest.mark.parametrize("name", SOUND)
def test_damaged_files_give_rows_or_a_message(save, name):
    assert is_read(save(name, SOUND[name]))
    rng = random.Random(name)
    for _ in range(4 if name.endswith(("xlsx", "ods")) else 120):
        is_read(save(name, mutated(SOUND[name], rng)))


def test_any_json_gives_rows_or_a_message(save):
    rng = random.Random(0)
    outcomes = {is_read(save("a.json", json.dumps(random_json(rng)))) for _ in range(500)}
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.xlsx", b"", "is empty"),
        ("a.csv", b"\xef\xbb\xbf\r\n", "is empty"),
        ("a.csv", "text,label\n", "is empty"),
        ("a.json", "[]", "is empty"),
        ("a.zip", zipped({}), "is empty"),
        ("a.xlsx", xlsx([]), "is empty"),
        ("a.xlsx", TABLE, "not really a .xlsx"),
        ("a.xls", "Just some words", "not really a .xls"),
        ("a.csv", xlsx(NEWS), "looks like .xlsx"),
        ("a.csv", "<!DOCTYPE html><p>Please sign in</p>", "looks like .html"),
        ("a.jsonl", TABLE, "Line 1 of a.jsonl is not valid JSON"),
        ("a.xlsx", xlsx(NEWS)[:900], "damaged"),
        ("a.csv", bytes(range(32)) * 9, "is not text"),
        ("a.csv", b"%PDF-1.7", "PDF"),
        ("a.xml", "<catalogue/>", "XML"),
        ("a.csv", "1,2\n3,4\n", "looks like text"),
        ("a.json", '{"text":' + "[" * 40 + "]" * 40 + "}", "32 levels"),
        ("a.json", "[" * 100_000, "32 levels"),
    ],
    ids=lambda value: (
        value if isinstance(value, str) and value.isascii() and len(value) < 30 else ""
    ),
)
def test_the_message_names_the_cause(rows_in, name, content, message):
    with pytest.raises(UserError, match=message):
        rows_in(name, content)


def test_a_missing_file(tmp_path):
    with pytest.raises(UserError, match="cannot be opened"):
        preview(Source("a.csv", tmp_path / "a.csv"))


@pytest.mark.parametrize(
    ("limit", "name", "message"),
    [
        ("MAX_FILE_BYTES", "a.csv", "size limit"),
        ("MAX_WHOLE_BYTES", "a.xml", "size limit"),
        ("MAX_UNPACKED_BYTES", "a.zip", "when unpacked"),
        ("MAX_UNPACKED_BYTES", "a.xlsx", "when unpacked"),
        ("MAX_UNPACKED_BYTES", "a.csv.gz", "when unpacked"),
        ("MAX_UNPACKED_BYTES", "a.parquet", "when unpacked"),
        ("MAX_RECORD_CHARACTERS", "b.xml", "2 characters"),
        ("MAX_ARCHIVE_FILES", "a.zip", "2 files"),
        ("MAX_ROWS", "a.csv", "2 rows"),
        ("MAX_COLUMNS", "a.csv", "2 columns"),
        ("MAX_SHEET_CELLS", "a.xlsx", "2 cells"),
        ("MAX_RECORD_CHARACTERS", "a.csv", "2 characters"),
        ("MAX_LABELS", "a.csv", "2 labels"),
    ],
)
def test_past_a_limit_the_refusal_names_it(rows_in, monkeypatch, limit, name, message):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(UserError, match=message):
        rows_in(name, SOUND[name])


def test_documents_in_an_archive_count_at_their_unpacked_size(rows_in, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    document = docx("<w:p/>" * 10_000)
    with pytest.raises(UserError, match="when unpacked"):
        rows_in("a.zip", zipped({"1.docx": document, "2.docx": document}))


def test_an_overlong_text_or_label_skips_only_its_row(rows_in):
    rows = [("text", "label"), ("x" * 2_000_001, "a"), ("two", "y" * 201), ("three", "a")]
    problems = [str(row.problem) for row in rows_in("a.csv", csv_text(rows))]
    assert ["2000000" in problems[0], "200" in problems[1], problems[2]] == [True, True, "None"]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json"])
def test_memory_stays_flat_and_progress_moves(save, name):
    records = [{"text": f"{n} " + "words " * 3000, "label": "a"} for n in range(2000)]
    encode = {"a.jsonl": json_lines, "a.json": json.dumps}.get(name)
    content = encode(records) if encode else csv_text([records[0], *map(dict.values, records)])
    source, shares = save(name, content), []
    tracemalloc.start()
    count = sum(1 for _ in read(source, Choices(), shares.append))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, shares[-1]) == (2000, 1)
    assert 0.2 < shares[0] < 0.3
    assert peak < len(content) / 2


def test_importing_loads_no_heavy_library():
    heavy = "{'openpyxl', 'lxml', 'nltk', 'feedparser', 'python_calamine', 'django'}"
    code = f"import sys, classifier.files.writers; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
