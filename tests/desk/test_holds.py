from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from classifier.desk import holds
from classifier.desk.saving import next_document, save_tags
from classifier.models import Hold, Skip, TagChange
from tests.support.desk import BLIND, name_of, state, untagged
from tests.support.factories import (
    documents_of,
    make_label,
    make_version,
)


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
