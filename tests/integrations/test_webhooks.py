import json
from datetime import timedelta

import feedparser
import pytest
import standardwebhooks
from django.db import transaction
from django.utils import timezone

from classifier.datasets.undoing import start_undo
from classifier.integrations import delivery, feeds, fetching
from classifier.integrations.wordpress import sites
from classifier.models import Delivery, LabelFeed, Origin, Webhook
from classifier.operations.backup import write_backup
from classifier.projects.labels import change_label
from classifier.tags.bulk_changes import Action, Selection, change_selection
from classifier.tags.changes import tag_document, undo_tags
from classifier.tags.merging import merge_label
from classifier.tags.undoing import undo
from classifier.versions.promotion import make_live
from tests.support.factories import make_documents, make_label, make_version, run_jobs
from tests.support.processes import nbweb_json, serving, wait_for
from tests.support.uploads import imported


@pytest.fixture
def webhook(project, admin_client, web):
    fields = {"url": web.put("/hook"), "on_tags": "on", "on_live": "on"}
    admin_client.post("/projects/news/out/", fields)
    return Webhook.objects.get()


@pytest.fixture
def tag(project, admin):
    def tag_a_new_document():
        [document] = make_documents(project, [("text", None)], outside_id="cms-1")
        label = make_label(project, "体育")
        return tag_document(project.first_field, document.pk, [label.pk], admin, Origin.PICKED)

    return tag_a_new_document


def deliver(time_passed=False):
    if time_passed:
        Delivery.objects.update(due_at=timezone.now())
        Webhook.objects.update(rests_until=timezone.now())
    delivery.start_due_deliveries()
    run_jobs("deliver")


def test_a_real_worker_sends_signed_messages(project, admin, webhook, web, tag):
    undo_tags(tag(), admin)
    first = make_version(project)
    make_version(project)
    make_live(first, admin)
    with serving(NBWEB_ALLOWED_NETWORKS="127.0.0.1"):
        wait_for(lambda: len(web.requests) == 3)
    verifier = standardwebhooks.Webhook(webhook.secret)
    tagged, undone, live = [verifier.verify(sent.body, dict(sent.headers)) for sent in web.requests]
    assert tagged["type"] == "document.tagged"
    assert tagged["data"].items() >= {"outside_id": "cms-1", "revision": 1}.items()
    assert (tagged["data"]["labels"], undone["data"]["labels"]) == (["体育"], [])
    assert (live["type"], live["data"]["version"]) == ("version.live", 1)


def test_a_change_that_is_rolled_back_is_not_told(webhook, tag):
    with transaction.atomic():
        tag()
        transaction.set_rollback(True)
    assert not Delivery.objects.exists()


def test_tries_keep_their_id_then_end_and_can_be_resent(webhook, web, tag, admin_client):
    web.put("/hook", status=500)
    tag()
    deliver()
    deliver()
    assert len(web.requests) == 1
    for _ in range(12):
        deliver(time_passed=True)
    assert (len(web.requests), Delivery.objects.get().state) == (10, "failed")
    page = f"/projects/news/out/{webhook.pk}/"
    assert "HTTP status 500" in admin_client.get(page).text
    web.put("/hook", status=204)
    admin_client.post(page + "resend/")
    deliver()
    assert Delivery.objects.get().state == "delivered"
    assert len({(sent.headers["webhook-id"], sent.body) for sent in web.requests}) == 1


def test_an_overloaded_receiver_is_left_to_rest(webhook, web, tag):
    web.put("/hook", status=429, Retry_After="3600")
    tag(), tag()
    deliver()
    assert len(web.requests) == 1
    assert Webhook.objects.get().rests_until > timezone.now() + timedelta(minutes=59)


@pytest.mark.parametrize(("status", "paused"), [(410, True), (307, False)])
def test_gone_pauses_and_a_redirect_fails(webhook, web, tag, status, paused):
    web.put("/hook", status=status, Location="/elsewhere")
    tag()
    deliver()
    assert [sent.path for sent in web.requests] == ["/hook"]
    assert (Webhook.objects.get().paused, Delivery.objects.get().state) == (paused, "pending")


@pytest.mark.parametrize("status", [500, 401])
def test_a_receiver_shows_as_failing_until_a_message_arrives(webhook, web, admin_client, status):
    page = f"/projects/news/out/{webhook.pk}/"
    for answer, failing in ((status, True), (200, False)):
        web.put("/hook", status=answer)
        admin_client.post(page + "test/")
        deliver()
        for address in (page, "/projects/news/out/"):
            assert ("Failing" in admin_client.get(address).text) == failing


def test_a_private_address_is_refused_when_it_is_saved(webhook, web, admin_client, settings):
    settings.ALLOWED_NETWORKS = []
    for page in ("/projects/news/out/", f"/projects/news/out/{webhook.pk}/"):
        assert "private address" in admin_client.post(page, {"url": web.url + "/other"}).text
    assert Webhook.objects.get().url == webhook.url


def told():
    messages = [json.loads(one.body) for one in Delivery.objects.order_by("pk")]
    return [(message["type"], message["data"]) for message in messages]


def test_renaming_and_merging_are_told(project, admin, webhook):
    label, target = make_label(project, "足球"), make_label(project, "体育")
    change_label(label, admin, "球类", "", None)
    merge_label(label, admin, target.pk)
    assert [(type, data["former_label"], data["label"]) for type, data in told()] == [
        ("label.renamed", "足球", "球类"),
        ("label.merged", "球类", "体育"),
    ]


def test_deleting_and_its_undoing_are_told(project, admin, webhook):
    dataset = imported(project, [("比赛结果", "体育")])
    pk = dataset.documents.get().pk
    undo(change_selection(project.first_field, admin, Selection(ids=(pk,)), Action.DELETE), admin)
    start_undo(dataset, admin)
    run_jobs("undo-upload")
    assert [(type, data["id"], data.get("labels")) for type, data in told()] == [
        ("document.deleted", pk, None),
        ("document.restored", pk, ["体育"]),
        ("document.deleted", pk, None),
    ]


def test_a_restored_copy_calls_nobody_until_resumed(
    project, admin, webhook, web, tag, client, tmp_path
):
    tag()
    fetching.start_fetch(feeds.add_feed(project, admin, web.put("/rss"), "", 15, False, {}))
    sites.connect(None, admin, sites.Login(web.url, "site", "editor", "sealed"))
    write_backup(tmp_path / "saved.zip")
    restored = nbweb_json("restore", tmp_path / "saved.zip", "--replace")[0]
    assert sorted(restored["paused"]) == ["news", "site"]

    def called():
        fetching.start_due_fetches()
        run_jobs("fetch_feed")
        deliver()
        return [sent.path for sent in web.requests]

    client.force_login(admin)
    assert "restored from a backup" in client.get("/projects/news/").text
    assert called() == []
    assert "restored from" not in client.post("/projects/news/out/resume/", follow=True).text
    assert called() == ["/rss", "/hook"]


def test_a_test_message(webhook, web, admin_client):
    admin_client.post(f"/projects/news/out/{webhook.pk}/test/")
    deliver()
    assert json.loads(web.requests[0].body)["type"] == "webhook.test"


def test_a_labels_feed_is_text_behind_a_revocable_address(project, admin, admin_client, client):
    text = "<script>alert(1)</script> & \x0b 比赛"
    old, *_ = make_documents(project, [(text, None), *[(f"n{n}", "体育") for n in range(110)]])
    make_documents(project, [("other", "财经")])
    label = make_label(project, "体育")
    tag_document(project.first_field, old.pk, [label.pk], admin, Origin.PICKED)
    admin_client.post("/projects/news/out/labels/", {"label": label.pk})
    published = LabelFeed.objects.get()
    address = f"/atom/{published.secret}/"
    response = client.get(address)
    feed = feedparser.parse(response.content, sanitize_html=False)
    assert (feed.bozo, feed.version, len(feed.entries)) == (False, "atom10", 100)
    assert feed.entries[0].summary.startswith("<p>&lt;script&gt;")
    assert {tag.term for entry in feed.entries for tag in entry.tags} == {"体育"}
    assert client.get(address, headers={"If-None-Match": response["ETag"]}).status_code == 304
    admin_client.post(f"/projects/news/out/labels/{published.pk}/revoke/")
    assert client.get(address).status_code == 404
