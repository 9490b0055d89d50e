"""The upload and preview pages."""

import io
import json
import os
from collections import Counter
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from openpyxl import Workbook

from classifier.models import Dataset, Document, Job, Label, Project, Tag
from tests.support.factories import TOPICS, news, run_jobs
from tests.support.shared import shared_path
from tests.support.uploads import counts, csv_bytes, posted, stored


def drop(client, *files):
    """The new project's draft, and the address of its preview."""
    response = client.post(reverse("upload-new"), {"files": files})
    return Dataset.objects.latest("pk"), response.url


def confirm(client, url, **fields):
    client.post(url, {"confirm": ""} | fields)
    return run_jobs("import")[0]


def choose(client, dataset, url, **choices):
    prefix = dataset.files.first().pk
    fields = {f"{prefix}-{name}": value for name, value in choices.items()}
    return client.post(url, fields, follow=True)


@pytest.mark.parametrize("typed", [True, False])
def test_a_bare_sheet_with_label_numbers_takes_names(admin_client, typed):
    workbook, content, names = Workbook(), io.BytesIO(), list(TOPICS)
    for text, label in news(30):
        workbook.active.append([text, names.index(label)])
    workbook.save(content)
    dataset, url = drop(admin_client, SimpleUploadedFile("稿件.xlsx", content.getvalue()))
    assert admin_client.get(url).context["needs_names"]
    listed = SimpleUploadedFile("names.txt", "\n".join(names).encode("gbk"))
    admin_client.post(url, {"label_names": "，".join(names)} if typed else {"names_file": listed})
    tally = admin_client.get(reverse("preview-tally", args=["稿件", dataset.pk]))
    assert tally.context["fields"][0]["labels"] == [(name, 10) for name in names]
    job = confirm(admin_client, url, project_name="Desk")
    assert stored(dataset.project) == dict(news(30))
    assert Project.objects.get().name == "Desk"
    training = admin_client.get(job.result["url"]).url
    assert training == Job.objects.get(kind="train").get_absolute_url()


def test_a_list_of_names_dropped_beside_the_data_names_its_labels(admin_client):
    rows = [(text, list(TOPICS).index(label)) for text, label in news(30)]
    names = SimpleUploadedFile("class.txt", "\n".join(TOPICS).encode())
    dataset, url = drop(admin_client, posted(rows, header=None), names)
    confirm(admin_client, url)
    assert stored(dataset.project) == dict(news(30))


def test_an_open_question_is_asked_and_answered(admin_client):
    rows = [(text, label, f"栏目{n % 2}") for n, (text, label) in enumerate(news(30))]
    dataset, url = drop(admin_client, posted(rows, header=("text", "category", "topic")))
    assert admin_client.get(url).context["is_open"]
    assert not choose(admin_client, dataset, url, label="1").context["is_open"]
    confirm(admin_client, url, is_test="on")
    assert stored(dataset.project) == dict(news(30))
    assert Document.objects.in_test_datasets().first().extra == {"topic": "栏目0"}
    assert not Job.objects.filter(kind="train")


def test_the_encoding_can_be_chosen(admin_client):
    rows = [("Le café a fermé, déçu par l’été", "Économie"), ("Une très belle victoire", "Sport")]
    dataset, url = drop(admin_client, posted(rows, encoding="cp1252"))
    choose(admin_client, dataset, url, encoding="cp1252")
    confirm(admin_client, url)
    assert stored(dataset.project) == dict(rows)


def test_several_files_make_one_dataset_and_stay_as_they_came(admin_client):
    first, second = news(20)[:12], news(20)[10:]
    dataset, url = drop(admin_client, posted(first, "甲.csv"), posted(second, "b.csv"))
    confirm(admin_client, url)
    dataset.refresh_from_db()
    assert counts(dataset) == (20, 2, 0)
    arguments = [dataset.project.slug, dataset.pk, dataset.files.first().pk]
    assert admin_client.get(reverse("dataset-file", args=arguments)).getvalue() == csv_bytes(first)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [("a.csv", b"", "empty"), ("a.xlsx", b"text,label\nabc,d\n", "not really a .xlsx")],
)
def test_a_hopeless_file_makes_no_project(admin_client, name, content, words):
    file = SimpleUploadedFile(name, content)
    response = admin_client.post(reverse("upload-new"), {"files": file})
    assert response.status_code == 400
    assert words in response.text
    assert not Project.objects.exists()


def test_discarding_removes_only_a_project_that_the_upload_made(project, admin_client):
    admin_client.post(reverse("upload", args=[project.slug]), {"files": posted(news(6))})
    drop(admin_client, posted(news(6), "other.csv"))
    for dataset in Dataset.objects.all():
        admin_client.post(reverse("dataset-discard", args=[dataset.project.slug, dataset.pk]))
    assert list(Project.objects.all()) == [project]
    assert not Dataset.objects.exists()


def test_markup_in_a_file_stays_text(admin_client):
    label = "<img src=x>"
    rows = [("a < b 吗，球队问", label), ("股市大涨了", "财经"), ("股市大涨了", label)]
    dataset, url = drop(admin_client, posted(rows, "<img src=x>.csv"))
    slug = dataset.project.slug
    pages = [admin_client.get(url), admin_client.get(url.replace("preview", "tally"))]
    job = confirm(admin_client, url)
    admin_client.get(job.result["url"])
    pages += [
        admin_client.get(reverse(n, args=[slug])) for n in ("datasets", "labels", "conflicts")
    ]
    assert all("&lt;img" in page.text and "<img" not in page.text for page in pages)


@pytest.mark.parametrize(("button", "size"), [({}, 220), ({"english": ""}, 180)])
def test_the_sample_is_marked_and_has_ten_labels(admin_client, button, size):
    admin_client.post(reverse("sample"), button)
    (job,) = run_jobs("import")
    assert "model-written" in job.project.name
    assert job.result["added"] == size
    assert Label.objects.active(job.project.first_field).count() == 10
    assert job.result["training_job"]


def real_files():
    folder = os.environ.get("NBWEB_SHARED")
    listed = json.loads(Path(folder, "files/expected.json").read_bytes()) if folder else []
    wanted = [one for one in listed if "documents" in one or "entries_with_category" in one]
    return [pytest.param(one, id=one["file"]) for one in wanted]


@pytest.mark.parametrize("expected", real_files())
def test_a_real_file_goes_through_the_page(admin_client, expected):
    with shared_path(f"files/{expected['file']}").open("rb") as file:
        dataset, url = drop(admin_client, file)
    assert not admin_client.get(url).context["is_open"]
    result = confirm(admin_client, url).result
    has_titles = dataset.documents.exclude(title="").exists()
    joined = expected | expected.get("if_title_joined", {}) if has_titles else expected
    assert result["added"] + result["duplicates"] == joined.get("documents", joined.get("entries"))
    assert result["added"] == joined.get("distinct_texts", result["added"])
    names = expected.get("class_names", {})
    labels = {names.get(name, name): count for name, count in expected.get("labels", {}).items()}
    if joined.get("documents") == expected.get("documents"):
        assert set(result["labels"]) == set(labels)
        tags = Counter(Tag.objects.values_list("label__name", flat=True))
        assert all(0 <= labels[name] - tags[name] <= result["duplicates"] for name in labels)
    assert dataset.documents.count() == result["added"]


@pytest.mark.parametrize(
    ("name", "slug"), [("要闻 Desk", "要闻-desk"), ("News", "news-2"), ("稿件!", "稿件")]
)
def test_the_name_given_to_a_new_project_is_in_its_address(project, admin_client, name, slug):
    dataset, url = drop(admin_client, posted(news(30)))
    url = admin_client.post(url, {"project_name": name}).url
    assert url == reverse("preview", args=[slug, dataset.pk])
    job = confirm(admin_client, url)
    assert admin_client.get(job.result["url"], follow=True).context["project"].slug == slug
