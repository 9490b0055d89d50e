"""How many stories of a period each label would have, if people had tagged them all."""

from collections import Counter
from typing import Any, NamedTuple

from django.db.models import Count, QuerySet

from classifier.models import Field, Tagging
from classifier.models.documents import BLIND_SHARE
from classifier.projects.label_lookup import merge_targets

# About so many answers are read of a larger period.
SAMPLE = 50_000


class Estimate(NamedTuple):
    """For the documents that no person tagged, by label id."""

    counts: dict[int, float]
    # False if the live version has no report to tell its mistakes.
    corrected: bool


def estimate(field: Field, not_by_people: QuerySet[Tagging], size: int) -> Estimate | None:
    """None if the model has answered for none of these `size` documents.

    Blind documents' answers are not read, so no choice of days can reveal one. That sample is
    random, so the other documents stand for it.
    """
    if not size or not field.live or field.takes_keywords:
        return None
    drawn = BLIND_SHARE, BLIND_SHARE + SAMPLE / size
    shown = not_by_people.filter(sample_key__range=drawn).values("document")
    stored = field.predictions.filter(document__in=shown)
    rows = stored.values_list("label_ids" if field.multi_label else "top_label")
    today, answered, total = merge_targets(field), Counter[int](), 0
    for answer, count in rows.annotate(Count("document")):
        total += count
        for pk in {today[pk] for pk in (answer if field.multi_label else [answer]) if pk in today}:
            answered[pk] += count
    if not total:
        return None
    report = field.live.evaluation and field.live.evaluation.report
    counts: dict[int, float] = dict(answered)
    if report:
        ids = [today.get(label["id"], 0) for label in report["labels"]]
        correct = _each_label if field.multi_label else _all_labels
        counts |= correct(answered, total, ids, report)
    return Estimate({pk: count * size / total for pk, count in counts.items()}, bool(report))


def _all_labels(
    answered: Counter[int], _: int, ids: list[int], report: dict[str, Any]
) -> dict[int, float]:
    import numpy as np

    from classifier.ml.evaluation.quantification import corrected_counts

    # Labels that were merged since the report share a row.
    place = {pk: number for number, pk in enumerate(dict.fromkeys([*ids, *answered]))}
    confusion = np.zeros((len(place), len(place)))
    for true, given, count in report["cells"]:
        confusion[place[ids[true]], place[ids[given]]] += count
    counts = corrected_counts(np.array([answered[pk] for pk in place]), confusion)
    return dict(zip(place, counts.tolist(), strict=True))


def _each_label(
    answered: Counter[int], total: int, ids: list[int], report: dict[str, Any]
) -> dict[int, float]:
    from classifier.ml.evaluation.quantification import corrected_count

    uses = Counter(ids)
    return {
        pk: corrected_count(answered[pk], total, scores, report["count"])
        for pk, scores in zip(ids, report["scores"], strict=True)
        if uses[pk] == 1
    }
