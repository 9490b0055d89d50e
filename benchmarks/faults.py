"""Kill nbweb's processes and its servers under load, and check that nothing is lost.

    python -m benchmarks.faults [--spread] [--kills N] [--seed N]

By default it runs on SQLite and the embedded broker. With --spread, two web processes and two
workers share PostgreSQL, Redis and S3, but no folder. The seed fixes the faults and the delays
before them; what is running at that instant is up to the machine. SIGTERM skips to the checks.
"""

import argparse
import random
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import takewhile

import psutil

from benchmarks.harness.deployment import Deployment
from benchmarks.harness.newsroom import MARK, PROJECT, Newsroom, repeating
from benchmarks.harness.servers import KEYS, servers, until

ACTIVITIES = ("import", "tagging", "training", "promotion")
KILLS = ("web", "worker", "both", "worker's children", "worker's parent")
OUTAGES = ("postgres", "redis")
OPEN_JOBS = "SELECT id FROM classifier_job WHERE state IN ('queued', 'running')"


@dataclass
class Tally:
    faults: Counter[str] = field(default_factory=Counter)
    # From each restart until every job that was open then had ended.
    recoveries: list[float] = field(default_factory=list)
    figures: dict[str, int] = field(default_factory=dict)


def plan(kills: int, spread: bool, rng: random.Random) -> list[tuple[str, str]]:
    """Pairs of an activity and a fault. Restarts of the servers come on top of the kills."""
    faults = [KILLS[number % len(KILLS)] for number in range(kills)]
    faults += OUTAGES * (kills // 10 if spread else 0)
    rng.shuffle(faults)
    return [(ACTIVITIES[number % len(ACTIVITIES)], fault) for number, fault in enumerate(faults)]


def run(
    steps: Iterable[tuple[str, str]], *, spread: bool, seed: int, rows: int, copies: int
) -> Tally:
    """Raises AssertionError if something was lost, doubled or left undone."""
    rng, tally = random.Random(seed), Tally()
    with servers() as started:
        site = Deployment(started, spread=spread)
        for _ in range(copies):
            site.add_web()
            site.add_worker()
        try:
            site.wait_until_ready()
            newsroom = Newsroom(site, seed, rows)
            newsroom.open()
            restarts = []
            with repeating(newsroom.tag, 0.2):
                for activity, fault in steps:
                    restarts.append(_strike_during(newsroom, activity, fault, rng))
                    tally.faults[fault] += 1
                    print(f"{len(restarts)}: {fault}, during {activity}", file=sys.stderr)
            tally.recoveries = [_recovery(site, *restart) for restart in restarts]
            tally.figures = _check_all(newsroom)
        except BaseException:
            print(site.logs()[-20_000:], file=sys.stderr)
            raise
    return tally


def _strike_during(
    newsroom: Newsroom, activity: str, fault: str, rng: random.Random
) -> tuple[datetime, list[int]]:
    """Returns the time of the restart, and the jobs that were open then."""
    site = newsroom.site
    with ExitStack() as stack:
        if activity == "promotion":
            stack.enter_context(repeating(newsroom.promote, 0.02))
        elif activity == "tagging":
            newsroom.wait_for_a_tag()
        else:
            start = newsroom.start_import if activity == "import" else newsroom.start_training
            site.job(start(), "running")
        time.sleep(rng.uniform(0, 0.3))
        _strike(site, fault, rng)
    time.sleep(rng.uniform(0, 3) if fault in OUTAGES else 0)
    restarted = datetime.now(UTC)
    for program in site.servers.programs.values():
        program.start()
    waiting = [pk for (pk,) in site.sql(OPEN_JOBS)]
    site.wait_until_ready()
    _check_live(newsroom)
    # Housekeeping is not waited for, so the next fault may hit it while it recovers.
    until(lambda: time.sleep(0.2) or not site.sql(f"{OPEN_JOBS} AND user_id IS NOT NULL"))
    return restarted, waiting


def _strike(site: Deployment, fault: str, rng: random.Random) -> None:
    web, worker = rng.choice(site.webs), rng.choice(site.workers)
    if fault in OUTAGES:
        site.servers.programs[fault].kill()
    if fault in ("web", "both"):
        web.kill()
    if fault in ("worker", "both"):
        worker.kill()
    if fault == "worker's parent":
        worker.process.kill()
        worker.process.wait()
    if fault == "worker's children":
        for child in until(lambda: worker.family()[1:]):
            with suppress(psutil.NoSuchProcess):
                child.kill()


def _recovery(site: Deployment, restarted: datetime, waiting: list[int]) -> float:
    among = f"id IN ({', '.join(map(str, [0, *waiting]))})"
    until(lambda: time.sleep(0.05) or not site.sql(f"{OPEN_JOBS} AND {among}"))
    ((last,),) = site.sql(f"SELECT max(ended_at) FROM classifier_job WHERE {among}")
    ended = datetime.fromisoformat(f"{last}Z") if isinstance(last, str) else last or restarted
    return max((ended - restarted).total_seconds(), 0)


def _check_live(newsroom: Newsroom) -> None:
    for _ in newsroom.site.webs:
        texts = {"texts": ["球队 比赛 冠军 教练", "股市 银行 利率 基金"]}
        answer = newsroom.site.insist("POST", f"{PROJECT}/classify", json=texts)
        assert answer["version"] in newsroom.may_be_live, "a promotion was lost"
        assert [result["labels"] for result in answer["results"]] == [["sport"], ["money"]]


def _check_all(newsroom: Newsroom) -> dict[str, int]:
    site = newsroom.site
    _check_tags(newsroom)
    _check_imports(newsroom)
    failed = site.sql("SELECT kind, error_template FROM classifier_job WHERE state = 'failed'")
    assert all("worker stopped each time" in reason for _, reason in failed), failed
    assert not site.sql("SELECT id FROM classifier_job WHERE state = 'cancelled'")
    ((trained, versions),) = site.sql(
        "SELECT (SELECT count(*) FROM classifier_job WHERE kind = 'train' AND state = 'done'),"
        " max(number) FROM classifier_version"
    )
    assert trained == versions, f"{trained} trainings made {versions} versions"
    assert site.spread or site.sql("PRAGMA integrity_check") == [("ok",)]
    # It fails if a row names a file that is not there.
    site.command("backup", site.home / "backup.zip")
    assert not [word for word in (MARK, site.token, KEYS["secretKey"]) if word in site.logs()]
    ((jobs, again),) = site.sql(
        "SELECT count(*), count(CASE WHEN attempt > 1 THEN 1 END) FROM classifier_job"
    )
    return {
        "Acknowledged tags, all there": len(newsroom.tags),
        "Imports, all whole and single": len(newsroom.imports),
        "Versions, one for each training": versions,
        "Acknowledged promotions": newsroom.promotions,
        "Jobs": jobs,
        "Jobs that were interrupted and ran again": again,
        "Jobs that failed": len(failed),
    }


def _check_tags(newsroom: Newsroom) -> None:
    stored, cursor = {}, ""
    while cursor is not None:
        query = "q=wire&limit=200" + (cursor and f"&cursor={cursor}")
        page = newsroom.site.call("GET", f"{PROJECT}/documents?{query}")
        stored |= {document["id"]: document["labels"] for document in page["items"]}
        cursor = page["next"]
    assert newsroom.sent <= stored.keys(), "an acknowledged document was lost"
    lost = {pk: label for pk, label in newsroom.tags.items() if stored[pk] != [label]}
    assert newsroom.tags and not lost, f"acknowledged tags were lost: {lost}"


def _check_imports(newsroom: Newsroom) -> None:
    rows = newsroom.site.sql(
        "SELECT substr(text, 1, 8), count(*), count(DISTINCT text), count(label_id)"
        " FROM classifier_document LEFT JOIN classifier_tag ON document_id = classifier_document.id"
        " WHERE substr(text, 1, 4) = 'file' GROUP BY 1"
    )
    stored = {name: counts for name, *counts in rows}
    for name, job_id in newsroom.imports.items():
        is_done = newsroom.site.job(job_id)["state"] == "done"
        assert stored.get(name) == ([newsroom.rows] * 3 if is_done else None), (name, stored)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--spread", action="store_true")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    enough = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: enough.set())
    planned = plan(asked.kills, asked.spread, random.Random(asked.seed))
    steps = takewhile(lambda _: not enough.is_set(), planned)
    tally = run(steps, spread=asked.spread, seed=asked.seed, rows=1000, copies=1 + asked.spread)
    print("| | |\n|---|--:|")
    for name, figure in (
        {f"Killed: {k}": n for k, n in tally.faults.items()} | tally.figures
    ).items():
        print(f"| {name} | {figure:,} |")
    ordered = sorted(tally.recoveries)
    print(f"| Restart to every job ended, median | {ordered[len(ordered) // 2]:.1f} s |")
    print(f"| Restart to every job ended, longest | {ordered[-1]:.1f} s |")
    if ordered[-1] > 60:
        sys.exit("A job took more than a minute to end.")


if __name__ == "__main__":
    main()
