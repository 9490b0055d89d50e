import errno
import io
import sqlite3
from datetime import timedelta

import pytest
from django.db import OperationalError, connection, transaction
from django.urls import reverse
from django.utils import timezone

from classifier.errors import UserError
from classifier.jobs import queueing, runner, workers
from classifier.models import Job, Label
from classifier.versions.requests import start_evaluation
from tests.support.factories import make_label, make_version, run_jobs
from tests.support.processes import wait_for

KIND = queueing.JobKind("example", "Example", concurrency_key="example:{project}")


def claimed(project, **arguments):
    return runner.claim(queueing.start_job(KIND, project, None, arguments).pk)


def go_silent(job):
    Job.objects.filter(pk=job.pk).update(heartbeat_at=timezone.now() - timedelta(minutes=1))
    workers.release_stale_jobs()


def test_a_job_is_claimed_once(project):
    job = claimed(project)
    assert job.state == "running"
    assert runner.claim(job.pk) is None


def test_a_lane_runs_one_job_at_a_time(project):
    first = claimed(project, n=1)
    second = queueing.start_job(KIND, project, None, {"n": 2})
    assert runner.claim(second.pk) is None
    assert runner.run(first, lambda job, progress: {"n": 1}).result == {"n": 1}
    assert runner.claim(second.pk) == second


def test_a_waiting_job_is_not_queued_twice(project):
    assert queueing.start_job(KIND, project, None) == queueing.start_job(KIND, project, None)


def test_progress_reaches_the_row_and_cancelling_stops_the_job(project):
    def handler(job, progress):
        half = progress.part(0.5, 1, "Second half")
        half(0.5)
        wait_for(Job.objects.filter(progress=0.75, step="Second half").exists, 20)
        queueing.cancel_job(job)
        wait_for(lambda: half(0.6), 20)

    assert runner.run(claimed(project), handler).state == "cancelled"


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (UserError("Row %(row)s is 100%% empty.", row=3), "Row 3 is 100% empty."),
        (OSError(errno.ENOSPC, "No space left on device"), "The disk is full"),
        (KeyError("private text"), "An unexpected error stopped the job (KeyError)"),
    ],
)
def test_a_failure_has_a_plain_reason(project, admin_client, error, reason):
    def handler(job, progress):
        raise error

    job = runner.run(claimed(project), handler)
    assert job.state == "failed"
    assert reason in admin_client.get(job.get_absolute_url()).text


def test_a_silent_job_is_queued_again_a_capped_number_of_times(project):
    job = queueing.start_job(KIND, project, None)
    for _ in range(workers.MAX_DEATHS):
        go_silent(runner.claim(job.pk))
    job.refresh_from_db()
    assert job.state == "failed"
    assert "worker stopped" in job.error


def test_a_worker_that_lost_its_job_commits_nothing(project):
    def handler(job, progress):
        with transaction.atomic():
            make_label(project, f"attempt {job.attempt}")
            return progress.finish({})

    lost = claimed(project)
    go_silent(lost)
    taken = runner.claim(lost.pk)
    assert runner.run(lost, handler).state == "running"
    assert runner.run(taken, handler).state == "done"
    assert [label.name for label in Label.objects.all()] == ["attempt 2"]


def test_only_an_admin_or_its_owner_cancels_a_job(project, editor, viewer, client_of):
    job = queueing.start_job(KIND, project, editor)
    assert client_of(viewer).post(job.get_absolute_url() + "cancel/").status_code == 403
    page = client_of(editor).post(job.get_absolute_url() + "cancel/", follow=True)
    assert "The job was cancelled." in page.text


def meet_an_outage(job, progress):
    if connection.vendor == "postgresql":
        connection.cursor().execute("SELECT pg_terminate_backend(pg_backend_pid())")
    busy = sqlite3.OperationalError("database is locked")
    busy.sqlite_errorcode = sqlite3.SQLITE_BUSY
    try:
        raise busy
    except sqlite3.Error as error:
        raise OperationalError(*error.args) from error


def test_a_job_outlasts_an_outage_but_not_an_endless_one(project):
    job = runner.run(claimed(project), meet_an_outage)
    assert (job.state, job.error, job.ended_at) == ("queued", "", None)
    Job.objects.update(attempt=runner.MAX_ATTEMPTS)
    job = runner.run(runner.claim(job.pk), meet_an_outage)
    assert job.state == "failed"
    assert "out of reach" in job.error


def test_wrong_sql_is_no_outage(project):
    job = runner.run(claimed(project), lambda *_: connection.cursor().execute("SELECT nothing"))
    assert job.state == "failed"


def test_a_job_that_someone_waits_for_goes_first(project):
    task, part, asked = (
        queueing.start_job(queueing.JobKind(name, housekeeping=name != "asked"), project, None)
        for name in ("housekeeping", "part", "asked")
    )
    Job.objects.filter(pk=part.pk).update(parent=asked)
    queueing.start_job(KIND, project, None, delay=timedelta(hours=1))
    assert runner.claim_next("long") is None
    assert [runner.claim_next("short") for _ in range(4)] == [asked, task, part, None]


def test_a_job_that_cannot_start_says_why(project, admin_client, monkeypatch):
    job = queueing.start_job(KIND, project, None)
    Job.objects.update(due_at=timezone.now() - timedelta(minutes=1))
    assert "No worker is running" in admin_client.get(job.get_absolute_url()).text
    workers.beat(job.queue)
    assert "No worker is running" not in admin_client.get(job.get_absolute_url()).text
    monkeypatch.setattr(workers, "LEAST_FREE_BYTES", 2**80)
    assert "The disk is full" in admin_client.get(job.get_absolute_url()).text


def test_housekeeping_waits_for_room_on_the_disk(project):
    def handler(job, progress):
        raise OSError(errno.ENOSPC, "No space left on device")

    job = runner.claim(
        queueing.start_job(queueing.JobKind("housekeeping", housekeeping=True), project, None).pk
    )
    assert runner.run(job, handler).state == "queued"


def test_a_jobs_row_names_its_file_and_outlives_its_result(project, admin, admin_client):
    make_version(project)
    content = io.BytesIO("text,label\n球队在主场赢得冠军,体育\n股市今天大幅上涨,财经".encode())
    job = start_evaluation(project.first_field, admin, "周报.csv", content)
    run_jobs()
    assert "周报.csv · Version 1" in admin_client.get(reverse("jobs", args=[project.slug])).text
    assert admin_client.get(job.get_absolute_url()).status_code == 302
    project.first_field.evaluations.all().delete()
    assert "has been deleted since" in admin_client.get(job.get_absolute_url()).text
