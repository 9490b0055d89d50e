import io
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from classifier import storage
from classifier.datasets.conflicts import open_conflicts, settle_conflict
from classifier.datasets.exports import start_export
from classifier.datasets.undoing import start_undo
from classifier.documents.filters import DocumentFilter
from classifier.errors import UserError
from classifier.models import Document, Label, Origin
from classifier.projects.labels import set_retired
from classifier.tags import undoing
from classifier.tags.changes import tag_document
from classifier.tags.samples import training_documents
from classifier.versions import stored_files
from classifier.versions.suspects import settle
from tests.support.factories import documents_of, make_label, reread, run_jobs
from tests.support.uploads import counts, imported, stored

ROWS = [("球队夺冠了", "体育"), ("股市大涨了", "财经"), ("新车上市了", "汽车")]


def undo(dataset):
    start_undo(dataset, None)
    run_jobs("undo-upload", "tidy-uploads")


def label_names(project):
    return [label.name for label in Label.objects.active(project.first_field)]


def test_what_editors_tagged_stays(project, editor, admin_client):
    dataset = imported(project, ROWS)
    document = Document.objects.get(text="股市大涨了")
    tag_document(
        project.first_field, document.pk, [make_label(project, "体育").pk], editor, Origin.BLIND
    )
    admin_client.post(reverse("dataset-undo", args=[project.slug, dataset.pk]))
    run_jobs("undo-upload", "tidy-uploads")
    assert stored(project) == {"股市大涨了": "体育"}
    assert reread(Document.objects.get()).origin == Origin.BLIND
    assert label_names(project) == ["体育"]
    assert "Kept after an undo" in admin_client.get(reverse("datasets", args=[project.slug])).text
    dataset.refresh_from_db()
    with pytest.raises(UserError, match="only once"):
        start_undo(dataset, None)


def test_an_undone_file_can_come_again(project):
    undo(imported(project, [*ROWS, ("车企赞助球队", "体育|汽车")]))
    project.first_field.refresh_from_db()
    assert (stored(project), label_names(project), project.first_field.multi_label) == (
        {},
        [],
        False,
    )
    assert counts(imported(project, ROWS)) == (3, 0, 0)
    assert label_names(project) == ["体育", "财经", "汽车"]


def test_another_upload_keeps_its_documents_and_its_labels_take_over(project):
    wrong = imported(project, ROWS)
    right = imported(project, [("球队夺冠了", "足球"), ("股市大涨了", ""), ("教练辞职了", "足球")])
    undo(wrong)
    assert stored(project) == {"球队夺冠了": "足球", "股市大涨了": "", "教练辞职了": "足球"}
    assert not open_conflicts(project.first_field)
    undo(right)
    assert (stored(project), label_names(project)) == ({}, [])


def test_tags_that_a_repeat_gave_are_taken_back(project):
    imported(project, [ROWS[0], ("股市大涨了", "")])
    undo(imported(project, ROWS))
    assert stored(project) == {"球队夺冠了": "体育", "股市大涨了": ""}


def test_a_confirmed_tag_stays_and_a_rejected_label_stays_away(project, editor):
    first = imported(project, ROWS)
    imported(project, [("股市大涨了", "体育")])
    sport, finance, _cars = project.documents.order_by("pk")
    settle(project.first_field, sport.pk, [make_label(project, "体育").pk], editor)
    settle_conflict(project.first_field, editor, finance.pk, None)
    undoing.undo(project.events.latest("pk"), editor)
    settle_conflict(
        project.first_field, editor, open_conflicts(project.first_field).get().document_id, None
    )
    undo(first)
    assert stored(project) == {"球队夺冠了": "体育", "股市大涨了": "财经"}
    assert set(documents_of(project).values_list("origin", flat=True)) == {"imported"}
    assert not open_conflicts(project.first_field)


def test_a_retired_label_that_another_upload_holds_stays(project):
    first = imported(project, ROWS)
    imported(project, ROWS[:2])
    set_retired(make_label(project, "体育"), None, True)
    undo(first)
    assert stored(project) == {"球队夺冠了": "体育", "股市大涨了": "财经"}


def test_an_upload_is_one_step_of_the_stack(project, editor):
    imported(project, ROWS)
    untagging = tag_document(
        project.first_field, project.documents.first().pk, [], editor, Origin.PICKED
    )
    second = imported(project, [("球队夺冠了", "足球")])
    assert stored(project)["球队夺冠了"] == "足球"
    with pytest.raises(UserError, match="Nothing was undone"):
        undoing.undo(untagging, editor)
    undo(second)
    assert undoing.undo(untagging, editor) == (1, 0)
    assert stored(project) == dict(ROWS)


def test_undoing_removes_the_files_and_shows_its_result(project, admin_client):
    imported(project, ROWS[:1])
    dataset = imported(project, ROWS)
    file = dataset.files.get()
    job = admin_client.post(reverse("dataset-undo", args=[project.slug, dataset.pk])).url
    run_jobs("undo-upload")
    assert "Documents removed: 2." in admin_client.get(job, follow=True).text
    assert not any(map(default_storage.exists, [file.file.name, dataset.report.name]))
    download = reverse("dataset-file", args=[project.slug, dataset.pk, file.pk])
    assert admin_client.get(download).status_code == 404


def test_a_test_document_stays_one_until_its_test_dataset_is_undone(project):
    first = imported(project, ROWS)
    test = imported(project, ROWS[:2], is_test=True)
    undo(first)
    imported(project, ROWS)
    assert [one.text for one in training_documents(project.first_field)] == ["新车上市了"]
    undo(test)
    assert training_documents(project.first_field).count() == 3


def test_a_file_that_a_killed_job_left_goes_and_those_in_use_stay(project, monkeypatch):
    dataset = imported(project, ROWS)
    export = start_export(project.first_field, None, "csv", DocumentFilter())
    run_jobs("export")
    export.refresh_from_db()
    project.jobs.exclude(pk=export.pk).delete()
    leftover = storage.store(project, io.BytesIO(b"half"), ".csv")
    monkeypatch.setattr(stored_files, "UNUSED_AGE", timedelta(seconds=-5))
    stored_files.remove_unused()
    assert not default_storage.exists(leftover)
    in_use = [dataset.report.name, dataset.files.get().file.name, export.result["download"]]
    assert all(map(default_storage.exists, in_use))
