from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from classifier.models import Audit, Document, Flag, Hold, Origin, Prediction, Threshold
from classifier.queries.answers import answerer
from classifier.queries.audits import precision_by_period, waiting_audits
from classifier.services.audits import answer_audit
from classifier.services.auto_tagging import auto_tag
from classifier.services.tagging import tag_document, undo_tags
from classifier.services.thresholds import set_auto_tagging
from classifier.services.training import start_training
from tests.factories import make_documents, make_label, news, run_jobs

SURE = "球队，比赛，冠军，教练，进球，联赛，球员，决赛，主场，今天"


def train(project):
    start_training(project, None, "linear")
    run_jobs("train", "score")
    project.refresh_from_db()


def arrive(project, count, draw=0.5):
    return make_documents(project, [(SURE, None)] * count, draw=draw)


def turn_on(project):
    set_auto_tagging(project, None, on=True, target=project.precision_target)
    run_jobs("score")


def by_model(project):
    return set(project.documents.filter(origin=Origin.MODEL))


@pytest.fixture
def trained(project):
    make_documents(project, news(90))
    train(project)
    return project


@pytest.fixture
def audit(trained, editor):
    """Answers an audit for each pair of the model's confidence and whether it was right."""

    def answer(outcomes):
        documents = arrive(trained, len(outcomes), draw=0.11)
        turn_on(trained)
        events = []
        for document, (confidence, right) in zip(documents, outcomes, strict=True):
            Audit.objects.filter(document=document).update(confidence=confidence)
            label = make_label(trained, "体育" if right else "财经")
            events.append(answer_audit(trained, document.pk, [label.pk], editor))
        return events

    return answer


def test_a_version_is_published_with_its_threshold(trained):
    live = answerer(trained)
    assert live.sure(live.answer([SURE, "", "plain English"])) == [True, False, False]


@pytest.mark.parametrize(("count", "origin"), [(42, "imported"), (90, "picked"), (90, "accepted")])
def test_nothing_is_sure_without_enough_honest_tags(project, admin_client, count, origin):
    make_documents(project, news(count), origin=origin)
    train(project)
    assert answerer(project).threshold is None
    assert "Too few tags" in admin_client.get(reverse("auto-tagging", args=[project.slug])).text


def test_the_target_moves_the_threshold(trained, admin_client):
    url = reverse("auto-tagging", args=[trained.slug])
    for target, is_set in (("99", False), ("100", False), ("nan", False), ("90.5", True)):
        admin_client.post(url, {"target": target})
        assert (Threshold.objects.get().confidence is not None) == is_set
    assert admin_client.get(url).context["outlook"].target == 0.905


def test_it_takes_only_what_no_person_has_a_claim_on(trained, editor):
    free, held, lapsed, flagged, tagged, untagged = arrive(trained, 6)
    arrive(trained, 1, draw=0.05)
    make_documents(trained, [("plain English", None), ("今天，记者，表示", None)], draw=0.5)
    for document, minutes in ((held, 5), (lapsed, -5)):
        until = timezone.now() + timedelta(minutes=minutes)
        Hold.objects.create(document=document, user=editor, revision=0, until=until)
    Flag.objects.create(document=flagged, project=trained)
    for document in (tagged, untagged):
        tag_document(trained, document.pk, [make_label(trained, "汽车").pk], editor, Origin.PICKED)
    tag_document(trained, untagged.pk, [], editor, Origin.PICKED)
    train(trained)
    assert not by_model(trained)
    turn_on(trained)
    assert by_model(trained) == {free, lapsed}
    assert free.tags.get().label.name == "体育"
    assert auto_tag(trained) == 0


def test_it_leaves_what_a_person_undid(trained, editor):
    arrive(trained, 2)
    turn_on(trained)
    undo_tags(trained.events.get(values__count=2), editor)
    assert (auto_tag(trained), by_model(trained)) == (0, set())


def test_it_uses_no_answer_of_an_older_version_or_a_retired_label(trained):
    arrive(trained, 1)
    train(trained)
    set_auto_tagging(trained, None, on=True, target=0.95)
    trained.labels.filter(name="体育").update(retired=True)
    assert auto_tag(trained) == 0
    trained.labels.update(retired=False)
    Prediction.objects.update(version_number=1)
    assert auto_tag(trained) == 0


def test_a_sample_waits_for_its_audit_until_it_is_answered(trained, editor):
    (drawn,), _ = arrive(trained, 1, draw=0.12), arrive(trained, 3)
    turn_on(trained)
    assert list(waiting_audits(trained)) == [drawn]
    event = answer_audit(trained, drawn.pk, [make_label(trained, "体育").pk], editor)
    assert not waiting_audits(trained)
    assert Document.objects.get(pk=drawn.pk).origin == Origin.PICKED
    assert [period[1:] for period in precision_by_period(trained)] == [(1, 1)]
    undo_tags(event, editor)
    assert (list(waiting_audits(trained)), precision_by_period(trained)) == ([drawn], [])


def test_a_shortfall_tightens_every_version_and_tells_the_admin(trained, audit, admin_client):
    high = (1 + answerer(trained).threshold) / 2
    audit([(1.0, True)] * 20 + [(high, True)] * 10 + [(high, False)] * 6)
    run_jobs("drift")
    assert answerer(trained).threshold == 1.0
    assert "tightened itself" in admin_client.get(reverse("jobs", args=[trained.slug])).text
    train(trained)
    assert set(Threshold.objects.values_list("confidence", flat=True)) == {1.0}
    assert "30 / 36" in admin_client.get(reverse("auto-tagging", args=[trained.slug])).text
    admin_client.post(reverse("drift", args=[trained.slug]), {"lift": ""})
    assert answerer(trained).threshold < 1.0
    assert "tightened itself" not in admin_client.get(reverse("jobs", args=[trained.slug])).text


@pytest.mark.parametrize(("wrong", "stops"), [(2, False), (15, True)])
def test_it_stops_only_when_no_confidence_is_good_enough(trained, audit, wrong, stops):
    audit([(1.0, index >= wrong) for index in range(32)])
    run_jobs("drift")
    assert (answerer(trained).threshold is None) == stops
