"""The live version's stored answers beside people's tags, where those are a fair sample.

A stored answer never comes from a model that had learnt its document.
"""

from __future__ import annotations

from collections import defaultdict
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from django.db.models import Case, Exists, Expression, F, FloatField, Q, When
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Coalesce

from classifier.models import Document, Field, Flag, Label, Origin, Skip, Tag, Version
from classifier.models.documents import BY_EDITORS, NOT_BY_PEOPLE, SAME_TAGGING, DocumentQuerySet
from classifier.predictions.audits import waiting_audits
from classifier.projects.label_lookup import current_labels, label_ids_by_document
from classifier.tags.samples import UNBIASED, was_corrected

if TYPE_CHECKING:
    from classifier.ml.confidence.thresholds import Sample


MOST_KNOWN = 20_000
# Each document has several claims, so fewer tell as much.
MOST_KNOWN_WITH_KEYWORDS = 5000
# A doubted answer reaches no threshold.
CONFIDENCE = Case(When(prediction__doubted=True, then=-1.0), default=F("prediction__confidence"))
# Nor does "none of these", which only a person may set.
_CLAIMED = Case(When(prediction__top_label=None, then=-1.0), default=CONFIDENCE)


class Claim(NamedTuple):
    """What is right or wrong as one: an answer's whole set of labels, or one of its keywords."""

    confidence: float
    # As they stand today. A keyword may not be saved yet.
    labels: list[Label]


class Check(NamedTuple):
    """A claim whose truth is known."""

    document_id: int
    dataset_id: int
    confidence: float
    right: bool
    # As in `Audit`.
    share: float = 1
    # Another keyword of its document is surer.
    further: bool = False


def surest_claim(field: Field) -> Expression:
    """The highest confidence among the claims of a stored answer."""
    if not field.takes_keywords:
        return _CLAIMED
    return Coalesce(Cast(KeyTextTransform("0", "prediction__chances"), FloatField()), -1.0)


def claims_of(field: Field, documents: DocumentQuerySet) -> dict[int, list[Claim]]:
    """Those of each document's stored answer, the surest first."""
    rows = list(
        documents.values_list("pk", "prediction__label_ids", _CLAIMED, "prediction__chances")
    )
    if not field.takes_keywords:
        today = current_labels(field)
        return {
            pk: [Claim(confidence, [today[one] for one in label_ids])]
            for pk, label_ids, confidence, _ in rows
        }
    likely = {
        pk: list(zip(keywords, chances or (), strict=False)) for pk, keywords, _, chances in rows
    }
    today = current_labels(field, (one for own in likely.values() for one, _ in own))
    return {
        pk: [Claim(chance, [today[one]]) for one, chance in own if not today[one].retired]
        for pk, own in likely.items()
    }


def with_stored_answers(field: Field, ids: list[int]) -> DocumentQuerySet:
    return Document.objects.in_field(field).with_answers(field).filter(pk__among=ids)


def known_ids(field: Field, version: Version) -> list[int]:
    """A sample of the imported and blind tags, corrected or not, in random order."""
    answered = (
        Document.objects.of(field)
        .with_answers(field)
        .filter(prediction__version_number=version.number)
    )
    most = MOST_KNOWN_WITH_KEYWORDS if field.takes_keywords else MOST_KNOWN
    rows: set[tuple[float, int, int]] = set()
    # One origin at a time, so that the index gives the rows in the order of `sample_key`.
    for kind in (*(Q(origin=origin) for origin in UNBIASED), _corrected(*UNBIASED)):
        drawn = answered.filter(kind).order_by("sample_key")
        rows.update(drawn.values_list("sample_key", "pk", "digest")[:most])
    learnt = digests_without_folds(version)
    ids = [pk for _, pk, digest in sorted(rows) if digest not in learnt][:most]
    # Blind tags have the lowest sample keys, and must not crowd the start.
    return sorted(ids, key=lambda pk: pk * 2654435761 % 2**32)


def _corrected(*origins: Origin) -> Q:
    return Q(was_corrected(*origins), origin__in=BY_EDITORS)


def digests_without_folds(version: Version) -> set[int]:
    """The texts that it learnt from, if it is uploaded or has lost its folds' answers.

    Its own answers for them prove nothing.
    """
    from classifier.predictions.out_of_fold import learnt_by, stored_arrays

    has_folds = not version.uploaded and stored_arrays(version, ("starts",))
    return set() if has_folds else set(learnt_by(version).digests.tolist())


def known_sample(field: Field, version: Version, ids: list[int]) -> Sample:
    from classifier.ml.confidence.thresholds import Sample

    checks = _checks(field, version.number, with_stored_answers(field, ids), {})
    return Sample.of(
        [check.confidence for check in checks],
        [check.right for check in checks],
        [check.further for check in checks],
    )


def blind_checks(field: Field, number: int) -> dict[int, list[Check]]:
    """The audits and blind tags of each dataset, oldest document first.

    One that was skipped or flagged counts as wrong until it is tagged: editors pass over the
    very articles that no label fits.
    """
    shares = dict(field.audits.filter(of_rule=False).values_list("document", "share"))
    documents = Document.objects.of(field)
    passed_over = passed_over_ids(field)
    unanswered = set(waiting_audits(field).values_list("pk", flat=True)) - passed_over
    is_blind = Q(origin=Origin.BLIND) | _corrected(Origin.BLIND)
    blind = documents.filter(is_blind).values_list("pk", flat=True)
    blind_passed = documents.filter(pk__among=passed_over).untagged().drawn_blind()
    ids = [*shares.keys() - unanswered, *blind, *blind_passed.values_list("pk", flat=True)]
    drawn = with_stored_answers(field, ids).filter(deleted_in=None)
    # Accepting the model's answer is no check of it.
    drawn = drawn.exclude(Exists(Tag.objects.filter(SAME_TAGGING)), origin=Origin.ACCEPTED)
    by_dataset = defaultdict(list)
    for check in _checks(field, number, drawn, shares):
        by_dataset[check.dataset_id].append(check)
    return by_dataset


def passed_over_ids(field: Field) -> set[int]:
    skips = Skip.objects.values_list("document", "document__project")
    flags = Flag.objects.filter(project=field.project_id, settled_in=None)
    return {pk for pk, own in skips if own == field.project_id} | {
        *flags.values_list("pk", flat=True)
    }


def _checks(
    field: Field, number: int, documents: DocumentQuerySet, shares: dict[int, float]
) -> list[Check]:
    answered = documents.filter(prediction__version_number=number).order_by("pk")
    rows = list(answered.values_list("pk", "dataset", "origin", "tagged_at"))
    claims, since = claims_of(field, answered), _labels_since(field)
    tags = label_ids_by_document(field, [row[0] for row in rows if row[2] not in NOT_BY_PEOPLE])
    checks = []
    for pk, dataset_id, origin, tagged_at in rows:
        wanted, share = set(tags.get(pk, ())), shares.get(pk, 1)
        is_none = origin not in NOT_BY_PEOPLE and not wanted and tagged_at
        for place, (confidence, labels) in enumerate(claims.get(pk, ())):
            given = {label.pk for label in labels}
            # "None of these" says nothing of a label that came later.
            if is_none and any(since.get(label_id, tagged_at) > tagged_at for label_id in given):
                continue
            right = given <= wanted if field.takes_keywords else bool(wanted) and given == wanted
            checks.append(Check(pk, dataset_id, confidence, right, share, place > 0))
    return checks


def _labels_since(field: Field) -> dict[int, datetime]:
    """For each label that the first version lacked, when a version first had it."""
    versions = list(field.versions.order_by("-number").values_list("label_ids", "created_at"))
    since = {pk: time for label_ids, time in versions for pk in label_ids}
    return {pk: time for pk, time in since.items() if time > versions[-1][1]}
