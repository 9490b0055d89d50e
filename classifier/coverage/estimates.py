"""How many stories of a period each label would have, if people had tagged them all."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Avg, Count, F
from django.db.models.lookups import GreaterThanOrEqual

from classifier.coverage.counts import Stories
from classifier.coverage.periods import taggings_until
from classifier.ml.arrays import Array
from classifier.ml.evaluation import quantification
from classifier.models import Origin
from classifier.models.documents import BY_EDITORS, NOT_BY_PEOPLE
from classifier.predictions.checks import digests_without_folds
from classifier.projects.label_lookup import label_ids_by_document, merge_targets
from classifier.tags.samples import UNBIASED, corrections

# No more answers are read of a larger period, and no more blind tags or audits.
SAMPLE, MOST_CHECKS = 20_000, 3000


class Estimate(NamedTuple):
    """For the stories that no person tagged, by label id."""

    counts: dict[int, float]
    variances: dict[int, float]
    # The period's blind tags and audits that corrected it.
    checks: int
    # False if there are none, and nothing else tells the live version's mistakes.
    corrected: bool


class Group(NamedTuple):
    """Stories that no person tagged, and that are alike to the model."""

    origin: str
    answer: frozenset[int]
    confident: bool
    size: int
    confidence: float


class Check(NamedTuple):
    """A story that was drawn at random from those of `origins`, and that a person then tagged.

    One without `origins` is no sample of the period, but one of the latest fairly tagged stories.
    """

    origins: tuple[str, ...]
    answer: frozenset[int]
    confident: bool
    tags: frozenset[int]


def estimate(stories: Stories) -> Estimate | None:
    """None if the model has answered for none of them."""
    field, unknown = stories.field, stories.of_origin(*NOT_BY_PEOPLE)
    if not unknown.any() or not field.live or field.takes_keywords:
        return None
    today = dict(merge_targets(field))
    if not (groups := list(_groups(stories, unknown, today))):
        return None
    checks, report = _checks(stories, today), field.live.evaluation and field.live.evaluation.report
    correct = _each_label if field.multi_label else _all_labels
    ids = [today.get(label["id"], 0) for label in report["labels"]] if report else []
    scale = int(unknown.sum()) / sum(group.size for group in groups)
    counts, variances = {}, {}
    for pk, count, variance in correct(groups, checks, ids, report or {}):
        # The stories whose answers were not read add a variance of their own.
        counts[pk], variances[pk] = count * scale, (variance * scale + count * (scale - 1)) * scale
    return Estimate(counts, variances, sum(bool(c.origins) for c in checks), bool(report or checks))


def _answer(said: Any, today: dict[int, int]) -> frozenset[int]:
    return frozenset(
        today[pk] for pk in (said if isinstance(said, list) else [said]) if pk in today
    )


def _groups(stories: Stories, unknown: Any, today: dict[int, int]) -> Iterator[Group]:
    """Blind stories' answers are not read, so no choice of days can reveal one.

    That sample is random, so the other stories stand for it.
    """
    field, drawn = stories.field, stories.sample(SAMPLE, unknown & ~stories.blind)
    column = "label_ids" if field.multi_label else "top_label"
    for origin in NOT_BY_PEOPLE:
        ids = np.sort(stories.ids[drawn[stories.of_origin(origin)[drawn]]])
        stored = field.predictions.filter(document__among=ids.tolist())
        rows = stored.values_list(
            column, GreaterThanOrEqual(F("confidence"), quantification.CONFIDENT)
        )
        for said, confident, *figures in rows.annotate(Count("document"), Avg("confidence")):
            yield Group(origin, _answer(said, today), confident, *figures)


def _checks(stories: Stories, today: dict[int, int]) -> list[Check]:
    """A blind tag speaks for any story. An audit speaks only for the model's tags, or a rule's."""
    field, by_editors = stories.field, stories.of_origin(*BY_EDITORS)
    blind = stories.ids[stories.sample(MOST_CHECKS, by_editors & stories.blind)]
    unaided = stories.of_origin(Origin.BLIND)[stories.rows_of(blind)]
    corrected = corrections(Origin.BLIND).filter(field=field, document__among=blind[~unaided])
    ids = [*blind[unaided].tolist(), *corrected.values_list("document", flat=True)]
    origins: dict[int, tuple[str, ...]] = dict.fromkeys(ids, NOT_BY_PEOPLE)
    audited = field.audits.filter(
        event__undone=False, document__gte=stories.low, document__lte=stories.high
    )
    of_rule = dict(audited.values_list("document", "of_rule")) if by_editors.any() else {}
    was_audited = np.isin(stories.ids, list(of_rule)) & by_editors
    for pk in stories.ids[stories.sample(MOST_CHECKS, was_audited)].tolist():
        origins[pk] = (Origin.RULE if of_rule[pk] else Origin.MODEL,)
    so_far = taggings_until(field, stories.period.last)
    latest = so_far.filter(origin__in=UNBIASED).order_by("-dated_at", "sample_key")
    for pk in latest.values_list("document", flat=True)[: quantification.LATEST]:
        origins.setdefault(pk, ())
    if not origins or not field.live:
        return []
    tags, learnt = label_ids_by_document(field, origins), digests_without_folds(field.live)
    column = "label_ids" if field.multi_label else "top_label"
    stored = field.predictions.filter(document__among=origins)
    return [
        Check(
            origins[pk],
            _answer(said, today),
            confidence >= quantification.CONFIDENT,
            frozenset(tags.get(pk, ())),
        )
        for pk, digest, said, confidence in stored.values_list(
            "document", "document__digest", column, "confidence"
        )
        if digest not in learnt
    ]


def _all_labels(
    groups: list[Group], checks: list[Check], ids: list[int], report: dict[str, Any]
) -> Iterable[tuple[int, float, float]]:
    """Id 0 is no label. Labels that were merged since the report share a row."""
    sets = [*(one.answer for one in groups), *(s for one in checks for s in (one.answer, one.tags))]
    met = dict.fromkeys([*ids, *(min(labels, default=0) for labels in sets)])
    place = {pk: number for number, pk in enumerate(met)}
    held_out, latest = np.zeros((2, len(place), len(place)))
    for true, given, count in report.get("cells", ()):
        held_out[place[ids[true]], place[ids[given]]] += count
    sample = quantification.Sample(len(place))
    for origin, answer, confident, size, confidence in groups:
        sample.add(origin, place[min(answer, default=0)], confident, size, confidence)
    for origins, answer, confident, tags in checks:
        given, true = place[min(answer, default=0)], place[min(tags, default=0)]
        sample.check(origins, given, confident, true)
        latest[true, given] += not origins
    confusion = quantification.known_mistakes(held_out, latest)
    counts, variances = quantification.estimated_counts(sample.strata(), confusion)
    return zip(place, counts.tolist(), variances.tolist(), strict=True)


def _each_label(
    groups: list[Group], checks: list[Check], ids: list[int], report: dict[str, Any]
) -> Iterator[tuple[int, float, float]]:
    """Each label is a question of yes or no. Most groups and checks say no, and are summed once."""
    sizes, confidences = Counter[tuple[str, bool]](), defaultdict[tuple[str, bool], float](float)
    groups_of, checks_of = defaultdict(list), defaultdict(list)
    for group in groups:
        sizes[group.origin, group.confident] += group.size
        confidences[group.origin, group.confident] += group.size * group.confidence
        for pk in group.answer:
            groups_of[pk].append(group)
    for check in checks:
        for pk in check.answer | check.tags:
            checks_of[pk].append(check)
    checked, uses = Counter((check.origins, check.confident) for check in checks), Counter(ids)
    scores = dict(zip(ids, report.get("scores", ()), strict=True))
    for pk in {*ids, *groups_of, *checks_of}:
        sample, latest = quantification.Sample(2), np.zeros((2, 2))
        for (origin, confident), size in sizes.items():
            sample.add(origin, 0, confident, size, confidences[origin, confident] / size)
        for origin, _, confident, size, confidence in groups_of[pk]:
            sample.add(origin, 1, confident, size, confidence)
            sample.add(origin, 0, confident, -size, confidence)
        for (origins, confident), count in checked.items():
            sample.check(origins, 0, confident, 0, count)
            latest[0, 0] += count * (not origins)
        for origins, answer, confident, tags in checks_of[pk]:
            sample.check(origins, pk in answer, confident, int(pk in tags))
            sample.check(origins, 0, confident, 0, -1)
            latest[int(pk in tags), int(pk in answer)] += not origins
            latest[0, 0] -= not origins
        held_out = _confusion(scores[pk], report["count"]) if uses[pk] == 1 else np.zeros((2, 2))
        confusion = quantification.known_mistakes(held_out, latest)
        yield pk, *quantification.estimated_count(sample.strata(), confusion)


def _confusion(scores: dict[str, int], held_out: int) -> Array:
    right, missed = scores["right"], scores["support"] - scores["right"]
    wrong = scores["called"] - right
    return np.array([[held_out - right - missed - wrong, wrong], [missed, right]])
