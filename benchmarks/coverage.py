"""The error of Coverage's estimated shares in later periods, and its times in a large project.

python -m benchmarks.coverage shares
python -m benchmarks.coverage [--cpu] [DOCUMENTS]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from itertools import pairwise

import numpy as np

from benchmarks import scale
from benchmarks.harness.corpora import read_rows
from benchmarks.harness.editors import MANAGE
from classifier.ml import TextClassifier
from classifier.ml.evaluation.quantification import (
    CONFIDENT,
    LATEST,
    Sample,
    estimated_counts,
    known_mistakes,
)

# The first day of each period that is measured, and the first after the last. A model learns the
# training file's stories before a period, and the period is the test file's. No story of 2022 was
# tuned on, so that year can take both files.
PERIODS = {
    "huffpost_10k, months": [f"{2020 + n // 12}-{n % 12 + 1:02}" for n in range(34)],
    "huffpost_10k, years": ["2020", "2021", "2022", "2023"],
    "huffpost_10k, 2020 to 2022": ["2020", "2023"],
    "huffpost_10k, 2022 of both files": ["2022", "2023"],
    "chinanews_2020, days": [f"2020-04-0{day}" for day in range(1, 6)],
}
FOLDS, DRAWS = 5, 50


def answered(corpus: str, first: str, end: str, both: bool = False):
    """The known mistakes; and the period's labels, answers and confidences."""
    train, test = read_rows(corpus, "train"), read_rows(corpus, "test")
    names = sorted({row["label"] for row in train + test})

    def columns(rows):
        texts = [f"{row.get('title', '')}\n{row['text']}" for row in rows]
        return np.array(texts, object), np.array([names.index(row["label"]) for row in rows])

    texts, truth = columns(sorted((r for r in train if r["date"] < first), key=lambda r: r["date"]))
    folds, unseen = np.random.default_rng(0).integers(FOLDS, size=len(truth)), truth.copy()
    for fold in range(FOLDS):
        model = TextClassifier().fit(list(texts[folds != fold]), truth[folds != fold])
        unseen[folds == fold] = model.predict(list(texts[folds == fold]))
    held_out, latest = np.zeros((2, len(names), len(names)))
    np.add.at(held_out, (truth[folds == 0], unseen[folds == 0]), 1)
    np.add.at(latest, (truth[-LATEST:], unseen[-LATEST:]), 1)
    model = TextClassifier().fit(list(texts), truth)
    texts, truth = columns([row for row in test + train * both if first <= row["date"] < end])
    confidences = model.predict_proba(list(texts)).max(1)
    return known_mistakes(held_out, latest), truth, model.predict(list(texts)), confidences


def share_errors(confusion, truth, answers, confidences, blind):
    """Half the summed errors of the shares, plain and estimated; and for each label that has or is
    given 2% of the stories, its margin and whether that holds the true share."""
    sample = Sample(len(confusion))
    for true, answer, confidence, is_blind in zip(truth, answers, confidences, blind, strict=True):
        if is_blind:
            sample.check([""], answer, confidence >= CONFIDENT, true)
        else:
            sample.add("", answer, confidence >= CONFIDENT, 1, confidence)
    counts, variances = estimated_counts(sample.strata(), confusion)
    true, plain = (np.bincount(side[~blind], minlength=len(counts)) for side in (truth, answers))
    large, margins = np.maximum(counts, true) >= 0.02 * len(truth), 1.96 * np.sqrt(variances)
    errors = [abs(found - true).sum() / 2 / len(truth) for found in (plain, counts)]
    return (
        *errors,
        margins[large].mean() / len(truth),
        (abs(counts - true) <= margins)[large].mean(),
    )


def shares() -> None:
    rng = np.random.default_rng(0)
    for name, days in PERIODS.items():
        periods = [answered(name.split(",")[0], *ends, "both" in name) for ends in pairwise(days)]
        print(f"{name}: {len(periods)} of {np.mean([len(one[1]) for one in periods]):.0f} stories")
        for share in (0, 0.02, 0.1):
            draws = [(*one, rng.random(len(one[1])) < share) for one in periods * DRAWS]
            found = np.array([share_errors(*draw) for draw in draws])
            said = "{:.1%} plain, {:.1%} estimated, margin {:.1%} holds {:.0%}".format(
                *found.mean(0)
            )
            worse = (found[:, 1] > found[:, 0]).mean()
            print(f"  {share:.0%} blind: {said}, worse than plain in {worse:.0%}", flush=True)


def build(count: int):
    """With 20 sources and 300 authors, blind tags, and a subject that rises in the last month."""
    from django.db import connection

    from classifier.bulk import batches
    from classifier.documents.search import index_documents
    from classifier.models import Origin

    project, admin, _ = scale.build_project(count)
    field = project.first_field
    field.live = field.versions.create(number=1, recipe="linear")
    field.save()
    field.taggings.filter(sample_key__lt=0.005).exclude(origin="").update(origin=Origin.BLIND)
    author = "json_object" if connection.vendor == "sqlite" else "jsonb_build_object"
    connection.cursor().execute(
        "UPDATE classifier_document SET source = 'Source ' || id % 20,"
        f" extra = {author}('author', 'Author ' || id % 300)"
    )
    newest = project.documents.order_by("-pk")[: count // 13]
    for batch in batches([one for one in newest if one.pk % 10 == 0]):
        for one in batch:
            one.title = "方舱医院"
        project.documents.bulk_update(batch, ["title"])
        index_documents((one.pk, one.title, one.text) for one in batch)
    return project, admin


def command_milliseconds(*arguments: str) -> str:
    """With the start of Python and Django."""
    clock = (lambda: sum(os.times()[2:4])) if "--cpu" in sys.argv else time.perf_counter
    times = []
    for _ in range(scale.RUNS):
        start = clock()
        subprocess.run([*MANAGE, "coverage", *arguments], check=True, capture_output=True)
        times.append(clock() - start)
    return f"{statistics.median(times) * 1000:.0f}"


def times(project, admin) -> None:
    from django.test import Client

    from classifier.accounts.tokens import create_token

    client = Client(headers={"Authorization": f"Bearer {create_token(admin, 'benchmark')}"})
    client.force_login(admin)
    page, api = (
        f"{project.get_absolute_url()}coverage/",
        f"/api/v1/projects/{project.slug}/coverage",
    )
    for name, days in {"30 days": 30, "half, beside the other": 183, "all": 367}.items():
        first = str(date.today() - timedelta(days=days - 1))
        print(
            f"{name}: page {scale.milliseconds(client, page, {'first': first})},",
            f"xlsx {scale.milliseconds(client, f'{page}workbook/', {'first': first})},",
            f"API {scale.milliseconds(client, api, {'from': first})},",
            f"command {command_milliseconds(project.slug, '--json', '--from', first)} ms",
            flush=True,
        )
    print(f"Overview's notice: {scale.milliseconds(client, f'{page}unlabelled/')} ms")


def main() -> None:
    if "shares" in sys.argv:
        shares()
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scale.start_django(folder)
        times(*build(next((int(word) for word in sys.argv[1:] if word != "--cpu"), 100_000)))


if __name__ == "__main__":
    main()
