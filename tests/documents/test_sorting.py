"""Orders, the filters on answers and other columns, and accepting answers."""

from dataclasses import fields
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from classifier.api.documents import FilterIn
from classifier.documents.filters import DocumentFilter
from classifier.models import Prediction, Tagging
from tests.support.factories import make_documents, make_label, make_version, reread

LIST = "/projects/news/documents/"


def answer(project, document, name, confidence=0.9, **more):
    label = make_label(project, name)
    Prediction.objects.create(
        document=document,
        field=project.first_field,
        version_number=1,
        label_ids=[label.pk],
        top_label=label,
        confidence=confidence,
        **more,
    )


def texts(api, **query):
    return [one["text"] for one in api("GET", "documents", **query)["items"]]


@pytest.mark.parametrize(
    ("sort", "order"),
    [("date", "bdafce"), ("-date", "ecfadb"), ("confidence", "cabdef"), ("-confidence", "dbacfe")],
)
def test_pages_keep_the_order_both_ways(project, api, admin_client, monkeypatch, sort, order):
    documents = make_documents(project, [(text, None) for text in "abcdef"], sample_key=0.5)
    for document, year in zip(documents, (2001, 1960, 2002, 1960, 2003, 2001), strict=True):
        document.taggings.update(dated_at=datetime(year, 1, 1, microsecond=7, tzinfo=UTC))
    for document, share in zip(documents, (1 / 3, 1 / 3, 1e-05, 0.9, 0.5), strict=False):
        answer(project, document, "体育", share)
    # Its hidden answer must not place it.
    Tagging.objects.filter(document=documents[4]).update(sample_key=0.01)
    seen, cursor = "", ""
    while cursor is not None:
        page = api("GET", "documents", sort=sort, limit=1, cursor=cursor)
        seen, cursor = seen + page["items"][0]["text"], page["next"]
    assert seen == order
    api("GET", "documents", sort=sort, cursor="5", status=400)

    monkeypatch.setattr("classifier.views.documents.listing.PAGE_SIZE", 2)
    pages = [admin_client.get(LIST, {"sort": sort}).context["page"]]
    for key, side in (("before", "older"),) * 2 + (("after", "newer"),) * 2:
        asked = {"sort": sort, key: getattr(pages[-1], side)}
        pages.append(admin_client.get(LIST, asked).context["page"])
    assert (pages[3], pages[4]) == (pages[1], pages[0])


def test_filters_by_answer_and_by_other_columns(project, api, admin_client):
    extra = {"2024": "1", 'a."b': "x"}
    (shown,) = make_documents(project, [("shown", None)], sample_key=0.5, extra=extra)
    (blind,) = make_documents(project, [("blind", None)], sample_key=0.01, extra={"2024": "2"})
    (other,) = make_documents(project, [("other", None)], sample_key=0.5)
    for document, name in ((shown, "体育"), (blind, "体育"), (other, "财经")):
        answer(project, document, name)
    assert texts(api, answer="体育") == ["shown"]
    assert texts(api, column="2024") == ["blind", "shown"]
    assert texts(api, column="2024", value="2") == ["blind"]
    assert texts(api, column='a."b', value="x") == ["shown"]
    api("GET", "documents", value="x", status=400)
    assert [name for name, _ in admin_client.get(LIST).context["columns"]] == sorted(extra)


def test_accepting_takes_only_what_was_shown_and_open(project, api, admin_client):
    make_version(project)
    rows = [("open", None), ("guess", None), ("tagged", "财经")]
    documents = make_documents(project, rows, sample_key=0.5)
    documents += make_documents(project, [("blind", None)], sample_key=0.01)
    for document in documents:
        answer(project, document, "体育", doubted=document.text == "guess")
    stale = {"action": "accept", "id": documents[0].pk, "version": 7}
    assert admin_client.post(f"{LIST}change/", stale).status_code == 400
    done = api("POST", "changes", {"action": "accept", "filter": {"answer": "体育"}})
    assert [reread(one).origin for one in documents] == ["accepted", "", "imported", ""]
    assert texts(api, label="体育") == ["open"]
    api("POST", "changes", {"action": "accept", "ids": [documents[3].pk]}, status=400)
    assert api("POST", f"history/{done['event']}/undo")["restored"] == 1
    assert texts(api, label="体育") == []


def test_the_api_has_every_filter_of_the_pages(project, api):
    assert set(FilterIn.model_fields) == {key.name for key in fields(DocumentFilter)}
    make_documents(project, [("昨天", None)], date=timezone.now() - timedelta(days=2))
    (wanted,) = make_documents(project, [("今天", None)], source="新华社", extra={"作者": "李"})
    today = str(timezone.localdate())
    for asked in (
        {"period_from": today, "period_to": today},
        {"source": "新华社"},
        {"author": "李"},
    ):
        assert [one["id"] for one in api("GET", "documents", **asked)["items"]] == [wanted.pk]
