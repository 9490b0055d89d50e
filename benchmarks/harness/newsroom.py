"""The load of the fault test, with a record of what nbweb has acknowledged."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count

from benchmarks.harness.deployment import Deployment, Unanswered
from benchmarks.harness.servers import until

PROJECT = "/projects/news"
TOPICS = {
    "sport": "球队 比赛 冠军 教练 进球 联赛 球员 决赛 主场 比分",
    "money": "股市 银行 利率 基金 投资 央行 债券 盈利 汇率 上市",
    "cars": "车型 引擎 轿车 油耗 驾驶 底盘 试驾 轮胎 车身 续航",
}
FILLER = [chr(0x4E00 + place) for place in range(2000)]
# In every text, and so never to be found in a log.
MARK = "embargoed"


class Newsroom:
    def __init__(self, site: Deployment, seed: int, rows: int) -> None:
        self.site, self.rows, self.rng = site, rows, random.Random(seed)
        self.serial = count()
        self.sent: set[int] = set()
        self.tags: dict[int, str] = {}
        # By the name that begins each of its texts. None: the upload was not acknowledged.
        self.imports: dict[str, int | None] = {}
        self.may_be_live: set[int] = set()
        self.promotions = 0

    def open(self) -> None:
        self.site.call("POST", "/projects", json={"name": "news"})
        for start in (self.start_import, self.start_training, self.start_training):
            job = self.site.job(start())
            assert job["state"] == "done", job
        self.promote()

    def text(self, source: str, label: str) -> str:
        words = self.rng.sample(TOPICS[label].split(), 3) + self.rng.choices(FILLER, k=20)
        return f"{source} {next(self.serial)} {MARK} {''.join(words)}"

    def start_import(self) -> int:
        name = f"file{len(self.imports):04}"
        labels = self.rng.choices(list(TOPICS), k=self.rows)
        content = "text,label\n" + "".join(f"{self.text(name, one)},{one}\n" for one in labels)
        self.imports[name] = None
        self.imports[name] = job = self.site.upload("news", f"{name}.csv", content.encode())
        return job

    def start_training(self) -> int:
        return self.site.call("POST", f"{PROJECT}/versions", json={})["job"]

    def promote(self) -> None:
        """Versions 1 and 2 take turns. The pin keeps any newer one from going live."""
        number = 1 + self.promotions % 2
        self.may_be_live.add(number)
        self.site.call("POST", f"{PROJECT}/versions/{number}/promote", json={"pin": True})
        self.may_be_live = {number}
        self.promotions += 1

    def tag(self) -> None:
        """A document arrives, and the editor tags the next one in the queue."""
        arriving = {"documents": [{"text": self.text("wire", self.rng.choice(list(TOPICS)))}]}
        (stored,) = self.site.call("POST", f"{PROJECT}/documents", json=arriving)["items"]
        self.sent.add(stored["id"])
        if document := self.site.call("POST", f"{PROJECT}/next"):
            # The same on each try, so an unanswered call cannot hide a lost one.
            label = max(TOPICS, key=lambda t: sum(w in document["text"] for w in TOPICS[t].split()))
            path = f"{PROJECT}/documents/{document['id']}/labels"
            self.site.call("PUT", path, json={"labels": [label]})
            self.tags[document["id"]] = label

    def wait_for_a_tag(self) -> None:
        had = len(self.tags)
        until(lambda: len(self.tags) > had)


@contextmanager
def repeating(action: Callable[[], object], pause: float) -> Iterator[None]:
    """Do it over and over in the background. Any error but an unanswered call is a fault."""
    over = threading.Event()

    def repeat() -> None:
        while not over.is_set():
            with suppress(Unanswered):
                action()
            time.sleep(pause)

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(repeat)
        try:
            yield
        finally:
            over.set()
            running.result()
