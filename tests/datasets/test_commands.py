"""`nbweb import`, `export` and `classify`."""

import io
import json
import os
import subprocess

import pytest
from django.core.management import CommandError, call_command

from classifier.jobs.workers import release_stale_jobs
from classifier.models import Dataset, Document, Job, Label, Project
from tests.support.factories import make_version, news
from tests.support.processes import COMMAND, environment, wait_for
from tests.support.uploads import csv_bytes, stored


def run(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), json=True, stdout=output, stderr=io.StringIO())
    return [json.loads(line) for line in output.getvalue().splitlines()]


@pytest.fixture
def written(tmp_path, transactional_db):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def test_import_makes_the_project_and_export_gives_it_back(written, tmp_path):
    rows = [(text, number % 3) for number, (text, _) in enumerate(news(9))]
    file = written("a.csv", csv_bytes([*rows, rows[0], ("", 1)], header=None, encoding="gbk"))
    (result,) = run(
        "import", "新闻", file, "--label-names", written("names.txt", "体育\n财经\n汽车")
    )
    assert (result["added"], result["duplicates"], result["skipped"]) == (9, 1, 1)
    assert result["labels"] == ["体育", "财经", "汽车"]
    assert not Job.objects.filter(kind="train")
    run("export", "新闻", tmp_path / "out.jsonl")
    exported = map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines())
    assert [(line["text"], *line["labels"]) for line in exported] == news(9)


@pytest.mark.parametrize("given", [["news"], ["news/体育", "news/财经", "news/汽车"]])
def test_folders_name_the_labels(written, tmp_path, given):
    for number, (text, label) in enumerate(news(9)):
        written(f"news/{label}/{number}.txt", text)
    run("import", "news", *(tmp_path / name for name in given))
    assert stored(Project.objects.get()) == dict(news(9))


def test_a_failed_import_leaves_no_project_and_spares_an_old_one(written, project):
    files = written("good.csv", csv_bytes(news(1500))), written("bad.xlsx", "plain text")
    for name in ("New", project.slug):
        with pytest.raises(CommandError, match=r"bad\.xlsx"):
            run("import", name, *files)
    assert list(Project.objects.all()) == [project]
    assert not any(table.objects.exists() for table in (Dataset, Document, Label))


def test_the_nltk_corpus_keeps_its_last_reviews_for_testing(written, tmp_path, monkeypatch):
    import nltk.data

    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    with pytest.raises(CommandError, match=r"nltk\.downloader"):
        run("import", "films", "nltk:movie_reviews")
    for label in ("neg", "pos"):
        for number in range(203):
            written(f"corpora/movie_reviews/{label}/cv{number:03}.txt", f"a {label} film {number}")
    (result,) = run("import", "films", "nltk:movie_reviews")
    assert (result["added"], result["labels"]) == (406, ["neg", "pos"])
    assert Document.objects.in_test_datasets().count() == 400


@pytest.mark.parametrize("header", [("text", "label"), None])
def test_classify_answers_every_row_in_order(written, project, header):
    make_version(project)
    rows = [*news(6), ("", "体育"), news(1)[0]]
    lying = [(text, "财经" if number % 2 else "汽车") for number, (text, _) in enumerate(rows)]
    results = run("classify", project.slug, written("a.csv", csv_bytes(lying, header)))
    assert [one["labels"] for one in results] == [[label] if text else [] for text, label in rows]
    assert {(one["sure"], one["version"]) for one in results} == {(False, 1)}


def test_a_killed_import_shows_nothing_and_can_be_run_again(written, project):
    rows = [(f"第{number}条稿件", "甲乙"[number % 2]) for number in range(20_000)]
    command = [*COMMAND, "import", project.slug, written("a.csv", csv_bytes(rows))]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.DEVNULL) as process:
        wait_for(Document.objects.exists)
        process.kill()
    assert Document.objects.visible(project).count() in (0, len(rows))
    release_stale_jobs()
    assert not Job.objects.filter(kind="import", state__in=Job.OPEN)
    run("import", project.slug, command[-1])
    assert Document.objects.count() == Document.objects.visible(project).count() == len(rows)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="The system has no named pipes.")
def test_a_pipe_is_refused_by_name(tmp_path, transactional_db):
    os.mkfifo(tmp_path / "rows")
    with pytest.raises(CommandError, match="is a pipe"):
        run("import", "news", tmp_path / "rows")
