import html
import re
from datetime import timedelta

import pytest
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from classifier.desk import holds
from classifier.desk.saving import next_document, save_tags
from classifier.desk.sidebar import desk_progress, syllables
from classifier.jobs.follow_up import start_scoring
from classifier.models import Audit, Event, Flag, Hold, Label, Origin, Skip, TagChange
from classifier.tags.changes import tag_document
from classifier.versions.requests import start_training
from tests.support.desk import BLIND, Desk, state, untagged
from tests.support.factories import (
    documents_of,
    make_documents,
    make_label,
    make_version,
    news,
    run_jobs,
)


@pytest.fixture
def desk(project, editor, client_of):
    return Desk(client_of(editor), project)


@pytest.fixture
def other(project, admin_client):
    return Desk(admin_client, project)


def name_of(card):
    return Label.objects.get(pk=card["suggested"][0]).name


def test_the_origin_follows_what_was_shown(project, desk):
    untagged(project, 2)
    make_version(project)
    first, second = desk.cards(2)
    assert "<mark" in first["html"]
    desk.tag(first, name_of(first), origin="blind")
    desk.tag(second, "体育" if name_of(second) != "体育" else "财经")
    assert state(first["id"]) == ("accepted", [name_of(first)])
    assert state(second["id"])[0] == "picked"


def test_nothing_of_the_model_reaches_the_browser_for_a_blind_document(project, desk, editor):
    (document,) = untagged(project, 1, BLIND)
    make_version(project)
    start_scoring(project)
    run_jobs()
    card = desk.card()
    assert (card["blind"], card["suggested"], card["ranked"]) == (True, [], [])
    assert "<mark" not in card["html"]
    desk.tag(card, "体育")
    assert state(document) == ("blind", ["体育"])
    assert desk_progress(project.first_field, editor).agreement[project.first_field][0] == (1, 1)


@pytest.mark.parametrize("query", ["", "queue=newest", "queue=search&q=台风"])
def test_one_turn_in_ten_goes_to_the_draw_in_its_own_order(project, desk, query):
    untagged(project, 20, title="台风")
    drawn = [
        untagged(project, 1, sample_key, seed)[0].pk
        for seed, sample_key in enumerate([0.01, 0.03, 0.02])
    ]
    desk.query = query
    cards = []
    for _ in range(4):
        cards += desk.cards(5, had=[card["id"] for card in cards])
    assert [card["id"] for card in cards if card["blind"]] == [drawn[0], drawn[2]]


def test_a_search_never_finds_a_document_of_the_draw_but_the_default_queue_ends_with_them(
    project, desk
):
    untagged(project, 12, BLIND, title="台风")
    desk.query = "queue=search&q=台风"
    assert [desk.card() for _ in range(10)] == [None] * 10
    desk.query = ""
    desk.tag_all()
    assert set(documents_of(project).values_list("origin", flat=True)) == {"blind"}


def test_two_editors_never_get_the_same_document_until_a_hold_runs_out(project, desk, other):
    untagged(project, 3)
    mine = [card["id"] for card in desk.cards(2)]
    (theirs,) = [card["id"] for card in other.cards(2)]
    assert theirs not in mine
    assert [card["id"] for card in desk.cards(2)] == mine
    Hold.objects.filter(pk=mine[0]).update(until=timezone.now() - timedelta(seconds=1))
    assert [card["id"] for card in other.cards(2, had=[theirs])] == mine[:1]
    assert desk.post("desk-next", count=0, had=f"{mine[0]},{mine[1]}").json()["held"] == mine[1:]


def test_asking_again_renews_a_hold(project, desk, other):
    untagged(project, 1)
    card = desk.card()
    Hold.objects.update(until=timezone.now() - timedelta(seconds=1))
    assert desk.card()["id"] == card["id"]
    assert other.card() is None


def test_a_save_that_is_sent_again_applies_once(project, desk, admin):
    (document,) = untagged(project, 1)
    card = desk.card()
    key = desk.tag(card, "体育").key
    tag_document(
        project.first_field, document.pk, [make_label(project, "财经").pk], admin, Origin.PICKED
    )
    assert desk.tag(card, "体育", key=key).status_code == 200
    assert state(document) == ("picked", ["财经"])
    assert TagChange.objects.count() == 2


def test_another_editors_change_is_shown_and_kept_until_overruled(project, desk, admin):
    (document,) = untagged(project, 1, BLIND)
    card, finance = desk.card(), make_label(project, "财经")
    tag_document(project.first_field, document.pk, [finance.pk], admin, Origin.PICKED)
    refused = desk.tag(card, "体育")
    assert refused.status_code == 409
    assert refused.json()["conflict"] == {
        "by": "admin",
        "labels": {str(project.first_field.pk): ["财经"]},
        "revision": 1,
    }
    assert state(document) == ("picked", ["财经"])
    desk.tag(card, "体育", key=refused.key, overrules=1)
    assert state(document) == ("picked", ["体育"])


def test_a_second_tab_asks_before_it_replaces_the_first_ones_tag(project, desk):
    (document,) = untagged(project, 1)
    first, second = desk.card(), desk.card()
    desk.tag(first, "体育")
    refused = desk.tag(second, "财经")
    assert (refused.status_code, state(document)) == (409, ("picked", ["体育"]))
    desk.tag(second, "财经", overrules=refused.json()["conflict"]["revision"])
    assert state(document) == ("picked", ["财经"])


def test_a_flag_from_an_old_card_leaves_a_colleagues_note(project, desk, other):
    (document,) = untagged(project, 1)
    card = desk.card()
    Hold.objects.all().delete()
    other.send("flag", other.card(), note="theirs")
    assert "has flagged it meanwhile" in desk.send("flag", card, note="mine").json()["message"]
    assert Flag.objects.get(document=document).note == "theirs"


def test_undo_gives_the_document_back_once_and_it_stays_blind(project, desk, other):
    (document,) = untagged(project, 1, BLIND)
    card = desk.card()
    key = desk.tag(card, "体育").key
    desk.send("undo", card, key)
    assert state(document) == ("", [])
    assert other.card() is None
    desk.tag(card, "财经")
    desk.send("undo", card, key)
    assert state(document) == ("blind", ["财经"])


def test_undo_leaves_a_later_change_alone(project, desk, admin):
    (document,) = untagged(project, 1)
    card = desk.card()
    key = desk.tag(card, "体育").key
    tag_document(
        project.first_field, document.pk, [make_label(project, "财经").pk], admin, Origin.PICKED
    )
    assert "changed again" in desk.send("undo", card, key).json()["message"]
    assert state(document) == ("picked", ["财经"])


def test_a_skipped_document_goes_to_colleagues_and_can_be_brought_back(project, desk, other):
    untagged(project, 1)
    card = desk.card()
    key = desk.send("skip", card).key
    assert desk.card() is None
    desk.send("undo", card, key)
    assert desk.card()["id"] == card["id"]
    desk.send("skip", card)
    other.send("skip", other.card())
    desk.post("desk-skipped")
    assert (desk.card()["id"], Skip.objects.count()) == (card["id"], 1)


@pytest.mark.parametrize("step", ["skip", "flag"])
def test_undo_is_refused_once_a_colleague_has_the_document(project, desk, other, step):
    untagged(project, 1)
    card = desk.card()
    key = desk.send(step, card).key
    other.query = "queue=flagged" if step == "flag" else ""
    theirs = other.card()
    assert desk.send("undo", card, key).json()["message"] == "admin has it at the desk now."
    assert (desk.card(), other.card()["id"]) == (None, card["id"])
    other.tag(theirs, "体育")
    assert desk.send("undo", card, key).status_code == 400
    assert desk.card() is None


def test_a_reserve_goes_to_a_colleague_who_has_nothing_else(project, desk, other):
    untagged(project, 10)
    mine = [card["id"] for card in desk.cards(5)]
    mine += [card["id"] for card in desk.cards(5, had=mine)]
    theirs = [card["id"] for card in other.cards(5)]
    assert len(theirs) == 4 and set(theirs) <= set(mine[4:])
    answer = desk.post("desk-next", count=5, had=",".join(map(str, mine))).json()
    assert (answer["held"], answer["cards"]) == ([pk for pk in mine if pk not in theirs], [])


@pytest.mark.parametrize("way", ["closes the page", "falls silent"])
def test_a_flag_is_with_its_holder_until_they_leave(project, desk, other, way):
    untagged(project, 1)
    desk.send("flag", desk.card())
    desk.query = other.query = "queue=flagged"
    card = desk.card()
    assert "is with editor" in other.post("desk-next", count=1).json()["elsewhere"]
    if way == "closes the page":
        desk.post("desk-leave", count=0, had=card["id"])
    else:
        Hold.objects.update(firm_until=F("firm_until") - holds.FIRM_TIME)
    other.send("skip", other.card())
    assert "You have skipped" in other.post("desk-next", count=1).json()["elsewhere"]


def test_a_card_in_reserve_gets_a_new_versions_suggestion(project, desk):
    untagged(project, 1)
    card = desk.card()
    version = make_version(project)
    answer = desk.post("desk-next", count=0, had=card["id"], stale=card["id"]).json()
    assert (card["suggested"], answer["version"]) == ([], str(version.pk))
    assert name_of(answer["refreshed"][0]["parts"][0]) == "体育"


def test_none_of_these_is_an_answer_that_nobody_overwrites_unseen(project, desk, other):
    (document,) = untagged(project, 1, BLIND)
    card = desk.card()
    Hold.objects.all().delete()
    stale = other.card()
    key = desk.tag(card).key
    assert (state(document), desk.card()) == (("blind", []), None)
    assert other.tag(stale, "体育").json()["conflict"]["labels"] == {str(card["field"]): []}
    desk.send("undo", card, key)
    assert state(document) == ("", [])


def test_a_flag_waits_in_its_queue_until_it_is_tagged_there(project, desk, other):
    (document,) = untagged(project, 1, BLIND)
    make_version(project)
    card = desk.card()
    key = desk.send("flag", card, note="<b>哪个?</b>").key
    desk.send("flag", card, key)
    assert Event.objects.filter(kind="documents").count() == 1
    assert desk.card() is other.card() is None
    other.query = "queue=flagged"
    flagged = other.card()
    assert "&lt;b&gt;哪个?" in flagged["html"] and not flagged["ranked"]
    tag_key = other.tag(flagged, "体育").key
    assert (other.card(), state(document)) == (None, ("blind", ["体育"]))
    other.send("undo", flagged, tag_key)
    assert "哪个" in other.card()["html"]


def test_a_flag_can_be_undone(project, desk, editor):
    untagged(project, 1)
    card = desk.card()
    desk.send("undo", card, desk.send("flag", card).key)
    assert desk_progress(project.first_field, editor).flagged == 0


def test_newest_first_goes_by_the_documents_own_dates(project, desk):
    days = [3, 1, 2]
    ids = [untagged(project, 1, seed=d, date=timezone.now() - timedelta(d))[0].pk for d in days]
    desk.query = "queue=newest"
    assert [card["id"] for card in desk.tag_all()] == [ids[1], ids[2], ids[0]]


def test_one_label_offers_what_the_model_puts_under_it(project, desk):
    documents = untagged(project, 6)
    make_version(project)
    start_scoring(project)
    run_jobs()
    desk.query = f"queue=label&label={make_label(project, '财经').pk}"
    assert {card["id"] for card in desk.tag_all()} == {documents[1].pk, documents[4].pk}


def test_reprints_are_kept_apart_and_offered_together_except_from_the_draw(project, desk, editor):
    story = "国家统计局今天公布数据显示十一月居民消费价格同比上涨百分之二"
    first, second = make_documents(
        project, [(story, None), (f"快讯：{story}", None)], sample_key=0.9
    )
    (drawn,) = make_documents(project, [(f"{story}（图）", None)], sample_key=BLIND)
    (unrelated,) = untagged(project, 1)
    start_scoring(project)
    run_jobs()
    project.first_field.ranks.all().delete()
    holds.skip(project.first_field, editor, drawn.pk)
    card, following = desk.cards(2)
    assert following["id"] == unrelated.pk
    reprint = first if card["id"] == second.pk else second
    assert f'value="{reprint.pk}"' in card["html"] and f'value="{drawn.pk}"' not in card["html"]
    key = desk.tag(card, "财经", reprints=f"{reprint.pk},{drawn.pk},{unrelated.pk}").key
    assert [state(d)[1] for d in (reprint, drawn, unrelated)] == [["财经"], [], []]
    desk.send("undo", card, key)
    assert state(reprint) == ("", [])


def test_a_suspect_is_confirmed_or_fixed_and_does_not_return(project, desk, admin):
    wrong = [(text, "汽车") for text, label in news(6, seed=5) if label == "体育"]
    make_documents(project, news(90))
    documents = make_documents(project, wrong)
    start_training(project.first_field, admin, "linear")
    run_jobs()
    desk.query = "queue=suspects"
    kept, fixed = desk.cards(2)
    assert {kept["id"], fixed["id"]} == {document.pk for document in documents}
    assert name_of(fixed) == "体育"
    assert 'class="for"' in fixed["html"] and 'class="against"' not in fixed["html"] + kept["html"]
    desk.tag(kept, "汽车", key=desk.tag(kept, "汽车").key)
    desk.tag(fixed, "体育")
    assert [state(kept["id"]), state(fixed["id"])] == [("imported", ["汽车"]), ("picked", ["体育"])]
    assert (desk.card(), Event.objects.filter(kind="tags").count()) == (None, 2)


def test_an_audit_hides_the_models_tag_and_stays_out_of_the_blind_sample(project, desk, editor):
    untagged(project, 10)
    (document,) = make_documents(project, news(1), Origin.MODEL, sample_key=0.12)
    Audit.objects.create(field=project.first_field, document=document)
    make_version(project)
    (card,) = [card for card in desk.tag_all("财经") if card["blind"]]
    assert (card["id"], card["tags"], card["suggested"]) == (document.pk, [], [])
    assert (state(document), Audit.objects.get().right) == (("picked", ["财经"]), False)


def test_bad_saves_are_refused_with_a_reason(project, desk, other):
    (document,) = untagged(project, 1)
    card = desk.card()
    assert other.tag(card, "体育").status_code == 403
    refusals = [
        desk.tag({"ticket": card["ticket"][:-2]}, "体育"),
        desk.tag(card, "体育", "财经"),
        desk.send("tag", card),
        desk.send("tag", card, labels=f'{{"{card["field"]}": ["x"]}}'),
        desk.send("tag", card, labels=f'{{"{card["field"]}": [{10**30}]}}'),
        desk.send("flag", card, note="\0"),
        desk.post("desk-next", count=99),
    ]
    Label.objects.update(retired=True)
    refusals.append(desk.tag(card, "体育"))
    assert [(r.status_code, bool(r.json()["message"])) for r in refusals] == [(400, True)] * 8
    assert state(document) == ("", [])


def test_the_api_holds_a_document_until_it_is_tagged(project, editor, admin):
    untagged(project, 3, BLIND)
    sport = [make_label(project, "体育").pk]
    held = next_document(project.first_field, editor)
    assert (
        next_document(project.first_field, editor)
        == held
        != next_document(project.first_field, admin)
    )
    save_tags(editor, held.pk, {project.first_field: sport})
    save_tags(editor, held.pk, {project.first_field: sport})
    assert (state(held), TagChange.objects.count()) == (("blind", ["体育"]), 1)
    chosen = documents_of(project).get(origin="", hold=None)
    save_tags(editor, chosen.pk, {project.first_field: sport})
    assert state(chosen) == ("picked", ["体育"])
    assert next_document(project.first_field, editor) is None


def test_saving_and_fetching_take_few_queries(project, editor, django_assert_max_num_queries):
    untagged(project, 30)
    start_scoring(project)
    run_jobs()
    sport = [make_label(project, "体育").pk]
    # A cached query runs twice the first time.
    for _ in range(10):
        save_tags(
            editor, next_document(project.first_field, editor).pk, {project.first_field: sport}
        )
    # A whole round, since the blind draw's turn takes more. BEGIN and COMMIT count too.
    with django_assert_max_num_queries(230):
        for _ in range(10):
            save_tags(
                editor, next_document(project.first_field, editor).pk, {project.first_field: sport}
            )


def test_progress_takes_as_few_queries_for_many_labels(
    project, admin_client, django_assert_max_num_queries
):
    make_documents(project, [(f"text {n}", f"label {n}") for n in range(30)])
    for name in ("desk", "desk-progress", "desk-labels"):
        with django_assert_max_num_queries(12):
            assert admin_client.get(reverse(name, args=[project.slug])).status_code == 200


def test_names_are_spelt_as_they_are_read():
    assert syllables("银行/IT 行业") == ["yin", "hang", "IT", "hang", "ye"]


def test_a_labels_count_opens_the_tags_that_it_counts(project, admin_client):
    make_documents(project, [("a", "体育"), ("b", "体育"), ("c", "足球")])
    make_documents(project, [("d", "体育"), ("e", "足球")], Origin.MODEL)
    Label.objects.filter(name="足球").update(parent=make_label(project, "体育"))
    page = admin_client.get(reverse("desk-progress", args=[project.slug])).text
    listed = {
        shown: len(admin_client.get(html.unescape(url)).context["rows"])
        for url, shown in re.findall(r'href="([^"]*label=[^"]*)">([^<]*)', page)
    }
    assert listed == {"2+": 3, "1": 1}
