"""Each field has its own tags, labels, versions and answers, over the same documents."""

import pytest
from django.urls import reverse

from classifier.errors import UserError
from classifier.events import record
from classifier.models import Document, Event, Kind, Origin
from classifier.projects.fields import add_field
from classifier.projects.label_lookup import label_ids_by_document
from classifier.tags.changes import set_tags, tag_document, undo_tags
from classifier.tags.samples import training_documents
from classifier.versions.requests import start_training
from tests.support.factories import make_documents, make_label, news, run_jobs


def states(document, *fields):
    return [
        (
            Document.objects.in_field(field).get(pk=document.pk).origin,
            label_ids_by_document(field, [document.pk]).get(document.pk, []),
        )
        for field in fields
    ]


def test_a_document_is_done_in_one_field_and_open_in_another(project, admin):
    [document] = make_documents(project, [("text", "a")])
    first, topics = project.first_field, add_field(project, admin, "Topics", Kind.SEVERAL)
    a, also_a = make_label(project, "a"), make_label(project, "a", topics)
    assert states(document, first, topics) == [("imported", [a.pk]), ("", [])]
    assert not training_documents(topics).exists()
    with pytest.raises(UserError, match="retired or merged"):
        tag_document(topics, document.pk, [a.pk], admin, Origin.PICKED)
    tag_document(topics, document.pk, [also_a.pk], admin, Origin.PICKED)
    assert states(document, first, topics) == [("imported", [a.pk]), ("picked", [also_a.pk])]


def test_one_event_changes_several_fields_and_one_undo_takes_it_back(project, admin):
    first, topics = project.first_field, add_field(project, admin, "Topics", Kind.SEVERAL)
    [document] = make_documents(project, [("text", "a")])
    before = states(document, first, topics)
    event = record(project, admin, Event.Kind.TAGS, "Tagged a document")
    for field in (first, topics):
        set_tags(event, field, {document.pk: [make_label(project, "b", field).pk]}, Origin.PICKED)
    assert undo_tags(event, admin) == 1
    assert states(document, first, topics) == before


def test_each_field_numbers_its_own_versions_and_keeps_its_own_answers(
    project, admin, admin_client
):
    make_documents(project, news(30))
    desks = add_field(project, admin, "Desk")
    rows = [(text, f"{name}部") for text, name in news(30, seed=1)]
    make_documents(project, rows, field=desks)
    for field in project.all_fields:
        start_training(field, admin)
    run_jobs("train", "score")
    for field, ending in zip(project.fields.all(), ("", "部"), strict=True):
        assert (field.live.number, field.live.document_count) == (1, 30)
        names = set(field.predictions.values_list("top_label__name", flat=True))
        assert (field.predictions.count(), names) == (60, {f"{n}{ending}" for _, n in news(3)})
    assert "体育部" in admin_client.get(reverse("version", args=[desks.address, 1])).text
    assert admin_client.get(reverse("versions", args=["news~3"])).status_code == 404


def test_a_fields_name_is_its_own_in_any_case(project, admin):
    add_field(project, admin, "Topics")
    with pytest.raises(UserError, match="already"):
        add_field(project, admin, " topics ")
