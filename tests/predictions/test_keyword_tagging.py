"""Thresholds, the model's tags and suspects in a keywords field."""

import json
import random

import pytest
from django.core.management import call_command
from django.urls import reverse

from classifier.documents.near_duplicates import find_near_duplicates
from classifier.jobs.follow_up import start_scoring
from classifier.models import Batch, Delivery, Document, Kind, Label, Origin, OutOfFold, Webhook
from classifier.predictions.audits import precision_by_period
from classifier.predictions.auto_tagging import start_due_reviews
from classifier.predictions.thresholds import set_auto_tagging
from classifier.projects.fields import add_field
from classifier.projects.labels import set_retired
from classifier.tags.changes import undo_tags
from classifier.versions.requests import start_training
from tests.support.desk import Desk
from tests.support.factories import make_documents, reread, run_jobs

TEAMS = ["湖人", "火箭", "勇士", "马刺"]
CITIES = ["北京", "上海", "南京", "杭州", "成都", "重庆"]
STORY = "火箭在南京赢得比赛"


def stories(count):
    """The desk always gives the team and 篮球, and the city two times in three."""
    rng = random.Random(0)
    for _ in range(count):
        team, city = rng.choice(TEAMS), rng.choice(CITIES)
        numbers = " ".join(str(rng.randrange(10_000)) for _ in range(6))
        yield f"{team}在{city}赢得比赛 {numbers}", [team, "篮球", city][: rng.choice([2, 3, 3])]


@pytest.fixture
def field(project, admin):
    return add_field(project, admin, "关键词", Kind.KEYWORDS)


def train(field, rows):
    documents = make_documents(field.project, rows, field=field)
    start_training(field, None)
    run_jobs("train", "score")
    field.refresh_from_db()
    return documents


def turn(field, target, *, on=True):
    set_auto_tagging(field, None, on=on, target=target)
    run_jobs("score")


def tags(field, document):
    names = document.tags.filter(field=field).values_list("label__name", flat=True)
    return reread(document, field).origin, set(names)


def arrive(field, *sample_keys):
    """With an answer whose chances are known, in a batch that is past its trial."""
    documents = [
        make_documents(field.project, [(STORY, None)], sample_key=k)[0] for k in sample_keys
    ]
    start_scoring(field)
    run_jobs("score")
    known = [field.labels.get(name=name).pk for name in ("火箭", "南京")]
    answer = {"label_ids": [known[0], "季后赛", known[1]], "chances": [1, 1, 0.7]}
    field.predictions.filter(document__in=documents).update(**answer)
    for one in documents:
        Batch.objects.create(
            field=field, dataset=one.dataset, last_id=one.pk, settled_id=one.pk, compared_with=150
        )
    return documents


def test_a_keyword_is_sure_if_such_keywords_met_the_target(field, api, admin_client):
    rows = list(stories(240))
    make_documents(field.project, rows[150:], origin=Origin.PICKED, field=field)
    train(field, rows[:150])
    (result,) = api("POST", "classify?field=关键词", {"texts": [STORY]})["results"]
    sure = {keyword["name"]: keyword["sure"] for keyword in result["keywords"]}
    assert (sure, result["sure"]) == ({"火箭": True, "篮球": True, "南京": False}, False)

    # 99% takes 230 articles: neither more keywords on each nor picked tags make up for that.
    state = api("PUT", "auto-tagging?field=关键词", {"on": True, "target": 0.99})
    assert (state["threshold"], state["share"], state["known"]) == (None, 0, 150)
    at_95 = next(row for row in state["targets"] if row["target"] == 0.95)
    assert at_95["right"] / at_95["tags"] >= 0.95
    page = admin_client.get(reverse("auto-tagging", args=[field.address])).text
    assert f"At 95%, it would have set {at_95['tags']} keywords" in page
    assert "Of 100 keywords that the model sets" in page
    assert "so none is sure" in admin_client.get(field.live.get_absolute_url()).text


def test_it_sets_the_keywords_that_clear_and_leaves_the_rest_to_the_desk(field, editor, client_of):
    train(field, stories(150))
    document, audited = arrive(field, 0.5, 0.12)
    turn(field, 0.95)
    assert tags(field, document) == (Origin.MODEL, {"火箭", "季后赛"})
    turn(field, 0.6)
    assert tags(field, document) == (Origin.MODEL, {"火箭", "季后赛", "南京"})
    set_retired(Label.objects.get(name="季后赛"), editor, True)
    turn(field, 0.95)
    assert tags(field, document) == (Origin.MODEL, {"火箭"})

    desk = Desk(client_of(editor), field.project, field=field)
    cards = {card["id"]: card for card in desk.cards(5)}
    assert set(cards[document.pk]["suggested"]) == {"火箭", "篮球", "南京"}
    assert (cards[audited.pk]["blind"], cards[audited.pk]["suggested"]) == (True, [])
    desk.answer(cards[audited.pk], {field: ["火箭", "篮球"]})
    assert [period[1:] for period in precision_by_period(field)] == [(1, 1)]

    undo_tags(document.tag_changes.latest("pk").event, editor)
    turn(field, 0.9)
    assert tags(field, document) == ("", set())


def test_its_page_gives_no_figures_until_a_new_version_is_scored(field, admin_client):
    make_documents(field.project, stories(60), field=field)
    start_training(field, None)
    for job, measuring in (("train", True), ("score", False)):
        run_jobs(job)
        page = admin_client.get(reverse("auto-tagging", args=[field.address])).text
        assert ("Version 1 is still being measured" in page) == measuring
        assert ("What each target gives" in page) != measuring
        assert "Too few tags" not in page


def test_a_webhook_tells_of_its_keywords_as_the_models(field):
    train(field, stories(150))
    arrive(field, 0.5)
    Webhook.objects.create(project=field.project, url="https://example.com/", on_tags=True)
    turn(field, 0.95)
    turn(field, 0.999)
    told = [json.loads(one.body)["data"] for one in Delivery.objects.order_by("pk")]
    assert [(one["fields"]["关键词"], one["origins"]["关键词"], one["origin"]) for one in told] == [
        (["火箭", "季后赛"], "model", ""),
        ([], "", ""),
    ]


def test_a_suggestion_accepted_for_a_reprint_passes_no_audit(field, editor, client_of):
    train(field, stories(150))
    first, twin, audited = arrive(field, 0.9, 0.5, 0.12)
    turn(field, 0.95)
    find_near_duplicates(field.project, lambda share: None)
    desk = Desk(client_of(editor), field.project, f"queue=search&q={STORY}", field)
    card = next(one for one in desk.cards(3) if one["id"] != audited.pk)
    desk.answer(card, {field: card["suggested"]}, reprints=f"{first.pk},{twin.pk},{audited.pk}")
    assert {tags(field, one)[0] for one in (first, twin)} == {Origin.ACCEPTED, Origin.PICKED}
    assert tags(field, audited)[0] == Origin.MODEL


def test_audits_count_keywords_and_failed_ones_take_them_back(field, editor, client_of):
    train(field, stories(150))
    document, *_ = arrive(field, 0.5, *[0.12] * 5)
    Batch.objects.update(settled_id=0)
    turn(field, 0.95)
    desk = Desk(client_of(editor), field.project, "queue=audit", field)
    for card in desk.cards(5):
        desk.answer(card, {field: ["火箭", "篮球"]})
    assert [period[1:] for period in precision_by_period(field)] == [(10, 5)]
    assert tags(field, document)[0] == Origin.MODEL
    start_due_reviews()
    run_jobs("drift")
    assert tags(field, document) == ("", set())


def test_suspects_have_a_keyword_too_many_or_too_few(field, api, editor, client_of, capsys):
    slips = [
        (f"{STORY} 1", ["火箭", "篮球", "南京", "腾讯"]),
        ("马刺在成都赢得比赛", ["马刺", "成都"]),
    ]
    phones = [(f"腾讯发布新手机 {n}0 {n}1 {n}2 {n}3 {n}4", ["腾讯", "科技"]) for n in range(30)]
    extra, lacking, *_ = train(field, [*slips, *stories(100), *phones])
    mended = {extra.pk: {"火箭", "篮球", "南京"}, lacking.pk: {"马刺", "篮球", "成都"}}
    items = api("GET", "suspects", field="关键词", top=2)["items"]
    assert {item["id"]: set(item["suggested"]) for item in items} == mended

    desk = Desk(client_of(editor), field.project, "queue=suspects", field)
    card = desk.card()
    assert set(card["suggested"]) == mended.pop(card["id"])
    desk.answer(card, {field: card["suggested"]})
    # With no stored ranking, the command makes its own.
    OutOfFold.objects.all().delete()
    call_command("suspects", "news", "--field", "关键词", "--top", "1", "--json")
    listed = json.loads(capsys.readouterr().out)
    assert {listed["id"]: set(listed["suggested"])} == mended
    api("PUT", f"suspects/{listed['id']}?field=关键词", {"labels": ["篮球", "总决赛"]})
    assert tags(field, Document.objects.get(pk=listed["id"])) == (Origin.PICKED, {"篮球", "总决赛"})
