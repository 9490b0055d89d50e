"""Readiness, logs, the proxy and scratch files."""

import errno
import logging
import os
import subprocess
import sys
from ipaddress import ip_network

import pytest
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import IntegrityError
from django.test import Client

from classifier.errors import UserError
from classifier.jobs import queueing, runner, workers
from classifier.logs import PrivateFormatter
from classifier.models import Job, Label, SignInAttempt
from classifier.operations import readiness
from classifier.operations.backup import write_backup
from classifier.operations.restore import restore
from tests.support.processes import environment

SECRET = "未发表的独家稿件"


@pytest.fixture
def log(caplog):
    caplog.handler.setFormatter(PrivateFormatter())
    return caplog


def failing_checks(client):
    response = client.get("/readyz")
    failing = {name for name, passed in response.json()["checks"].items() if not passed}
    assert response.status_code == (503 if failing else 200)
    return failing


def test_ready_needs_storage_and_a_worker_on_each_queue(admin, client, monkeypatch, settings):
    monkeypatch.setattr(readiness, "FRESH_SECONDS", 0)
    assert failing_checks(client) == {"short_worker", "long_worker", "network_worker"}
    workers.beat("long")
    settings.MEDIA_ROOT = __file__
    assert failing_checks(client) == {"short_worker", "network_worker", "storage"}


def test_restore_refuses_while_a_worker_lives(project, tmp_path):
    write_backup(tmp_path / "backup.zip")
    workers.beat("short")
    with pytest.raises(UserError, match="A worker is running"):
        restore(tmp_path / "backup.zip", replace=True, progress=lambda share: None)


def test_a_killed_process_loses_its_job_and_its_scratch_files_at_once(project):
    job = queueing.start_job(queueing.JobKind("example"), project, None)
    code = f"""import django; django.setup()
from classifier.jobs import runner, workers
runner.claim({job.pk}); workers.beat("short")
(workers.own_folder() / "draft").touch()
print(flush=True); input()"""
    variables = environment(DJANGO_SETTINGS_MODULE="nbweb.settings")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], env=variables, **pipes) as process:
        process.stdout.readline()
        workers.clear_up()
        job.refresh_from_db()
        draft = workers.own_folder().parent / job.holder / "draft"
        assert (job.state, draft.exists(), workers.served_queues()) == ("running", True, {"short"})
        process.kill()
    assert not workers.served_queues()
    workers.clear_up()
    assert Job.objects.get(pk=job.pk).state == "queued"
    assert not list(draft.parent.parent.glob(f"{job.holder}*"))


def test_old_stray_scratch_files_go(settings):
    old, new = (settings.FILE_UPLOAD_TEMP_DIR / name for name in ("old.upload", "new.upload"))
    for path in (old, new):
        path.touch()
    for path in (old, workers.own_folder()):
        os.utime(path, (0, 0))
    workers.remove_strays()
    assert [path.exists() for path in (old, new, workers.own_folder())] == [False, True, True]


def test_half_a_file_is_not_kept():
    class Breaking(File):
        def chunks(self):
            yield b"half"
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        default_storage.save("half", Breaking(None))
    assert not default_storage.exists("half")


def test_a_failed_job_logs_where_but_not_what(project, log):
    def handler(job, progress):
        try:
            Label.objects.bulk_create(
                Label(field=project.first_field, key=SECRET) for _ in range(2)
            )
        except IntegrityError as error:
            raise KeyError(SECRET) from error

    runner.run(
        runner.claim(queueing.start_job(queueing.JobKind("example"), project, None).pk), handler
    )
    assert all(word in log.text for word in ("IntegrityError", "KeyError", "in handler"))
    assert SECRET not in log.text


@pytest.mark.parametrize(
    ("route", "view"),
    [("welcome", "accounts.sign_in.find_link"), ("atom", "integrations.atom.get_object_or_404")],
)
def test_a_failed_page_logs_its_route_not_its_path(admin, log, monkeypatch, route, view):
    def fail(*arguments, **options):
        raise ValueError(SECRET)

    monkeypatch.setattr(f"classifier.views.{view}", fail)
    response = Client(raise_request_exception=False).get(f"/{route}/hush-hush/")
    assert response.status_code == 500
    assert f"500 for /{route}/<" in log.text
    assert "hush-hush" not in log.text
    assert SECRET not in log.text


def test_other_libraries_log_no_values(log):
    address = "redis://:hush-hush@broker:6379/0"
    logging.getLogger("celery").error("Cannot connect to %s: %s.", address, OSError(111, address))
    logging.getLogger("trafilatura").error(f"discarding {SECRET}")
    logging.getLogger("classifier.example").error("Fetching %s", address)
    assert "Cannot connect to [hidden]: " in log.text
    assert "hush-hush" not in log.text
    assert SECRET not in log.text


@pytest.mark.parametrize(
    ("peer", "forwarded", "client_address"),
    [
        ("10.0.0.2", "203.0.113.9", "203.0.113.9"),
        ("10.0.0.2", "198.51.100.1, 203.0.113.9, 10.0.0.3", "203.0.113.9"),
        ("::ffff:10.0.0.2", "203.0.113.9", "203.0.113.9"),
        ("203.0.113.9", "198.51.100.1", "203.0.113.9"),
    ],
)
def test_the_sign_in_limit_sees_the_client(admin, settings, peer, forwarded, client_address):
    settings.TRUSTED_PROXIES = [ip_network("10.0.0.0/24")]
    client = Client(REMOTE_ADDR=peer, headers={"X-Forwarded-For": forwarded})
    client.post("/sign-in/", {"username": "admin", "password": "wrong"})
    assert SignInAttempt.objects.get().address == client_address


def test_only_the_proxy_can_say_that_it_is_https(admin, settings):
    settings.TRUSTED_PROXIES, settings.SECURE_SSL_REDIRECT = [ip_network("10.0.0.2")], True
    for peer, status in [("10.0.0.2", 200), ("10.0.0.3", 301)]:
        client = Client(REMOTE_ADDR=peer, headers={"X-Forwarded-Proto": "https"})
        assert client.get("/sign-in/").status_code == status
        assert client.get("/healthz").status_code == 200
