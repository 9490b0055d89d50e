"""Exports, their way back in, and files that come back classified."""

import csv
import io
import json
import random
from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from openpyxl import Workbook, load_workbook

from classifier.datasets.exports import forget_downloads
from classifier.datasets.posting import NewDocument, add_documents
from classifier.jobs.follow_up import start_scoring
from classifier.models import Document, Job, Origin
from classifier.projects.lifecycle import create_project
from classifier.tags.changes import tag_document
from classifier.tags.samples import training_documents
from tests.support.factories import (
    documents_of,
    make_documents,
    make_label,
    make_version,
    news,
    run_jobs,
)
from tests.support.uploads import imported, posted

PIECES = [
    *"😀Ａ=+-@'\",;|\\\t\n\r\x0b\x1b\u2028",
    *("球队", "股市", "news", "\r\n"),
    *("=1+1", "'=1", "_x000D_", " ", "007", "1e5", "3.0", "TRUE", "a < b", "&amp;", "2024-01-02"),
]
NAMES = [
    "体育",
    "a|b",
    "crime, law and justice",
    "=SUM(1)",
    "3",
    "3.0",
    "007",
    "[x]",
    "甲、乙",
    "nan",
]
OWN_COLUMNS = [
    "作者",
    "label",
    "Text",
    "labels",
    "id",
    "category",
    "dataset",
    "=x",
    "url",
    "content",
]


def download(client, response):
    run_jobs("export", "classify-file")
    page = client.get(response.url, follow=True)
    return client.get(f"{page.request['PATH_INFO']}file/").getvalue()


def export(client, project, format, query="", **fields):
    url = f"{reverse('export', args=[project.slug])}?{query}"
    return download(client, client.post(url, {"format": format} | fields))


def lines(content):
    return [json.loads(line) for line in content.splitlines()]


def contents(project):
    return [
        (one.title, one.text, sorted(tag.label.name for tag in one.tags.all()), one.date, one.link)
        for one in Document.objects.visible(project).order_by("pk").prefetch_related("tags__label")
    ]


def random_document(rng, number, most_labels):
    def text(most):
        return "".join(rng.choices(PIECES, k=rng.randint(0, most)))

    date = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(seconds=rng.randrange(10**8))
    return NewDocument(
        text=f"{text(3)}{number}号{text(12)}" + "长文。" * rng.choice([0] * 20 + [12_000]),
        title=text(3),
        labels=rng.sample(NAMES, rng.randint(0, most_labels)),
        date=rng.choice([None, date]),
        link=rng.choice(["", f"https://example.com/{number}"]),
        extra={name: rng.choice("甲乙") for name in rng.sample(OWN_COLUMNS, rng.randint(0, 3))},
    )


@pytest.mark.parametrize("format", ["xlsx", "csv", "jsonl"])
def test_an_export_imports_as_the_same_documents(admin, admin_client, format):
    for seed in range(9):
        rng, most_labels = random.Random(seed), seed % 3
        project = create_project(f"Out {seed}", admin, multi_label=most_labels > 1)
        dataset = project.datasets.create(name="API", kind="api", state="ready")
        count = rng.choice([1, 3, 40])
        add_documents(dataset, [random_document(rng, n, most_labels) for n in range(count)], admin)
        content = export(admin_client, project, format)
        back = imported(f"In {seed}", content, name=f"export.{format}").project
        assert contents(back) == contents(project), seed
        extras = [sorted(one.extra.values()) for one in project.documents.order_by("pk")]
        assert [sorted(one.extra.values()) for one in back.documents.order_by("pk")] == extras, seed
        if format == "xlsx":
            cells = (cell for row in load_workbook(io.BytesIO(content)).active for cell in row)
            assert all(cell.data_type != "f" for cell in cells)


@pytest.mark.parametrize("format", ["xlsx", "csv", "jsonl"])
def test_the_models_tags_come_back_as_the_models(project, admin_client, format):
    make_documents(project, news(9)[:6])
    make_documents(project, news(9)[6:], origin=Origin.MODEL, sample_key=0.5)
    back = imported("Back", export(admin_client, project, format), name=f"export.{format}")
    assert (
        back.added,
        back.model_tagged,
        training_documents(back.project.first_field).count(),
    ) == (9, 3, 6)
    assert "never train" in admin_client.get(back.get_absolute_url()).text


@pytest.mark.parametrize("format", ["xlsx", "csv", "jsonl"])
def test_none_of_these_comes_back_as_an_answer(project, admin, admin_client, format):
    make_documents(project, news(3))
    answered, _ = make_documents(project, [("今天多云转晴", None), ("明天有小雨", None)])
    tag_document(project.first_field, answered.pk, [], admin, Origin.PICKED, none_of_these=True)
    back = imported("Back", export(admin_client, project, format), name=f"export.{format}")
    assert documents_of(back.project).none_of_these().get().text == answered.text
    assert documents_of(back.project).untagged().count() == 1


def test_an_export_follows_the_filter_and_hides_answers_of_blind_documents(project, admin_client):
    make_version(project)
    (text, label), (other, _) = news(2)
    tagged = make_documents(project, [(text, label)], tagged_by=project.members.get().user)[0]
    blind = make_documents(project, [(other, None)], sample_key=0.01)[0]
    start_scoring(project)
    run_jobs("score")
    first, second = lines(export(admin_client, project, "jsonl"))
    assert (first["id"], first["tagged_by"], first["model_labels"]) == (tagged.pk, "admin", [label])
    assert (second["labels"], second["model_labels"], second["model_confidence"]) == ([], [], None)
    query = f"label={make_label(project, label).pk}"
    assert lines(export(admin_client, project, "jsonl", query)) == [first]
    assert lines(export(admin_client, project, "jsonl", id=blind.pk)) == [second]


def test_old_downloads_are_forgotten(project, admin_client):
    export(admin_client, project, "csv")
    url = Job.objects.get().result["url"]
    Job.objects.update(ended_at=datetime(2020, 1, 1, tzinfo=UTC))
    forget_downloads()
    assert "no longer kept" in admin_client.get(url).text
    assert admin_client.get(f"{url}file/").status_code == 404


def classified(client, project, file):
    return download(
        client, client.post(reverse("classify-file", args=[project.slug]), {"file": file})
    )


def test_a_sheet_comes_back_with_its_cells_and_its_rows_in_order(project, admin_client):
    make_version(project)
    (first, sport), (second, finance) = news(2)
    rows = [["编号", "正文", "价格"], [1, first, 2.5], [2, None, 3], [3, second, 4], [4, first, 5]]
    workbook, content = Workbook(), io.BytesIO()
    for row in rows:
        workbook.active.append(row)
    workbook.save(content)
    back = classified(admin_client, project, SimpleUploadedFile("稿件.xlsx", content.getvalue()))
    cells = [list(row) for row in load_workbook(io.BytesIO(back)).active.values]
    assert [row[:3] for row in cells] == rows
    assert [row[3] or None for row in cells] == ["model_labels", sport, None, finance, sport]
    assert 0.5 < cells[1][4] <= 1
    assert not Document.objects.exists()


def test_classified_rows_do_not_come_back_as_peoples_tags(project, admin_client):
    make_version(project)
    back = classified(
        admin_client, project, posted([[text] for text, _ in news(9)], header=["text"])
    )
    assert len(list(csv.reader(io.StringIO(back.decode())))) == 10
    for name, choices in {"Found": {}, "Chosen": {"label": "model_labels"}}.items():
        other = imported(name, back, **choices).project
        assert (other.documents.count(), training_documents(other.first_field).count()) == (9, 0)
