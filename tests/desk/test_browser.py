import re

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from classifier.models import Field, Flag, Hold, Origin, Proposal, TagChange
from classifier.tags.changes import tag_document
from tests.support.desk import Desk, state, untagged
from tests.support.factories import documents_of, make_label, make_version

SAVE = re.compile("/save/")
CARD = "#desk-cards > :not(.desk-ahead)"


@pytest.fixture
def documents(project):
    """In the order in which the newest-first queue gives them: 汽车, 财经, 体育, 汽车…"""
    return untagged(project, 6)[::-1]


@pytest.fixture
def open_desk(project, editor, page_of, documents):
    def opened(**options):
        page = page_of(editor, **options)
        page.goto(reverse("desk", args=[project.slug]) + "?queue=newest")
        expect(page.locator(CARD)).to_contain_text(documents[0].text)
        return page

    return opened


def press(page, keys, then):
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator(CARD)).to_contain_text(then.text)


def saved(page):
    expect(page.locator("#desk-saved")).to_have_text("All saved")


def test_the_keys(project, documents, open_desk):
    make_version(project)
    page = open_desk()
    expect(page.locator("#desk-voice")).to_contain_text("Suggestion: 汽车.")
    press(page, ["Enter"], then=documents[1])
    press(page, ["1"], then=documents[2])
    press(page, ["ArrowLeft"], then=documents[1])
    press(page, ["q", "c", "Enter"], then=documents[2])
    press(page, ["ArrowRight"], then=documents[3])
    page.keyboard.press("!")
    page.keyboard.type("1 or 2?")
    press(page, ["Enter"], then=documents[4])
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()
    page.keyboard.press("1")
    saved(page)
    tags = [("accepted", ["汽车"]), ("picked", ["汽车"]), ("", []), ("", []), ("", [])]
    assert list(map(state, documents[:5])) == tags
    assert Flag.objects.get(document=documents[3]).note == "1 or 2?"


def test_no_key_of_a_name_saves_a_tag(project, documents, open_desk):
    for name in ("3C", "中国5G", "G20", "A=1!"):
        make_label(project, name)
    page = open_desk()
    for place, name in enumerate(["3c", "5g", "g20", "a=1!"]):
        page.keyboard.type(name)
        expect(page.get_by_label("Find a label")).to_have_value(name)
        press(page, ["Enter", "Enter"], then=documents[place + 1])
    # No label has this name, and its first key is a label's.
    page.keyboard.type("2d")
    expect(page.locator(CARD)).to_contain_text(documents[4].text)
    page.get_by_role("button", name="Propose “2d”").click()
    press(page, ["Enter"], then=documents[5])
    page.keyboard.press("-")
    saved(page)
    names = [["3C"], ["中国5G"], ["G20"], ["A=1!"], [], []]
    assert list(map(state, documents)) == [("picked", each) for each in names]
    assert (TagChange.objects.count(), Proposal.objects.get().name) == (6, "2d")


def test_a_name_in_a_description_may_be_typed_slowly(project, documents, open_desk):
    project.first_field.labels.filter(name="汽车").update(description="2024年的车载3D地图")
    page = open_desk()
    page.keyboard.type("3d", delay=500)
    press(page, ["Enter"], then=documents[1])
    page.keyboard.press("2")
    saved(page)
    assert list(map(state, documents[:3])) == [("picked", ["汽车"]), ("picked", ["财经"]), ("", [])]


def test_an_unknown_name_takes_back_what_its_digits_tagged(project, documents, open_desk):
    documents_of(project).filter(pk=documents[0].pk).update(title="3D打印")
    page = open_desk()
    for name, delay in (("2G", 500), ("3d", 500), ("312w", 0)):
        page.keyboard.type(name, delay=delay)
        expect(page.get_by_label("Find a label")).to_have_value(name)
        press(page, ["Escape"], then=documents[0])
    # A small letter after a pause begins the next article's label.
    page.keyboard.type("2q", delay=500)
    press(page, ["Enter"], then=documents[2])
    saved(page)
    assert [state(one)[1] for one in documents[:4]] == [["财经"], ["汽车"], [], []]


def test_thirty_are_tagged_offline_and_any_page_sends_them(project, editor, page_of):
    untagged(project, 40)
    page = page_of(editor)
    page.on("dialog", lambda dialog: dialog.accept())
    with page.expect_response(lambda answer: "/next/" in answer.url and Hold.objects.count() == 30):
        page.goto(reverse("desk", args=[project.slug]))
    page.wait_for_load_state("networkidle")
    page.route(re.compile("/(save|next)/"), lambda route: route.abort())
    page.keyboard.type("1" * 31)
    expect(page.locator("#desk-trouble")).to_contain_text("Not saved yet: 30.")
    expect(page.locator("#desk-last")).to_have_text("Tagging as 体育…")
    page.goto(reverse("projects"))
    expect(page.locator("#unsent")).to_contain_text("not saved yet: 30.")
    page.unroute_all(behavior="wait")
    page.reload()
    expect(page.locator("#unsent")).to_contain_text("saved now: 30.")
    assert documents_of(project).tagged_by_people().count() == 30


def test_a_refused_undo_says_so_and_takes_the_card_away(
    project, admin_client, documents, open_desk
):
    page = open_desk()
    press(page, ["ArrowRight"], then=documents[1])
    expect(page.locator("#desk-last")).to_have_text("Skipped.")
    assert Desk(admin_client, project, "queue=newest").card()["id"] == documents[0].pk
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#desk-last")).to_have_text("Not undone.")
    expect(page.get_by_role("alert")).to_contain_text("admin has it at the desk now.")
    expect(page.locator(CARD)).to_contain_text(documents[1].text)


def test_an_input_method_neither_hides_keys_nor_tags_by_its_own_enter(documents, open_desk):
    page = open_desk()
    keyboard = page.context.new_cdp_session(page)

    def through_input_method(*codes):
        for code in codes:
            event = {"type": "rawKeyDown", "key": "Process", "windowsVirtualKeyCode": 229}
            keyboard.send("Input.dispatchKeyEvent", event | {"code": code})

    through_input_method("KeyC", "KeyJ", "Enter")
    expect(page.locator(CARD)).to_contain_text(documents[1].text)
    through_input_method("Slash")
    keyboard.send(
        "Input.imeSetComposition", {"text": "ti'yu", "selectionStart": 5, "selectionEnd": 5}
    )
    expect(page.locator("#desk-labels button")).to_have_count(1)
    through_input_method("Enter")
    keyboard.send("Input.insertText", {"text": "体育"})
    press(page, ["Enter"], then=documents[2])
    saved(page)
    assert [state(document)[1] for document in documents[:3]] == [["财经"], ["体育"], []]


def test_several_labels_among_hundreds_by_touch(project, documents, open_desk):
    Field.objects.update(multi_label=True)
    for number in range(200):
        make_label(project, f"<i>{number}")
    make_label(project, "重庆新闻")
    page = open_desk(has_touch=True, is_mobile=True, viewport={"width": 390, "height": 800})
    page.get_by_role("button", name="体育").tap()
    page.get_by_label("Find a label").fill("chongq")
    page.get_by_role("button", name="重庆新闻", exact=True).tap()
    page.get_by_role("button", name="Tag as 体育 + 重庆新闻").tap()
    saved(page)
    assert state(documents[0]) == ("picked", ["体育", "重庆新闻"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_tag_survives_a_dead_server_a_lost_answer_and_a_reload(documents, open_desk):
    page = open_desk()
    page.on("dialog", lambda dialog: dialog.accept())
    page.route(SAVE, lambda route: (route.fetch(), route.abort()))
    press(page, ["1"], then=documents[1])
    expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
    page.route(SAVE, lambda route: route.abort())
    press(page, ["2"], then=documents[2])
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Not saved yet: 2.")
    expect(page.locator(CARD)).to_contain_text(documents[2].text)
    page.unroute_all(behavior="wait")
    saved(page)
    assert [state(document)[1] for document in documents[:2]] == [["体育"], ["财经"]]
    assert TagChange.objects.count() == 2


def test_a_colleagues_change_is_shown(project, admin, documents, open_desk):
    page = open_desk()
    tag_document(
        project.first_field, documents[0].pk, [make_label(project, "财经").pk], admin, Origin.PICKED
    )
    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("to 财经 while you had it. You chose 体育.")
    expect(page.locator("#desk-last")).to_have_text("Not saved.")
    assert state(documents[0])[1] == ["财经"]
    page.get_by_role("button", name="Use mine").click()
    saved(page)
    assert state(documents[0])[1] == ["体育"]


def test_a_phone_shows_which_label_it_would_accept(project, open_desk):
    make_version(project)
    project.first_field.labels.filter(name="汽车").update(name="Cars and motoring")
    page = open_desk(has_touch=True, is_mobile=True, viewport={"width": 390, "height": 800})
    words = page.locator("#desk-accept span")
    expect(words).to_have_text("Accept Cars and motoring")
    assert words.evaluate("words => words.scrollWidth <= words.clientWidth")
