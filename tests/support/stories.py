"""Tagged texts of which none is a reprint of another, and training on them."""

import random

from classifier.versions.requests import start_training
from tests.support.factories import TOPICS, run_jobs


def stories(count, seed=0):
    rng = random.Random(seed)
    rows = []
    for index in range(count):
        label = list(TOPICS)[index % len(TOPICS)]
        filler = ["".join(chr(rng.randrange(0x6000, 0x7000)) for _ in range(3)) for _ in range(4)]
        pairs = zip(rng.sample(TOPICS[label].split(), 4), filler, strict=True)
        rows.append(("".join(word + rest for word, rest in pairs), label))
    return rows


def train(project, user=None, recipe="linear", **options):
    start_training(project.first_field, user, recipe, **options)
    (job,) = run_jobs("train")
    project.first_field.refresh_from_db()
    return project.first_field.versions.get(number=job.result["version"])
