import io
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from classifier.ml import TextClassifier
from classifier.models import Delivery
from tests.support.factories import TOPICS, make_documents, make_label, make_version, news, run_jobs


def sheet(rows):
    lines = ["text,label", *(f"{text},{label}" for text, label in rows)]
    return SimpleUploadedFile("新闻.csv", "\n".join(lines).encode())


def result_of(api, started):
    run_jobs()
    job = api("GET", f"/jobs/{started['job']}")
    assert (job["state"], job["progress"]) == ("done", 1)
    return job["result"]


def test_from_an_upload_to_a_promoted_version(api):
    rows = news(90)
    assert api("POST", "previews", file=sheet(rows))["picked"]["label"] == "label"
    started = api("POST", "datasets", file=sheet([*rows, (rows[0][0], "汽车")]))
    result_of(api, started)
    dataset = api("GET", f"datasets/{started['dataset']}")
    assert (dataset["added"], dataset["repeated"]) == (90, 1)
    assert api("GET", f"datasets/{dataset['id']}/rows")["items"][0]["number"] == 92
    original = api("GET", f"datasets/{dataset['id']}/files/{dataset['files'][0]['id']}")
    assert original.getvalue().startswith(b"text,label")
    [conflict] = api("GET", "conflicts")["items"]
    assert api("POST", f"conflicts/{conflict['id']}", {"keep": "repeat"})["labels"] == ["汽车"]

    api("PATCH", "", {"requires_approval": True})
    assert result_of(api, api("POST", "versions", {"recipe": "linear"}))["live"] is False
    comparison = result_of(api, api("POST", "comparisons", {"old": 1, "new": 2}))["comparison"]
    assert api("GET", f"comparisons/{comparison}")["verdict"] == "too-few"
    assert api("POST", "versions/2/promote")["live"]
    assert [one["live"] for one in api("GET", "versions")["items"]] == [True, False]
    report = api("GET", "versions/2")["report"]
    assert set(report["labels"]) == set(TOPICS)
    assert sum(band["count"] for band in report["reliability"]) == report["count"]
    first = api("GET", "versions/2/documents", limit=3)
    rest = api("GET", "versions/2/documents", limit=100, cursor=first["next"])
    scored = first["items"] + rest["items"]
    assert len({one["document"] for one in scored}) == len(scored) == report["count"]
    assert sum(one["right"] for one in scored) == round(report["accuracy"] * report["count"])
    assert api("GET", "versions/2/workbook").getvalue().startswith(b"PK")
    assert api("POST", "comparisons", {"old": 1, "new": 9}, status=400)["error"]["field"] == "new"
    suspect = api("GET", "suspects")["items"][0]
    assert (suspect["id"], suspect["suggested"]) == (conflict["document"], ["体育"])
    assert api("PUT", f"suspects/{suspect['id']}", {"labels": ["体育"]})["labels"] == ["体育"]
    assert all(one["telling"] for one in api("GET", "words")["items"])

    model = api("GET", "versions/2/file").getvalue()
    assert set(TextClassifier.load(io.BytesIO(model)).classes_) == set(TOPICS)
    uploaded = api("POST", "uploaded-versions", file=SimpleUploadedFile("m.nbweb", model))
    assert result_of(api, uploaded)["version"] == 3

    evaluation = result_of(api, api("POST", "evaluations", file=sheet(news(30, 1))))["evaluation"]
    assert sum(map(sum, api("GET", f"evaluations/{evaluation}")["confusion"])) == 30
    assert len(api("GET", f"evaluations/{evaluation}/predictions").getvalue().splitlines()) == 31
    assert result_of(api, api("POST", "classify-file", file=sheet(news(5))))["rows"] == 5


def test_a_bad_upload_is_refused_and_a_failed_job_says_why(project, api):
    error = api("POST", "datasets", file=SimpleUploadedFile("a.xlsx", b"text"), status=400)["error"]
    assert error["field"] == "file"
    assert not project.datasets.exists()
    job = api("POST", "versions")["job"]
    run_jobs(may_fail=True)
    assert "no tags to learn from" in api("GET", f"/jobs/{job}")["error"]
    assert api("POST", f"/jobs/{api('POST', 'versions')['job']}/cancel")["state"] == "cancelled"


def test_labels(project, api):
    make_documents(project, [("a", "足球"), ("b", "篮球")])
    parent = api("POST", "labels", {"name": "体育"})["id"]
    assert api("POST", "labels", {"name": "体育 "}, status=400)["error"]["field"] == "name"
    football, basketball, _ = (label["id"] for label in api("GET", "labels")["items"])
    api("PATCH", f"labels/{football}", {"parent": parent})
    assert api("PATCH", f"labels/{football}", {"description": "x"})["parent"] == parent
    api("POST", f"labels/{basketball}/merge", {"into": football})
    assert len(api("GET", "documents", label="体育")["items"]) == 2
    assert api("PATCH", f"labels/{football}", {"retired": True, "parent": None})["retired"]


def test_projects_and_members(editor, api, api_of):
    assert api("POST", "/projects", {"name": "体育 新闻"})["slug"] == "体育-新闻"
    api_of(editor)("GET", "/projects/体育-新闻", status=404)
    api("PUT", "/projects/体育-新闻/members/editor", {"role": "viewer"})
    assert api_of(editor)("GET", "/projects/体育-新闻")["live"] is None
    api("DELETE", "/projects/体育-新闻")
    assert [one["slug"] for one in api("GET", "/projects")["items"]] == ["news"]


def test_feeds_and_webhooks(api, web):
    entry = "<item><title>A</title><description>text</description></item>"
    url = web.put("/rss", f'<rss version="2.0"><channel>{entry}</channel></rss>')
    feed = api("POST", "feeds", {"url": url})
    result_of(api, api("POST", f"feeds/{feed['id']}/fetch"))
    [document] = api("GET", "documents", dataset=feed["dataset"])["items"]
    assert api("PATCH", f"feeds/{feed['id']}", {"paused": True})["paused"]
    changed = api("PATCH", f"feeds/{feed['id']}", {"minutes": 5})
    assert (changed["minutes"], changed["paused"]) == (5, True)
    assert api("POST", "feed-previews", {"url": url})["entries"][0]["title"] == "A"
    web.put("/rss", status=500)
    assert "status 500" in result_of(api, api("POST", f"feeds/{feed['id']}/fetch"))["error"]
    unknown = {"url": f"{url}2", "categories": {"a": 999}}
    assert api("POST", "feeds", unknown, status=400)["error"]["field"] == "categories"
    assert api("POST", "webhooks", {"url": "ftp://x"}, status=400)["error"]["field"] == "url"
    webhook = api("POST", "webhooks", {"url": web.url})
    api("POST", "labels", {"name": "体育"})
    api("PUT", f"documents/{document['id']}/labels", {"labels": ["体育"]})
    [delivery] = api("GET", f"webhooks/{webhook['id']}/deliveries")["items"]
    assert delivery["type"] == "document.tagged"
    api("PATCH", f"webhooks/{webhook['id']}", {"on_tags": False})
    assert api("PATCH", f"webhooks/{webhook['id']}", {"paused": True})["on_tags"] is False
    api("POST", f"webhooks/{webhook['id']}/test")
    Delivery.objects.update(state="failed")
    api("POST", f"webhooks/{webhook['id']}/resend")
    assert list(Delivery.objects.values_list("state", flat=True)) == ["pending"] * 2
    address = api("POST", f"labels/{api('GET', 'labels')['items'][0]['id']}/feed")
    assert api("GET", "label-feeds")["items"] == [address]


def test_an_invitation_is_withdrawn(api, client):
    link = api("POST", "invitations", {"role": "editor"})["link"]
    assert client.get(link).status_code == 200
    [listed] = api("GET", "invitations")["items"]
    api("DELETE", f"invitations/{listed['id']}")
    assert client.get(link).status_code == 400


def test_a_request_sent_many_times_at_once(project, admin, api_of):
    """It can only go wrong on PostgreSQL."""
    label = make_label(project, "体育")
    callers = [api_of(admin).client for _ in range(6)]

    def statuses(path, body):
        def send(caller):
            with closing(connection):
                together.wait()
                return caller.post(f"/api/v1/projects{path}", body, "application/json").status_code

        together = threading.Barrier(len(callers))
        with ThreadPoolExecutor(len(callers)) as pool:
            return sorted(pool.map(send, callers))

    assert statuses("", {"name": "Wire"}) == [201] * 6
    assert statuses(f"/news/labels/{label.pk}/feed", {}) == [201] * 6
    assert statuses("/news/feeds", {"url": "http://127.0.0.1:9/"}) == [201] + [400] * 5
    posted = {"documents": [{"text": "a", "outside_id": 1, "labels": ["财经"]}]}
    assert statuses("/news/documents", posted) == [200] * 6
    assert project.documents.count() == 1


def test_a_link_is_classified(project, api, web):
    make_version(project)
    page = f"<html><body><article><p>{'球队在决赛中夺得冠军。' * 30}</p></article></body></html>"
    assert api("POST", "classify-link", {"url": web.put("/a", page)})["labels"] == ["体育"]
    assert api("POST", "classify-link", {"url": web.url}, status=400)["error"]["field"] == "url"


def test_the_reference_page_lists_every_call(admin_client, client):
    page = admin_client.get("/api/v1/docs").text
    paths = client.get("/api/v1/openapi.json").json()["paths"]
    assert all(f"<code>{path.removeprefix('/api/v1')}</code>" in page for path in paths)
    assert "results[].confidence" in page
