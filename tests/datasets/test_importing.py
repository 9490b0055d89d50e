"""The import job: repeats, conflicts, and stopping at any point."""

from functools import partial
from importlib import import_module

import pytest
from django.apps import apps
from django.urls import reverse

from classifier import bulk
from classifier.datasets import importing, triage
from classifier.datasets.cleanup import find_unfinished
from classifier.datasets.conflicts import open_conflicts
from classifier.datasets.importing import import_dataset, start_import
from classifier.documents.filters import DocumentFilter, filtered_documents
from classifier.errors import UserError
from classifier.jobs import runner
from classifier.models import Document, Job, Label, Origin, Repeat, Tag
from classifier.models.documents import digest_of
from classifier.tags.changes import tag_document
from classifier.tags.samples import training_documents
from tests.support.factories import make_label, news, run_jobs
from tests.support.uploads import counts, draft, imported, stored

ROWS = [("球队夺冠了", "体育"), ("股市大涨了", "财经"), ("新车上市了", "汽车")]


def test_every_row_is_counted_and_reported(project, admin_client):
    rows = [*ROWS, ("", "体育"), ROWS[0], ("股市大涨了", "体育"), ("没有标签的稿件", "")]
    dataset = imported(project, rows)
    assert counts(dataset) == (4, 2, 1)
    assert stored(project) == dict(ROWS) | {"没有标签的稿件": ""}
    assert filtered_documents(project.first_field, DocumentFilter(q="夺冠")).count() == 1
    url = reverse("dataset-report", args=[project.slug, dataset.pk])
    _, *lines = admin_client.get(url).getvalue().decode("utf-8-sig").splitlines()
    assert [line.replace('"', "").split(",")[1:3] for line in lines] == [
        ["5", "Skipped"],
        ["6", "Repeated"],
        ["7", "Repeated"],
    ]
    assert "with other labels" in lines[2]
    page = admin_client.get(dataset.get_absolute_url())
    assert "The row has no text." in page.text


def test_a_file_imported_twice_adds_nothing(project, monkeypatch):
    monkeypatch.setattr(importing, "text_batches", partial(bulk.text_batches, size=2))
    assert counts(imported(project, ROWS + ROWS)) == (3, 3, 0)
    assert counts(imported(project, ROWS)) == (0, 3, 0)
    assert stored(project) == dict(ROWS)
    assert not open_conflicts(project.first_field)


def test_labels_that_differ_in_width_or_case_are_one(project):
    imported(project, [("芯片发布了", "IT"), ("股市大涨了", "财经")])
    imported(project, [("手机发布了", " ｉｔ "), ("股市大跌了", "财经")])
    assert [label.name for label in Label.objects.listed(project.first_field)] == ["IT", "财经"]


def test_a_repeat_tags_a_document_that_had_no_tags(project):
    imported(project, [(text, "") for text, _ in ROWS])
    imported(project, [*ROWS[:2], ("球队夺冠了", "财经")])
    assert stored(project) == dict(ROWS[:2]) | {"新车上市了": ""}
    assert [repeat.document.text for repeat in open_conflicts(project.first_field)] == [
        "球队夺冠了"
    ]


def test_a_test_import_takes_stored_documents_out_of_training(project):
    imported(project, ROWS)
    imported(project, [ROWS[0], ("教练辞职了", "体育")], is_test=True)
    assert {one.text for one in training_documents(project.first_field)} == {
        "股市大涨了",
        "新车上市了",
    }


def test_only_the_first_tags_decide_on_several_labels(project):
    imported(project, ROWS)
    later = imported(project, [("车企赞助球队", "体育|汽车"), ("股市大跌了", "财经")])
    project.first_field.refresh_from_db()
    assert (counts(later), project.first_field.multi_label) == ((1, 0, 1), False)
    other = imported("Other", [("车企赞助球队", "体育|汽车"), *ROWS]).project
    other.refresh_from_db()
    assert other.first_field.multi_label
    assert stored(other)["车企赞助球队"] == "体育|汽车"


@pytest.mark.parametrize("take", [False, True])
def test_a_settled_conflict_stays_settled(project, editor, client_of, take):
    other = [("球队夺冠了", "财经"), ROWS[2]]
    imported(project, ROWS)
    imported(project, other)
    repeat, client = open_conflicts(project.first_field).get(), client_of(editor)
    url = reverse("conflicts", args=[project.slug])
    assert "球队夺冠了" in client.get(url).text
    client.post(url, {"document": repeat.document_id, "repeat": repeat.pk if take else ""})
    imported(project, other)
    assert stored(project)["球队夺冠了"] == ("财经" if take else "体育")
    assert "No conflicts" in client.get(url).text
    assert client.post(url, {"document": repeat.document_id}).status_code == 400


def test_tagging_a_document_settles_its_conflict(project, editor):
    imported(project, [*ROWS, ("球队夺冠了", "财经")])
    document = open_conflicts(project.first_field).get().document
    tag_document(
        project.first_field, document.pk, [make_label(project, "汽车").pk], editor, Origin.PICKED
    )
    assert not open_conflicts(project.first_field)


def _after_second_batch(monkeypatch, action):
    monkeypatch.setattr(importing, "text_batches", partial(bulk.text_batches, size=10))
    take, calls = triage.Triage.take, []

    def taking(self, rows):
        take(self, rows)
        calls.append(rows)
        if len(calls) == 2:
            action(self.progress.job)

    monkeypatch.setattr(triage.Triage, "take", taking)


def _assert_nothing_is_left():
    assert not any(table.objects.exists() for table in (Document, Tag, Label, Repeat))


@pytest.mark.parametrize("ending", ["failed", "cancelled"])
def test_a_stopped_import_leaves_nothing_and_can_be_tried_again(project, monkeypatch, ending):
    def stop(job):
        assert Document.objects.count() == 20
        assert not stored(project)
        assert not Label.objects.listed(project.first_field)
        if ending == "failed":
            raise UserError("Row 21 is damaged.")
        Job.objects.filter(pk=job.pk).update(cancel_asked=True)

    _after_second_batch(monkeypatch, stop)
    dataset = draft(project, news(30))
    start_import(dataset, None)
    assert [job.state for job in run_jobs(may_fail=True)] == [ending]
    _assert_nothing_is_left()
    start_import(dataset, None)
    run_jobs("import")
    assert stored(project) == dict(news(30))


def test_a_worker_that_lost_its_job_writes_no_more(project, monkeypatch):
    def take_over(job):
        Job.objects.filter(pk=job.pk).update(state="queued")
        runner.run(runner.claim(job.pk), import_dataset)

    _after_second_batch(monkeypatch, take_over)
    start_import(draft(project, news(30)), None, train=False)
    (job,) = run_jobs("import")
    assert (job.state, job.attempt, job.result["added"]) == ("done", 2, 30)
    assert Document.objects.count() == Tag.objects.count() == 30


def test_a_task_erases_what_a_dead_job_left(project, monkeypatch):
    _after_second_batch(monkeypatch, lambda job: Job.objects.update(state="failed"))
    start_import(draft(project, news(30)), None)
    run_jobs(may_fail=True)
    assert Document.objects.count() == 20
    find_unfinished()
    run_jobs()
    _assert_nothing_is_left()


def test_a_draft_is_imported_once(project):
    dataset = draft(project, ROWS)
    start_import(dataset, None)
    with pytest.raises(UserError, match="being imported"):
        start_import(dataset, None)
    run_jobs("import")
    with pytest.raises(UserError, match="already"):
        start_import(dataset, None)


def test_queries_do_not_grow_with_the_rows(project, django_assert_max_num_queries):
    start_import(draft(project, news(900)), None, train=False)
    with django_assert_max_num_queries(90):
        run_jobs("import")


def test_entities_that_the_first_release_stored_do_not_double(project):
    rows = [("AT&amp;T&#39;s plan", "money"), ("R&D at home", "cars")]
    imported(project, rows)
    for document, (text, _) in zip(project.documents.order_by("pk"), rows, strict=True):
        project.documents.filter(pk=document.pk).update(text=text, digest=digest_of("", text))
    import_module("classifier.migrations.0012_digests_with_entities_read").renew_digests(apps, None)
    again = imported(project, rows)
    assert (again.added, again.repeated) == (0, 2)
