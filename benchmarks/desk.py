"""The desk at 100,000 documents: beside Label Studio, in Chromium, and with twenty editors.

python -m benchmarks.desk [peer] [keys] [crowd] [--rows 100000] [--keep-peer FOLDER]
"""

import argparse
import json
import shutil
import statistics
import time
from collections.abc import Callable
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


def api_task(server: Server) -> Callable[[int], None]:
    token = json.loads(manage(server, "token", "script", "--admin", "--json"))["token"]
    script = Server(
        server.port, server.process, server.folder, {"Authorization": f"Bearer {token}"}
    )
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
        f"{SAVE}, by the API": api_task(server),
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["peer", "keys", "crowd"])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--keep-peer", type=Path, help="A folder for its data, to load it once.")
    options = parser.parse_args()
    every = tenth_tagged(headlines(2 * options.rows))
    rows, more = every[: options.rows], every[options.rows :]
    with nbweb() as server:
        load(server, "news", rows)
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
