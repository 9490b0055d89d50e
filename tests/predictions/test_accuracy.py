import pytest
from django.urls import reverse

from classifier.accounts.tokens import create_token
from classifier.models import Origin
from classifier.predictions.accuracy import blind_accuracy
from classifier.tags.changes import tag_document, undo_tags
from classifier.versions.stored_files import read_outcomes
from tests.support.desk import BLIND, OPEN, Desk, state
from tests.support.factories import make_documents, make_label, run_jobs
from tests.support.stories import stories, train


def test_measure_it_now_scores_each_blind_tag_at_once(project, admin, admin_client):
    make_documents(project, stories(30))
    rows = stories(10, seed=1)
    drawn = make_documents(project, [(text, None) for text, _ in rows], sample_key=BLIND)
    make_documents(project, [(text, None) for text, _ in stories(5, seed=2)], sample_key=OPEN)
    train(project, holdout=0.2)
    run_jobs("score")
    truth = {document.pk: label for document, (_, label) in zip(drawn, rows, strict=True)}
    truth[drawn[0].pk] = "汽车"
    desk = Desk(admin_client, project, "queue=measure")
    assert blind_accuracy(project.first_field).run_length == 10
    while card := desk.card():
        assert card["blind"]
        desk.tag(card, truth.pop(card["id"]))
    assert (truth, state(drawn[0])) == ({}, ("blind", ["汽车"]))

    headers = {"Authorization": f"Bearer {create_token(admin, 'test')}"}
    assert admin_client.get("/api/v1/projects/news/accuracy", headers=headers).json() == {
        "right": 9,
        "checked": 10,
        "accuracy": 0.9,
        "interval": pytest.approx([0.596, 0.982], abs=0.001),
    }
    for url in (project.get_absolute_url(), reverse("desk-progress", args=[project.slug])):
        assert "likely 60% to 98%" in admin_client.get(url, {"queue": "measure"}).text

    # Neither learning the tags nor correcting the miss to another miss lifts the figure.
    train(project, holdout=0.2)
    run_jobs("score")
    tag_document(
        project.first_field, drawn[0].pk, [make_label(project, "财经").pk], admin, Origin.PICKED
    )
    assert blind_accuracy(project.first_field)[:2] == (9, 10)


@pytest.mark.parametrize("is_test", [False, True])
def test_a_corrected_document_is_still_scored(project, admin, is_test):
    def scored():
        outcomes = read_outcomes(train(project, holdout=0.3).evaluation.outcomes_file.name)
        return dict(zip(outcomes.keys.tolist(), outcomes.right.tolist(), strict=True))

    make_documents(project, stories(45))
    make_documents(project, stories(15, seed=1), is_test=is_test)
    before = scored()
    pk = next(pk for pk, right in before.items() if right and state(pk)[1] == ["体育"])
    event = tag_document(
        project.first_field, pk, [make_label(project, "汽车").pk], admin, Origin.PICKED
    )
    assert scored() == before | {pk: False}
    undo_tags(event, admin)
    assert scored() == before


def test_a_report_says_what_documents_with_no_fitting_label_cost(project, admin, admin_client):
    for document in make_documents(project, stories(40))[:4]:
        tag_document(project.first_field, document.pk, [], admin, Origin.PICKED, none_of_these=True)
    version = train(project, holdout=0.25)
    assert version.evaluation.accuracy == 1
    assert "it is right on about 90.0%" in admin_client.get(version.get_absolute_url()).text
