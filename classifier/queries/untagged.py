"""A sample of a project's untagged texts, for a model to learn the topics' words from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from classifier.ml.outcomes import Array
from classifier.models import Document, Project
from classifier.models.documents import model_input
from classifier.queries.training import untagged_documents

MOST_TEXTS = 50_000
PAGE = 1000


@dataclass(frozen=True)
class Untagged:
    draws: Array
    texts: Array

    def __getitem__(self, rows: Array) -> Untagged:
        return Untagged(self.draws[rows], self.texts[rows])


def read_untagged(project: Project, characters: int) -> Untagged:
    """As many as fit in about that many characters. The sample is the same from run to run."""
    drawn = untagged_documents(project).order_by("-draw").values_list("pk", flat=True)
    ids = list(drawn[:MOST_TEXTS]) if characters else []
    rows: list[tuple[int, float, str]] = []
    for start in range(0, len(ids), PAGE):
        page = Document.objects.filter(pk__in=ids[start : start + PAGE])
        for pk, draw, title, text in page.values_list("pk", "draw", "title", "text"):
            rows.append((pk, draw, model_input(title, text)))
            characters -= len(title) + len(text)
        if characters <= 0:
            break
    rows.sort()
    return Untagged(np.array([row[1] for row in rows]), np.array([row[2] for row in rows], object))
