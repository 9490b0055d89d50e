import json

import pytest

from classifier.errors import UserError
from classifier.files.readers import json_records
from tests.files.samples import EXPECTED, NEWS, TEXTS, json_lines, pairs

RECORDS = [{"text": text, "label": label} for text, label in NEWS]
LABELS = [label for _, label in NEWS]


@pytest.mark.parametrize(
    "content",
    [
        json_lines(RECORDS),
        json_lines(NEWS),
        json_lines({"doc": {"body": t}, "categories": [{"name": name}]} for t, name in NEWS),
        json_lines({"text": t, "cats": {name: 1.0, "other": 0.0}} for t, name in NEWS),
        json_lines({"text": t, "accept": [name], "answer": "accept"} for t, name in NEWS),
        json_lines({"id": 1, "data": t, "label": [name], "Comments": []} for t, name in NEWS),
        "".join(json.dumps(record, indent=2) for record in RECORDS),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps(NEWS),
        json.dumps({"title": "An export", "count": 8, "items": RECORDS}),
        json.dumps({"status": "ok", "response": {"docs": RECORDS}}),
        json.dumps({"train": RECORDS[:5], "test": RECORDS[5:]}),
        json.dumps(dict(enumerate(RECORDS))),
        json.dumps({"text": TEXTS, "label": LABELS}),
        json.dumps({"text": dict(enumerate(TEXTS)), "label": dict(enumerate(LABELS))}),
        json.dumps({"columns": ["text", "label"], "data": NEWS}),
    ],
    ids=lambda content: ascii(content[:24]),
)
@pytest.mark.parametrize("block", [7, 100_000])
def test_shapes(rows_in, monkeypatch, content, block):
    monkeypatch.setattr(json_records, "_BLOCK", block)
    assert pairs(rows_in("a.json", content)) == EXPECTED


def test_a_list_of_texts_for_each_label(rows_in):
    groups = {name: [text for text, label in NEWS if label == name] for name in LABELS}
    assert sorted(pairs(rows_in("a.json", json.dumps(groups)))) == sorted(EXPECTED)


def test_a_list_of_texts(rows_in):
    assert [row.text for row in rows_in("a.json", json.dumps(TEXTS))] == TEXTS


def test_label_studio_gives_what_people_chose_last(rows_in):
    def chose(name, **more):
        return {"result": [{"value": {"choices": [name]}}], **more}

    tasks = [
        {"data": {"text": "one", "label": "x"}, "annotations": [chose("a"), chose("b")]},
        {"data": {"text": "two"}, "annotations": [chose("a"), chose("b", was_cancelled=True)]},
        {"data": {"text": "three"}, "annotations": [], "predictions": [chose("a")]},
    ]
    assert pairs(rows_in("a.json", json.dumps(tasks))) == [
        ("one", ["b"]),
        ("two", ["a"]),
        ("three", []),
    ]


def test_label_studio_min(rows_in):
    tasks = [
        {"text": "one", "id": 1, "sentiment": "a", "annotator": 1, "lead_time": 2.5},
        {"text": "two", "id": 2, "sentiment": {"choices": ["a", "b"]}, "annotator": 1},
    ]
    assert pairs(rows_in("a.json", json.dumps(tasks))) == [("one", ["a"]), ("two", ["a", "b"])]


def test_ninjs_1(rows_in):
    item = {"uri": "urn:1", "headline": "降息", "body_html": "<p>正文</p>"}
    [row] = rows_in("a.json", json.dumps(item | {"subject": [{"name": "财经"}]}))
    assert (row.title, row.text, row.labels, row.outside_id) == ("降息", "正文", ["财经"], "urn:1")


def test_a_label_key_that_first_appears_late(rows_in):
    content = json_lines([{"text": "untagged"}] * 1200 + RECORDS)
    assert pairs(rows_in("a.jsonl", content))[1200:] == EXPECTED
    assert not any(row.labels for row in rows_in("a.jsonl", content, label=""))


@pytest.mark.parametrize("position", [0, 1, 8])
def test_a_broken_line_is_one_skipped_row(rows_in, position):
    lines = json_lines(RECORDS).splitlines()
    rows = rows_in("a.jsonl", "\n".join([*lines[:position], '{"text": "cut', *lines[position:]]))
    assert f"Line {position + 1} " in str(rows.pop(position).problem)
    assert pairs(rows) == EXPECTED


def test_an_array_that_is_cut_off_is_refused(rows_in):
    with pytest.raises(UserError, match="Line 33 "):
        rows_in("a.json", json.dumps(RECORDS, indent=1)[:-2])


def test_what_a_database_cannot_store_is_removed(rows_in):
    assert (
        rows_in("a.jsonl", '{"text": "a\\u0000b\\ud83d \\ud83d\\ude00"}')[0].text == "ab\ufffd 😀"
    )
