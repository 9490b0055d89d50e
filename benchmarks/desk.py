"""The desk at 100,000 documents: beside Label Studio, in Chromium, under load, with three fields.

python -m benchmarks.desk [peer] [keys] [busy] [fields] [crowd] [--rows N] [--keep-peer FOLDER]
"""

import argparse
import json
import shutil
import sqlite3
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.harness import label_studio
from benchmarks.harness.corpora import read_rows
from benchmarks.harness.editors import Editor, crowd, manage
from benchmarks.harness.web import Server, medians, nbweb
from benchmarks.import_export import headlines, wait_until_idle
from classifier.files.writers.tables import write_table

RUNS = 60
PAGE_SIZE = 50
WORDS = ("中国", "熊猫", "北京", "基金")
SAVE = "Save a tag and fetch the next"
KEY_PRESSES = 100
BUSY_ROUNDS = 3
FIELD_ROWS = 4000
Rows = list[tuple[str, str | None]]
Tasks = dict[str, Callable[[int], object]]

# From the key's own time stamp to the end of the first frame that has another article in it.
STOPWATCH = """() => {
  window.times = [];
  const shown = () => document.querySelector("#desk-cards > :not(.desk-ahead)");
  addEventListener("keydown", (event) => {
    const before = shown();
    const look = () => requestAnimationFrame(() => {
      if (!shown() || shown() === before) return look();
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => times.push(performance.now() - event.timeStamp);
      port2.postMessage(0);
    });
    look();
  }, true);
}"""


def tenth_tagged(rows: list[tuple[str, str]]) -> Rows:
    return [(text, None if number % 10 else label) for number, (text, label) in enumerate(rows)]


def saved(server: Server, name: str, rows: Rows) -> Path:
    path = server.folder / f"{name}.csv"
    write_table(path, ["text", "label"], [(text, label or "") for text, label in rows])
    return path


def load(server: Server, slug: str, rows: Rows) -> None:
    manage(server, "import", slug, saved(server, slug, rows), "--text", "text", "--label", "label")
    manage(server, "train", slug)
    wait_until_idle(server)


def script_for(server: Server) -> Server:
    token = json.loads(manage(server, "token", "script", "--admin", "--json"))["token"]
    return Server(server.port, server.process, server.folder, {"Authorization": f"Bearer {token}"})


def api_task(script: Server) -> Callable[[int], None]:
    project = "/api/v1/projects/news"
    document = script.call("POST", f"{project}/next")

    def save_and_fetch(run: int) -> None:
        script.call("PUT", f"{project}/documents/{document['id']}/labels", {"labels": ["体育"]})
        document.update(script.call("POST", f"{project}/next"))

    return save_and_fetch


def our_tasks(server: Server) -> Tasks:
    editor, documents = Editor(server, "news"), "/projects/news/documents/"

    def page(**query: str) -> None:
        # The page asks for its count apart, and the peer's answer includes one.
        for path in (documents, f"{documents}count/"):
            server.request("GET", f"{path}?{urlencode(query)}")

    return {
        "List a page": lambda run: page(),
        "Search": lambda run: page(q=WORDS[run % len(WORDS)]),
        f"{SAVE}, by the API": api_task(script_for(server)),
        f"{SAVE}, at the desk with its suggestion": lambda run: editor.save_and_fetch(),
    }


def peer_tasks(server: Server, rows: Rows) -> Tasks:
    names = sorted({label for _, label in rows if label})
    projects = server.call("GET", "/api/projects/")["results"]
    project = next((one["id"] for one in projects if one["task_number"] == len(rows)), None)
    if not project:
        project = label_studio.create_project(server, names)
        label_studio.import_tasks(server, project, rows)
    task = label_studio.next_task(server, project)

    def page(**query: str) -> None:
        asked = urlencode({"project": project, "page": 1, "page_size": PAGE_SIZE} | query)
        assert server.call("GET", f"/api/tasks/?{asked}")["tasks"]

    def search(word: str) -> None:
        test = {"filter": "filter:tasks:data.text", "operator": "contains", "type": "String"}
        filters = {"conjunction": "and", "items": [test | {"value": word}]}
        page(query=json.dumps({"filters": filters}))

    def save_and_fetch(run: int) -> None:
        label_studio.annotate(server, task["id"], names[0])
        task.update(label_studio.next_task(server, project))

    return {
        "List a page": lambda run: page(),
        "Search": lambda run: search(WORDS[run % len(WORDS)]),
        SAVE: save_and_fetch,
    }


def compare(server: Server, rows: Rows, kept: Path | None) -> None:
    print("\n| Task | nbweb, ms | Label Studio, ms | Faster by |\n|---|--:|--:|--:|")
    with label_studio.label_studio(kept) as peer:
        peers = peer_tasks(peer, rows)
        for name, task in our_tasks(server).items():
            ours, theirs = medians([task, peers[name.split(",")[0]]], list(range(RUNS)))
            print(f"| {name} | {ours:.1f} | {theirs:.0f} | {theirs / ours:.1f}× |", flush=True)


def key_to_article(server: Server) -> None:
    from playwright.sync_api import sync_playwright

    articles = [(row["text"], row["label"]) for row in read_rows("sogou_news", "test")]
    load(server, "articles", tenth_tagged(articles))
    print("\n| Key to article | Median, ms | 95th percentile | Slowest |\n|---|--:|--:|--:|")
    address = f"http://127.0.0.1:{server.port}"
    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        page = playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu"]
        ).new_page()
        session = {"name": "sessionid", "value": server.cookies["sessionid"].value, "url": address}
        page.context.add_cookies([session])
        for slug, name in (("news", "Headlines"), ("articles", "Whole articles")):
            page.goto(f"{address}/projects/{slug}/desk/")
            page.wait_for_selector(".desk-card:visible")
            page.evaluate(STOPWATCH)
            for _ in range(KEY_PRESSES):
                time.sleep(0.3)
                page.keyboard.press("1")
            time.sleep(1)
            times = sorted(page.evaluate("times"))
            figures = statistics.median(times), times[len(times) * 95 // 100], times[-1]
            print(f"| {name} | {' | '.join(f'{one:.0f}' for one in figures)} |", flush=True)


def while_busy(server: Server) -> None:
    """Each time is filed under what the workers were doing, before it and after it alike."""
    script, editor = script_for(server), Editor(server, "news")
    tasks = {"API": api_task(script), "Desk": lambda run: editor.save_and_fetch()}
    times = {(work, way): [] for work in ("rest", "train", "score") for way in tasks}
    database = sqlite3.connect(server.folder / "nbweb.sqlite3")

    def work_in_hand() -> str:
        jobs = database.execute("SELECT kind FROM classifier_job WHERE ended_at IS NULL")
        kinds = {kind for (kind,) in jobs}
        return next(
            (one for one in ("train", "score") if one in kinds), "other" if kinds else "rest"
        )

    def tag() -> None:
        for way, task in tasks.items():
            time.sleep(0.05)
            work, start = work_in_hand(), time.perf_counter()
            task(0)
            seconds = time.perf_counter() - start
            if work == work_in_hand() != "other":
                times[work, way].append(seconds * 1000)

    with closing(database):
        for _ in range(BUSY_ROUNDS):
            for _ in range(RUNS // BUSY_ROUNDS):
                tag()
            script.call("POST", "/api/v1/projects/news/versions", {})
            while work_in_hand() != "rest":
                tag()
    print("\n| Way | Workers | Saves | Median, ms | 90th percentile | Times rest |")
    print("|---|---|--:|--:|--:|--:|")
    for (work, way), own in times.items():
        if own:
            median, rest = statistics.median(own), statistics.median(times["rest", way])
            figures = f"{median:.1f} | {sorted(own)[len(own) * 9 // 10]:.1f} | {median / rest:.1f}×"
            print(f"| {way} | {work} | {len(own)} | {figures} |", flush=True)


def with_three_fields(server: Server) -> None:
    """Topics are made up of the section and the headline's length, as only time is measured."""
    rows = read_rows("toutiao_keywords", "train", "keywords")[:FIELD_ROWS]
    table = [
        (
            row["text"],
            row["label"],
            f"{row['label']}|{len(row['text']) // 10}",
            "|".join(row["keywords"]),
        )
        if number % 2
        else (row["text"], "", "", "")
        for number, row in enumerate(rows)
    ]
    path, kinds = server.folder / "fields.csv", ("section:one", "topics:several", "words:keywords")
    write_table(path, ["text", "section", "topics", "words"], table)
    for slug, fields in (("one", kinds[:1]), ("three", kinds)):
        manage(server, "import", slug, path, "--text=text", *(f"--field={one}" for one in fields))
        manage(server, "train", slug)
    wait_until_idle(server)
    editors = [Editor(server, slug) for slug in ("one", "three")]
    tasks = [lambda run, editor=editor: editor.save_and_fetch() for editor in editors]
    one, three = medians(tasks, list(range(RUNS)))
    print("\n| One field, ms | Three fields, ms | Ratio |\n|--:|--:|--:|")
    print(f"| {one:.1f} | {three:.1f} | {three / one:.1f}× |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["peer", "keys", "busy", "fields", "crowd"])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--keep-peer", type=Path, help="A folder for its data, to load it once.")
    options = parser.parse_args()
    every = tenth_tagged(headlines(2 * options.rows))
    rows, more = every[: options.rows], every[options.rows :]
    with nbweb() as server:
        if "fields" in options.parts:
            with_three_fields(server)
        if options.parts != ["fields"]:
            load(server, "news", rows)
        if "busy" in options.parts:
            while_busy(server)
        if "peer" in options.parts:
            compare(server, rows, options.keep_peer)
        if "keys" in options.parts:
            key_to_article(server)
        if "crowd" in options.parts:
            figures = crowd(server, "news", saved(server, "more", more))
            print(f"\n| {' | '.join(figures)} |\n|{'--:|' * len(figures)}")
            print(f"| {' | '.join(map(str, figures.values()))} |")


if __name__ == "__main__":
    main()
