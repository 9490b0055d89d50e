"""A real WordPress of 10,000 posts: nbweb's time beside that of a client which stores nothing.

python -m benchmarks.wordpress [POSTS]
"""

import os
import random
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import psutil
import urllib3

from benchmarks.harness.corpora import read_rows
from benchmarks.harness.deployment import Deployment
from benchmarks.harness.servers import servers, until
from tests.support.wordpress import WordPress, running_wordpress

TAGS = 2000
WRITES = 50
SUMMARY = "id,status,modified_gmt,content.protected,categories,tags"
WHOLE = f"{SUMMARY},date_gmt,link,guid.raw,author,title.raw,content.raw"


def fill(wp: WordPress, count: int) -> None:
    """Sogou's articles as paragraph blocks, each with its section and three tags at random."""
    wp.empty()
    rng = random.Random(0)
    rows = rng.sample(read_rows("sogou_news", "train"), count)
    categories = {name: wp.term(name) for name in sorted({row["label"] for row in rows})}
    tags = [wp.term(f"tag {number}", "post_tag") for number in range(TAGS)]
    block = "<!-- wp:paragraph --><p>{}</p><!-- /wp:paragraph -->\n"
    wp.fill(
        [
            (
                row["text"].strip()[:20],
                "".join(map(block.format, row["text"].split("\n"))),
                [categories[row["label"]], *rng.sample(tags, 3)],
            )
            for row in rows
        ]
    )


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def bare(wp: WordPress, query: str, body: Any = None) -> None:
    headers = urllib3.make_headers(basic_auth=f"editor:{wp.passwords['editor']}")
    url = f"{wp.url}/?rest_route=/wp/v2/{query}"
    reply = urllib3.request("POST" if body else "GET", url, headers=headers, json=body, timeout=60)
    assert reply.status == 200


def bare_reading(wp: WordPress, count: int, fields: str) -> None:
    for route, total, names in (("tags", TAGS, "id,name"), ("posts", count, fields)):
        for offset in range(0, total, 100):
            order = f"orderby=id&order=asc&per_page=100&offset={offset}"
            bare(wp, f"{route}&context=edit&{order}&_fields={names}")


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 10_000
    with running_wordpress() as wp, servers() as running:
        fill(wp, count)
        site = Deployment(running, spread=False)
        site.variables["NBWEB_ALLOWED_NETWORKS"] = "127.0.0.1"
        site.add_web()
        # No training, which would take the cores from WordPress.
        worker = site.add_worker("--queue", "network")
        until(lambda: site.sql("SELECT 1 FROM classifier_workerbeat"))
        login = {"url": wp.url, "username": "editor", "password": wp.passwords["editor"]}
        path = "/projects/news/wordpress"

        def wait_for(condition: str) -> None:
            newest = "SELECT * FROM classifier_wordpresssite ORDER BY id DESC LIMIT 1"
            until(lambda: site.sql(f"SELECT 1 FROM ({newest}) WHERE {condition}"), seconds=900)

        def archive() -> None:
            site.call("POST", path, json=login)
            wait_for("has_archive")

        def scan() -> None:
            site.call("POST", f"{path}/check")
            wait_for("scan_route <> ''")
            wait_for("scan_route = ''")

        def wait_for_writes(writes: int) -> None:
            written = "SELECT count(*) FROM classifier_wordpresswrite WHERE state = 'written'"
            until(lambda: site.sql(written)[0][0] == writes, seconds=900)

        theirs = [p for p in psutil.Process().children() if p.name() in ("php", "mariadbd")]
        # On a busy host, the worker's low priority would count as its slowness.
        lowest = max(process.nice() for process in worker.family())
        for process in [*theirs, psutil.Process()]:
            for thread in process.threads():
                os.setpriority(os.PRIO_PROCESS, thread.id, lowest)

        def row(title: str, own: Callable[[], Any], ours: Callable[[], Any]) -> None:
            before, start = seconds(own), (cpu_seconds(theirs), cpu_seconds(worker.family()))
            taken = seconds(ours)
            cpu = cpu_seconds(theirs) - start[0], cpu_seconds(worker.family()) - start[1]
            alone = (before + seconds(own)) / 2
            figures = (
                f"{alone:.1f} | {taken:.1f} | {taken / alone:.2f} | {cpu[0]:.1f} | {cpu[1]:.1f}"
            )
            print(f"| {title} | {figures} |", flush=True)

        site.insist("POST", "/projects", json={"name": "news"})
        print("| Work | WordPress alone, s | With nbweb, s | Ratio | Its CPU, s | Ours, s |")
        print("|---|--:|--:|--:|--:|--:|")
        row("The archive", lambda: bare_reading(wp, count, WHOLE), archive)
        assert site.call("GET", path)["documents"] == count
        row("A scan for changes", lambda: bare_reading(wp, count, SUMMARY), scan)

        documents = site.sql(f"SELECT id, outside_id FROM classifier_document LIMIT {WRITES + 9}")
        wp.term("New")
        scan()
        for pk, _ in documents[:WRITES]:
            site.call("PUT", f"/projects/news/documents/{pk}/labels", json={"labels": ["New"]})
        preview = seconds(lambda: site.call("GET", f"{path}/preview"))
        others = site.sql(
            f"SELECT outside_id FROM classifier_document LIMIT {2 * WRITES} OFFSET 250"
        )

        def bare_writing() -> None:
            for _ in range(WRITES):
                [post_id] = others.pop()
                bare(wp, f"posts/{post_id}&context=edit&_fields={WHOLE},_links")
                bare(wp, f"posts/{post_id}&context=edit&_fields={SUMMARY}", {"categories": [1]})

        def writing() -> None:
            site.call("PATCH", path, json={"writes_back": True})
            wait_for_writes(WRITES)

        row(f"Writing {WRITES} posts, each read first", bare_writing, writing)
        start = cpu_seconds(worker.family())
        time.sleep(15)
        idle = (cpu_seconds(worker.family()) - start) * 4
        print(f"\nOurs includes the idle worker's {idle:.1f} CPU s a minute.", flush=True)
        waits = []
        for number, (pk, _) in enumerate(documents[WRITES:], WRITES + 1):
            site.call("PUT", f"/projects/news/documents/{pk}/labels", json={"labels": ["New"]})
            waits.append(seconds(lambda number=number: wait_for_writes(number)))
        print(f"\nThe preview takes {preview:.2f} s, and an editor's tag {median(waits):.1f} s.")

        site.call("DELETE", path)
        site.call("POST", "/projects", json={"name": "killed"})
        site.call("POST", "/projects/killed/wordpress", json=login)
        wait_for("scan_route = 'posts' AND scan_offset > 0")
        worker.kill()
        worker.start()
        wait_for("has_archive")
        stored = site.call("GET", "/projects/killed/wordpress")["documents"]
        print(f"With the worker killed midway, {stored:,} documents arrive of {count:,}.")


if __name__ == "__main__":
    main()
