"""What the model may tag by itself, and what a precision target would give."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from classifier.models import Document, OutOfFold, Project, Threshold
from classifier.models.documents import BLIND_SHARE

if TYPE_CHECKING:
    from classifier.ml.thresholds import Sample

# A least confidence that no answer reaches.
NEVER = 2.0
USUAL_TARGETS = (0.8, 0.9, 0.95, 0.98, 0.99)


class Outlook(NamedTuple):
    """What a target gives on a version's out-of-fold answers."""

    target: float
    threshold: float | None
    answers: int
    sure: int
    right: int
    tags_needed: int

    @property
    def sure_share(self) -> float:
        return self.sure / max(self.answers, 1)

    @property
    def tagged_share(self) -> float:
        return self.sure_share * (1 - BLIND_SHARE)

    @property
    def precision(self) -> float | None:
        return self.right / self.sure if self.sure else None


def threshold_of(project: Project, sample: Sample, target: float | None = None) -> float | None:
    from classifier.ml.thresholds import find_threshold

    found = find_threshold(sample, target or project.precision_target)
    if found is None or project.least_confidence == NEVER:
        return None
    return max(found, project.least_confidence)


def outlooks(project: Project) -> dict[float, Outlook]:
    """For the project's target and the usual ones. Empty if the live version was not checked."""
    checked = OutOfFold.objects.filter(version=project.live_id or 0)
    stored = checked.values_list("sample", flat=True).first()
    if stored is None:
        return {}
    from classifier.ml.thresholds import Sample, tags_needed

    sample, found = Sample.from_bytes(stored), {}
    for target in sorted({*USUAL_TARGETS, project.precision_target}):
        threshold = threshold_of(project, sample, target)
        counts = len(sample.right), *sample.above(threshold)
        found[target] = Outlook(target, threshold, *counts, tags_needed(target))
    return found


def taggable(project: Project, from_draw: float = BLIND_SHARE) -> QuerySet[Document]:
    """The documents that the live version is sure of, and that no person has a claim on."""
    live = Threshold.objects.filter(version=project.live_id or 0).exclude(confidence=None)
    found = live.values_list("version__number", "confidence").first()
    if not found:
        return Document.objects.none()
    # An untagged document that has been revised was untagged on purpose.
    untouched = Document.objects.visible(project).untagged().filter(revision=0)
    return untouched.filter(
        draw__gte=from_draw,
        flag=None,
        prediction__version_number=found[0],
        prediction__confidence__gte=found[1],
        prediction__doubted=False,
    ).exclude(hold__until__gt=timezone.now())
