"""Jobs, backups and large projects in a running deployment.

    python -m benchmarks.production [--spread] (waiting | workers | growth | desk | fields) [SIZE]

With --spread it starts PostgreSQL, Redis and S3, and no two processes share a folder.
waiting: how soon a job starts, also while every long thread is busy.
workers: a large evaluation and re-classification by one worker and by two. It needs idle cores.
growth:  import, train, back up and restore sogou_news, and SIZE (10) times as much.
desk:    the next document and a saved tag, among SIZE (1,000,000) headlines.
fields:  CPU time with three fields beside one, on SIZE (20,000) headlines and a tenth as many
         whole articles.
"""

import argparse
import itertools
import json
import os
import random
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from benchmarks.faults import OPEN_JOBS
from benchmarks.harness.corpora import read_rows
from benchmarks.harness.deployment import NBWEB, Deployment
from benchmarks.harness.fields import (
    LAYOUTS,
    Story,
    article_stories,
    headline_stories,
    write_stories,
)
from benchmarks.harness.newsroom import PROJECT
from benchmarks.harness.servers import Program, servers, until
from benchmarks.scale import headlines


def written(site: Deployment, rows: Iterable[tuple[str, str]]) -> Path:
    path = site.servers.folder() / "rows.jsonl"
    with path.open("w", encoding="utf-8") as file:
        for text, label in rows:
            print(json.dumps({"text": text, "label": label}, ensure_ascii=False), file=file)
    return path


def with_a_version(site: Deployment, count: int, trainings: int = 1) -> None:
    """A project of `count` headlines, of which 5,000 are tagged."""
    rows = ((text, label * (n < 5000)) for n, (text, label) in enumerate(headlines(count)))
    site.command("import", "news", written(site, rows))
    for seed in range(trainings):
        site.command("train", "news", "--seed", seed)
    site.add_web()


def settle(site: Deployment, which: str = "TRUE") -> None:
    """It asks seldom, since each question takes a core from the workers."""
    until(lambda: time.sleep(1) or not site.sql(f"{OPEN_JOBS} AND {which}"), seconds=3600)


def job_seconds(site: Deployment, kind: str, start: Callable[[], object]) -> float:
    """From the first job of this kind that `start` leads to, to the end of the last."""
    ((before,),) = site.sql("SELECT max(id) FROM classifier_job")
    start()
    which = f"id > {before} AND kind = '{kind}'"
    settle(site, which)
    rows = site.sql(f"SELECT state, created_at, ended_at FROM classifier_job WHERE {which}")
    assert {state for state, *_ in rows} == {"done"}
    moments = [datetime.fromisoformat(str(moment)) for _, *both in rows for moment in both]
    return (max(moments) - min(moments)).total_seconds()


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def waiting(site: Deployment, size: int = 100_000) -> None:
    with_a_version(site, 5000)
    large = written(site, headlines(size))
    for slug in ("first", "second"):
        site.command("import", slug, large)
    site.add_worker()
    site.wait_until_ready()
    print("| An import of 100 rows | Starts after, ms | Done after, ms |\n|---|--:|--:|")
    for state, busy in [("Idle", ()), ("Two trainings running", ("first", "second"))]:
        settle(site)
        long_jobs = [site.call("POST", f"/projects/{s}/versions", json={})["job"] for s in busy]
        for job in long_jobs:
            site.job(job, "running")
        times = []
        for _ in range(7):
            content = written(site, headlines(100, random.randrange(2**30))).read_bytes()
            job = site.upload("news", "rows.jsonl", content)
            begun = seconds(lambda job=job: site.job(job, "running"))
            times.append((begun, begun + seconds(lambda job=job: site.job(job))))
        assert all(site.call("GET", f"/jobs/{job}")["state"] == "running" for job in long_jobs)
        begun, done = (statistics.median(column) * 1000 for column in zip(*times, strict=True))
        print(f"| {state} | {begun:.0f} | {done:.0f} |")


def workers(site: Deployment, size: int = 400_000) -> None:
    with_a_version(site, size, trainings=2)
    test_file = ("test.jsonl", written(site, headlines(size, 1)).read_bytes())

    def evaluate() -> None:
        site.call("POST", f"{PROJECT}/evaluations", fields={"file": test_file})

    def promote() -> None:
        other = 3 - site.call("GET", PROJECT)["live"]
        site.call("POST", f"{PROJECT}/versions/{other}/promote", json={"pin": True})

    times: dict[Any, list[float]] = {("evaluate", evaluate): [], ("score", promote): []}
    for core in psutil.Process().cpu_affinity()[:2]:
        site.add_worker("--threads", 1).process.cpu_affinity([core])
        site.wait_until_ready()
        for work, column in times.items():
            # The first run also waits for the new worker to load the model.
            column.append(min(settle(site) or job_seconds(site, *work) for _ in range(3)))
    print(f"| {size:,} headlines | One worker, s | Two, s | Faster by |\n|---|--:|--:|--:|")
    for name, (one, two) in zip(("Evaluation", "Re-classification"), times.values(), strict=True):
        print(f"| {name} | {one:.1f} | {two:.1f} | {one / two:.2f}× |")


def usage(site: Deployment, *arguments: Any) -> tuple[float, float]:
    """A command's CPU seconds and peak megabytes."""
    command = [*NBWEB, *map(str, arguments)]
    quiet = site.environment("command") | {"TQDM_DISABLE": "1"}
    process = subprocess.Popen(command, env=quiet, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def cost(site: Deployment, *arguments: Any) -> str:
    return "{:.1f} s, {:,.0f} MB".format(*usage(site, *arguments))


def growth(site: Deployment, size: int = 10) -> None:
    """Each article is made of sentences drawn from its label's, so none is a repeat."""
    rng, real, sentences = random.Random(0), read_rows("sogou_news", "train"), {}
    for row in real:
        sentences.setdefault(row["label"], []).extend(row["text"].split("。"))
    print("| Articles | Import | Train | Back up | Restore | Backup, MB |\n|--:|" + "--:|" * 5)
    for times in (1, size):
        shapes = [(row["label"], row["text"].count("。") + 1) for row in real] * times
        rows = (("。".join(rng.choices(sentences[one], k=k)), one) for one, k in shapes)
        here, backup = Deployment(site.servers, spread=site.spread), site.home / "backup.zip"
        cells = [cost(here, "import", "news", written(here, rows)), cost(here, "train", "news")]
        cells += [cost(here, "backup", backup)]
        there = Deployment(site.servers, spread=site.spread)
        cells += [cost(there, "restore", backup, "--replace")]
        asked = ("classify", "news", written(here, [(row["text"], "") for row in real[:1]]))
        assert here.command(*asked) == there.command(*asked)
        print(f"| {len(shapes):,} | {' | '.join(cells)} | {backup.stat().st_size / 2**20:.0f} |")


def desk(site: Deployment, size: int = 1_000_000) -> None:
    with_a_version(site, size)
    worker = site.add_worker()
    site.wait_until_ready()
    settle(site, "kind IN ('score', 'rank')")
    worker.kill()
    label, web = next(headlines(1))[1], site.webs[0].process
    print(f"| Queue, {size:,} headlines | Next and save, ms | Web CPU, ms |\n|---|--:|--:|")
    for query in ("", "queue=newest", "queue=search&q=中国", f"queue=label&label={label}"):

        def tag(query: str = query) -> None:
            document = site.call("POST", f"{PROJECT}/next?{query}")
            site.call(
                "PUT", f"{PROJECT}/documents/{document['id']}/labels", json={"labels": [label]}
            )

        tag()
        before = sum(web.cpu_times()[:2])
        median = statistics.median(seconds(tag) for _ in range(20))
        cpu = (sum(web.cpu_times()[:2]) - before) / 20
        print(f"| {query or 'default'} | {median * 1000:.0f} | {cpu * 1000:.0f} |", flush=True)


def fields(site: Deployment, size: int = 20_000) -> None:
    print("| Task | One field, CPU s | Three of labels | Two, and keywords |\n|---|--:|--:|--:|")
    for name, stories in [
        ("headlines", headline_stories(2 * size)),
        ("articles", article_stories(2 * size // 10)),
    ]:
        print(f"| {len(stories) // 2:,} {name} | | | |")
        here = Deployment(site.servers, spread=site.spread)
        _compare_fields(here, stories[: len(stories) // 2], stories[len(stories) // 2 :])
        for program in here.webs + here.workers:
            program.kill()


def _compare_fields(site: Deployment, known: list[Story], arriving: list[Story]) -> None:
    tagged = write_stories(site.home / "tagged.csv", known)
    new = write_stories(site.home / "new.csv", arriving, tagged=False)

    def compare(task: str, seconds_of: Callable[[str], float], rounds: int = 1) -> None:
        runs = [[seconds_of(slug) for slug in LAYOUTS] for _ in range(rounds)]
        one, *others = map(statistics.median, zip(*runs, strict=True))
        print(f"| {task} | {one:.3g} |", *(f"{three / one:.1f}× |" for three in others), flush=True)

    imports = Counter[str]()

    def importing(slug: str) -> float:
        """Each round into a new project. The other tasks use the first."""
        name = f"{slug}-{imports[slug]}" if imports[slug] else slug
        imports[slug] += 1
        return usage(site, "import", name, tagged, *(f"--field={one}" for one in LAYOUTS[slug]))[0]

    def spent(program: Program, work: Callable[[], object]) -> float:
        processes = program.family()
        before = sum(sum(process.cpu_times()[:2]) for process in processes)
        work()
        return sum(sum(process.cpu_times()[:2]) for process in processes) - before

    def calling(size: int, slug: str) -> float:
        """The system counts CPU time in ticks of 10 ms, so the calls go on for a second."""
        calls = itertools.count()

        def work() -> None:
            end = time.monotonic() + 1
            while time.monotonic() < end:
                start = next(calls)
                texts = [arriving[(start + n) % len(arriving)][0] for n in range(size)]
                site.call("POST", f"/projects/{slug}/classify", json={"texts": texts})

        return spent(site.webs[0], work) / next(calls)

    def scoring(slug: str) -> float:
        return spent(site.workers[0], lambda: (site.command("import", slug, new), settle(site)))

    compare("Import", importing, 3)
    compare("Train", lambda slug: usage(site, "train", slug)[0])
    compare("Classify a file", lambda slug: usage(site, "classify", slug, new, "--json")[0], 3)
    compare("Export", lambda slug: usage(site, "export", slug, site.home / "out.csv")[0], 3)
    site.add_web()
    site.add_worker()
    site.wait_until_ready()
    settle(site)
    compare("API, one text", partial(calling, 1), rounds=5)
    compare("API, 1,000 texts", partial(calling, 1000), rounds=5)
    compare("Score and queue arrivals", scoring)


def main() -> None:
    benchmarks = {one.__name__: one for one in (waiting, workers, growth, desk, fields)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--spread", action="store_true")
    parser.add_argument("name", choices=benchmarks)
    parser.add_argument("size", type=int, nargs="*")
    asked = parser.parse_args()
    with servers() as started:
        benchmarks[asked.name](Deployment(started, spread=asked.spread), *asked.size)


if __name__ == "__main__":
    main()
