"""`classify` over HTTP, token check included: beside Annif and fastText, and under load.

python -m benchmarks.api [one] [thousand] [load] [memory]

Annif 1.5 is installed apart, and NBWEB_ANNIF names its command:

    python -m venv ../annif && ../annif/bin/pip install "annif==1.5.*"
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from benchmarks.harness.corpora import corpus_path, read_corpus, read_rows
from benchmarks.harness.editors import manage
from benchmarks.harness.peers import FastText
from benchmarks.harness.web import Server, free_port, medians, nbweb, serving
from benchmarks.import_export import wait_until_idle

ENGLISH, CHINESE = "ag_news_7600", "thucnews_titles"
CLIENTS, LOAD_SECONDS, PROJECTS = 16, 15, 100
ANNIF_PROJECT = "[news]\nname=news\nlanguage=en\nbackend=svc\nanalyzer=simple\nvocab=news\n"
COPY_PROJECTS = """
from classifier import storage
from classifier.projects.lifecycle import create_project
source = Project.objects.get(slug="{slug}").first_field.live
for number in range({count}):
    field = create_project(f"copy-{{number}}", None).first_field
    labels = [field.labels.create(name=pk, key=pk).pk for pk in source.label_ids]
    file = storage.store(field.project, source.file.open())
    field.live = field.versions.create(number=1, file=file, label_ids=labels)
    field.save()
"""


def client(server: Server, kind: str = "application/json") -> Callable[[str, bytes], Any]:
    """Keeps its connection open, as a publishing system would."""
    connection, headers = HTTPConnection("127.0.0.1", server.port), {"Content-Type": kind}

    def post(path: str, body: bytes) -> Any:
        connection.request("POST", path, body, server.headers | headers)
        response = connection.getresponse()
        content = response.read()
        if response.status != 200:
            raise RuntimeError(f"{response.status} {content[:200]!r}")
        return json.loads(content)

    return post


def classifier(server: Server, slug: str) -> Callable[[list[str]], Any]:
    post, path = client(server), f"/api/v1/projects/{slug}/classify"
    return lambda texts: post(path, json.dumps({"texts": texts}).encode())


@contextmanager
def annif() -> Iterator[Server]:
    program = shutil.which(os.environ.get("NBWEB_ANNIF", "annif")) or sys.exit(__doc__)
    rows = read_rows(ENGLISH, "train")
    uris = {row["label"]: f"<urn:news:{row['label']}>" for row in rows}
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        (folder / "projects.cfg").write_text(ANNIF_PROJECT)
        (folder / "labels.tsv").write_text("".join(f"{uris[one]}\t{one}\n" for one in uris))
        lines = (f"{row['title']} {row['text']}\t{uris[row['label']]}\n" for row in rows)
        (folder / "train.tsv").write_text("".join(lines), encoding="utf-8")
        # An empty sentence model, or it would download one. A headline is one sentence anyway.
        (sentences := folder / "tokenizers/punkt_tab/english").mkdir(parents=True)
        for part in (
            "abbrev_types.txt",
            "collocations.tab",
            "ortho_context.tab",
            "sent_starters.txt",
        ):
            (sentences / part).touch()
        environment = {"NLTK_DATA": name, "PYTHONPATH": ""}
        for step in ("load-vocab -L en news labels.tsv", "train news train.tsv"):
            command = [program, *step.split()]
            subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True)
        command = [program, "run", "--host", "127.0.0.1", "--port", str(port)]
        with serving(command, environment, port, folder, "/v1/") as peer:
            yield peer


def one_headline(server: Server) -> None:
    headlines, ours = (
        [row["title"] for row in read_rows(ENGLISH, "test")],
        classifier(server, ENGLISH),
    )
    with annif() as peer:
        post = client(peer, "application/x-www-form-urlencoded")
        tasks = [
            lambda text: ours([text]),
            lambda text: post("/v1/projects/news/suggest", urlencode({"text": text}).encode()),
        ]
        row("One headline", "Annif's `suggest`", *medians(tasks, headlines))


def thousand_headlines(server: Server) -> None:
    english = [row["title"] for row in read_rows(ENGLISH, "train")]
    for name, texts in ((CHINESE, read_corpus(CHINESE, "test").texts), (ENGLISH, english)):
        peer = FastText().fit(*read_corpus(name, "train"))
        calls = [texts[start : start + 1000] for start in range(0, 5000, 100)]
        times = medians([classifier(server, name), peer.predict], calls)
        row(f"1,000 headlines of `{name}`", "fastText, in process", *times)


def row(task: str, peer: str, ours: float, theirs: float) -> None:
    print(f"| {task} | {ours:.2f} | {peer} | {theirs:.2f} | {theirs / ours:.1f}× |", flush=True)


def under_load(server: Server) -> None:
    """A new version is trained and goes live while the clients call."""
    texts, began = read_corpus(CHINESE, "test").texts, time.monotonic()

    def keep_calling(first: int) -> list[tuple[float, int]]:
        ask, seen, version = classifier(server, CHINESE), [], 1
        while time.monotonic() < began + LOAD_SECONDS * (1 if version == 2 else 20):
            start = time.perf_counter()
            version = ask([texts[(first + len(seen)) % len(texts)]])["version"]
            seen.append((time.perf_counter() - start, version))
        return seen

    with ThreadPoolExecutor(CLIENTS) as pool:
        running = [pool.submit(keep_calling, 500 * number) for number in range(CLIENTS)]
        server.call("POST", f"/api/v1/projects/{CHINESE}/versions")
        by_client = [future.result() for future in running]
    lasted = time.monotonic() - began
    times = sorted(seconds * 1000 for seen in by_client for seconds, _ in seen)
    versions = Counter(version for seen in by_client for _, version in seen)
    firsts = [next(seconds for seconds, version in seen if version == 2) for seen in by_client]
    print(
        f"\n{CLIENTS} clients: {len(times) / lasted:.0f} calls a second, none failed. "
        f"Median {statistics.median(times):.0f} ms, 99th percentile "
        f"{times[len(times) * 99 // 100]:.0f} ms, slowest {times[-1]:.0f} ms. Calls by version: "
        f"{dict(versions)}. Slowest first call to the new version: {max(firsts) * 1000:.0f} ms."
    )


def many_projects(server: Server) -> None:
    manage(server, "shell", "-v0", "-c", COPY_PROJECTS.format(slug=CHINESE, count=PROJECTS))
    print("\n| Projects asked | Web process, MB |\n|--:|--:|")
    for number in range(3 * PROJECTS):
        classifier(server, f"copy-{number % PROJECTS}")(["新闻"])
        if number + 1 in (1, 10, 50, PROJECTS, 3 * PROJECTS):
            print(f"| {number + 1} | {server.process.memory_info().rss / 2**20:.0f} |")


def main() -> None:
    parts = {
        "one": one_headline,
        "thousand": thousand_headlines,
        "load": under_load,
        "memory": many_projects,
    }
    with nbweb() as server:
        server.headers["Authorization"] = f"Bearer {manage(server, 'token', 'admin').strip()}"
        for name in (ENGLISH, CHINESE):
            manage(server, "import", name, corpus_path(name, "train"))
            manage(server, "train", name)
        wait_until_idle(server)
        print("| Task | nbweb, ms | Peer | Peer, ms | Faster by |\n|---|--:|---|--:|--:|")
        for name in sys.argv[1:] or parts:
            parts[name](server)


if __name__ == "__main__":
    main()
