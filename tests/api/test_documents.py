import json

from classifier.models import Document
from tests.factories import make_documents, make_label, news, run_jobs


def test_posting_again_updates_and_keeps_an_editors_tags(project, editor, api, api_of):
    make_label(project, "财经")
    posted = {"outside_id": 7, "text": "first", "labels": ["体育"], "date": "2026-05-01T08:00:00"}
    [document] = api("POST", "documents", {"documents": [posted]})["items"]
    assert (document["labels"], document["date"]) == (["体育"], "2026-05-01T00:00:00Z")
    api_of(editor)("PUT", f"documents/{document['id']}/labels", {"labels": ["财经"]})
    [again] = api("POST", "documents", {"documents": [posted | {"text": "second"}]})["items"]
    assert (again["id"], again["text"], again["labels"]) == (document["id"], "second", ["财经"])
    assert api("GET", "documents", q="second")["items"] == [again]


def test_one_bad_document_stores_none(project, editor, api, api_of):
    good = {"text": "fine"}
    error = api("POST", "documents", {"documents": [good, {"text": " "}]}, status=422)["error"]
    assert error["field"] == "documents.1.text"
    new_label = {"documents": [good, {"text": "a", "labels": ["new"]}]}
    assert "new" in api_of(editor)("POST", "documents", new_label, status=400)["error"]["message"]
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
