import html
import re

from django.urls import reverse

from classifier.desk.saving import next_document, save_tags
from classifier.desk.sidebar import desk_progress, syllables
from classifier.jobs.follow_up import start_scoring
from classifier.models import Flag, Hold, Label, Origin, TagChange
from classifier.tags.changes import tag_document
from tests.support.desk import BLIND, name_of, state, untagged
from tests.support.factories import (
    make_documents,
    make_label,
    make_version,
    run_jobs,
)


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
