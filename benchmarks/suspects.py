"""Finding flipped tags, beside cleanlab on a calibrated SVM of unit pairs.

A tenth of the training tags get another label at random. Each side lists as many suspects,
and scores the share of them that were flipped. Ours runs through the real commands.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import cross_val_predict
from sklearn.svm import LinearSVC

from benchmarks.harness.corpora import read_rows
from benchmarks.harness.peers import unit_pairs_vectorizer

HEADLINES = ("thucnews_titles", "ag_news_7600", "huffpost_10k")
FLIPPED_SHARE = 0.1


def flip(rows: list[dict[str, Any]], seed: int) -> tuple[list[dict[str, Any]], set[int]]:
    rng, names = np.random.default_rng(seed), sorted({row["label"] for row in rows})
    flipped = rng.permutation(len(rows))[: round(len(rows) * FLIPPED_SHARE)].tolist()
    rows = [{key: row.get(key, "") for key in ("title", "text", "label")} for row in rows]
    for index in flipped:
        rows[index]["label"] = str(rng.choice([n for n in names if n != rows[index]["label"]]))
    return rows, set(flipped)


def by_cleanlab(rows: list[dict[str, Any]], count: int) -> tuple[list[int], float]:
    start = time.perf_counter()
    given = np.unique([row["label"] for row in rows], return_inverse=True)[1]
    matrix = unit_pairs_vectorizer().fit_transform(f"{r['title']}\n{r['text']}" for r in rows)
    model = CalibratedClassifierCV(LinearSVC(random_state=0), cv=3)
    chances = cross_val_predict(model, matrix, given, cv=5, method="predict_proba")
    order = np.argsort(get_label_quality_scores(given, chances))
    return order[:count].tolist(), time.perf_counter() - start


def by_nbweb(rows: list[dict[str, Any]], count: int) -> tuple[list[int], float]:
    with tempfile.TemporaryDirectory() as folder:

        def nbweb(*arguments: str) -> list[Any]:
            command = [sys.executable, "-m", "nbweb", *arguments, "--json"]
            settings = os.environ | {"NBWEB_DATA": folder, "NBWEB_DATABASE_URL": ""}
            output = subprocess.run(command, env=settings, capture_output=True, check=True).stdout
            return [json.loads(line) for line in output.splitlines()]

        path = Path(folder) / "flipped.jsonl"
        path.write_text("\n".join(map(json.dumps, rows)))
        (imported,) = nbweb("import", "flipped", str(path))
        # Only then is a document's id its row number.
        assert imported["added"] == len(rows), imported
        nbweb("train", "flipped")
        start = time.perf_counter()
        lines = nbweb("suspects", "flipped", "--top", str(count))
        return [line["id"] - 1 for line in lines], time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=HEADLINES)
    parser.add_argument("--seed", type=int, default=0)
    options, gains = parser.parse_args(), []
    print("| Corpus | Flipped | cleanlab | nbweb | cleanlab's time | `nbweb suspects` |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in options.corpora:
        distinct = {(row.get("title"), row["text"]): row for row in read_rows(name, "train")}
        rows, flipped = flip(list(distinct.values()), options.seed)
        lists, times = zip(*(by(rows, len(flipped)) for by in (by_cleanlab, by_nbweb)), strict=True)
        theirs, ours = (len(flipped.intersection(listed)) / len(flipped) for listed in lists)
        gains.append(100 * (ours - theirs))
        shares = f"{len(flipped):,} | {theirs:.1%} | {ours:.1%}"
        print(f"| {name} | {shares} | {times[0]:.1f} s | {times[1]:.1f} s |", flush=True)
    print(f"\nnbweb finds {np.mean(gains):+.1f} points more on the mean.")


if __name__ == "__main__":
    main()
