import io
import json

import pytest
from django.core.management import CommandError, call_command

from classifier.desk import queues
from classifier.models import Origin
from classifier.tags.changes import tag_document, undo_tags
from classifier.versions.requests import start_training
from classifier.versions.suspects import settle, suspects
from tests.support.factories import make_documents, make_label, news, reread, run_jobs


@pytest.fixture
def wrong(project):
    """Three sport articles that are tagged as finance."""
    make_documents(project, news(120))
    return make_documents(project, [(text, "财经") for text, _ in news(9, seed=1)[::3]])


def train(project):
    start_training(project.first_field, None, "linear")
    run_jobs("train")
    project.first_field.refresh_from_db()


def listed(project, top):
    output = io.StringIO()
    call_command("suspects", project.slug, "--top", str(top), "--json", stdout=output)
    return [json.loads(line) for line in output.getvalue().splitlines()]


def queued(project):
    return {suspect.document_id for suspect in suspects(project.first_field)}


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize("trained", [False, True])
def test_the_command_lists_wrong_tags_first(project, wrong, trained, several):
    project.first_field.multi_label = several
    project.first_field.save()
    if trained:
        train(project)
    lines = listed(project, 10)
    assert len(lines) == 10
    assert {line["text"] for line in lines[:3]} == {document.text for document in wrong}
    assert (lines[0]["labels"], lines[0]["suggested"]) == (["财经"], ["体育"])
    assert project.first_field.versions.count() == trained


def test_tags_imported_since_the_training_are_checked_too(project):
    make_documents(project, news(120))
    train(project)
    (late,) = make_documents(project, [(news(1, seed=2)[0][0], "汽车")])
    assert listed(project, 1)[0]["id"] == late.pk


def test_a_project_without_tags_gets_a_plain_message(project):
    with pytest.raises(CommandError, match="no tags"):
        listed(project, 5)


def test_a_settled_suspect_never_returns(project, editor, wrong):
    train(project)
    confirmed, fixed, retagged = (document.pk for document in wrong)
    assert queued(project) == {confirmed, fixed, retagged}
    settle(project.first_field, confirmed, [make_label(project, "财经").pk], editor)
    settle(project.first_field, fixed, [make_label(project, "汽车").pk], editor)
    tag_document(
        project.first_field, retagged, [make_label(project, "体育").pk], editor, Origin.PICKED
    )
    assert not queued(project)
    train(project)
    assert not queued(project)
    assert reread(confirmed).origin == Origin.IMPORTED


@pytest.mark.parametrize("name", ["财经", "体育"])
def test_undoing_brings_a_suspect_back(project, editor, wrong, name):
    train(project)
    undo_tags(
        settle(project.first_field, wrong[0].pk, [make_label(project, name).pk], editor), editor
    )
    assert wrong[0].pk in queued(project)


def test_an_experiment_that_is_not_live_leaves_the_queue_alone(project, wrong):
    train(project)
    project.first_field.pinned = True
    project.first_field.save()
    start_training(project.first_field, None, "bayes-jieba", top_words=1)
    run_jobs("train")
    project.first_field.refresh_from_db()
    assert (project.first_field.versions.count(), project.first_field.live.number) == (2, 1)
    assert queued(project) == {document.pk for document in wrong}


def test_a_suspect_settled_while_the_next_is_chosen_is_not_offered(
    project, editor, wrong, monkeypatch
):
    train(project)
    listed_before = list(suspects(project.first_field))
    monkeypatch.setattr(queues, "suspects", lambda project: iter(listed_before))
    settle(project.first_field, wrong[0].pk, [make_label(project, "财经").pk], editor)
    (source,) = queues.SOURCES[queues.SUSPECTS]
    offered = source(queues.Turn(project.first_field, editor, queues.Queue(queues.SUSPECTS)))
    assert {pk for pk, _ in offered} == {wrong[1].pk, wrong[2].pk}
