from datetime import timedelta

import pytest
from django.db.models import F

from classifier.bulk import replace_rows
from classifier.documents.filters import DocumentFilter, filtered_documents
from classifier.errors import UserError
from classifier.jobs import follow_up, runner
from classifier.jobs.queueing import JobKind, new_job
from classifier.jobs.subjobs import run_subjobs
from classifier.models import Document, Event, Field, Job, Origin, Prediction, Reprint
from classifier.predictions import scoring
from classifier.predictions.answers import answerer
from classifier.tags.changes import tag_document
from classifier.tags.merging import merge_label
from classifier.versions import retraining
from classifier.versions.requests import start_training
from tests.support.desk import BLIND, untagged
from tests.support.factories import make_documents, make_label, make_version, news, run_jobs

PART = JobKind("part")


def test_every_document_gets_the_live_versions_answer_in_parts(project, monkeypatch):
    monkeypatch.setattr(scoring, "RANGE_SIZE", 4)
    untagged(project, 10)
    for number in (1, 2):
        make_version(project)
        follow_up.start_scoring(project)
        run_jobs("score")
        stored = Prediction.objects.order_by("document").values_list(
            "top_label__name", "version_number"
        )
        assert list(stored) == [(label, number) for _, label in news(10)]
    assert list(Job.objects.filter(kind="score-part").values_list("state")) == [("done",)] * 6


def test_a_job_that_runs_again_keeps_its_finished_parts(project):
    ran = []

    def square(part, progress):
        ran.append(part.arguments["n"])
        return {"square": part.arguments["n"] ** 2}

    job = runner.claim_new(new_job(JobKind("whole"), project, None))
    for _ in range(2):
        results = run_subjobs(job, PART, [{"n": 2}, {"n": 3}], square, runner.Progress(job))
        assert results == [{"square": 4}, {"square": 9}]
    assert sorted(ran) == [2, 3]


def test_a_failed_part_fails_the_whole_and_cancels_the_rest(project):
    def fail(part, progress):
        raise UserError("Row %(row)s is bad.", row=7)

    job = runner.claim_new(new_job(JobKind("whole"), project, None))
    with pytest.raises(UserError, match="Row 7"):
        run_subjobs(job, PART, [{}, {}], fail, runner.Progress(job))
    assert sorted(job.parts.values_list("state", flat=True)) == ["cancelled", "failed"]


def test_a_project_with_no_tags_gets_a_queue_that_spreads_over_its_topics(project):
    rows = sorted(news(90), key=lambda row: row[1])
    documents = make_documents(project, [(text, None) for text, _ in rows], sample_key=0.5)
    topics = {document.pk: label for document, (_, label) in zip(documents, rows, strict=True)}
    untagged(project, 5, BLIND)
    follow_up.start_scoring(project)
    run_jobs()
    ranked = list(project.first_field.ranks.order_by("pk").values_list("document", flat=True))
    assert set(ranked) <= set(topics)
    assert len({topics[pk] for pk in ranked[:5]}) == 3


def test_reprints_follow_new_and_edited_documents(project):
    story = "The central bank raised its main rate by a quarter point on Tuesday, citing inflation"
    groups = Reprint.objects.order_by("pk").values_list("pk", "group")

    def scored():
        follow_up.start_scoring(project)
        run_jobs()
        return list(groups.all())

    (first,) = make_documents(project, [(story, None)])
    assert scored() == []
    (second,) = make_documents(project, [(f"LONDON - {story}.", None)])
    assert scored() == [(first.pk, first.pk), (second.pk, first.pk)]
    Document.objects.filter(pk=second.pk).update(text="The story was withdrawn.", digest=1)
    assert scored() == []


def tag_some(project, user, count, seed):
    for document, (_, name) in zip(untagged(project, count, seed=seed), news(count), strict=True):
        tag_document(
            project.first_field, document.pk, [make_label(project, name).pk], user, Origin.PICKED
        )


def pass_time(project, seconds):
    earlier = {"created_at": F("created_at") - timedelta(seconds=seconds)}
    for rows in (Field.objects, Event.objects, project.first_field.versions):
        rows.update(**earlier)
    Job.objects.update(
        **earlier, **{name: F(name) - timedelta(seconds=seconds) for name in ("due_at", "ended_at")}
    )


def trainings():
    retraining.retrain_fields()
    return Job.objects.filter(kind="train").count()


def test_tags_from_anywhere_start_one_training_at_a_time(project, editor):
    tag_some(project, editor, 3, seed=1)
    pass_time(project, 60)
    assert trainings() == 0, "too few to learn from"
    tag_some(project, editor, 9, seed=2)
    assert trainings() == 0, "the editor is still at it"
    pass_time(project, 20)
    assert trainings() == 1
    tag_some(project, editor, 20, seed=3)
    assert trainings() == 1, "one is waiting already"
    run_jobs()
    assert project.first_field.versions.get().automatic
    assert Prediction.objects.count() == 32
    pass_time(project, 3600)
    assert trainings() == 2
    run_jobs()
    pass_time(project, 3600)
    assert trainings() == 2, "nothing is new"


def test_a_merge_starts_a_training(project, admin):
    make_documents(project, news(30))
    pass_time(project, 3600)
    merge_label(make_label(project, "汽车"), admin, make_label(project, "财经").pk)
    pass_time(project, 20)
    assert trainings() == 1


def test_an_import_alone_starts_no_training(project):
    make_documents(project, news(30))
    pass_time(project, 3600)
    assert trainings() == 0


@pytest.mark.parametrize("several", [False, True])
def test_a_document_that_was_learnt_gets_the_answer_of_a_fold_that_did_not_see_it(project, several):
    project.first_field.multi_label = several
    project.first_field.save()
    make_documents(project, news(120))
    (wrong,) = make_documents(project, [(news(1, seed=1)[0][0] + "鲸鱼海豚珊瑚礁" * 3, "财经")])
    start_training(project.first_field, None, "linear")
    run_jobs("train")
    run_jobs("score")
    project.first_field.refresh_from_db()
    live = answerer(project.first_field)
    assert live.results(live.answer([wrong.model_input]))[0]["labels"][0] == "财经"
    assert list(filtered_documents(project.first_field, DocumentFilter(disagree=True))) == [wrong]

    Document.objects.filter(pk=wrong.pk).update(text=news(3)[2][0], digest=1)
    Prediction.objects.filter(document=wrong.pk).delete()
    follow_up.start_scoring(project)
    run_jobs("score")
    assert Prediction.objects.get(document=wrong.pk).top_label.name == news(3)[2][1]


def test_an_answer_replaces_the_last_and_an_erased_document_gets_none(project):
    (document,) = make_documents(project, news(1))
    names = ("document_id", "label_ids", "top_label_id", "confidence")
    for number in (1, 2):
        rows = [(pk, [number], None, number / 3) for pk in (document.pk, document.pk + 1)]
        replace_rows(
            Prediction, names, rows, version_number=number, field_id=project.first_field.pk
        )
    assert list(Prediction.objects.values_list(*names)) == [(document.pk, [2], None, 2 / 3)]
