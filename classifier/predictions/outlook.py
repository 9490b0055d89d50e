"""What the model may tag by itself, what waits, and what a precision target would give."""

from typing import NamedTuple

from django.db.models import Exists, OuterRef
from django.utils import timezone

from classifier.jobs.follow_up import SCORE
from classifier.models import Document, Field, Job, RuleMatch
from classifier.models.documents import BLIND_SHARE, DocumentQuerySet
from classifier.predictions.checks import known_ids, known_sample

USUAL_TARGETS = (0.8, 0.9, 0.95, 0.98, 0.99)
KEYWORD_TARGETS = (0.6, 0.7, 0.8, 0.9, 0.95)


class Outlook(NamedTuple):
    """What a target gives on the known tags, each judged by a threshold chosen without it."""

    target: float
    answers: int
    tagged: int
    # What it would set on those documents: a set of labels counts as one, and so does a keyword.
    given: int
    right: int
    tags_needed: int

    @property
    def tagged_share(self) -> float:
        return self.tagged / max(self.answers, 1) * (1 - BLIND_SHARE)

    @property
    def is_met(self) -> bool:
        return self.right >= self.target * self.given > 0

    @property
    def given_each(self) -> float:
        return self.given / max(self.tagged, 1)

    @property
    def tagged_range(self) -> tuple[int, int]:
        return range_of(self.tagged, self.answers, 1 - BLIND_SHARE)

    @property
    def right_range(self) -> tuple[int, int]:
        return range_of(self.right * self.tagged / max(self.given, 1), self.tagged)


def range_of(part: float, whole: int, scale: float = 1) -> tuple[int, int]:
    """Of 100: the 95% interval, rounded outwards."""
    from classifier.ml.evaluation.metrics import interval

    low, high = (100 * scale * end for end in interval(part / max(whole, 1), whole))
    return int(low), -int(-high // 1)


def outlooks(field: Field) -> list[Outlook]:
    """For the usual targets and the field's own, lowest first."""
    from classifier.ml.confidence.thresholds import (
        Sample,
        cross_validated,
        tagging_threshold,
        tags_needed,
    )

    live = field.live
    ids = known_ids(field, live) if live else []
    sample = known_sample(field, live, ids) if live else Sample.of([], [])
    answers, rows = len(ids) if field.takes_keywords else len(sample.right), []
    usual = KEYWORD_TARGETS if field.takes_keywords else USUAL_TARGETS
    for target in sorted({*usual, field.precision_target}):
        # A few folds may find a threshold where the whole sample, which decides, finds none.
        is_met = tagging_threshold(sample, target) is not None
        tagged = cross_validated(sample, target) if is_met else Sample.of([], [])
        counts = int((~tagged.further).sum()), *tagged.above(0)
        rows.append(Outlook(target, answers, *counts, tags_needed(target)))
    return rows


def is_being_measured(field: Field) -> bool:
    """Whether scoring has yet to store the live version's answers for people's tags."""
    scoring = field.project.jobs.filter(kind=SCORE.name, state__in=Job.OPEN)
    if not (field.live and scoring.exists()):
        return False
    answered = field.predictions.filter(document=OuterRef("pk"), version_number=field.live.number)
    return Document.objects.of(field).tagged_by_people().filter(~Exists(answered)).exists()


def unclaimed(documents: DocumentQuerySet) -> DocumentQuerySet:
    """The untagged ones that are not drawn blind, and that no person or rule has a claim on."""
    free = documents.open_to_model().filter(sample_key__gte=BLIND_SHARE, flag=None)
    # A rule's suggestion would never reach the desk.
    suggested = RuleMatch.objects.suggesting().filter(
        document=OuterRef("pk"), rule__field=OuterRef("field_id")
    )
    return free.filter(~Exists(suggested)).exclude(hold__until__gt=timezone.now())
