"""Whether a training's report holds on the test file, and what training and evaluating cost.

python -m benchmarks.review [reports | sizes]. It needs Linux.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.engine import many_headlines, print_table
from benchmarks.harness.corpora import CORPORA, corpus_path, read_corpus
from classifier.ml import TextClassifier

NBWEB = [sys.executable, "-m", "nbweb"]
HEADLINES = 1_000_000


class Run(NamedTuple):
    data: Any
    cpu_seconds: float
    peak_bytes: int


def nbweb(folder: str, *arguments: object) -> Run:
    settings = os.environ | {"NBWEB_DATA": folder, "NBWEB_DATABASE_URL": ""}
    command = [*NBWEB, *map(str, arguments), "--json"]
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE) as process:
        data = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    return Run(data, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    """In a process of its own, since a command's peak memory starts at this one's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def library_accuracy(corpus: str) -> float:
    return TextClassifier().fit(*read_corpus(corpus, "train")).score(*read_corpus(corpus, "test"))


def report_row(corpus: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        nbweb(folder, "import", corpus, corpus_path(corpus, "train"))
        trained = nbweb(folder, "train", corpus)
        tested = nbweb(folder, "evaluate", corpus, corpus_path(corpus, "test")).data
    library = apart(library_accuracy, corpus)
    reported, scored = trained.data["accuracy"], tested["accuracy"]
    shares = [f"{share * 100:.2f}" for share in (reported, scored, library)]
    gaps = [f"{gap * 100:+.2f}" for gap in (reported - scored, scored - library)]
    cost = [f"{trained.cpu_seconds:.1f}", f"{trained.peak_bytes / 1e6:,.0f}"]
    return [corpus, f"{tested['count']:,}", *shares, *gaps, *cost]


def reports() -> None:
    header = ["Corpus", "Test rows", "Reported", "On the test file", "Library"]
    header += ["Reported − test", "Test − library", "`train` CPU s", "MB"]
    print_table(header, map(report_row, sys.argv[2:] or CORPORA))


def write_headlines(folder: str, count: int) -> Path:
    path = Path(folder) / "headlines.jsonl"
    with path.open("w", encoding="utf-8") as file:
        for text, label in zip(*many_headlines(count), strict=True):
            print(json.dumps({"text": text.strip(), "label": label}, ensure_ascii=False), file=file)
    return path


def size_row(count: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = apart(write_headlines, folder, count)
        nbweb(folder, "import", "news", path)
        runs = nbweb(folder, "train", "news"), nbweb(folder, "evaluate", "news", path)
    costs = [(f"{run.cpu_seconds:.1f}", f"{run.peak_bytes / 1e6:,.0f}") for run in runs]
    return [f"{count:,}", *costs[0], *costs[1]]


def sizes() -> None:
    header = ["Headlines", "`train` CPU s", "MB", "`evaluate` CPU s", "MB"]
    print_table(header, map(size_row, (HEADLINES // 10, HEADLINES)))


if __name__ == "__main__":
    tables = {"reports": reports, "sizes": sizes}
    for name in sys.argv[1:2] or tables:
        tables[name]()
