from datetime import timedelta

import pytest
from django.utils import timezone

from classifier.desk import holds
from classifier.desk.sidebar import desk_progress
from classifier.jobs.follow_up import start_scoring
from classifier.models import Audit, Event, Origin
from classifier.versions.requests import start_training
from tests.support.desk import BLIND, name_of, state, untagged
from tests.support.factories import (
    documents_of,
    make_documents,
    make_label,
    make_version,
    news,
    run_jobs,
)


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
