"""Times of the Coverage page in a large project, and the error of its estimated shares.

python -m benchmarks.coverage [--cpu] [DOCUMENTS]
"""

import random
import sys
import tempfile
from datetime import date, timedelta

import numpy as np

from benchmarks import scale
from benchmarks.harness.corpora import read_rows
from classifier.ml import TextClassifier
from classifier.ml.evaluation.quantification import corrected_counts


def share_errors(corpus: str) -> tuple[float, float]:
    """Half the summed errors of the labels' shares, plain and corrected, over 50 periods.

    A period is 500 test texts, with the labels' odds changed at random.
    """
    train, test = read_rows(corpus, "train"), read_rows(corpus, "test")
    train = random.Random(0).sample(train, min(len(train), 3000))
    names = sorted({row["label"] for row in train + test})

    def columns(rows):
        texts = [f"{row.get('title', '')}\n{row['text']}" for row in rows]
        return texts, np.array([names.index(row["label"]) for row in rows])

    held_out, size = len(train) // 5, len(names)
    model, confusion = (
        TextClassifier("linear").fit(*columns(train[held_out:])),
        np.zeros((size, size)),
    )
    texts, truth = columns(train[:held_out])
    np.add.at(confusion, (truth, model.predict(texts)), 1)
    texts, truth = columns(test)
    answers, rng, errors = model.predict(texts), np.random.default_rng(0), []
    for _ in range(50):
        odds = np.exp(rng.normal(size=size))[truth]
        drawn = rng.choice(len(truth), 500, p=odds / odds.sum())
        true, plain = (np.bincount(side[drawn], minlength=size) for side in (truth, answers))
        errors.append(
            [abs(n - true).sum() / 1000 for n in (plain, corrected_counts(plain, confusion))]
        )
    return tuple(np.mean(errors, 0))


def times(count: int) -> None:
    from django.test import Client

    project, admin, _ = scale.build_project(count)
    field, client = project.first_field, Client()
    field.live = field.versions.create(number=1, recipe="linear")
    field.save()
    project.documents.update(source="Sina")
    client.force_login(admin)
    page = f"{project.get_absolute_url()}coverage/"
    for name, url in {
        "30 days": page,
        "all documents": f"{page}?first={date.today() - timedelta(days=366)}",
        "Overview's notice": f"{page}unlabelled/",
    }.items():
        print(f"{name}: {scale.milliseconds(client, url)} ms", flush=True)


def main() -> None:
    for corpus in ("huffpost_10k", "chinanews_2020", "thucnews_titles", "ag_news_7600"):
        print("{}: {:.1%} plain, {:.1%} corrected".format(corpus, *share_errors(corpus)))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scale.start_django(folder)
        times(next((int(word) for word in sys.argv[1:] if word != "--cpu"), 100_000))


if __name__ == "__main__":
    main()
