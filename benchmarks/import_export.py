"""Labelled headlines in and out, over HTTP, beside Label Studio.

python -m benchmarks.import_export [--rows 10000 100000] [--no-peer]
"""

import argparse
import csv
import io
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import label_studio
from benchmarks.harness.corpora import read_rows
from benchmarks.harness.web import Server, nbweb
from classifier.files.writers.tables import write_table

FORMATS = ("csv", "xlsx", "jsonl")
POLL_SECONDS = 0.05
WARM_UP_ROWS = 100
# Up to this many, a run is so short that one slow moment decides it, so the best of three counts.
FEW_ROWS = 10_000
Rows = list[tuple[str, str]]


class Cost(NamedTuple):
    seconds: float
    cpu: float


Costs = dict[tuple[str, str], Cost]


def headlines(count: int) -> Rows:
    """There are just under 20,000 distinct ones. Past those, a number makes each one new."""
    rows = read_rows("thucnews_titles", "train") + read_rows("thucnews_titles", "test")
    pairs = list({row["text"].strip(): row["label"] for row in rows}.items())
    rounds = range(count // len(pairs) + 1)
    return [(f"{text} {n}" if n else text, label) for n in rounds for text, label in pairs][:count]


@contextmanager
def timed(costs: Costs, server: Server, *key: str) -> Iterator[None]:
    cpu, start = server.cpu_seconds(), time.perf_counter()
    yield
    costs[key[0], key[1]] = Cost(time.perf_counter() - start, server.cpu_seconds() - cpu)


def wait_for_job(server: Server, path: str) -> str:
    """Poll as the job's page does, but more often, and return where the job leads."""
    while True:
        reply = server.request("GET", path, HX_Request="true")
        if location := reply.headers["HX-Redirect"]:
            return location
        if b"<progress" not in reply.body:
            raise RuntimeError(reply.body.decode())
        time.sleep(POLL_SECONDS)


def wait_until_idle(server: Server) -> None:
    """Other jobs follow an import. They must not run into the next measurement."""
    with closing(sqlite3.connect(server.folder / "nbweb.sqlite3")) as database:
        busy = "SELECT 1 FROM classifier_job WHERE state IN ('queued', 'running')"
        while database.execute(busy).fetchall():
            time.sleep(0.5)


def count_rows(content: bytes) -> int:
    return sum(1 for _ in csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def time_nbweb(server: Server, rows: Rows) -> Costs:
    costs: Costs = {}
    for suffix in FORMATS:
        path = Path(server.folder, f"headlines.{suffix}")
        write_table(path, ["text", "label"], rows)
        with timed(costs, server, "Import", suffix):
            preview = server.submit("/upload/", files=path)
            server.request("GET", preview)
            imported = wait_for_job(server, server.submit(preview, confirm=""))
        training = server.request("GET", imported).headers["Location"]
        server.submit(f"{training}cancel/")
        wait_until_idle(server)
        export = f"{preview.partition('/datasets/')[0]}/export/"
        with timed(costs, server, "Export", suffix):
            page = wait_for_job(server, server.submit(export, format=suffix))
            content = server.request("GET", f"{page}file/").body
        assert suffix != "csv" or count_rows(content) == len(rows)
    return costs


def time_label_studio(server: Server, rows: Rows) -> Costs:
    costs: Costs = {}
    project = label_studio.create_project(server, sorted({label for _, label in rows}))
    with timed(costs, server, "Import", ""):
        count = label_studio.import_tasks(server, project, rows)
    with timed(costs, server, "Export", ""):
        content = label_studio.export_csv(server, project)
    assert count == count_rows(content) == len(rows)
    return costs


def best(runs: Sequence[Costs]) -> Costs:
    return {key: min(run[key] for run in runs) for key in runs[0]}


def report(count: int, ours: Costs, theirs: Costs) -> None:
    for (task, suffix), cost in sorted(ours.items(), key=lambda item: item[0][0] == "Export"):
        cells = [f"{count:,}", f"{task}, {suffix}", f"{cost.seconds:.2f} ({cost.cpu:.2f})"]
        if peer := theirs.get((task, "")):
            cells.append(f"{peer.seconds:.1f} ({peer.cpu:.1f})")
            cells.append(f"{peer.seconds / cost.seconds:.1f}× ({peer.cpu / cost.cpu:.1f}×)")
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    print("| Rows | Task | nbweb, s (CPU s) | Label Studio, s (CPU s) | Faster by |")
    print("|--:|---|--:|--:|--:|")
    with ExitStack() as stack:
        peer = None if options.no_peer else stack.enter_context(label_studio.label_studio())
        server = stack.enter_context(nbweb())
        for count in [WARM_UP_ROWS, *options.rows]:
            rows = headlines(count)
            runs = [
                (time_nbweb(server, rows), time_label_studio(peer, rows) if peer else {})
                for _ in range(3 if WARM_UP_ROWS < count <= FEW_ROWS else 1)
            ]
            if count != WARM_UP_ROWS:
                report(count, *map(best, zip(*runs, strict=True)))


if __name__ == "__main__":
    main()
