"""gzip, tar, Parquet and Annif's corpora."""

import bz2
import gzip
import json
import sys
from datetime import datetime

import pyarrow
import pytest

from classifier.errors import UserError
from classifier.files import limits
from tests.files.samples import (
    EXPECTED,
    NEWS,
    csv_text,
    json_lines,
    pairs,
    parquet,
    tarred,
    xlsx,
    zipped,
)

TABLE = csv_text([("text", "label"), *NEWS]).encode()
RECORDS = [{"text": text, "label": label} for text, label in NEWS]
PACKED = {
    "a.csv.gz": gzip.compress(TABLE[:50]) + gzip.compress(TABLE[50:]),
    "a.GZ": gzip.compress(json_lines(RECORDS).encode()),
    "download": gzip.compress(TABLE),
    "a.csv.gzip": gzip.compress(TABLE),
    "a.xlsx.gz": gzip.compress(xlsx(NEWS)),
    "a.zip": zipped({"a.csv.gz": gzip.compress(TABLE)}),
    "a.tar.gz": tarred({"./news/a.csv": TABLE.decode(), "./news/._a.csv": "\0"}),
    "a.parquet": parquet(RECORDS),
    "b.zip": zipped(
        {"data/0.parquet": parquet(RECORDS[:4]), "data/1.parquet": parquet(RECORDS[4:])}
    ),
}


@pytest.mark.parametrize("name", PACKED)
def test_a_packed_table_reads_as_the_plain_one(rows_in, name):
    assert pairs(rows_in(name, PACKED[name])) == EXPECTED


def test_gzip_that_is_cut_off_or_misnamed(rows_in):
    with pytest.raises(UserError, match=r"a\.csv\.gz is damaged"):
        rows_in("a.csv.gz", gzip.compress(TABLE)[:-9])
    with pytest.raises(UserError, match=r"looks like \.gz"):
        rows_in("a.csv", gzip.compress(TABLE))
    with pytest.raises(UserError, match="bzip2"):
        rows_in("a.csv.bz2", bz2.compress(TABLE))


def test_the_gzip_files_of_an_archive_share_its_limit(rows_in, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 150 * len(TABLE))
    packed = gzip.compress(TABLE * 100)
    with pytest.raises(UserError, match="when unpacked"):
        rows_in("a.zip", zipped({"a.csv.gz": packed, "b.csv.gz": packed}))


def test_a_model_hubs_parquet(rows_in):
    features = {"label": {"names": ["World", "Sci/Tech"], "_type": "ClassLabel"}}
    types = {"text": "string", "label": "int64", "date": "timestamp[ns]", "image": "binary"}
    records = [
        {"text": text, "label": n - 1, "date": 1_709_631_000_000_000_001, "image": b"\xff"}
        for n, (text, _) in enumerate(NEWS[:3])
    ]
    about = json.dumps({"info": {"features": features}})
    rows = rows_in("a.parquet", parquet(records, pyarrow.schema(types), huggingface=about))
    assert [row.labels for row in rows] == [[], ["World"], ["Sci/Tech"]]
    assert (rows[0].date, rows[0].extra) == (datetime(2024, 3, 5, 9, 30), {})


def test_without_pyarrow_the_message_names_the_extra(rows_in, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(UserError, match=r"\[parquet\] extra"):
        rows_in("a.parquet", PACKED["a.parquet"])


A, B, C = (f"<http://vocabulary.example/subjects/p{n}>" for n in range(3))
SUBJECTS = f"{A}\tcrime, law\n{B}\tsport\t796\n"


@pytest.mark.parametrize(
    ("name", "content", "labels"),
    [
        ("a.tsv", f'"One" text\t{A} {B} {C}\nTwo\t{B[1:-1]}\nThree\t\n', [[A, B, C], [B], []]),
        (
            "a.zip",
            zipped({"a.tsv": f"One\t{A} {B}\nTwo\t{B}\n", "vocab.tsv": SUBJECTS}),
            [["crime, law", "sport"], ["sport"]],
        ),
        (
            "a.zip",
            zipped({"1.txt": "One", "1.tsv": SUBJECTS, "2.txt": "Two", "2.key": "a b\r\nc\r\n"}),
            [["crime, law", "sport"], ["a b", "c"]],
        ),
        (
            "a.jsonl",
            json_lines(
                [{"text": "One", "subjects": [{"uri": "u:a"}, {"uri": "u:b", "label": "b"}]}] * 2
            ),
            [["u:a", "b"]] * 2,
        ),
    ],
    ids=["short texts", "vocabulary", "full texts", "JSON Lines"],
)
def test_annifs_corpora(rows_in, name, content, labels):
    assert [row.labels for row in rows_in(name, content)] == labels


ANNIF_LINES = "".join(f"{text}\t<http://v.example/{label}>\n" for text, label in NEWS)


@pytest.mark.parametrize("above", ["Report\t\n", "A title as long as a story is\t\n\t\n", "a\tb\n"])
def test_a_title_above_annifs_lines_is_no_document(rows_in, above):
    untagged = f"{NEWS[0][0]} again"
    rows = rows_in("a.tsv", f"{above}{untagged}\t\n{ANNIF_LINES}")
    assert [row.text for row in rows] == [untagged, *(text for text, _ in NEWS)]


def test_annifs_csv_vocabulary_and_bare_addresses(rows_in):
    names = "".join(f"http://v.example/{label},{label},x\n" for _, label in NEWS)
    files = {"subjects.csv": f"uri,label_en,label_fi\n{names}", "train.tsv": ANNIF_LINES}
    assert pairs(rows_in("a.zip", zipped(files))) == EXPECTED
    files = {f"{n}.txt": text for n, (text, _) in enumerate(NEWS)}
    files |= {f"{n}.tsv": f"http://v.example/1\t{label}\n" for n, (_, label) in enumerate(NEWS)}
    assert pairs(rows_in("b.zip", zipped(files))) == EXPECTED


def test_parquet_with_nanoseconds_bytes_and_partitions(rows_in):
    times = pyarrow.struct([("at", pyarrow.timestamp("ns")), ("took", pyarrow.duration("ns"))])
    schema = pyarrow.schema([("text", pyarrow.binary()), ("fetched", times)])
    files = {
        f"label={label}/{n}.parquet": parquet([{"text": text, "fetched": (5, 5)}], schema)
        for n, (text, label) in enumerate(NEWS)
    }
    assert sorted(pairs(rows_in("a.zip", zipped(files)))) == sorted(EXPECTED)
