"""Reading a real WordPress."""

import json
import logging
from base64 import b64encode
from datetime import timedelta

import pytest
from django.core import serializers
from django.utils import timezone

from classifier.datasets.erasing import start_erasing
from classifier.datasets.undoing import start_undo
from classifier.integrations import outbound
from classifier.integrations.wordpress import client, syncing
from classifier.models import Document, Event, Job, Label, Origin, Project, WordPressSite
from classifier.projects.labels import set_retired
from classifier.tags.changes import tag_document
from classifier.versions import retraining
from tests.support.factories import TOPICS, make_label, news, run_jobs
from tests.support.syncing import document, login, poll, scan, tag, tags, titles, work
from tests.support.uploads import imported

BLOCKS = """<!-- wp:paragraph --><p>Rates &amp; bonds [sic]</p><!-- /wp:paragraph -->
[caption id="a"]<img src="a.png"> A caption[/caption][gallery ids="1,2"]"""


def fill(wp, count):
    categories = {name: wp.term(name) for name in TOPICS}
    keywords = {name: wp.term(words.split()[0], "post_tag") for name, words in TOPICS.items()}
    rows = enumerate(news(count))
    wp.fill([(f"{n:03}", text, [categories[name], keywords[name]]) for n, (text, name) in rows])


def test_one_form_brings_the_archive_in_two_fields_and_trains(wp, admin_client):
    fill(wp, 130)
    form = login(wp) | {"url": f"{wp.url}/wp-admin/profile.php"}
    page = admin_client.post("/wordpress/", form).url
    run_jobs("wordpress", "train")
    project = Project.objects.get()
    assert project.name == "Daily & News"
    assert titles(project) == [f"{n:03}" for n in range(130)]
    assert [(one.name, one.kind) for one in project.all_fields] == [
        ("categories", "one"),
        ("tags", "keywords"),
    ]
    assert [label.name for label in project.first_field.labels.all()] == list(TOPICS)
    post_id = project.documents.get(title="001").outside_id
    assert (tags(post_id), tags(post_id, "tags")) == (
        ("imported", ["财经"]),
        ("imported", ["股市"]),
    )
    assert all(field.live for field in project.all_fields)
    assert "The model is trained" in admin_client.get(page).text
    assert "has a WordPress site already" in admin_client.post(page, form).text


def test_what_arrives_and_what_stays_out(wp, api, project):
    sport, money = wp.term("Sport"), wp.term("Money")
    plain = wp.post("Q&amp;A <em>today</em>", BLOCKS)
    wp.post("draft", "a", post_status="draft")
    scheduled = wp.post("scheduled", "b", [sport], post_date="2099-01-01 00:00:00")
    wp.post("private", "c", post_status="private")
    wp.post("protected", "d", post_password="secret")
    wp.post("page", "e", post_type="page")
    wp.post("", "[gallery]")
    api("POST", "wordpress", login(wp))
    work()
    assert titles(project) == ["Q&A today"]
    one = document(plain)
    assert (one.text, one.origin) == ("Rates & bonds [sic]", "")
    assert (one.date.isoformat(), one.extra["author"]) == (
        "2020-01-02T00:00:00+00:00",
        "administrator",
    )

    wp.call("wp_publish_post", scheduled)
    both = wp.post("both", "f", [sport, money], ["A & B"])
    wp.edit(plain, post_content="First")
    poll()
    # Most likely within the same second.
    wp.edit(plain, post_content="Second")
    poll()
    assert document(plain).text == "Second"
    assert (tags(both), tags(both, "tags")[1]) == (("imported", ["Money", "Sport"]), ["A & B"])
    public = ["Q&A today", "both", "scheduled"]
    assert titles(project) == public

    api("PATCH", "wordpress", {"takes_drafts": True})
    work()
    assert titles(project) == sorted([*public, "draft"])
    api("PATCH", "wordpress", {"takes_drafts": False, "takes_private": True})
    work()
    assert titles(project) == sorted([*public, "private", "protected"])


def test_a_post_that_leaves_takes_its_document_and_a_deleted_one_stays_out(wp, api, project, admin):
    sport = wp.term("Sport")
    hidden, trashed, gone, deleted, erased = (wp.post(name, name) for name in "abcde")
    api("POST", "wordpress", login(wp))
    work()
    tag(admin, hidden, "Sport")
    api("DELETE", f"documents/{document(deleted).pk}")
    start_erasing(document(erased), admin)
    run_jobs("erase-document")
    wp.edit(hidden, post_password="secret", post_content="For a few")
    wp.call("wp_trash_post", trashed)
    wp.call("wp_delete_post", gone, True)
    wp.edit(deleted, post_content="new", post_category=[sport])
    wp.edit(erased, post_content="new")
    poll()
    assert titles(project) == ["c"]
    assert not Document.objects.filter(text="For a few").exists()
    scan()
    assert titles(project) == []
    wp.edit(hidden, post_password="")
    poll()
    assert (titles(project), tags(hidden)) == (["a"], ("picked", ["Sport"]))

    assert "Disconnect" in api("DELETE", "fields/tags", status=400)["error"]["message"]
    api("DELETE", "wordpress")
    assert WordPressSite.objects.get().sealed_password == ""
    WordPressSite.objects.update(url=wp.url.replace("http://", "https://www."))
    api("POST", "wordpress", login(wp))
    work()
    assert (titles(project), project.datasets.count()) == (["a"], 1)


def test_posts_that_came_in_an_export_do_not_come_again(wp, api, project, admin):
    sport, money = wp.term("Sport"), wp.term("Money")
    kept, moved, edited, emptied = (wp.post(name, name, [sport], ["rates"]) for name in "abcd")
    wp.post("e", "e", [money], ["bonds"])
    upload = imported(project, wp.export(), name="export.xml")
    field = Project.objects.get().first_field
    for one in project.documents.filter(title__in="ac"):
        tag_document(field, one.pk, [field.labels.get(name="Money").pk], admin, Origin.PICKED)
    wp.edit(moved, post_content="New", post_category=[money])
    wp.edit(edited, post_category=[wp.term("Cars")])
    wp.edit(emptied, post_category=[1])
    # Every link changes, and no guid.
    wp.plug_in("add_filter('post_link', fn($link) => $link . '&new');")
    wp.post("f", "f")

    api("POST", "wordpress", login(wp))
    work()
    start_undo(upload, admin)
    run_jobs("undo-upload")
    assert (titles(project), document(moved).text) == (list("abcdef"), "New")
    assert [tags(one) for one in (kept, moved, edited, emptied)] == [
        ("picked", ["Money"]),
        ("imported", ["Money"]),
        ("imported", ["Cars"]),
        ("", []),
    ]
    assert tags(kept, "tags") == ("imported", ["rates"])
    waiting = api("GET", "wordpress/preview")["first"]
    assert [(one["post"], one["added"]) for one in waiting] == [(kept, ["Money"])]


def test_nesting_renames_and_deletions_follow(wp, api, project):
    own = make_label(project, "sport")
    sport, world = wp.term("Sport"), wp.term("World")
    local, other = wp.term("Local", parent=sport), wp.term("Local", parent=world)
    post = wp.post("a", "a", [other], ["Huawei"])
    api("POST", "wordpress", login(wp) | {"category_field": project.first_field.name})
    site = work()

    def tree():
        labels = Label.objects.active(site.category_field)
        return dict(labels.values_list("name", "parent__name"))

    assert tree() == {"sport": None, "World": None, "Local": "sport", "Local (World)": "World"}
    wp.call("wp_update_term", sport, "category", {"name": "Games", "parent": world})
    wp.call("wp_update_term", local, "category", {"parent": 0})
    keyword = wp.call("wp_get_post_terms", post, "post_tag")[0]["term_id"]
    wp.call("wp_update_term", keyword, "post_tag", {"name": "华为"})
    scan()
    assert tree() == {"Games": "World", "World": None, "Local": None, "Local (World)": "World"}
    assert Label.objects.get(pk=own.pk).name == "Games"
    assert tags(post, "tags") == ("imported", ["华为"])

    wp.call("wp_delete_term", other, "category")
    wp.call("wp_delete_term", keyword, "post_tag")
    scan()
    retired = Label.objects.filter(retired=True).values_list("name", flat=True)
    assert sorted(retired) == ["Local (World)", "华为"]
    set_retired(own, None, True)
    late = wp.post("b", "b", [sport, world])
    poll()
    assert tags(late) == ("imported", ["World"])


def test_a_change_in_wordpress_teaches_the_model(wp, api, project, monkeypatch):
    fill(wp, 12)
    api("POST", "wordpress", login(wp))
    work()
    Job.objects.filter(state="queued").update(state="done")
    post_id = int(project.documents.get(title="000").outside_id)
    # As a plug-in does it: the post's time of change stays.
    wp.call("wp_set_post_categories", post_id, [wp.call("get_cat_ID", "汽车")])
    scan()
    assert tags(post_id) == ("imported", ["汽车"])
    monkeypatch.setattr(retraining, "PAUSE", timedelta())
    retraining.retrain_fields()
    assert project.first_field.jobs.filter(kind="train", state="queued").exists()


def test_a_scan_goes_on_after_a_kill_and_misses_nothing(wp, api, project, monkeypatch):
    fill(wp, 50)
    monkeypatch.setattr(client, "PAGE_SIZE", 20)
    monkeypatch.setattr(syncing, "SCAN_PAGES", 1)
    note = syncing._note

    def killed(site, **values):
        """After the second page is stored, and before its place is."""
        if values.get("scan_offset") == 40:
            raise SystemExit
        note(site, **values)

    api("POST", "wordpress", login(wp))
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(syncing, "_note", killed)
        work()
    assert len(titles(project)) == 40
    wp.php("$wpdb->query('DELETE FROM wp_posts ORDER BY ID LIMIT 22');")
    wp.plug_in(
        "if (($_GET['per_page'] ?? 0) > 10 && isset($_GET['status'])) exit(status_header(500));"
    )
    assert poll().has_archive
    assert titles(project) == [f"{n:03}" for n in range(50)]
    scan()
    assert titles(project) == [f"{n:03}" for n in range(22, 50)]


def test_long_posts_come_in_smaller_pages(wp, api, project, monkeypatch):
    monkeypatch.setattr(outbound, "MAX_MEGABYTES", 0.2)
    api("POST", "wordpress", login(wp))
    work()
    wp.fill([(f"{n:02}", "word " * 3000, []) for n in range(25)])
    poll()
    assert len(titles(project)) == 25


def test_errors_are_shown_and_waited_out(wp, api, project, admin_client):
    api("POST", "wordpress", login(wp))
    work()
    wp.post("a", "a")
    wp.plug_in("status_header(429); header('Retry-After: 7200'); exit;")
    site = poll()
    assert "HTTP status 429" in admin_client.get("/projects/news/wordpress/").text
    assert site.rests_until > timezone.now() + timedelta(minutes=119)
    assert "asked us to wait" in api("POST", "wordpress/check", status=400)["error"]["message"]
    wp.plug_in("exit('<html>Checking your browser');")
    assert "did not answer as WordPress does" in poll().error
    wp.plug_in()
    assert (work().failures, titles(project)) == (2, [])
    assert (poll().error, titles(project)) == ("", ["a"])


def test_refused_logins_name_the_cause(wp, api, web, project):
    def refusal(**changes):
        return api("POST", "wordpress", login(wp) | changes, status=400)["error"]["message"]

    assert "did not accept the user name" in refusal(password="错 wrong")
    assert "cannot edit other people's posts" in refusal(**login(wp, "author"))
    assert "did not answer as WordPress does" in refusal(url=web.url)
    assert "field of keywords" in refusal(tag_field="categories")
    wp.plug_in("add_filter('wp_is_application_passwords_available', '__return_false');")
    assert "does not take application passwords" in refusal()
    assert (project.datasets.count(), project.fields.get().name) == (0, "labels")


def test_any_address_on_the_site_leads_to_its_home(wp):
    wp.plug_in("if (str_starts_with($_SERVER['REQUEST_URI'], '/old')) exit(header('Location: /'));")
    for path in ("/old", "/2020/01/02/a-post/", "/?p=1"):
        assert client.discover(wp.url + path) == (wp.url, "Daily &amp; News")


def test_the_password_is_never_shown_stored_logged_or_sent_on(
    wp, api, web, admin_client, settings, caplog
):
    caplog.set_level(logging.DEBUG)
    password = wp.passwords["editor"]
    elsewhere = f"header('Location: {web.url}/?' . $_SERVER['QUERY_STRING'], true, 307); exit;"
    wp.plug_in(elsewhere)
    page = admin_client.post("/projects/news/wordpress/", login(wp)).text
    assert f"leads to {web.url}" in page
    wp.plug_in()
    shown = [page, api("POST", "wordpress", login(wp))]
    wp.plug_in(elsewhere)
    assert "never sent on" in work().error
    assert ["Authorization" in request.headers for request in web.requests] == [False]

    quoted = "['code' => $_SERVER['PHP_AUTH_PW'], 'message' => $_SERVER['PHP_AUTH_PW']]"
    wp.plug_in(f"status_header(403); exit(json_encode({quoted}));")
    assert "403" in poll().error
    shown += [api("GET", "wordpress"), admin_client.get("/projects/news/wordpress/").text]
    rows = [*WordPressSite.objects.all(), *Job.objects.all(), *Event.objects.all()]
    everything = json.dumps(shown) + serializers.serialize("json", rows) + caplog.text
    assert password not in everything
    assert b64encode(f"editor:{password}".encode()).decode() not in everything

    wp.plug_in()
    settings.SECRET_KEY = "that of another installation, with a backup of this one"
    assert "Enter it again" in poll().error
    api("PUT", "wordpress/login", {"username": "editor", "password": password})
    assert work().error == ""


def test_no_password_goes_to_a_public_site_over_http(wp, api, monkeypatch):
    monkeypatch.setattr("ipaddress.IPv4Address.is_global", True)
    refusal = api("POST", "wordpress", login(wp), status=400)
    assert "Give an https:// address" in refusal["error"]["message"]
