"""Each field has its own tags, labels, versions and answers, over the same documents."""

import csv
import io
import json
from unittest import mock

import pytest
from django.core.management import call_command
from django.db import connection
from django.urls import reverse

from classifier.errors import UserError
from classifier.events import record
from classifier.jobs.follow_up import start_scoring
from classifier.ml.text import features
from classifier.models import Document, Event, Kind, Origin
from classifier.projects.fields import add_field
from classifier.projects.label_lookup import label_ids_by_document
from classifier.tags.changes import set_tags, tag_document, undo_tags
from classifier.tags.samples import training_documents
from classifier.versions.requests import start_training
from tests.support.desk import untagged
from tests.support.factories import make_documents, make_label, news, run_jobs


def states(document, *fields):
    return [
        (
            Document.objects.in_field(field).get(pk=document.pk).origin,
            label_ids_by_document(field, [document.pk]).get(document.pk, []),
        )
        for field in fields
    ]


def test_a_document_is_done_in_one_field_and_open_in_another(project, admin):
    [document] = make_documents(project, [("text", "a")])
    first, topics = project.first_field, add_field(project, admin, "Topics", Kind.SEVERAL)
    a, also_a = make_label(project, "a"), make_label(project, "a", topics)
    assert states(document, first, topics) == [("imported", [a.pk]), ("", [])]
    assert not training_documents(topics).exists()
    with pytest.raises(UserError, match="retired or merged"):
        tag_document(topics, document.pk, [a.pk], admin, Origin.PICKED)
    tag_document(topics, document.pk, [also_a.pk], admin, Origin.PICKED)
    assert states(document, first, topics) == [("imported", [a.pk]), ("picked", [also_a.pk])]


def test_one_event_changes_several_fields_and_one_undo_takes_it_back(project, admin):
    first, topics = project.first_field, add_field(project, admin, "Topics", Kind.SEVERAL)
    [document] = make_documents(project, [("text", "a")])
    before = states(document, first, topics)
    event = record(project, admin, Event.Kind.TAGS, "Tagged a document")
    for field in (first, topics):
        set_tags(event, field, {document.pk: [make_label(project, "b", field).pk]}, Origin.PICKED)
    assert undo_tags(event, admin) == 1
    assert states(document, first, topics) == before


def test_each_field_numbers_its_own_versions_and_keeps_its_own_answers(
    project, admin, admin_client
):
    make_documents(project, news(30))
    desks = add_field(project, admin, "Desk")
    rows = [(text, f"{name}部") for text, name in news(30, seed=1)]
    make_documents(project, rows, field=desks)
    for field in project.all_fields:
        start_training(field, admin)
    run_jobs("train", "score")
    for field, ending in zip(project.fields.all(), ("", "部"), strict=True):
        assert (field.live.number, field.live.document_count) == (1, 30)
        names = set(field.predictions.values_list("top_label__name", flat=True))
        assert (field.predictions.count(), names) == (60, {f"{n}{ending}" for _, n in news(3)})
    assert "体育部" in admin_client.get(reverse("version", args=[desks.address, 1])).text
    assert admin_client.get(reverse("versions", args=["news~3"])).status_code == 404


@pytest.fixture
def two_live_fields(project, admin):
    desks = add_field(project, admin, "Desk")
    make_documents(project, news(30))
    make_documents(project, [(text, f"{name}部") for text, name in news(30, 1)], field=desks)
    for field in project.all_fields:
        start_training(field, admin, "linear")
    run_jobs("train", "score")
    return list(project.fields.all())


def test_arrivals_are_cut_once_and_a_field_that_cannot_answer_holds_up_no_other(
    project, two_live_fields
):
    first, desks = two_live_fields
    texts = [one.model_input for one in untagged(project, 6, seed=2)]
    start_scoring(project)
    with mock.patch.object(features, "split_units", wraps=features.split_units) as split:
        run_jobs("score")
    assert sorted(text for call in split.call_args_list for text in call.args[0]) == sorted(texts)
    assert first.predictions.count() == desks.predictions.count() == 66
    assert run_jobs("rank") and first.ranks.exists() and desks.ranks.exists()

    first.labels.update(retired=True)
    untagged(project, 1, seed=3)
    start_scoring(project)
    assert "retired" in run_jobs("score", may_fail=True)[0].error
    assert (first.predictions.count(), desks.predictions.count()) == (66, 67)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has statistics")
def test_a_batch_of_documents_is_read_without_the_rest_of_its_field(project):
    batch = Document.objects.in_field(project.first_field).filter(pk__among=range(1000))
    assert "(document_id=? AND field_id=?)" in batch.values("origin", "text").explain()


def test_a_fields_name_is_its_own_in_any_case(project, admin):
    add_field(project, admin, "Topics")
    with pytest.raises(UserError, match="already"):
        add_field(project, admin, " topics ")


def test_every_way_out_gives_all_fields(project, admin, api, tmp_path):
    first, *_ = make_documents(project, news(30), sample_key=0.5)
    api("POST", "fields", {"name": "Desk", "kind": "several"})
    desks = project.fields.last()
    make_documents(project, [(text, f"{name}部") for text, name in news(30, 1)], field=desks)
    api("PUT", f"documents/{first.pk}/labels?field=desk", {"labels": ["财经部"]})
    api("POST", "fields", {"name": "Empty"})
    call_command("train", "news", "--json", stdout=(out := io.StringIO()), stderr=io.StringIO())
    assert list(json.loads(out.getvalue())["fields"]) == ["labels", "Desk"]
    [result] = api("POST", "classify", {"texts": [news(1, seed=5)[0][0]]})["results"]
    said = {name: answer["labels"] for name, answer in result["fields"].items()}
    assert (result["labels"], said) == (["体育"], {"labels": ["体育"], "Desk": ["体育部"]})
    tags = {"labels": ["体育"], "Desk": ["财经部"], "Empty": []}
    assert api("GET", f"documents/{first.pk}")["fields"] == tags
    for name in ("out.jsonl", "out.csv", "out.json"):
        call_command("export", "news", tmp_path / name, stdout=io.StringIO())
    assert json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])["fields"] == tags
    row = next(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert (row["labels"], row["Desk"], row["tag_origins.Desk"]) == ("体育", "财经部", "picked")
    subjects = json.loads((tmp_path / "out.json").read_text())[0]["subjects"]
    assert [(s["name"], s["rel"]) for s in subjects] == [
        ("体育", "about"),
        ("财经部", "field:Desk"),
    ]


def test_the_switcher_shows_only_with_several_fields_and_a_deleted_one_leaves_the_documents(
    project, admin_client
):
    make_documents(project, news(3))
    assert "field-switcher" not in admin_client.get("/projects/news/documents/").text
    admin_client.post("/projects/news/settings/fields/", {"name": "Topics", "kind": "several"})
    make_documents(project, [("text", ["a", "b"])], field=project.fields.last())
    page = admin_client.get("/projects/news/documents/").text
    assert 'href="/projects/news~2/documents/"' in page and "Topics: a, b" in page
    pk = project.documents.latest("pk").pk
    page = admin_client.get(f"/projects/news/documents/{pk}/").text
    switcher, rest = page.split("field-switcher")[1].split("</nav>", 1)
    assert f'href="/projects/news~2/documents/{pk}/"' in switcher
    assert '<span class="badge">b</span>' in rest
    for address, name, left in (("news", "labels", 2), ("news~2", "x", 2), ("news~2", "Topics", 1)):
        admin_client.post(f"/projects/{address}/settings/fields/delete/", {"name": name})
        assert project.fields.count() == left
    assert Document.objects.of(project.first_field).count() == 4


def test_adding_a_second_field_names_the_first_or_changes_nothing(project, admin_client):
    for name, left in (("section", ["labels"]), ("Topics", ["Section", "Topics"])):
        asked = {"name": name, "kind": "several", "first_name": "Section"}
        admin_client.post("/projects/news/settings/fields/", asked)
        assert [field.name for field in project.fields.all()] == left
    assert "first_name" not in admin_client.get("/projects/news/settings/fields/").text


def test_a_keywords_fields_settings_offer_only_what_applies(project, admin, admin_client):
    field = add_field(project, admin, "Keywords", Kind.KEYWORDS)
    address = reverse("project-settings", args=[field.address])
    page = admin_client.get(address).text
    assert "“Keywords”" in page
    assert not any(
        word in page for word in ('name="multi_label"', 'name="recipe"', "language model")
    )
    admin_client.post(address, {"name": project.name, "holdout": 30})
    field.refresh_from_db()
    assert (field.holdout, field.kind) == (0.3, Kind.KEYWORDS)
