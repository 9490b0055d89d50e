"""Scoring a large project with one worker and with two, each held to one core.

python -m benchmarks.workers [DOCUMENTS]

It works in a new temporary data folder. To measure PostgreSQL, set NBWEB_DATABASE_URL to a
database that may be filled. It needs two idle cores, and Linux or Windows.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import psutil

from benchmarks.editors import MANAGE
from benchmarks.scale import build_project, start_django


@contextmanager
def worker(core: int) -> Iterator[None]:
    process = psutil.Popen([*MANAGE, "worker", "--threads", "1"])
    process.cpu_affinity([core])
    try:
        yield
    finally:
        process.terminate()
        process.wait()


def seconds_to_score(project) -> float:
    from classifier.models import Job, Prediction
    from classifier.services.jobs import start_job
    from classifier.services.scoring import SCORE

    Prediction.objects.filter(document__project=project).update(version_number=0)
    start, job = time.perf_counter(), start_job(SCORE, project, None)
    while job.is_open:
        time.sleep(0.05)
        job.refresh_from_db()
    assert job.state == Job.State.DONE, job.error
    return time.perf_counter() - start


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, ExitStack() as stack:
        start_django(folder)
        from django.core.management import call_command
        from django.db import connection

        project = build_project(count, untagged_share=0.9)[0]
        call_command("train", project.slug, stdout=sys.stderr)
        times = []
        for core in psutil.Process().cpu_affinity()[:2]:
            stack.enter_context(worker(core))
            # The first runs wait for the new worker to start and load the model.
            times.append(min(seconds_to_score(project) for _ in range(4)))
        print(
            "| Database | Headlines | One worker, s | Two, s | Faster by |\n|---|--:|--:|--:|--:|"
        )
        print(
            f"| {connection.display_name} | {count:,} | {times[0]:.1f} | {times[1]:.1f} |", end=""
        )
        print(f" {times[0] / times[1]:.2f}× |")


if __name__ == "__main__":
    main()
