"""Writing tags back to a real WordPress."""

import pytest
from django.utils import timezone

from classifier.datasets.importing import start_import
from classifier.events import record
from classifier.integrations.wordpress import sites
from classifier.integrations.wordpress.client import Client
from classifier.models import Document, Event, Origin, Project, WordPressSite
from classifier.operations.backup import write_backup
from classifier.operations.restore import restore
from classifier.projects.labels import add_label, set_retired
from classifier.projects.lifecycle import create_project
from classifier.tags.changes import set_tags, withdraw_tags
from classifier.tags.undoing import undo
from tests.support.factories import run_jobs
from tests.support.syncing import document, login, poll, scan, tag, tags, work
from tests.support.uploads import draft, imported

PAGE = "/projects/news/wordpress/write-back/"
EMBED = '<iframe src="https://example.org/v"></iframe> C:\\news "quoted" 😀'


@pytest.fixture
def posts(wp, api):
    """Two posts with no category and one under Money, in a project that has read them."""
    wp.sport, wp.money, wp.cars = map(wp.term, ["Sport", "Money", "Cars"])
    ids = [wp.post("a", EMBED.replace("\\", "\\\\")), wp.post("b", "b")]
    ids.append(wp.post("c", "c", [wp.money], ["rates"]))
    api("POST", "wordpress", login(wp))
    work()
    return ids


@pytest.fixture
def writing(posts, api):
    api("PATCH", "wordpress", {"writes_back": True})
    return work()


def model_tags(post_id, name):
    field = WordPressSite.objects.get().category_field
    event = record(field, None, Event.Kind.TAGS, "Tagged")
    set_tags(event, field, {document(post_id).pk: [field.labels.get(name=name).pk]}, Origin.MODEL)
    return event


def states(api):
    return [write["state"] for write in reversed(api("GET", "wordpress/writes")["items"])]


def test_it_starts_off_with_a_preview_and_touches_only_terms(wp, posts, api, admin, admin_client):
    a, b, c = posts
    tag(admin, a, "Sport")
    tag(admin, a, "rates", taxonomy="tags")
    tag(admin, b, "Cars")
    tag(admin, b)
    tag(admin, c, "Cars")
    before = wp.call("get_post", a)
    poll()
    assert wp.terms_of(a) == ["Uncategorized"]
    preview = api("GET", "wordpress/preview")
    assert preview["posts"] == 2
    assert [(one["post"], one["added"], one["removed"]) for one in preview["first"]] == [
        (c, ["Cars"], ["Money"]),
        (a, ["Sport"], []),
        (a, ["rates"], []),
    ]
    assert "− Money" in admin_client.get(PAGE).text
    assert admin_client.post(PAGE, {"on": "", "seen": "0 True"}).status_code != 200
    assert not work().writes_back

    admin_client.post(PAGE, {"on": ""})
    work()
    assert [wp.terms_of(one) for one in posts] == [["Sport"], ["Uncategorized"], ["Cars"]]
    assert wp.terms_of(a, "post_tag") == wp.terms_of(c, "post_tag") == ["rates"]
    after = wp.call("get_post", a)
    assert after["post_content"] == EMBED
    assert {key for key in before if before[key] != after[key]} == {
        "post_modified",
        "post_modified_gmt",
    }
    assert api("GET", "wordpress/preview")["first"] == []

    # At once, with no poll due. Undoing it here is a change like any other.
    event = tag(admin, b, "Money")
    work()
    assert wp.terms_of(b) == ["Money"]
    undo(event, admin)
    work()
    assert wp.terms_of(b) == ["Uncategorized"]


def test_our_write_stays_the_models_until_a_person_changes_it(wp, posts, writing):
    a, b, _ = posts
    event = model_tags(a, "Sport")
    model_tags(b, "Sport")
    work()
    assert wp.terms_of(a) == ["Sport"]
    wp.edit(a, post_content="Only the text is new")
    scan()
    assert tags(a) == tags(b) == ("model", ["Sport"])
    withdraw_tags(event, writing.category_field, [document(a).pk], Origin.MODEL)
    work()
    assert wp.terms_of(a) == ["Uncategorized"]

    wp.edit(a, post_category=[wp.cars])
    wp.edit(b, post_category=[1])
    poll()
    assert (tags(a), tags(b)) == (("imported", ["Cars"]), ("", []))
    assert not Document.objects.of(writing.category_field).open_to_model().exists()


def test_a_change_made_meanwhile_wins(wp, posts, writing, admin, api):
    a, _, c = posts
    tag(admin, a, "Sport")
    wp.edit(a, post_category=[wp.cars])
    # One in the other taxonomy is no reason to drop the editor's.
    tag(admin, c, "Sport")
    wp.edit(c, tags_input=["bonds"])
    work()
    work()
    assert (wp.terms_of(a), tags(a)) == (["Cars"], ("imported", ["Cars"]))
    assert (wp.terms_of(c), wp.terms_of(c, "post_tag")) == (["Sport"], ["bonds"])
    assert states(api) == ["written"]


def test_a_save_between_our_read_and_our_write_is_put_back(wp, posts, writing, api, monkeypatch):
    a, b, _ = posts
    send, saves = Client.set_terms, [wp.cars, wp.money]

    def overtaken(client, post_id, terms):
        if saves:
            wp.edit(post_id, post_category=[saves.pop()])
        return send(client, post_id, terms)

    monkeypatch.setattr(Client, "set_terms", overtaken)
    # The second save meets the write that puts the first one back.
    model_tags(a, "Sport")
    work()
    assert (wp.terms_of(a), tags(a)) == (["Cars"], ("imported", ["Cars"]))
    model_tags(b, "Sport")
    work()
    saves.append(wp.money)
    api("POST", "wordpress/undo", {"since": None})
    work()
    assert (wp.terms_of(b), tags(b)) == (["Money"], ("imported", ["Money"]))
    assert states(api) == ["superseded", "superseded"]


def test_the_default_category_that_a_save_gives_is_no_persons(wp, posts, writing, admin, api):
    a, b, _ = posts
    wp.plug_in(f"add_filter('pre_option_default_category', fn() => {wp.cars});")
    for post in (a, b):
        wp.call("wp_set_object_terms", post, [], "category")
    scan()
    tag(admin, a, "Sport")
    keywords = writing.tag_field
    event = record(keywords, None, Event.Kind.TAGS, "Tagged")
    set_tags(event, keywords, {document(b).pk: [keywords.labels.get().pk]}, Origin.MODEL)
    work()
    scan()
    assert (wp.terms_of(a), tags(a)) == (["Sport"], ("picked", ["Sport"]))
    assert (wp.terms_of(b), wp.terms_of(b, "post_tag"), tags(b)) == ([], ["rates"], ("", []))


def test_no_write_publishes_a_post_that_missed_its_schedule(wp, posts, writing, admin, api):
    a = posts[0]
    api("PATCH", "wordpress", {"takes_drafts": True})
    wp.php("$wpdb->update('wp_posts', ['post_status' => 'future'], ['ID' => $given]);", a)
    scan()
    tag(admin, a, "Sport")
    work()
    assert (wp.call("get_post_status", a), states(api)) == ("future", ["failed"])
    wp.call("wp_publish_post", a)
    scan()
    work()
    assert (wp.terms_of(a), states(api)) == (["Sport"], ["written"])


@pytest.mark.parametrize(
    "plug_in",
    [
        "if (str_contains($_GET['rest_route'], 'batch')) exit(status_header(403));",
        # As before WordPress 5.9.
        "add_filter('rest_endpoints', fn($all) => array_map("
        "fn($route) => ['allow_batch' => false] + $route, $all));",
    ],
)
def test_a_site_that_takes_no_batches_is_written_to(wp, posts, writing, api, plug_in):
    wp.plug_in(plug_in)
    model_tags(posts[0], "Sport")
    work()
    assert (wp.terms_of(posts[0]), states(api)) == (["Sport"], ["written"])


def origins(project, name):
    documents = Document.objects.of(project.fields.get(name=name))
    return dict(documents.values_list("title", "origin"))


def test_our_write_is_no_persons_in_an_export_or_another_project(wp, posts, writing, admin):
    a, b, _ = posts
    model_tags(a, "Sport")
    tag(admin, b, "Cars")
    work()
    # Since it was last read.
    wp.plug_in("add_filter('post_link', fn($link) => $link . '&new');")
    export, project = wp.export(), writing.dataset.project
    for one in (project, create_project("Uploaded", admin)):
        imported(one, export, name="export.xml")
        found = origins(one, one.fields.first().name)
        assert (found["a"], found["c"]) == ("model", "imported")
    assert found["b"] == "imported"

    second = sites.connect(
        create_project("Second", admin), admin, sites.sign_in(*login(wp).values())
    )
    run_jobs("wordpress")
    assert origins(second.dataset.project, "categories") == {
        "a": "",
        "b": "imported",
        "c": "imported",
    }


def test_what_changed_after_a_restored_backup_is_unverified(
    wp, posts, api, admin, client_of, tmp_path
):
    a, b, c = posts
    write_backup(tmp_path / "backup.zip")
    api("PATCH", "wordpress", {"writes_back": True})
    late, untouched = wp.post("late", "d"), wp.post("untouched", "e", [wp.cars])
    poll()
    model_tags(a, "Sport")
    model_tags(late, "Sport")
    work()
    wp.edit(b, post_category=[wp.cars])
    restore(tmp_path / "backup.zip", replace=True, progress=lambda share: None, resume=True)
    project, export = Project.objects.get(), wp.export()
    start_import(draft(project, export, name="export.xml"), None)
    assert "After a restore" in run_jobs("import", may_fail=True)[0].error

    api("PATCH", "wordpress", {"writes_back": True})
    work()
    assert [tags(one)[0] for one in (a, b, late, untouched)] == ["", "", "", "imported"]
    imported(project, export, name="export.xml")
    assert not {"imported"} & {origins(project, "categories")[name] for name in ("a", "late")}
    assert "People set them all" in client_of(admin).get("/projects/news/wordpress/").text

    # The model does not overwrite them, an editor does, and later changes are people's again.
    model_tags(b, "Money")
    tag(admin, late, "Money")
    wp.edit(c, post_category=[wp.sport])
    poll()
    assert (wp.terms_of(b), wp.terms_of(late)) == (["Cars"], ["Money"])
    assert tags(c) == ("imported", ["Sport"])
    assert api("POST", "wordpress/trust") == {"posts": 2}
    work()
    assert (tags(b), tags(late)) == (("imported", ["Cars"]), ("picked", ["Money"]))


def test_a_write_whose_answer_is_lost_is_still_ours(wp, posts, writing, api, monkeypatch):
    a, b, _ = posts
    send = Client.set_terms

    def killed(*arguments):
        send(*arguments)
        raise SystemExit

    model_tags(a, "Sport")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Client, "set_terms", killed)
        work()
    assert (wp.terms_of(a), states(api)) == (["Sport"], ["sending"])
    crash = "fn($post, $request) => $request['categories'] && exit(status_header(500))"
    wp.plug_in(f"add_action('rest_after_insert_post', {crash}, 10, 2);")
    model_tags(b, "Cars")
    poll()
    assert states(api) == ["written", "failed"]
    poll()
    assert (tags(a), tags(b)) == (("model", ["Sport"]), ("model", ["Cars"]))
    assert states(api) == ["written", "written"]


def test_one_refused_post_holds_up_no_other_and_is_tried_again(wp, posts, writing, admin, api):
    a, b, _ = posts
    refusal = "new WP_Error('locked', '', ['status' => 403])"
    wp.plug_in(f"add_filter('rest_pre_insert_post', fn($p) => $p->ID == {b} ? {refusal} : $p);")
    tag(admin, a, "Sport")
    tag(admin, b, "Sport")
    assert (work().error, states(api)) == ("", ["failed", "written"])
    assert "403 (locked)" in api("GET", "wordpress/writes")["items"][1]["error"]
    wp.plug_in()
    scan()
    work()
    assert (wp.terms_of(b), states(api)) == (["Sport"], ["written", "written"])


def test_terms_are_created_only_if_allowed(wp, posts, writing, admin, api):
    c, field = posts[2], writing.category_field
    world = add_label(field, admin, "World")
    add_label(field, admin, "Asia & Pacific", parent=world.pk)
    tag(admin, c, "Asia & Pacific")
    work()
    assert (wp.terms_of(c), wp.call("get_cat_ID", "World")) == (["Money"], 0)
    assert api("GET", "wordpress/preview")["first"][0]["lacking"] == ["Asia & Pacific"]
    # Unread as yet.
    parent = wp.term("World")
    WordPressSite.objects.update(creates_terms=True, last_change=0)
    writing.posts.update(revision=None)
    work()
    [term] = wp.call("wp_get_post_terms", c, "category")
    assert (term["name"], term["parent"]) == ("Asia &amp; Pacific", parent)
    scan()
    assert (field.labels.count(), tags(c)) == (5, ("picked", ["Asia & Pacific"]))


def test_terms_that_the_document_never_had_are_kept(wp, posts, writing, admin):
    cars = writing.category_field.labels.get(name="Cars")
    set_retired(cars, admin, True)
    post = wp.post("d", "d", [wp.cars, wp.money])
    poll()
    set_retired(cars, admin, False)
    tag(admin, post, "Sport")
    work()
    assert wp.terms_of(post) == ["Cars", "Sport"]


def test_undo_puts_back_what_nobody_changed_since(wp, posts, writing, admin, api, admin_client):
    a, b, c = posts
    model_tags(a, "Sport")
    model_tags(b, "Sport")
    for name in ("Sport", "Cars"):
        tag(admin, c, name)
        work()
    api("POST", "wordpress/undo", {"since": timezone.now().isoformat()}, status=400)
    admin_client.post(PAGE + "undo/", {"hours": 1})
    wp.edit(b, post_category=[wp.cars])
    WordPressSite.objects.update(due_at="2099-01-01T00:00Z")
    assert not work().writes_back
    assert [wp.terms_of(one) for one in posts] == [["Uncategorized"], ["Cars"], ["Money"]]
    assert sorted(states(api)) == ["superseded", "undone", "undone", "undone"]
    scan()
    assert [tags(one) for one in posts] == [
        ("model", ["Sport"]),
        ("imported", ["Cars"]),
        ("picked", ["Cars"]),
    ]
    assert api("GET", "wordpress/preview")["posts"] == 2


def test_nothing_is_written_where_wordpress_would_strip_the_text(wp, posts, writing, admin, api):
    wp.plug_in("define('DISALLOW_UNFILTERED_HTML', true);")
    tag(admin, posts[0], "Sport")
    assert not work().writes_back
    assert wp.call("get_post", posts[0])["post_content"] == EMBED
    refusal = api("PATCH", "wordpress", {"writes_back": True}, status=400)
    assert "unfiltered_html" in refusal["error"]["message"]


def test_a_restored_copy_neither_reads_nor_writes(wp, posts, writing, admin, client_of):
    # As a restore leaves it.
    Project.objects.update(outbound_paused=True)
    tag(admin, posts[0], "Sport")
    late = wp.post("d", "d")
    scan()
    assert (wp.terms_of(posts[0]), document(late)) == (["Uncategorized"], None)
    client_of(admin).post("/projects/news/out/resume/")
    work()
    assert (wp.terms_of(posts[0]), document(late).title) == (["Sport"], "d")
