import pytest

from classifier.errors import UserError
from classifier.models import Event, Label, Origin
from classifier.services.history import record
from classifier.services.tagging import set_tags, tag_document, undo_tags
from tests.factories import make_documents, make_label


def state(document):
    document.refresh_from_db()
    return [tag.label.name for tag in document.tags.all()], document.origin, document.tagged_by


def test_undo_restores_the_labels_and_their_origin(project, editor):
    [document] = make_documents(project, [("text", "a")])
    event = tag_document(project, document.pk, [make_label(project, "b").pk], editor, Origin.BLIND)
    assert state(document) == (["b"], "blind", editor)
    assert undo_tags(event, editor) == 1
    assert state(document) == (["a"], "imported", None)


def test_undo_leaves_a_later_change_alone(project, editor, admin):
    [document] = make_documents(project, [("text", "a")])
    event = tag_document(project, document.pk, [], editor, Origin.PICKED)
    assert state(document) == ([], "", None)
    tag_document(project, document.pk, [make_label(project, "b").pk], admin, Origin.PICKED)
    assert undo_tags(event, editor) == 0
    assert state(document) == (["b"], "picked", admin)


def test_the_model_never_overwrites_a_person(project):
    tagged, untagged = make_documents(project, [("one", "a"), ("two", None)])
    labels = [make_label(project, "b").pk]
    event = record(project, None, Event.Kind.TAGS, "Tagged")
    assert set_tags(event, {tagged.pk: labels, untagged.pk: labels}, Origin.MODEL) == 1
    assert state(tagged) == (["a"], "imported", None)
    assert state(untagged) == (["b"], "model", None)


def test_wrong_labels_are_refused_and_leave_no_history(project, editor):
    [document] = make_documents(project, [("text", "a")])
    ids = [make_label(project, name).pk for name in "bc"]
    with pytest.raises(UserError, match="one label per document"):
        tag_document(project, document.pk, ids, editor, Origin.PICKED)
    Label.objects.filter(name="b").update(retired=True)
    with pytest.raises(UserError, match="retired"):
        tag_document(project, document.pk, ids[:1], editor, Origin.PICKED)
    assert not project.events.filter(kind="tags").exists()
