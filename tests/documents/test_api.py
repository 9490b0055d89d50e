import json

import pytest

from classifier.models import Document
from tests.support.factories import make_documents, make_label, news, run_jobs


def test_posting_again_updates_and_keeps_an_editors_tags(project, editor, api, api_of):
    make_label(project, "财经")
    posted = {"outside_id": 7, "text": "first", "labels": ["体育"], "date": "2026-05-01T08:00:00"}
    [document] = api("POST", "documents", {"documents": [posted]})["items"]
    assert (document["labels"], document["date"]) == (["体育"], "2026-05-01T00:00:00Z")
    api_of(editor)("PUT", f"documents/{document['id']}/labels", {"labels": ["财经"]})
    [again] = api("POST", "documents", {"documents": [posted | {"text": "second"}]})["items"]
    assert (again["id"], again["text"], again["labels"]) == (document["id"], "second", ["财经"])
    assert api("GET", "documents", q="second")["items"] == [again]


@pytest.mark.parametrize(
    ("bad", "status", "field"),
    [
        ({"text": "<p>\0</p>"}, 400, "text"),
        ({"text": "a" * 2_000_001}, 413, "text"),
        ({"text": "a", "labels": ["one", "two"]}, 400, "labels"),
        ({"text": "a", "labels": [" "]}, 400, "labels"),
        ({"text": "a", "outside_id": "x" * 501}, 400, "outside_id"),
        ({"text": "a", "outside_id": "\ud800"}, 422, "outside_id"),
        ({"text": "a", "outside_id": True}, 422, "outside_id"),
        ({"text": "a", "lables": None}, 422, "lables"),
    ],
)
def test_one_bad_document_stores_none(api, bad, status, field):
    good = {"text": "fine"}
    error = api("POST", "documents", {"documents": [good, bad]}, status=status)["error"]
    assert error["field"] == f"documents.1.{field}"
    assert not Document.objects.exists()


def test_an_editor_adds_no_label(editor, api_of):
    posted = {"documents": [{"text": "fine"}, {"text": "a", "labels": ["new"]}]}
    error = api_of(editor)("POST", "documents", posted, status=400)["error"]
    assert error["field"] == "documents.1.labels"
    assert not Document.objects.exists()


def test_paging_neither_skips_nor_repeats_while_documents_arrive(project, api):
    ids = [document.pk for document in make_documents(project, news(30))]
    seen, cursor = [], ""
    while cursor is not None:
        page = api("GET", "documents", limit=7, cursor=cursor)
        seen, cursor = seen + [item["id"] for item in page["items"]], page["next"]
        api("POST", "documents", {"documents": [{"text": "late"}]})
    assert seen == ids[::-1]
    assert len(api("GET", "documents", label="体育")["items"]) == 10
    assert api("GET", "documents", label="none", status=400)["error"]["field"] == "label"


def test_two_editors_work_through_the_queue(project, editor, api, api_of):
    make_label(project, "体育")
    make_documents(project, [("one", None), ("two", None)])
    other = api_of(editor)
    mine, theirs = api("POST", "next"), other("POST", "next")
    assert mine["id"] != theirs["id"]
    assert api("POST", "next") == mine
    tagged = api("PUT", f"documents/{mine['id']}/labels", {"labels": ["体育"]})
    assert tagged == api("GET", f"documents/{mine['id']}")
    assert tagged["labels"] == ["体育"]
    api("POST", "next", status=204)
    other("POST", f"documents/{theirs['id']}/skip")
    assert api("POST", "next")["id"] == theirs["id"]
    api("PUT", f"documents/{theirs['id']}/labels", {"labels": ["none"]}, status=400)
    api("PUT", "documents/999999/labels", {"labels": ["体育"]}, status=404)


def test_a_change_of_all_that_match_is_undone_by_its_maker(project, editor, api, api_of):
    make_documents(project, news(9))
    event = api("POST", "changes", {"action": "delete", "filter": {"label": "体育"}})["event"]
    assert len(api("GET", "documents")["items"]) == 6
    assert api("GET", "history", limit=1)["items"][0]["id"] == event
    api_of(editor)("POST", f"history/{event}/undo", status=403)
    api("POST", f"history/{event}/undo")
    assert len(api("GET", "documents")["items"]) == 9
    api("POST", "changes", {"action": "delete"}, status=422)


def test_an_export_is_a_job_with_a_download(project, api):
    make_documents(project, news(9))
    job = api("POST", "exports", {"filter": {"label": "财经"}})["job"]
    assert api("GET", f"/jobs/{job}")["state"] == "queued"
    run_jobs("export")
    path = api("GET", f"/jobs/{job}")["result"]["download"].removeprefix("/api/v1")
    lines = api("GET", path).getvalue().splitlines()
    assert [json.loads(line)["labels"] for line in lines] == [["财经"]] * 3


def test_null_and_empty_count_as_left_out(api):
    posted = {"text": "a", "title": None, "labels": None, "outside_id": None, "extra": {"n": 1}}
    [document] = api("POST", "documents", {"documents": [posted]})["items"]
    assert (document["title"], document["extra"]) == ("", {"n": "1"})
    assert api("GET", "documents?q=&label=&limit=&cursor=&date_from=")["items"] == [document]
    assert api("GET", "/projects/News/documents", limit=10**30)["items"] == [document]


def test_a_sender_corrects_its_labels_until_an_editor_decides(editor, api, api_of):
    def post(label):
        posted = {"text": "a", "outside_id": "a", "labels": [label]}
        return api("POST", "documents", {"documents": [posted]})["items"][0]

    assert [post(label)["revision"] for label in ("体育", "体育", "财经", "财经")] == [0, 0, 1, 1]
    document = post("体育")
    assert document["labels"] == ["体育"]
    path = f"documents/{document['id']}"
    api_of(editor)("PUT", f"{path}/labels", {"labels": []})
    assert post("体育")["labels"] == []
    last = api("GET", f"{path}/history")["items"][0]
    assert (last["user"], last["old_labels"], last["labels"]) == ("editor", ["体育"], [])
    api("POST", f"history/{last['event']}/undo")
    assert post("财经")["labels"] == ["财经"]
    api_of(editor)("PUT", f"suspects/{document['id']}", {"labels": ["财经"]})
    assert post("体育")["labels"] == ["财经"]


def test_a_flag_waits_until_it_is_tagged_from_its_queue(project, editor, api, api_of):
    make_label(project, "体育")
    [document] = make_documents(project, [("one", None)])
    api("PUT", f"documents/{document.pk}/flag", {"note": "Which?"})
    assert [(one["note"], one["user"]) for one in api("GET", "flags")["items"]] == [
        ("Which?", "admin")
    ]
    api("POST", "next", status=204)
    other = api_of(editor)
    assert other("POST", "next?queue=flagged")["id"] == document.pk
    other("PUT", f"documents/{document.pk}/labels", {"labels": ["体育"]})
    other("POST", "next?queue=flagged", status=204)
    assert api("GET", "flags")["items"] == []
    api("POST", "documents/999999/skip", status=404)


def test_who_tagged_what(project, editor, api, api_of):
    first, *_ = make_documents(project, [*news(9), (news(1)[0][0] + "再", None)])
    api_of(editor)("PUT", f"documents/{first.pk}/labels", {"labels": ["财经"]})
    assert [one["id"] for one in api("GET", "documents", tagger="editor")["items"]] == [first.pk]
    assert api("GET", "documents", tagger="nobody")["items"] == []
    overview = api("GET", "overview")
    assert (overview["documents"], overview["untagged"]) == (10, 1)
    assert [(one["name"], one["total"]) for one in overview["people"]] == [("editor", 1)]
    assert api("GET", f"documents/{first.pk}/similar")["others"][0]["text"].endswith("再")


def test_a_date_may_have_any_offset(api):
    posted = {"documents": [{"text": "a", "date": "2026-05-01T20:00:00+20:00"}]}
    assert api("POST", "documents", posted)["items"][0]["date"] == "2026-05-01T00:00:00Z"
