"""How often the live version is right on blind tags, known as soon as each is saved."""

from datetime import timedelta
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone

from classifier.models import Document, Field, Origin
from classifier.models.documents import BY_EDITORS
from classifier.predictions.checks import digests_without_folds
from classifier.projects.label_lookup import label_ids_by_document, merge_targets
from classifier.tags.samples import was_corrected

LATEST_TAGS = 400
# One run of "Measure it now". At 85% right, its range is about 10 points either way.
RUN_LENGTH = 50
RUN_TIME = timedelta(hours=12)


class BlindAccuracy(NamedTuple):
    right: int
    checked: int
    # How many of them belong to the present run.
    in_run: int
    # A run is shorter where too few blind documents are left.
    run_length: int

    @property
    def accuracy(self) -> float | None:
        return self.right / self.checked if self.checked else None

    @property
    def interval(self) -> tuple[float, float]:
        from classifier.ml.evaluation.metrics import interval

        return interval(self.accuracy or 0, self.checked)


def blind_accuracy(field: Field) -> BlindAccuracy:
    """The latest blind tags against their stored answers.

    A stored answer was given before its tag was learnt, or else by a fold that did not learn it.
    """
    tagged = (
        Document.objects.of(field).with_answers(field).drawn_blind().filter(origin__in=BY_EDITORS)
    )
    blind = tagged.filter(Q(origin=Origin.BLIND) | was_corrected(Origin.BLIND))
    answered = blind.filter(prediction__isnull=False).order_by("-tagged_at")[:LATEST_TAGS]
    rows = list(answered.values_list("pk", "digest", "tagged_at", "prediction__label_ids"))
    if rows and field.live:
        learnt = digests_without_folds(field.live)
        rows = [row for row in rows if row[1] not in learnt]
    since = timezone.now() - RUN_TIME
    in_run = sum(bool(row[2] and row[2] > since) for row in rows)
    if field.takes_keywords:
        # A whole set of keywords is seldom right. A version's report has precision and recall.
        rows = []
    tags, today = label_ids_by_document(field, [row[0] for row in rows]), merge_targets(field)
    right = sum(
        {today[label_id] for label_id in tags.get(pk, [])} == {today[label_id] for label_id in said}
        for pk, _, _, said in rows
    )
    left = (
        Document.objects.of(field).with_answers(field).untagged().drawn_blind()[:RUN_LENGTH].count()
    )
    return BlindAccuracy(right, len(rows), in_run, min(in_run + left, RUN_LENGTH) or RUN_LENGTH)
