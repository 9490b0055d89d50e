import csv
import html
import io
import json
import re

import openpyxl
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from classifier.files import chunks
from classifier.ml import TextClassifier
from classifier.ml.recipes.registry import RECIPES
from classifier.models import Document, Job, Label, Tag
from classifier.projects.lifecycle import create_project
from classifier.versions.evaluation import batch
from classifier.versions.evaluation.scored import predictions
from tests.support.factories import make_documents, run_jobs
from tests.support.stories import stories, train
from tests.support.uploads import imported

MARKUP = '<b onclick="x">=1+1'


def noisy(count, seed=0):
    rows = stories(count, seed)
    return [(text, rows[i - 1][1] if i % 7 == 0 else label) for i, (text, label) in enumerate(rows)]


@pytest.fixture
def version(project):
    make_documents(project, noisy(90))
    return train(project, holdout=0.5)


def url(name, project, *parts):
    return reverse(name, args=[project.slug, *parts])


def jsonl(rows):
    lines = (json.dumps({"text": text, "label": label}) for text, label in rows)
    return "\n".join(lines).encode()


def post_file(client, address, content, name="rows.jsonl", **fields):
    """The job that it starts, once it has ended."""
    client.post(address, {"file": SimpleUploadedFile(name, content), **fields})
    return run_jobs("evaluate", "upload-version", may_fail=True)[-1]


def evaluated(project, path, *options):
    out = io.StringIO()
    call_command("evaluate", project.slug, str(path), "--json", *options, stdout=out)
    return json.loads(out.getvalue())


def check_that_counts_open_their_documents(client, address):
    links = re.findall(r'href="([^"]*documents/\?[^"]*)"[^>]*>(\d+)</a>', client.get(address).text)
    assert len(links) >= 2
    for link, count in set(links):
        assert client.get(html.unescape(link)).context["page"].paginator.count == int(count), link


def test_every_count_opens_that_many_documents(version, viewer, client_of):
    check_that_counts_open_their_documents(client_of(viewer), version.get_absolute_url())


def test_several_labels_a_document(admin, admin_client, tmp_path):
    project = create_project("Several", admin, multi_label=True)
    rows = noisy(90)
    both = [
        (a + b, [x, y]) for (a, x), (b, y) in zip(stories(30, 1), stories(31, 2)[1:], strict=True)
    ]
    make_documents(project, rows + both)
    version = train(project, holdout=0.4)
    check_that_counts_open_their_documents(admin_client, version.get_absolute_url())
    (tmp_path / "rows.jsonl").write_bytes(jsonl(both))
    data = evaluated(project, tmp_path / "rows.jsonl")
    for scores, ((tn, fp), (fn, tp)) in zip(
        data["labels"].values(), data["confusion"], strict=True
    ):
        assert (fn + tp, tn + fp + fn + tp) == (scores["support"], 30)


def test_a_report_outlives_its_labels_tags_and_documents(version, admin_client):
    def numbers():
        page = admin_client.get(version.get_absolute_url()).text
        return re.findall(r"<table.*?</table>|<dl.*?</dl>", page, re.S)

    before = numbers()
    Label.objects.filter(name="体育").update(name="运动")
    Tag.objects.all().delete()
    Document.objects.all().delete()
    assert numbers() == before
    listed = admin_client.get(f"{version.get_absolute_url()}documents/?true=1&said=1").text
    assert "deleted since" in listed


def test_ninety_labels_open_on_the_most_confused(
    project, admin_client, django_assert_max_num_queries
):
    make_documents(project, [(text, f"L{i % 90}") for i, (text, _) in enumerate(stories(270))])
    address = train(project, holdout=0.4).get_absolute_url()
    with django_assert_max_num_queries(20):
        matrix = admin_client.get(address).context["matrix"]
    assert len(matrix["rows"]) == 20
    assert matrix["margins"]
    assert len(admin_client.get(f"{address}?all=1&shares=1").context["matrix"]["rows"]) == 90


@pytest.mark.parametrize("query", ["true=99", "said=-1", "true=x", "slice=nothing&code=1"])
def test_a_number_that_is_not_in_the_report_is_a_plain_error(version, admin_client, query):
    assert admin_client.get(f"{version.get_absolute_url()}documents/?{query}").status_code == 400


def test_labels_stay_text_in_the_page_and_the_workbook(project, admin_client):
    make_documents(project, [(t, MARKUP if label == "体育" else "=A1") for t, label in noisy(45)])
    version = train(project, holdout=0.4)
    for page in ("", "documents/?true=0&said=0"):
        assert "<b onclick" not in admin_client.get(version.get_absolute_url() + page).text
    content = admin_client.get(url("version-report", project, 1)).getvalue()
    book = openpyxl.load_workbook(io.BytesIO(content))
    matrix = list(book["Confusion matrix"].iter_rows(min_row=2))
    assert {row[0].value for row in matrix} == {MARKUP, "=A1"}
    assert {row[0].data_type for row in matrix} == {"s"}
    assert sum(cell.value for row in matrix for cell in row[1:]) == 18


def test_evaluating_keeps_repeats_and_counts_unknown_labels_as_errors(version, project, tmp_path):
    rows = stories(30, seed=1)
    extra = [rows[0], ("天气晴朗", "天气"), ("", "体育"), ("\u200b", "体育"), ("没有标签", "")]
    (tmp_path / "rows.jsonl").write_bytes(jsonl(rows + extra))
    data = evaluated(project, tmp_path / "rows.jsonl")
    model = TextClassifier.load(version.file.path)
    texts, labels = zip(*rows, *extra[:2], strict=True)
    assert data["accuracy"] == pytest.approx(model.score([f"\n{text}" for text in texts], labels))
    assert (data["count"], data["skipped"], data["unknown"]) == (32, 3, ["天气"])
    supports = [scores["support"] for scores in data["labels"].values()]
    assert [sum(row) for row in data["confusion"]] == supports
    assert data["labels"]["天气"] == {"precision": 0, "recall": 0, "f1": 0, "support": 1}
    assert not Label.objects.filter(name="天气").exists()


def test_label_numbers_mean_what_they_meant_at_the_import(version, project, tmp_path):
    names = ["汽车", "体育", "财经"]
    imported(
        project,
        [(text, names.index(label)) for text, label in stories(9, seed=2)],
        label_names=names,
    )
    numbered = [(text, names.index(label)) for text, label in stories(30, seed=1)]
    (tmp_path / "rows.jsonl").write_bytes(jsonl(numbered))
    assert set(evaluated(project, tmp_path / "rows.jsonl")["labels"]) == set(names)


def test_a_batch_in_parts_gives_the_same_report_and_predictions(
    version, project, admin_client, monkeypatch
):
    rows, address = noisy(40, seed=1) + noisy(90)[:5], url("evaluations", project)
    post_file(admin_client, address, jsonl(rows))
    monkeypatch.setattr(batch, "CHUNK_ROWS", 16)
    page = post_file(admin_client, address, jsonl(rows)).result["url"]
    whole, parted = project.first_field.evaluations.filter(method="file").order_by("pk")
    assert Job.objects.filter(kind="evaluate-part", state="done").count() == 3
    assert whole.report == parted.report
    assert "learnt from 5 of these rows" in admin_client.get(page).text
    assert "5 rows learnt from" in admin_client.get(address).text
    check_that_counts_open_their_documents(admin_client, page)

    content = admin_client.get(url("predictions", project, parted.pk)).getvalue()
    table = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    assert [(row["Text"], row["Label"]) for row in table] == rows
    assert [int(row["Row"]) for row in table] == list(range(1, 46))
    assert (
        sum(row["Label"] == row["The model said"] for row in table) == 45 - parted.report["wrong"]
    )

    admin_client.post(url("evaluation-delete", project, parted.pk))
    assert admin_client.get(page).status_code == 404


def spreadsheet(rows, header=True, encoding="utf-8-sig"):
    lines = [
        [f'{text}，"引文"\n{text}', label, f"2024-0{i % 3 + 1}-15"]
        for i, (text, label) in enumerate(rows)
    ]
    lines[30:30] = [[], ["没有标签的一行", "", ""]]
    csv.writer(out := io.StringIO()).writerows([["正文", "标签", "日期"]] * header + lines)
    return out.getvalue().encode(encoding)


@pytest.mark.parametrize(
    ("name", "write", "is_cut"),
    [
        ("rows.jsonl", jsonl, True),
        ("rows.csv", spreadsheet, True),
        ("rows.csv", lambda rows: spreadsheet(rows, header=False, encoding="gb18030"), True),
        ("rows.jsonl", lambda rows: jsonl(rows) + b'\n{"text": "cut off', False),
    ],
)
def test_a_file_cut_into_chunks_gives_what_it_gives_whole(
    version, project, admin_client, monkeypatch, name, write, is_cut
):
    content, address = (
        write([*noisy(300, seed=1), ("天气晴朗", "天气")]),
        url("evaluations", project),
    )
    stored_before = set(default_storage.listdir(str(project.pk))[1])
    post_file(admin_client, address, content, name)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", len(content) // 3 + 1)
    post_file(admin_client, address, content, name)
    whole, cut = project.first_field.evaluations.filter(method="file").order_by("pk")
    assert len(cut.row_files) == (3 if is_cut else 1)
    assert whole.report == cut.report
    assert list(predictions(whole)) == list(predictions(cut))
    stored = default_storage.listdir(str(project.pk))[1]
    assert len(set(stored) - stored_before) == 2 + 1 + len(cut.row_files)


def test_a_file_with_no_labels_cannot_be_scored(version, project, admin_client):
    content = "text\n球队赢了比赛\n股市今天上涨\n".encode()
    job = post_file(admin_client, url("evaluations", project), content, "rows.csv")
    assert "nothing to score" in job.error


def test_a_comparison_lists_what_was_fixed_and_broken(version, project, admin_client):
    train(project, recipe="bayes-nltk", holdout=0.5)
    admin_client.post(url("compare", project), {"old": 1, "new": 2})
    address = run_jobs("compare")[0].result["url"]
    report = admin_client.get(address).context["report"]
    assert report["broken"] - report["fixed"] == report["new"]["wrong"] - report["old"]["wrong"] > 0
    check_that_counts_open_their_documents(admin_client, address)
    report["old"]["accuracy"], report["new"]["accuracy"] = 0.7056, 0.7124
    project.first_field.comparisons.update(report=report)
    assert '71.2% <span class="hint">+0.6<' in admin_client.get(address).text


def test_all_recipes_are_ranked_and_the_winner_goes_live(project, admin_client):
    make_documents(project, stories(45))
    make_documents(project, stories(120, seed=1), is_test=True)
    admin_client.post(url("train", project), {"all": ""})
    rows = admin_client.get(run_jobs("train-all")[0].result["url"]).context["rows"]
    accuracies = [row["version"].evaluation.accuracy for row in rows]
    assert accuracies == sorted(accuracies, reverse=True)
    assert {row["version"].recipe for row in rows} == set(RECIPES)
    assert (rows[-1]["version"].recipe, rows[-1]["verdict"]) == ("bayes-nltk", "worse")
    project.first_field.refresh_from_db()
    assert project.first_field.live == rows[0]["version"]


def test_a_version_moves_to_another_project_and_is_not_scored_on_what_it_learnt(
    version, project, admin, admin_client
):
    content = admin_client.get(url("version-file", project, 1)).getvalue()
    assert set(TextClassifier.load(io.BytesIO(content)).classes_) == {"体育", "财经", "汽车"}
    other = create_project("Other", admin)
    make_documents(other, stories(30, seed=1))
    address = url("version-upload", other)
    assert post_file(admin_client, address, content).result["accuracy"] is None

    make_documents(other, noisy(90)[:10] + stories(12, seed=2), is_test=True)
    job = post_file(admin_client, address, content)
    second = other.first_field.versions.get(number=2)
    assert (second.evaluation.count, second.evaluation.report["left_out"]) == (12, 10)
    assert second.waiting
    assert admin_client.get(job.result["url"]).status_code == 200
    assert admin_client.get(url("version-file", other, 2)).getvalue() == content

    middle = len(content) // 2
    for bad in (content[:middle], content[:middle] + b"x" * 9 + content[middle + 9 :], b"PK?"):
        assert "damaged" in post_file(admin_client, address, bad).error
    assert other.first_field.versions.count() == 2


def test_the_list_takes_as_many_queries_for_any_number_of_versions(
    version, project, admin_client, django_assert_max_num_queries
):
    for number in range(2, 30):
        project.first_field.versions.create(number=number, recipe="linear")
    with django_assert_max_num_queries(14):
        assert "Version 29" in admin_client.get(url("versions", project)).text
