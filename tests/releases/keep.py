"""Keep a data folder of this release, its backup and what it answers, for later ones to open.

Run `python -m tests.releases.keep VERSION` once, when releasing.
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from tests.support.processes import COMMAND

HERE = Path(__file__).parent
SAMPLE = HERE.parent.parent / "classifier/sample/news.tsv"
QUESTIONS = "text\n球队在决赛中夺得冠军\n央行宣布下调利率\nThe new phone has a faster chip\n"
RECIPES = ["auto", "linear", "bayes-jieba", "bayes-nltk"]
TAG = """
from classifier.tags.changes import tag_document
field, user = Field.objects.get(), User.objects.get()
tag_document(field, Document.objects.first().pk, [field.labels.last().pk], user, "picked")
"""
HISTORY = """
import json
print(json.dumps([event.message for event in Event.objects.order_by("pk")]))
"""


def run(folder, *arguments, **settings):
    settings = {"NBWEB_DATABASE_URL": "", "NBWEB_BROKER_URL": ""} | settings
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=os.environ | settings | {"NBWEB_DATA": str(folder)},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def contents(folder, scratch, versions, **settings):
    """What a user would miss: the documents with their tags, the history, and the answers."""

    def lines(*arguments):
        return list(map(json.loads, run(folder, *arguments, **settings).splitlines()))

    (scratch / "questions.csv").write_text(QUESTIONS, encoding="utf-8")
    run(folder, "export", "news", scratch / "out.jsonl", **settings)
    exported = map(json.loads, (scratch / "out.jsonl").read_text(encoding="utf-8").splitlines())
    answers = [
        [answer["labels"], answer["sure"], answer["confidence"]]
        for number in versions
        for answer in lines(
            "classify", "news", scratch / "questions.csv", "--json", "--model", number
        )
    ]
    return {
        "documents": [
            [row["id"], row["text"], row["labels"], row["tag_origin"]] for row in exported
        ],
        "history": lines("shell", "-v0", "-c", HISTORY)[0],
        "answers": answers,
    }


def keep(version, scratch):
    folder = scratch / "data"
    run(folder, "import", "news", SAMPLE)
    run(folder, "token", "editor", "--project", "news")
    run(folder, "shell", "-c", TAG)
    for recipe in RECIPES:
        run(folder, "train", "news", "--recipe", recipe)
    expected = contents(folder, scratch, range(1, len(RECIPES) + 1))
    run(folder, "backup", scratch / "backup.zip")
    with closing(sqlite3.connect(folder / "nbweb.sqlite3")) as database:
        database.execute("VACUUM")
    with zipfile.ZipFile(HERE / f"{version}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("expected.json", json.dumps(expected, ensure_ascii=False))
        for path in [scratch / "backup.zip", folder / "nbweb.sqlite3", *folder.glob("files/*/*")]:
            archive.write(path, path.relative_to(scratch))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        keep(sys.argv[1], Path(name))
