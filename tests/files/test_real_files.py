"""Files as people really saved them, read with no options."""

import json
import re
from collections import Counter

import pytest

from classifier.files import Choices, Source, preview, read
from classifier.files.iptc import read_topics
from classifier.files.lists import dictionary_word, read_label_names, read_word_list
from classifier.files.text import unescape
from tests.support.shared import shared_path


def real(name):
    return Source(name, shared_path(f"files/{name}"))


def expectations(key):
    entries = json.loads(shared_path("files/expected.json").read_text(encoding="utf-8"))
    return [entry for entry in entries if key in entry]


def label_counts(rows):
    return Counter(label for row in rows for label in row.labels)


def test_documents_read_as_expected(subtests):
    for expected in expectations("documents"):
        with subtests.test(expected["file"]):
            source = real(expected["file"])
            rows = [row for row in read(source) if row.text]
            names = expected.get("class_names", {})
            labels = {names.get(code, code): n for code, n in expected.get("labels", {}).items()}
            assert len(rows) == expected["documents"]
            assert len({row.text for row in rows}) == expected["distinct_texts"]
            assert label_counts(rows) == labels
            assert rows[0].text.startswith(expected["first_text_starts"])
            assert sum(len(row.labels) > 1 for row in rows) == expected.get(
                "multi_label_documents", 0
            )
            if "header" in expected:
                assert preview(source).header == expected["header"]


def test_awkward_files_read_as_expected(subtests):
    entries = json.loads(shared_path("misread/expected.json").read_text(encoding="utf-8"))
    for expected in (entry for entry in entries if entry["issue"] in (9, 14)):
        with subtests.test(name := expected["file"]):
            choices = Choices(encoding=expected.get("options", [None])[-1])
            found = read(Source(name, shared_path(f"misread/{name}")), choices)
            rows, count = [row for row in found if not row.problem], expected["documents"]
            counts, labels = count if isinstance(count, list) else [count], label_counts(rows)
            assert counts[0] <= len(rows) <= counts[-1]
            if "labels" in expected:
                assert sorted(labels) == expected["labels"]
            if "label_count" in expected:
                assert len(labels) == expected["label_count"]
            assert any(expected.get("contains", "") in row.title + row.text for row in rows)


def test_titles_are_found(subtests):
    for expected in expectations("if_title_joined"):
        with subtests.test(expected["file"]):
            joined = expected["if_title_joined"]
            # Nothing says that a job's name is a title, so that one must be chosen.
            title = joined["title_column"] if "jobs" in expected["file"] else None
            rows = [r for r in read(real(expected["file"]), Choices(title=title)) if not r.problem]
            assert len(rows) == joined["documents"]
            assert len({(row.title, row.text) for row in rows}) == joined["distinct_texts"]
            assert rows[0].title.startswith(joined["first_text_starts"])


def test_feeds_read_as_expected(subtests):
    for expected in expectations("entries_with_category"):
        with subtests.test(expected["file"]):
            rows = list(read(real(expected["file"])))
            assert len(rows) == expected["entries"]
            assert rows[0].title == expected["first_title"]
            assert label_counts(rows) == expected.get("labels", {})
            assert all(row.link and row.date and "</p>" not in row.text for row in rows)


def test_label_numbers_take_their_names_from_a_file():
    [expected] = expectations("labels_with_class_file")
    names = read_label_names(real("txt_thucnews_class.txt"))
    rows = read(real(expected["file"]), Choices(label_names=names))
    assert label_counts(rows) == expected["labels_with_class_file"]


def test_word_lists():
    [stop_words], [dictionary] = expectations("distinct_entries"), expectations("words")
    words = read_word_list(real(stop_words["file"]))
    assert (len(words), words[0]) == (stop_words["distinct_entries"], stop_words["first_entry"])
    lines = read_word_list(real(dictionary["file"]))
    assert list(map(dictionary_word, lines)) == dictionary["words"]


def test_iptc_topics():
    [expected] = expectations("topics")
    source = real(expected["file"])
    top = {topic.code: topic.name for topic in read_topics(source, "zh", 1)}
    assert top == {code: names[1] for code, names in expected["top_level"].items()}
    topics = read_topics(source, "en-GB", 6)
    assert len(topics) == expected["topics"] - expected["retired"]
    assert {topic.parent for topic in topics} <= {"", *(topic.code for topic in topics)}


def test_corpora_read_unchanged(subtests):
    paths = sorted(shared_path("corpora").glob("*/test.jsonl"))
    if not paths:
        pytest.fail("no corpora found")
    for path in paths:
        with subtests.test(path.parent.name), path.open(encoding="utf-8") as lines:
            for row, line in zip(read(Source(path.name, path)), lines, strict=True):
                record = json.loads(line)
                title, text = (unescape(record.get(key, "")).strip() for key in ("title", "text"))
                if not re.search("</|<br|<a |<img |<p>", title + text):  # Unless it hid HTML.
                    assert (row.title, row.text) == (title, text)
                assert set(row.labels) == set(record.get("labels", [record.get("label")]))
