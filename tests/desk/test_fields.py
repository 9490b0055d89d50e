"""A section, topics and keywords on one desk."""

import json

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from classifier.desk.saving import next_document
from classifier.desk.sidebar import desk_progress
from classifier.models import Audit, Delivery, Document, Event, Kind, Label, Origin, Webhook
from classifier.projects.fields import add_field
from classifier.projects.keywords import add_keyword
from classifier.tags.changes import set_tags, tag_document
from classifier.tags.samples import training_documents
from tests.support.desk import BLIND, OPEN, Desk, untagged
from tests.support.factories import make_documents, make_label, make_version, news

CARD = "#desk-cards > :not(.desk-ahead)"
NOTHING = ("", [])


@pytest.fixture
def fields(project, admin):
    topics = add_field(project, admin, "Topics", Kind.SEVERAL)
    for name in ("裁员", "芯片"):
        make_label(project, name, topics)
    return project.first_field, topics, add_field(project, admin, "Keywords", Kind.KEYWORDS)


@pytest.fixture
def desk(project, editor, client_of):
    return Desk(client_of(editor), project, "queue=newest")


def states(document, fields):
    return [
        (
            Document.objects.in_field(field).get(pk=document.pk).origin,
            sorted(document.tags.filter(field=field).values_list("label__name", flat=True)),
        )
        for field in fields
    ]


def give(field, document, name, user, origin=Origin.PICKED):
    tag_document(field, document.pk, [make_label(field.project, name, field).pk], user, origin)


def test_one_save_one_webhook_and_one_undo_with_an_origin_for_each_field(project, fields, desk):
    section, topics, keywords = fields
    (document,) = untagged(project, 1)
    make_version(project)
    Webhook.objects.create(project=project, url="http://127.0.0.1/", on_tags=True)
    card = desk.card()
    key = desk.answer(card, {section: ["体育"], topics: [], keywords: ["华为", "5G"]}).key
    saved = [("accepted", ["体育"]), ("picked", []), ("picked", ["5G", "华为"])]
    assert (states(document, fields), Event.objects.filter(kind="tags").count()) == (saved, 1)
    assert json.loads(Delivery.objects.get().body)["data"]["fields"]["Keywords"] == ["华为", "5G"]
    desk.send("undo", card, key)
    assert states(document, fields) == [NOTHING] * 3
    (undone,) = Delivery.objects.order_by("pk")[1:]
    assert not any(json.loads(undone.body)["data"]["fields"].values())
    assert desk.card()["id"] == document.pk


def test_agreement_with_the_model_is_counted_in_a_field_that_does_not_lead(
    project, fields, desk, editor
):
    section, topics, _ = fields
    untagged(project, 1)
    make_version(project)
    other = Desk(desk.client, project, field=topics)
    other.answer(other.card(), {topics: ["芯片"], section: ["体育"]})
    found = desk_progress(topics, editor, [section]).agreement
    assert found == {topics: ((0, 0), (0, 0)), section: ((0, 0), (1, 1))}


def test_an_untouched_field_stays_open_and_waits_at_its_own_desk(project, fields, desk):
    section, topics, _ = fields
    (document,) = untagged(project, 1)
    desk.answer(desk.card(), {section: ["体育"]})
    assert not training_documents(topics).exists()
    assert desk.card() is None
    card = Desk(desk.client, project, field=topics).card()
    assert [(part["done"], len(part["tags"])) for part in card["parts"]] == [(0, 0), (1, 1), (0, 0)]
    # From the first field's page, as an entry that was left unsent.
    desk.answer(card, {topics: ["芯片"]})
    assert states(document, fields) == [("picked", ["体育"]), ("picked", ["芯片"]), NOTHING]


def test_the_leading_field_comes_first_and_a_hold_serves_no_other(project, fields, desk, editor):
    (untouched,) = untagged(project, 1, seed=2)
    (newer,) = make_documents(project, news(1), sample_key=OPEN)
    assert [card["id"] for card in desk.cards(3)] == [untouched.pk, newer.pk]
    desk.answer(desk.card(), {fields[0]: ["体育"]})
    assert next_document(fields[0], editor) is None
    assert next_document(fields[1], editor) in (untouched, newer)
    desk.query = ""
    assert desk.card()["id"] == newer.pk
    assert next_document(fields[0], editor) is None


@pytest.mark.parametrize("audited", [False, True])
def test_an_audit_in_one_field_hides_the_model_in_all(project, fields, desk, admin, audited):
    section, topics, _ = fields
    (document,) = untagged(project, 1)
    make_version(project)
    event = Event.objects.create(project=project, kind="tags")
    set_tags(event, topics, {document.pk: [make_label(project, "芯片", topics).pk]}, Origin.MODEL)
    if audited:
        Audit.objects.create(field=topics, document=document)
    card = desk.card()
    assert [len(part["suggested"]) for part in card["parts"][:2]] == [not audited] * 2
    assert ("<mark" in card["html"], card["parts"][1]["tags"]) == (not audited, [])
    desk.answer(card, {section: ["体育"], topics: ["芯片"]})
    origin = "picked" if audited else "accepted"
    assert states(document, fields)[:2] == [(origin, ["体育"]), (origin, ["芯片"])]
    assert Audit.objects.filter(right=True).count() == audited


def test_the_draw_is_blind_in_every_field_that_is_open(project, fields, desk):
    (document,) = make_documents(project, [("text", "芯片")], field=fields[1], sample_key=BLIND)
    make_version(project)
    card = Desk(desk.client, project, field=fields[1]).card()
    assert (card["blind"], [part["ranked"] for part in card["parts"]]) == (True, [[]] * 3)
    desk.answer(card, {fields[0]: ["体育"], fields[2]: ["华为"]})
    assert [origin for origin, _ in states(document, fields)] == ["blind", "imported", "blind"]


def test_an_undo_is_whole_or_refused(project, fields, desk, admin):
    (document,) = untagged(project, 1)
    card = desk.card()
    key = desk.answer(card, {fields[0]: ["体育"], fields[1]: ["芯片"]}).key
    give(fields[1], document, "裁员", admin)
    assert "changed again" in desk.send("undo", card, key).json()["message"]
    assert states(document, fields)[:2] == [("picked", ["体育"]), ("picked", ["裁员"])]


def test_the_api_writes_several_fields_as_one_change(project, fields, api):
    (document,) = untagged(project, 1)
    url = f"documents/{document.pk}/labels"
    for bad in (
        {"none_of_these": True},
        {"fields": {"nope": []}},
        {"labels": ["体育"], "fields": {"labels": ["财经"]}},
        {"fields": {"Keywords": ["新词"], "Topics": ["nope"]}},
    ):
        api("PUT", url, bad, status=400)
    assert not fields[2].labels.exists()
    body = {"labels": ["体育"], "fields": {"topics": ["芯片"], "Keywords": ["华为"]}}
    for _ in range(2):
        api("PUT", url, body)
    assert Event.objects.filter(kind="tags").count() == 1
    assert api("PUT", url, {"fields": {"Topics": []}})["labels"] == ["体育"]
    assert states(document, fields) == [("picked", ["体育"]), NOTHING, ("picked", ["华为"])]


def test_three_fields_by_the_keys(project, fields, editor, admin, page_of):
    documents = untagged(project, 4)[::-1]
    make_version(project)
    add_keyword(fields[2], admin, "华为", others=["Huawei"])
    page = page_of(editor)
    page.goto(reverse("desk", args=[project.slug]) + "?queue=newest")

    def press(*keys, then=None):
        for key in keys:
            page.keyboard.press(key)
        if then:
            expect(page.locator(CARD)).to_contain_text(documents[then].text)

    expect(page.locator("#desk-accept")).to_contain_text("leaving open: Topics, Keywords")
    press("Tab", "2", "1", "Tab", *"hua")
    expect(page.locator("#desk-labels button")).to_have_count(2)
    press("ArrowDown", "Enter", *"5G", "Enter")
    # An Enter that follows at once is taken for an input method's.
    page.wait_for_timeout(450)
    press("Enter", then=1)
    press("2", "Tab", "-", "Enter", then=2)
    press("ArrowLeft", then=1)
    press("3", "Enter", then=2)
    give(fields[1], documents[2], "裁员", admin)
    press("Tab", "2", "Enter", then=3)
    expect(page.get_by_role("alert")).to_contain_text("Topics: 裁员 while you had it")
    page.get_by_role("button", name="Keep theirs").click()
    expect(page.locator("#desk-saved")).to_have_text("All saved")
    assert [states(document, fields) for document in documents[:3]] == [
        [("accepted", ["体育"]), ("picked", ["芯片", "裁员"]), ("picked", ["5G", "华为"])],
        [("accepted", ["汽车"]), ("picked", []), NOTHING],
        [("accepted", ["财经"]), ("picked", ["裁员"]), NOTHING],
    ]


def test_among_many_labels_the_most_used_keep_their_keys(project, editor, page_of):
    for letter in "abcdefghijkl":
        make_label(project, f"rare {letter}")
    sport = make_label(project, "sport")
    Label.objects.filter(pk=sport.pk).update(description="Games and matches")
    Label.objects.create(field=sport.field, name="体育", key="体育", merged_into=sport)
    make_documents(project, [(f"match {n}", "sport") for n in range(3)])
    documents = make_documents(project, [(f"story {n}", None) for n in range(3)], sample_key=OPEN)
    page = page_of(editor)
    page.goto(reverse("desk", args=[project.slug]) + "?queue=newest")
    expect(page.get_by_role("button", name="sport")).to_have_attribute("aria-keyshortcuts", "0")
    page.keyboard.type("tiyu")
    expect(page.locator("#desk-about")).to_have_text("sport Games and matches")
    page.keyboard.press("Enter")
    expect(page.locator("#desk-last")).to_have_text("Tagged as sport.")
    make_version(project, [(f"story {n}", "sport" if n else "rare l") for n in range(3)] * 5)
    page.reload()
    expect(page.locator("#desk-accept")).to_contain_text("Accept")
    page.keyboard.press("0")
    expect(page.locator("#desk-last")).to_have_text("Tagged as sport.")
    assert states(documents[1], [sport.field])[0][1] == ["sport"]
