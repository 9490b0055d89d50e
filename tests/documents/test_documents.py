import random
from dataclasses import asdict
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.http import QueryDict
from django.test.utils import CaptureQueriesContext

from classifier.documents import paging
from classifier.documents.filters import DocumentFilter, filtered_documents
from classifier.documents.rows import document_rows
from classifier.forms.documents import FilterForm
from classifier.models import Dataset, Document, Label, Origin, Prediction, Reprint
from classifier.projects.lifecycle import create_project
from classifier.tags.changes import tag_document
from tests.support.factories import make_documents, make_label, make_version, news

LIST = "/projects/news/documents/"


def texts(project, **values):
    documents = filtered_documents(project.first_field, DocumentFilter(**values))
    return sorted(documents.values_list("text", flat=True))


def predict(document, label, confidence):
    Prediction.objects.create(
        field=document.project.first_field,
        document=document,
        version_number=1,
        label_ids=[label.pk],
        top_label=label,
        confidence=confidence,
    )


def test_a_label_covers_those_under_it_once_and_follows_merges(project):
    make_documents(project, [("a", "体育"), ("b", ["足球", "中超"]), ("c", "财经"), ("d", "中超")])
    sport, football, league = (make_label(project, name) for name in ("体育", "足球", "中超"))
    Label.objects.filter(pk=football.pk).update(parent=sport)
    Label.objects.filter(pk=league.pk).update(parent=football)
    merged = Label.objects.create(
        field=project.first_field, name="x", key="x", merged_into=football
    )
    assert texts(project, label=sport.pk) == ["a", "b", "d"]
    assert texts(project, label=merged.pk) == ["b", "d"]


def test_days_are_those_of_the_time_zone(project):
    make_documents(project, [("late", None)], date=datetime(2024, 3, 1, 15, 59, tzinfo=UTC))
    make_documents(project, [("early", None)], date=datetime(2024, 3, 1, 16, tzinfo=UTC))
    make_documents(project, [("undated", None)])
    assert texts(project, date_to="2024-03-01") == ["late"]
    assert texts(project, date_from="2024-03-02", date_to="2024-03-02") == ["early"]


def test_filters_by_who_tagged_and_how(project, editor):
    make_documents(project, [("imported", "体育")], tagged_by=editor)
    picked, _ = make_documents(project, [("picked", None), ("none", None)])
    make_documents(project, [("model", "体育")], origin=Origin.MODEL)
    tag_document(
        project.first_field, picked.pk, [make_label(project, "体育").pk], editor, Origin.PICKED
    )
    assert texts(project, tagger=editor.pk) == ["picked"]
    assert texts(project, origin="people") == ["imported", "picked"]
    assert texts(project, origin="model") == ["model"]
    assert texts(project, untagged=True) == ["none"]
    assert texts(project, dataset=picked.dataset_id) == ["none", "picked"]


def test_filters_by_the_models_answer(project):
    rows = [("same", "体育"), ("other", "财经"), ("merged", "体育"), ("open", None)]
    same, other, merged, untagged = make_documents(project, rows, sample_key=0.5)
    sport = make_label(project, "体育")
    old = Label.objects.create(field=project.first_field, name="x", key="x", merged_into=sport)
    for document, label, confidence in [
        (same, sport, 1.0),
        (other, sport, 0.7),
        (merged, old, 0.6),
        (untagged, sport, 0.5),
    ]:
        predict(document, label, confidence)
    assert texts(project, disagree=True) == ["other"]
    assert texts(project, confidence_from=0.7) == ["other", "same"]
    assert texts(project, confidence_to=0.6) == ["merged", "open"]
    assert texts(project, confidence_to=0) == []


def test_nothing_shows_the_answer_for_a_blind_document(project, editor, client_of):
    text = news(1)[0][0]
    (blind,) = make_documents(project, [(text, None)], sample_key=0.01)
    (reprint,) = make_documents(project, [(text + "。", None)], sample_key=0.5)
    make_version(project)
    sport, client = make_label(project, "体育"), client_of(editor)
    for document in (blind, reprint):
        predict(document, sport, 0.87)
        Reprint.objects.create(document=document, group=blind.pk)
    assert client.get(LIST).text.count("87%") == 1
    assert texts(project, confidence_from=0) == [reprint.text]
    assert client.get(f"{LIST}{blind.pk}/answer/").status_code == 404
    for document in (blind, reprint):
        similar = client.get(f"{LIST}{document.pk}/similar/").text
        assert text in similar and "87%" not in similar
    tag_document(project.first_field, blind.pk, [sport.pk], editor, Origin.BLIND)
    assert client.get(LIST).text.count("87%") == 2
    assert "<strong>体育" in client.get(f"{LIST}{blind.pk}/answer/").text


@pytest.mark.parametrize("filter", [DocumentFilter(), DocumentFilter(q="球")])
def test_paging_neither_skips_nor_repeats_while_documents_arrive(project, monkeypatch, filter):
    monkeypatch.setattr(paging, "FIRST_WINDOW", 3)
    make_documents(project, news(70))
    expected = list(
        filtered_documents(project.first_field, filter).order_by("-pk").values_list("pk", flat=True)
    )
    rng, seen, page = random.Random(1), [], None
    while not page or page.older:
        page = paging.document_page(
            project.first_field, filter, rng.randint(1, 6), before=page and page.older
        )
        seen += page.ids
        make_documents(project, news(2, seed=len(seen)))
        Document.objects.filter(pk=page.ids[-1]).delete()
    assert seen == expected


def test_paging_goes_back_the_way_it_came(project, monkeypatch):
    monkeypatch.setattr(paging, "FIRST_WINDOW", 2)
    make_documents(project, news(13))
    pages = [paging.document_page(project.first_field, DocumentFilter(), 4)]
    while pages[-1].older:
        pages.append(
            paging.document_page(project.first_field, DocumentFilter(), 4, before=pages[-1].older)
        )
    back = [
        paging.document_page(project.first_field, DocumentFilter(), 4, after=p.newer)
        for p in pages[1:]
    ]
    assert [page.ids for page in back] == [page.ids for page in pages[:-1]]
    assert back[0].newer is None and back[1].older == pages[1].older


def test_an_unfinished_import_is_not_listed(project, admin_client):
    (document,) = make_documents(project, [("北京", None)])
    Dataset.objects.update(state="importing")
    assert not admin_client.get(LIST, {"q": "北京"}).context["rows"]
    assert admin_client.get(f"{LIST}{document.pk}/").status_code == 404


def test_a_filter_survives_its_url():
    filter = DocumentFilter("a&b 京", 1, 2, "blind", 3, *["2024-01-02"] * 3, 0.0, 0.5, True, True)
    assert asdict(FilterForm(QueryDict(filter.query_string)).filter()) == asdict(filter)
    assert FilterForm(QueryDict("untagged=0&q=")).filter() == DocumentFilter()


@pytest.mark.parametrize(
    "query",
    [
        "label=x",
        f"label={2**70}",
        "before=-1",
        "date_from=0001-01-01",
        "date_to=soon",
        "confidence_to=nan",
        "origin=x",
        "q=%00",
    ],
)
def test_a_bad_filter_is_refused_by_name(project, admin_client, query):
    response = admin_client.get(f"{LIST}?{query}")
    assert response.status_code == 400 and "cannot be used" in response.text
    assert 'name="q"' in response.text and "page" not in response.context


@pytest.mark.parametrize(
    "path",
    ["explore/?within=9", "history/?user=x", "words/word/?word=" + "x" * 200],
)
def test_other_pages_say_why_they_drop_a_bad_filter(project, admin_client, path):
    page = admin_client.get(f"/projects/news/{path}", follow=True)
    assert page.status_code == 200 and 'class="notice error"' in page.text


@pytest.mark.parametrize("address", [LIST, "/projects/news/desk/"])
def test_a_bad_search_stays_in_its_box_to_be_mended(project, admin_client, address):
    response = admin_client.get(address, {"q": "地震 OR", "queue": "search"})
    assert response.status_code == 400 and "A word is missing beside OR" in response.text
    assert 'name="q" value="地震 OR"' in response.text


def test_the_list_counts_and_its_queries_do_not_grow(project, viewer, client_of):
    client, counts = client_of(viewer), []
    client.get(LIST)  # A cached query runs twice the first time.
    for size in (3, 150):
        for document in make_documents(project, news(size, seed=size)):
            predict(document, make_label(project, "体育"), 0.9)
        with CaptureQueriesContext(connection) as queries:
            assert client.get(LIST, {"q": "，"}).context["rows"]
        counts.append(len(queries))
    assert counts[0] == counts[1] <= 17
    assert client.get(f"{LIST}count/").text.strip() == "153 documents"


def test_the_excerpt_shows_the_term_where_it_stands(project):
    (document,) = make_documents(project, [("party " * 99 + "现代ＡＲＴ展" + "。" * 99, None)])
    (row,) = document_rows(project.first_field, [document.pk], "art展")
    assert row.heading[1::2] == ["ＡＲＴ展"] and row.heading[0].startswith("…")


def test_users_text_stays_text(project, admin, admin_client):
    markup = '<img src="x">'
    fields = {"title": markup, "source": markup, "extra": {markup: markup}, "outside_id": markup}
    (document,) = make_documents(project, [(markup, markup)], link="javascript:x", **fields)
    tag_document(
        project.first_field, document.pk, [make_label(project, markup).pk], admin, Origin.PICKED
    )
    Dataset.objects.update(name=markup)
    predict(document, make_label(project, markup), 0.5)
    for url in (LIST, f"{LIST}{document.pk}/", "/projects/news/history/"):
        html = admin_client.get(url, {"q": "<img"}).text
        assert "&lt;img" in html and "<img" not in html and 'href="javascript' not in html


def test_an_editor_changes_tags_and_the_second_is_told(project, admin_client, editor, client_of):
    document, _ = make_documents(project, [("a", "体育"), ("b", "财经")])
    url, money = f"{LIST}{document.pk}/", make_label(project, "财经")
    saved = client_of(editor).post(url, {"label": money.pk, "revision": 0}, follow=True)
    assert saved.context["tags"] == [money] and saved.context["done"]
    assert [label.name for label in saved.context["changes"][0].old_labels] == ["体育"]
    late = admin_client.post(url, {"untag": 1, "revision": 0})
    assert late.status_code == 400 and document.tags.get().label == money


def test_only_editors_of_its_project_change_a_document(project, admin, viewer, client_of):
    (document,) = make_documents(project, [("a", "体育")])
    data = {"untag": 1, "revision": 0}
    assert client_of(viewer).post(f"{LIST}{document.pk}/", data).status_code == 403
    create_project("Other", admin)
    url = f"/projects/other/documents/{document.pk}/"
    assert client_of(admin).post(url, data).status_code == 404


def test_similar_articles_share_the_rarer_words(project, admin, admin_client):
    make_documents(project, news(40))
    rows = [("今天记者表示大熊猫在成都产下双胞胎", None), ("成都大熊猫双胞胎满月", None)]
    document, alike = make_documents(project, rows)
    (foreign,) = make_documents(create_project("Other", admin), rows[:1])
    found = [row.id for row in admin_client.get(f"{LIST}{document.pk}/similar/").context["others"]]
    assert found[0] == alike.pk and foreign.pk not in found and document.pk not in found
