"""A project's first day: labels and untagged documents, and no tags."""

import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.urls import reverse

from classifier.models import Document, Origin, Prediction
from classifier.projects.labels import add_label
from classifier.tags.changes import tag_document
from classifier.versions import retraining
from classifier.versions.requests import start_training
from tests.support.factories import TOPICS, make_documents, make_label, run_jobs
from tests.support.stories import stories

ARCHIVE = stories(90)
UNTAGGED = [(text, None) for text, _ in ARCHIVE]


@pytest.fixture
def work(project, monkeypatch):
    """What the worker does by itself, with no waiting. It returns the live version."""
    for name in ("PAUSE", "FIRST_PAUSE", "LONGEST_REST"):
        monkeypatch.setattr(retraining, name, timedelta())

    def work():
        retraining.retrain_fields()
        run_jobs("train", "score")
        project.first_field.refresh_from_db()
        return project.first_field.live

    return work


def add_labels(project, names=TOPICS):
    return [add_label(project.first_field, None, name) for name in names]


def suggestions():
    return dict(Prediction.objects.values_list("document__text", "top_label__name"))


@pytest.mark.parametrize(("labels_first", "several"), [(True, False), (False, True)])
def test_every_document_gets_a_suggestion_unasked(project, work, api, labels_first, several):
    project.fields.update(multi_label=several)
    steps = [lambda: make_documents(project, UNTAGGED), lambda: add_labels(project)]
    steps.pop(labels_first)()
    assert work() is None
    steps.pop()()
    assert work().evaluation is None
    assert suggestions() == dict(ARCHIVE)
    assert work().number == 1, "nothing is new"
    answers = api("POST", "classify", {"texts": [text for text, _ in ARCHIVE]})["results"]
    assert {answer["sure"] for answer in answers} == {False}


def test_it_starts_again_for_a_new_label_and_for_many_more_documents(project, work):
    make_documents(project, UNTAGGED[:30])
    add_labels(project, ["体育", "财经"])
    assert work().number == 1
    add_labels(project, ["汽车"])
    assert len(work().label_ids) == 3
    make_documents(project, UNTAGGED[30:35])
    assert work().number == 2
    make_documents(project, UNTAGGED[35:])
    assert work().number == 3


@pytest.mark.parametrize(("origin", "measured"), [(Origin.ACCEPTED, False), (Origin.BLIND, True)])
def test_the_first_tags_train_and_only_fair_ones_measure(project, work, editor, origin, measured):
    make_documents(project, UNTAGGED)
    add_labels(project)
    work()
    for document in Document.objects.order_by("pk")[:12:3]:
        tag_document(
            project.first_field, document.pk, [make_label(project, "体育").pk], editor, origin
        )
    live = work()
    assert (live.number, live.document_count, len(live.label_ids)) == (2, 4, 3)
    assert bool(live.evaluation) == measured
    assert live.threshold.confidence is None


def test_a_test_dataset_scores_a_version_that_has_no_tags(project, work):
    make_documents(project, UNTAGGED)
    make_documents(project, stories(30, seed=1), is_test=True)
    assert work().evaluation.accuracy == 1


def test_a_recipe_that_needs_tags_says_so(project, work):
    project.fields.update(recipe="linear")
    make_documents(project, UNTAGGED)
    add_labels(project)
    assert work() is None
    start_training(project.first_field, None)
    assert "no tags to learn from" in run_jobs("train", may_fail=True)[0].error


def test_an_editor_changes_the_words_that_a_label_starts_from(
    project, work, editor, client_of, api
):
    make_documents(project, UNTAGGED)
    sport, _, other = add_labels(project, ["体育", "财经", "第三版"])
    client, page = client_of(editor), reverse("label", args=["news", other.pk])
    first = client.get(work().get_absolute_url()).text
    assert "never sure" in first
    assert "第三版 has only its name" in first
    assert "球队、" in client.get(reverse("label", args=["news", sport.pk])).text

    client.post(f"{page}words/", {"chinese": "车型 轿车，油耗\n轮胎", "english": "test drive, "})
    other.refresh_from_db()
    assert other.topic_words == ["车型", "轿车", "油耗", "轮胎", "test drive"]
    assert "only its name" not in client.get(work().get_absolute_url()).text
    assert suggestions() == {text: name.replace("汽车", "第三版") for text, name in ARCHIVE}

    assert "up to 3000 words" in client.post(f"{page}words/", {"english": "x" * 101}).text
    assert api("PATCH", f"labels/{other.pk}", {"topic_words": None})["topic_words"] is None


def test_the_command_and_the_api_train_it_too(project, api, capsys):
    make_documents(project, UNTAGGED)
    add_labels(project)
    call_command("train", "news", "--json")
    said = json.loads(capsys.readouterr().out)
    assert (said["version"], said["live"], said["accuracy"]) == (1, True, None)
    api("POST", "versions", {"seed": 1})
    assert run_jobs("train")[0].result["version"] == 2
