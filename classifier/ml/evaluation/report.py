"""Outcomes to the figures of a report, as plain values that JSON can hold."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.evaluation import metrics
from classifier.ml.evaluation.outcomes import Outcomes

MOST_SLICES = 36
LENGTHS = (0, 20, 50, 100, 300, 1000, 3000)


def summary(outcomes: Outcomes, stories: int) -> dict[str, Any]:
    """`stories` counts reprints once. The interval is as wide as that many texts make it."""
    scores = metrics.label_scores(outcomes.truth, outcomes.chosen)
    matrix = metrics.confusion(outcomes.truth, outcomes.chosen)
    accuracy = float(outcomes.right.mean())
    return {
        "count": len(outcomes),
        "wrong": int((~outcomes.right).sum()),
        "accuracy": accuracy,
        "interval": metrics.interval(accuracy, stories),
        "micro_f1": scores.micro_f1,
        "macro_f1": scores.macro_f1,
        "scores": score_rows(scores),
        "cells": [[i, j, int(matrix[i, j])] for i, j in np.argwhere(matrix).tolist()],
    }


def score_rows(scores: metrics.LabelScores) -> list[dict[str, float]]:
    names = "precision", "recall", "f1", "support", "called", "right"
    columns = (getattr(scores, name).tolist() for name in names)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def full_report(
    outcomes: Outcomes, stories: int, slice_names: dict[str, list[str]]
) -> dict[str, Any]:
    commonest, baseline = metrics.commonest_answer(outcomes.truth)
    bins = metrics.confidence_bins(outcomes.confidence)
    return summary(outcomes, stories) | {
        "baseline": baseline,
        "commonest": commonest.tolist(),
        "calibration_error": metrics.calibration_error(outcomes.confidence, outcomes.right),
        "reliability": _by_code(outcomes, bins),
        "slices": {
            kind: [row | {"name": names[row["code"]]} for row in rows]
            for kind, names in slice_names.items()
            if (rows := _by_code(outcomes, outcomes.slices[kind]))
        },
    }


def _by_code(outcomes: Outcomes, codes: Array) -> list[dict[str, Any]]:
    has = codes >= 0
    counts, right, confidence = (
        np.bincount(codes[has], weights).tolist()
        for weights in (None, outcomes.right[has], outcomes.confidence[has])
    )
    return [
        {
            "code": code,
            "count": count,
            "accuracy": right[code] / count,
            "interval": metrics.interval(right[code] / count, count),
            "confidence": confidence[code] / count,
        }
        for code, count in enumerate(counts)
        if count
    ]


def by_name(values: Sequence[str]) -> tuple[Array, list[str]]:
    """Codes for the most frequent values, and their names in order. Others get -1."""
    counts = Counter(values)
    counts.pop("", None)
    names = sorted(name for name, _ in counts.most_common(MOST_SLICES))
    codes = {name: code for code, name in enumerate(names)}
    return np.array([codes.get(value, -1) for value in values], np.int8), names


def by_length(lengths: Sequence[int] | Array) -> tuple[Array, list[str]]:
    ends = [f"–{end - 1:,}" for end in LENGTHS[1:]] + ["+"]
    names = [f"{start:,}{end}" for start, end in zip(LENGTHS, ends, strict=True)]
    return (np.searchsorted(LENGTHS, lengths, "right") - 1).astype(np.int8), names


def months_of(dates: Array) -> list[str]:
    return [month.replace("NaT", "") for month in np.datetime_as_string(dates, "M").tolist()]


def by_month(months: Sequence[str]) -> tuple[Array, list[str]]:
    """As `by_name`, but the newest are kept, since they say most about tomorrow's news."""
    newest = set(sorted(set(months))[-MOST_SLICES:])
    return by_name([month if month in newest else "" for month in months])
