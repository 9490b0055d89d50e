"""Forms that come twice, from a stale page, or after signing out."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from lxml import html

from classifier.accounts import links, submissions
from classifier.accounts.members import set_role
from classifier.accounts.tokens import find_token
from classifier.datasets.conflicts import open_conflicts
from classifier.integrations import feeds, webhooks
from classifier.models import Document, Link, Origin, Role, Submission, Token
from classifier.projects import labels
from classifier.projects.label_lookup import label_ids_by_document
from classifier.tags import bulk_changes
from classifier.tags.changes import tag_document
from classifier.versions.promotion import change_settings
from classifier.versions.words import lists
from classifier.views.accounts import users
from tests.support.factories import PASSWORD, make_documents, make_version, run_jobs
from tests.support.uploads import imported


class Form:
    """The form that has this field, as a browser holds it."""

    def __init__(self, client, address, field, page=None):
        page = html.fromstring((page or client.get(address)).text)
        form = page.xpath(f"//form[@method='post'][.//*[@name='{field}' or @value='{field}']]")[0]
        self.client, self.page, self.address = client, address, form.action or address
        self.fields = {}
        for name, value in form.form_values():
            self.fields.setdefault(name, []).append(value)

    def send(self, follow=True, client=None, **typed):
        headers = {"Referer": f"http://testserver{self.page}"}
        fields = self.fields | typed
        return (client or self.client).post(self.address, fields, follow=follow, headers=headers)


def twin(client):
    """The same browser, had the next answer never reached it."""
    other = Client()
    other.cookies.load({name: cookie.value for name, cookie in client.cookies.items()})
    return other


def test_clicks_at_once_make_one_token_and_all_show_it(admin_client):
    form = Form(admin_client, "/account/tokens/", "name")

    def click(client):
        try:
            page = form.send(client=client, name="cms")
            return html.fromstring(page.text).get_element_by_id("secret").value
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        [secret] = set(pool.map(click, [twin(admin_client) for _ in range(4)]))
    assert find_token(secret) == Token.objects.get()
    assert "nbw_" not in Submission.objects.get().answer
    Form(admin_client, "/account/tokens/", "name").send(name="cms")
    assert Token.objects.count() == 2


def test_creating_the_account_twice_signs_in_only_that_browser(transactional_db, client):
    form = Form(client, f"/welcome/{links.first_admin_link()}/", "username")
    typed = {"username": "a", "password1": PASSWORD, "password2": PASSWORD}
    second, stranger = twin(client), Client()
    for browser in (client, second, client, stranger):
        assert form.send(False, browser, **typed).url == "/"
    assert get_user(client) == get_user(second) == User.objects.get()
    assert get_user(stranger).is_anonymous


def test_a_form_that_never_finished_is_not_run_again(admin_client, monkeypatch):
    form = Form(admin_client, "/account/tokens/", "name")
    form.send(name="cms")
    Submission.objects.update(answer="")
    monkeypatch.setattr(submissions, "PATIENCE_SECONDS", 0.1)
    admin_client.raise_request_exception = False
    assert "has not finished" in form.send(name="cms").text
    assert Token.objects.count() == 1
    Submission.objects.update(created_at=timezone.now() - submissions.KEPT)
    submissions.forget_submissions()
    assert not Submission.objects.exists()


def test_a_secret_survives_a_reload_and_then_goes(admin, editor, admin_client, monkeypatch):
    address = admin_client.post(f"/accounts/{editor.pk}/password/").url
    secret, link = admin_client.get(address).context["secret"], Link.objects.get()
    assert secret in Form(admin_client, address, "next").send(language="zh-hans").text
    assert Link.objects.get() == link
    late, signed_out = twin(admin_client), twin(admin_client)
    assert admin_client.post(address).url == "/accounts/"
    assert secret not in admin_client.get(address).text
    with monkeypatch.context() as patch:
        patch.setattr(users, "SHOWN_FOR", -1)
        assert secret not in late.get(address).text
    signed_out.post("/sign-out/")
    signed_out.force_login(admin)
    assert secret not in signed_out.get(address).text


def test_signing_in_after_a_post_leads_back_to_the_form(project, admin_client):
    form = Form(admin_client, "/projects/news/members/", "role")
    admin_client.post("/sign-out/")
    page = form.send()
    assert "nothing was done" in page.text
    page = Form(admin_client, "/sign-in/", "username", page).send(
        username="admin", password=PASSWORD
    )
    assert page.redirect_chain == [("/projects/news/members/", 302)]


@pytest.mark.parametrize(
    ("address", "page"),
    [("/projects/news/feeds/add/", "/projects/news/feeds/"), ("/sign-out/", "/")],
)
def test_an_address_for_forms_leads_to_a_page(project, admin_client, address, page):
    assert admin_client.get(address).url == page


def test_settings_keep_a_colleagues_change_and_ask_about_a_clash(project, admin, admin_client):
    address = "/projects/news/settings/"
    form = Form(admin_client, address, "holdout")
    change_settings(project.first_field, admin, name="Wire", requires_approval=True)
    form.send(holdout=30)
    page = form.send(name="Mine")
    stored = project.fields.values_list("project__name", "requires_approval", "holdout")
    assert stored.get() == ("Wire", True, 0.3)
    assert "changed “Name” to “Wire”" in page.text
    Form(admin_client, address, "holdout", page).send()
    assert stored.get() == ("Mine", True, 0.3)


def test_word_lists_keep_a_colleagues_words(project, admin, editor, admin_client):
    lists.set_word_list(project.first_field, admin, "muted_words", ["新华社", "记者", "摄"])
    form = Form(admin_client, "/projects/news/words/lists/", "muted_words")
    lists.mute_word(project.first_field, editor, "路透")
    lists.mute_word(project.first_field, editor, "摄", False)
    form.send(entries="新华社\r\n摄\r\n编辑")
    project.first_field.refresh_from_db()
    assert project.first_field.muted_words.split() == ["新华社", "编辑", "路透"]


def test_a_label_keeps_its_new_name(project, admin, admin_client):
    label = labels.add_label(project.first_field, admin, "体育", "", None)
    address = f"/projects/news/labels/{label.pk}/"
    first, second = (Form(admin_client, address, "description") for _ in range(2))
    first.send(name="运动")
    second.send(description="比赛\r\n球队")
    label.refresh_from_db()
    assert (label.name, label.description.split()) == ("运动", ["比赛", "球队"])


def test_a_feed_keeps_its_pause_and_categories(project, admin, admin_client, web):
    label = labels.add_label(project.first_field, admin, "体育", "", None)
    feed = feeds.add_feed(project, admin, web.url, "Wire", 15, False, {"a": None, "b": None})
    form = Form(admin_client, f"/projects/news/feeds/{feed.pk}/", "minutes")
    feeds.change_feed(feed, admin, "Wire", 15, False, {"a": label.pk, "c": label.pk}, True)
    form.send(minutes=30, label=["", "体育"])
    feed.refresh_from_db()
    assert (feed.state, feed.minutes) == ("paused", 30)
    assert feed.categories == dict.fromkeys("abc", label.pk)


def test_a_webhook_stays_paused(project, admin, admin_client, web):
    hook = webhooks.add_webhook(project, admin, web.url, True, True)
    address = reverse("webhook", args=["news", hook.pk])
    first, second = (Form(admin_client, address, "on_tags") for _ in range(2))
    first.send(paused="on")
    second.send(on_live=[])
    hook.refresh_from_db()
    assert (hook.paused, hook.on_live, hook.on_tags) == (True, False, True)


def test_a_role_is_not_changed_unseen(project, admin, editor, admin_client):
    set_role(project, admin, None, admin)
    form = Form(admin_client, "/projects/news/members/", "seen")
    set_role(project, editor, Role.ADMIN, admin)
    assert "changed after you opened" in form.send(role=Role.VIEWER).text
    assert project.members.get().role == Role.ADMIN


@pytest.mark.parametrize(("how", "batch"), [("ticked", 10), ("all", 10), ("all", 2)])
def test_a_selection_leaves_tags_made_since(
    project, admin, editor, admin_client, how, batch, monkeypatch
):
    monkeypatch.setattr(bulk_changes, "BATCH_SIZE", batch)
    mine, theirs = (labels.add_label(project.first_field, admin, name, "", None) for name in "AB")
    ids = [
        document.pk for document in make_documents(project, [(f"text {n}", []) for n in range(3)])
    ]
    form = Form(admin_client, "/projects/news/documents/", "newest")
    tag_document(project.first_field, ids[0], [theirs.pk], editor, Origin.PICKED)
    chosen = {"id": ids} if how == "ticked" else {"all": "on"}
    form.send(action="tag", label=mine.pk, **chosen)
    run_jobs()
    assert label_ids_by_document(project.first_field, ids) == {
        ids[0]: [theirs.pk],
        ids[1]: [mine.pk],
        ids[2]: [mine.pk],
    }
    done = project.events.filter(user=admin).latest("pk").pk
    assert "you opened the list: 1" in admin_client.get(f"{form.page}?done={done}").text
    assert "nothing was done" in form.send(action="delete", id=ids).text
    assert Document.objects.visible(project).count() == 3


def test_keeping_all_leaves_conflicts_that_came_since(project, admin_client):
    imported(project, [("first text", "A"), ("second text", "A")])
    imported(project, [("first text", "B")])
    address = reverse("conflicts", args=["news"])
    form = Form(admin_client, address, "keep_all")
    imported(project, [("second text", "B")])
    assert "changed after you opened" in form.send(keep_all="").text
    assert open_conflicts(project.first_field).count() == 2
    Form(admin_client, address, "document").send()
    assert open_conflicts(project.first_field).count() == 1
    Form(admin_client, address, "keep_all").send(keep_all="")
    assert not open_conflicts(project.first_field)


def test_a_version_is_not_deleted_or_made_live_unseen(project, admin, admin_client):
    old, live = make_version(project), make_version(project)
    address = old.get_absolute_url()
    delete = Form(admin_client, address, "delete")
    project.first_field.versions.filter(pk=old.pk).update(kept=True)
    assert "changed after you opened" in delete.send(action="delete").text
    roll_back = Form(admin_client, address, "live")
    Form(admin_client, live.get_absolute_url(), "pin").send(action="pin")
    assert "changed after you opened" in roll_back.send(action="live").text
    project.first_field.refresh_from_db()
    assert (project.first_field.live, project.first_field.versions.count()) == (live, 2)
    Form(admin_client, address, "live").send(action="live")
    Form(admin_client, live.get_absolute_url(), "delete").send(action="delete")
    assert project.first_field.versions.get() == old


def test_a_new_target_does_not_turn_auto_tagging_on_again(project, admin_client):
    make_version(project)
    project.first_field.auto_tags = True
    project.first_field.save(update_fields=["auto_tags"])
    address = reverse("auto-tagging", args=["news"])
    first, second = (Form(admin_client, address, "target") for _ in range(2))
    first.send(on=[])
    second.send(target="90")
    project.first_field.refresh_from_db()
    assert (project.first_field.auto_tags, project.first_field.precision_target) == (False, 0.9)


def test_a_document_that_was_tagged_since_is_not_deleted(project, editor, admin_client):
    (document,) = make_documents(project, [("some text", [])])
    form = Form(admin_client, document.get_absolute_url(), "delete")
    tag_document(project.first_field, document.pk, [], editor, Origin.PICKED, none_of_these=True)
    assert "nothing was done" in form.send(action="delete").text
    assert Document.objects.visible(project).count() == 1
