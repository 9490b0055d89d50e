"""Precision and recall of keywords, in the shape of a report on several labels."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.evaluation import metrics, report
from classifier.ml.evaluation.outcomes import Outcomes, table_of

Lists = Sequence[list[str]]
MOST_COLUMNS = 100


def commonest(*sides: Lists) -> list[str]:
    """The keywords that a report lists one by one."""
    return [name for name, _ in _counts(chain(*sides)).most_common(MOST_COLUMNS)]


def outcomes_of(
    keys: Array, wanted: Lists, said: Lists, confidence: Array, columns: list[str]
) -> Outcomes:
    column = {name: place for place, name in enumerate(columns)}
    truth, chosen = (
        table_of([[column[n] for n in names if n in column] for names in side], len(columns))
        for side in (wanted, said)
    )
    return Outcomes(keys, truth, chosen, confidence, keywords=list(zip(wanted, said, strict=True)))


def summary(outcomes: Outcomes, stories: int) -> dict[str, Any]:
    """Over all keywords, listed or not. A whole set is seldom right, so its accuracy is its F1."""
    pairs = outcomes.keywords or []
    counts = [_counts(side) for side in zip(*pairs, strict=True)]
    counts.append(_counts(set(wanted).intersection(said) for wanted, said in pairs))
    names = list(counts[0] | counts[1])
    scores = metrics.LabelScores(*(np.array([c[name] for name in names], int) for c in counts))
    support, called, right = (count.total() for count in counts)
    return {
        "count": len(outcomes),
        "wrong": int((~outcomes.right).sum()),
        "accuracy": scores.micro_f1,
        "interval": metrics.interval(scores.micro_f1, stories),
        "micro_f1": scores.micro_f1,
        "macro_f1": scores.macro_f1 if names else 0.0,
        "precision": right / max(called, 1),
        "recall": right / max(support, 1),
        "support": support,
        "called": called,
        "right": right,
        "scores": report.score_rows(metrics.label_scores(outcomes.truth, outcomes.chosen)),
        "cells": [],
    }


def _counts(lists: Any) -> Counter[str]:
    return Counter(chain.from_iterable(lists))
