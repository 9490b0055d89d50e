import json
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from benchmarks.auto_tagging import Desk
from classifier.datasets.posting import NewDocument, post_documents
from classifier.datasets.undoing import UNDO, start_undo
from classifier.desk.saving import Answer, present_labels, write_answers
from classifier.integrations.delivery import start_due_deliveries
from classifier.jobs.follow_up import start_scoring
from classifier.models import Document, Flag, Hold, Origin, Prediction, Tagging, Threshold
from classifier.predictions.answers import answerer
from classifier.predictions.audits import precision_by_period, waiting_audits
from classifier.predictions.auto_tagging import start_due_reviews
from classifier.predictions.thresholds import set_auto_tagging
from classifier.projects.labels import set_retired
from classifier.tags.changes import tag_document, undo_tags
from classifier.tags.rules import add_rule, set_state
from classifier.versions.requests import start_training
from tests.support.factories import (
    TOPICS,
    documents_of,
    make_documents,
    make_label,
    make_version,
    news,
    reread,
    run_jobs,
)
from tests.support.uploads import csv_bytes, imported

SURE = "球队，比赛，冠军，教练，进球，联赛，球员，决赛，主场，今天"


def train(project):
    start_training(project.first_field, None, "linear")
    run_jobs("train", "score")
    project.first_field.refresh_from_db()


def arrive(project, count, sample_key=0.5):
    """Each in an upload of its own, since a batch of one text repeated is like no news."""
    return [make_documents(project, [(SURE, None)], sample_key=sample_key)[0] for _ in range(count)]


def rescore(project):
    start_scoring(project)
    run_jobs("score")


def rows(pairs):
    return [{"text": text, "label": label} for text, label in pairs]


def turn_on(project):
    set_auto_tagging(
        project.first_field, None, on=True, target=project.first_field.precision_target
    )
    run_jobs("score")


def by_model(project):
    return set(documents_of(project).filter(origin=Origin.MODEL))


@pytest.fixture
def trained(project):
    make_documents(project, news(90))
    train(project)
    return project


def test_a_version_is_published_with_its_threshold(trained):
    live = answerer(trained.first_field)
    assert live.sure(live.answer([SURE, "", "plain English"])) == [True, False, False]


@pytest.mark.parametrize(("count", "origin"), [(42, "imported"), (90, "picked"), (90, "accepted")])
def test_nothing_is_sure_without_enough_honest_tags(project, admin_client, count, origin):
    make_documents(project, news(count), origin=origin)
    train(project)
    assert answerer(project.first_field).threshold is None
    assert "Too few tags" in admin_client.get(reverse("auto-tagging", args=[project.slug])).text


def test_the_target_moves_the_threshold(trained, admin_client):
    url = reverse("auto-tagging", args=[trained.slug])
    for target, is_set in (("99", False), ("100", False), ("nan", False), ("90.5", True)):
        admin_client.post(url, {"target": target})
        assert (Threshold.objects.get().confidence is not None) == is_set
    assert admin_client.get(url).context["outlook"].target == 0.905


def test_the_figures_refresh_until_the_model_has_tagged(trained, admin_client):
    url = reverse("auto-tagging", args=[trained.slug])
    assert 'hx-select="#figures"' in admin_client.post(url, {"target": 90}, follow=True).text
    run_jobs()
    assert 'hx-select="#figures"' not in admin_client.get(url).text


def test_it_takes_only_what_no_person_has_a_claim_on(trained, editor):
    free, held, lapsed, flagged, tagged, untagged = arrive(trained, 6)
    arrive(trained, 1, sample_key=0.05)
    make_documents(trained, [("plain English", None), ("今天，记者，表示", None)], sample_key=0.5)
    for document, minutes in ((held, 5), (lapsed, -5)):
        until = timezone.now() + timedelta(minutes=minutes)
        Hold.objects.create(document=document, user=editor, revision=0, until=until)
    Flag.objects.create(document=flagged, project=trained)
    for document in (tagged, untagged):
        tag_document(
            trained.first_field,
            document.pk,
            [make_label(trained, "汽车").pk],
            editor,
            Origin.PICKED,
        )
    tag_document(trained.first_field, untagged.pk, [], editor, Origin.PICKED)
    rescore(trained)
    assert not by_model(trained)
    turn_on(trained)
    assert by_model(trained) == {free, lapsed}
    assert free.tags.get().label.name == "体育"


def test_it_leaves_what_a_person_undid(trained, editor):
    arrive(trained, 2)
    turn_on(trained)
    undo_tags(trained.events.get(values__count=2), editor)
    rescore(trained)
    assert not by_model(trained)


def test_it_gives_way_to_a_rule_until_that_lets_go(trained, admin):
    field, (earlier,) = trained.first_field, arrive(trained, 1)
    turn_on(trained)
    assert by_model(trained) == {earlier}
    rule, _ = add_rule(field, admin, "决赛", make_label(trained, "决赛").pk, "set", archive=True)
    documents = {earlier, *arrive(trained, 1)}
    rescore(trained)
    assert {(reread(one).origin, one.tags.get().label.name) for one in documents} == {
        ("rule", "决赛")
    }
    set_state(field, admin, rule.pk, rule.State.PAUSED, take_back=True)
    run_jobs("rules", "score")
    assert by_model(trained) == documents


def test_it_takes_back_a_retired_label_and_what_a_higher_target_forbids(trained, admin):
    documents, sport = set(arrive(trained, 2)), make_label(trained, "体育")
    turn_on(trained)
    for retired, expected in ((True, set()), (False, documents)):
        set_retired(sport, admin, retired)
        run_jobs("score")
        assert by_model(trained) == expected
    set_auto_tagging(trained.first_field, None, on=False, target=0.99)
    run_jobs("score")
    assert not by_model(trained)


def test_correcting_imported_tags_does_not_hide_the_models_errors(trained, editor):
    known = list(trained.documents.all())
    arrive(trained, 2)
    turn_on(trained)
    assert len(by_model(trained)) == 2
    for document in known[:30]:
        tag_document(
            trained.first_field, document.pk, [], editor, Origin.PICKED, none_of_these=True
        )
    rescore(trained)
    assert not by_model(trained)


def test_a_version_that_lost_its_folds_is_not_measured_on_what_it_learnt(trained):
    file = trained.first_field.live.training_set_file
    file.storage.delete(file.name)
    Prediction.objects.all().delete()
    arrive(trained, 2)
    turn_on(trained)
    assert not by_model(trained)


def test_an_undone_upload_takes_the_tags_back_with_their_webhooks(
    project, admin, admin_client, web
):
    upload = imported(project, csv_bytes(news(90)))
    train(project)
    admin_client.post("/projects/news/out/", {"url": web.put("/hook"), "on_tags": "on"})
    arrive(project, 1)
    turn_on(project)
    start_undo(upload, admin)
    run_jobs(UNDO.name, "score")
    assert not by_model(project)
    start_due_deliveries()
    run_jobs("deliver")
    messages = [json.loads(sent.body) for sent in web.requests]
    tagged = [message["data"] for message in messages if message["type"] == "document.tagged"]
    assert [data["labels"] for data in tagged] == [["体育"], []]


def test_its_tag_follows_the_text(trained, admin):
    turn_on(trained)
    money = TOPICS["财经"].replace(" ", "，") + "，今天"
    for text, names in ((SURE, ["体育"]), (money, ["财经"]), ("plain English", [])):
        (pk,) = post_documents(trained, [NewDocument(text, outside_id="a")], admin)
        Tagging.objects.filter(document=pk).update(sample_key=0.5)
        run_jobs("score")
        assert [tag.label.name for tag in Document.objects.get(pk=pk).tags.all()] == names


def test_an_uploaded_version_gets_its_threshold_from_the_projects_tags(project):
    make_documents(project, news(90, seed=5))
    make_version(project)
    project.first_field.versions.update(uploaded=True)
    rescore(project)
    assert answerer(project.first_field).threshold >= 0.5


def check(project, document, label_ids, editor):
    field, stored = project.first_field, reread(document.pk)
    present = present_labels(field, stored)
    return write_answers(editor, [Answer(field, stored, present, label_ids, unaided=True)])


def test_a_sample_waits_for_its_audit_until_it_is_answered(trained, editor):
    (drawn,), _ = arrive(trained, 1, sample_key=0.12), arrive(trained, 3)
    turn_on(trained)
    assert list(waiting_audits(trained.first_field)) == [drawn]
    event = check(trained, drawn, {make_label(trained, "体育").pk}, editor)
    assert not waiting_audits(trained.first_field)
    assert reread(drawn.pk).origin == Origin.PICKED
    assert [period[1:] for period in precision_by_period(trained.first_field)] == [(1, 1)]
    undo_tags(event, editor)
    assert (
        list(waiting_audits(trained.first_field)),
        precision_by_period(trained.first_field),
    ) == ([drawn], [])


def test_failed_audits_take_the_tags_back_and_tell_the_admin(trained, editor, admin_client):
    audited, _ = arrive(trained, 3, sample_key=0.12), arrive(trained, 3)
    turn_on(trained)
    for document in audited:
        check(trained, document, set(), editor)
    assert len(by_model(trained)) == 3
    start_due_reviews()
    run_jobs("drift")
    assert not by_model(trained)
    assert "took some back" in admin_client.get(reverse("jobs", args=[trained.slug])).text
    train(trained)
    assert not by_model(trained)
    admin_client.post(reverse("drift", args=[trained.slug]))
    assert "took some back" not in admin_client.get(reverse("jobs", args=[trained.slug])).text


def test_a_desk_tags_like_news_and_holds_a_new_topic_that_it_is_sure_of(admin_client):
    desk = Desk("desk", rows(news(300)), adds=False)
    desk.arrive(rows(news(600, seed=1)))
    like = desk.checks[-1][0]
    assert like > 0.35 * 600
    # Stories about a video game, in the words of sport.
    games = [(f"电竞，{text}", "游戏") for text, label in news(300, seed=2) if label == "体育"]
    desk.arrive(rows(games + news(200, seed=3)))
    page = admin_client.get(reverse("auto-tagging", args=[desk.project.slug]))
    assert "Check 45 articles to release" in page.text
    desk.tag(40)
    assert desk.worst == 1
    # The checks leave the standing tags their turn in ten.
    assert sum(period.checked for period in precision_by_period(desk.project.first_field)) == 4
    assert desk.call("get", "auto-tagging")["waiting"][0]["reason"] == "differs"


def test_checks_from_the_default_queue_release_a_batch_that_only_looks_different(admin):
    desk = Desk("desk", rows(news(300)))
    desk.arrive(rows(pair for pair in news(1500, seed=1) if pair[1] == "体育"))
    desk.tag(40, retrain=False)
    assert desk.tagged_share == 0
    desk.tag(50, retrain=False)
    assert desk.tagged_share > 0.2
    assert desk.worst == 1
