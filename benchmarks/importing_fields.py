"""CPU time of importing the same rows with one field and with three.

    python -m benchmarks.importing_fields [ROWS]

Sections and keywords are those of `toutiao_keywords`, and each further pass over it renames the
keywords that occur once, as a real archive keeps meeting new ones. Topics (one to three
of 200) and regions (one of 30) are made up. It works in a new temporary data folder, on SQLite.
"""

import csv
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

RUNS = {
    "one field": ["--field", "section"],
    "three fields of labels": ["--field", "section", "--field", "topics", "--field", "region"],
    "three fields, one of keywords": [
        "--field",
        "section",
        "--field",
        "topics",
        "--field",
        "keywords:keywords",
    ],
}


def write_rows(path: Path, count: int) -> None:
    corpus = Path(os.environ["NBWEB_SHARED"], "keywords", "toutiao_keywords", "train.jsonl")
    rows, rng = list(map(json.loads, corpus.read_bytes().splitlines())), random.Random(0)
    uses = Counter(word for row in rows for word in row["keywords"])
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "section", "topics", "keywords", "region"])
        for number in range(count):
            turn, row = number // len(rows), rows[number % len(rows)]
            topics = [f"话题{n}" for n in rng.sample(range(200), rng.randint(1, 3))]
            words = [f"{w}{turn // 2}" if uses[w] == 1 else w for w in row["keywords"]]
            writer.writerow(
                [
                    f"{row['text']} {turn}",
                    row["label"],
                    "|".join(topics),
                    ",".join(words),
                    f"地区{rng.randrange(30)}",
                ]
            )


def nbweb(folder: str, *arguments: str) -> tuple[float, bytes]:
    """The command's CPU seconds, and its output."""
    before = sum(os.times()[2:4])
    command, environment = [sys.executable, "manage.py", *arguments], {"NBWEB_DATA": folder}
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
    return sum(os.times()[2:4]) - before, done.stdout


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_rows(path := Path(folder, "news.csv"), count)
        nbweb(empty := f"{folder}/empty", "migrate")
        for name, options in RUNS.items():
            data = shutil.copytree(empty, f"{folder}/{name}")
            seconds, output = nbweb(data, "import", "news", str(path), *options, "--json")
            labels = sum(map(len, json.loads(output)["fields"].values()))
            print(f"{name}: {seconds:.1f} s, {labels:,} labels", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
