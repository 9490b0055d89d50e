"""Reading and writing files, without the database, beside the bare parser of each format."""

import csv
import json
import os
import tempfile
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

from python_calamine import CalamineWorkbook

from benchmarks.harness.corpora import read_rows
from classifier.files import Source, preview, read
from classifier.files.writers.tables import SUFFIXES, write_table

CASES = [("100,000 headlines", "thucnews_titles", 10), ("13,990 articles", "sogou_news", 1)]


def cpu_seconds(work: Callable[[], object]) -> float:
    """The best of three, counting the process that unpacks a workbook."""
    runs = []
    for _ in range(3):
        start = sum(os.times()[:4])
        work()
        runs.append(sum(os.times()[:4]) - start)
    return min(runs)


def parse_only(path: Path) -> None:
    if path.suffix == ".xlsx":
        sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
        deque(sheet.iter_rows(), 0)
        return
    with path.open(encoding="utf-8-sig", newline="") as stream:
        deque(csv.reader(stream) if path.suffix == ".csv" else map(json.loads, stream), 0)


def read_all(source: Source) -> None:
    deque(read(source), 0)


def main() -> None:
    print("| Documents | Format | Write, s | Preview, s | Read, s | Bare parser, s |")
    print("|---|---|--:|--:|--:|--:|")
    for name, corpus, copies in CASES:
        records = read_rows(corpus, "train")
        rows = [(f"{one['text']} {n}", one["label"]) for n in range(copies) for one in records]
        for suffix in SUFFIXES:
            with tempfile.TemporaryDirectory() as folder:
                source = Source(f"news{suffix}", Path(folder, f"news{suffix}"))
                steps = [
                    partial(write_table, source.path, ["text", "label"], rows),
                    partial(preview, source),
                    partial(read_all, source),
                    partial(parse_only, source.path),
                ]
                times = " | ".join(f"{cpu_seconds(step):.2f}" for step in steps)
            print(f"| {name} | {suffix[1:]} | {times} |")


if __name__ == "__main__":
    main()
