import pytest

from classifier.accounts.tokens import create_token
from classifier.errors import UserError
from classifier.events import record
from classifier.models import Event, Flag, Label, Origin
from classifier.tags.changes import retag_document, set_tags, tag_document, undo_tags, withdraw_tags
from classifier.tags.samples import training_documents
from classifier.versions.training.examples import read_examples
from tests.support.factories import documents_of, make_documents, make_label, reread


def state(document):
    document = reread(document)
    return [tag.label.name for tag in document.tags.all()], document.origin, document.tagged_by


def test_undo_restores_the_labels_and_their_origin(project, editor):
    [document] = make_documents(project, [("text", "a")])
    event = tag_document(
        project.first_field, document.pk, [make_label(project, "b").pk], editor, Origin.BLIND
    )
    assert state(document) == (["b"], "blind", editor.pk)
    assert undo_tags(event, editor) == 1
    assert state(document) == (["a"], "imported", None)


def test_undo_leaves_a_later_change_alone(project, editor, admin):
    [document] = make_documents(project, [("text", "a")])
    event = tag_document(project.first_field, document.pk, [], editor, Origin.PICKED)
    assert state(document) == ([], "", None)
    tag_document(
        project.first_field, document.pk, [make_label(project, "b").pk], admin, Origin.PICKED
    )
    assert undo_tags(event, editor) == 0
    assert state(document) == (["b"], "picked", admin.pk)


def test_the_model_never_overwrites_a_person(project):
    tagged, untagged = make_documents(project, [("one", "a"), ("two", None)])
    labels = [make_label(project, "b").pk]
    event = record(project, None, Event.Kind.TAGS, "Tagged")
    assert (
        set_tags(event, project.first_field, {tagged.pk: labels, untagged.pk: labels}, Origin.MODEL)
        == 1
    )
    assert state(tagged) == (["a"], "imported", None)
    assert state(untagged) == (["b"], "model", None)


def test_the_model_may_tag_again_what_it_withdrew_but_not_what_a_person_undid(project, editor):
    withdrawn, undone = make_documents(project, [("one", None), ("two", None)])
    for document in (withdrawn, undone):
        event = record(project, None, Event.Kind.TAGS, "Tagged")
        set_tags(
            event, project.first_field, {document.pk: [make_label(project, "a").pk]}, Origin.MODEL
        )
    undo_tags(event, editor)
    taking_back = record(project, None, Event.Kind.TAGS, "Took back")
    assert (
        withdraw_tags(taking_back, project.first_field, [withdrawn.pk, undone.pk], Origin.MODEL)
        == 1
    )
    assert list(documents_of(project).open_to_model()) == [withdrawn]


def test_saving_unchanged_keeps_a_blind_tag_blind(project, editor):
    [document] = make_documents(project, [("text", "a")], origin=Origin.BLIND)
    retag_document(project.first_field, document.pk, [make_label(project, "a").pk], editor, 0)
    assert state(document) == (["a"], "blind", None)
    assert document.tag_changes.decisions().exists()


def test_undo_brings_back_the_flag_that_the_tag_answered(project, editor):
    [document] = make_documents(project, [("text", None)])
    event = tag_document(
        project.first_field, document.pk, [make_label(project, "a").pk], editor, Origin.PICKED
    )
    Flag.objects.create(document=document, project=project, note="Why?", settled_in=event)
    undo_tags(event, editor)
    assert Flag.objects.get(settled_in=None).note == "Why?"


@pytest.mark.parametrize(("several", "truth"), [(False, [[True]]), (True, [[True], [False]])])
def test_none_of_these_trains_only_as_an_empty_set(project, editor, several, truth):
    project.first_field.multi_label = several
    *_, document, _retired = make_documents(project, [("one", "a"), ("two", None), ("old", "b")])
    tag_document(project.first_field, document.pk, [], editor, Origin.BLIND, none_of_these=True)
    assert list(documents_of(project).none_of_these()) == [document]
    labels = [make_label(project, "a")]
    examples = read_examples(
        project.first_field, training_documents(project.first_field), labels, lambda share: None
    )
    assert examples.truth.tolist() == truth


def test_by_the_api_none_of_these_applies_once_and_differs_from_untagging(project, editor, client):
    [document] = make_documents(project, [("text", "a")])
    address = f"/api/v1/projects/{project.slug}/documents/{document.pk}/labels"
    headers = {"Authorization": f"Bearer {create_token(editor, 'test')}"}
    seen = []
    for none_fits in (True, True, False):
        body = {"labels": [], "none_of_these": none_fits}
        answer = client.put(address, body, "application/json", headers=headers).json()
        seen.append((answer["origin"], answer["revision"]))
    assert seen == [("picked", 1), ("picked", 1), ("", 2)]


def test_wrong_labels_are_refused_and_leave_no_history(project, editor):
    [document] = make_documents(project, [("text", "a")])
    ids = [make_label(project, name).pk for name in "bc"]
    with pytest.raises(UserError, match="one label per document"):
        tag_document(project.first_field, document.pk, ids, editor, Origin.PICKED)
    Label.objects.filter(name="b").update(retired=True)
    with pytest.raises(UserError, match="retired"):
        tag_document(project.first_field, document.pk, ids[:1], editor, Origin.PICKED)
    assert not project.events.filter(kind="tags").exists()
