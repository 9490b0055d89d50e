"""The precision target, and the thresholds that follow from it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from classifier.models import OutOfFold, Project, Threshold

if TYPE_CHECKING:
    from classifier.ml.thresholds import Sample

# A least confidence that no answer reaches.
NEVER = 2.0


def threshold_of(project: Project, sample: Sample, target: float | None = None) -> float | None:
    from classifier.ml.thresholds import find_threshold

    found = find_threshold(sample, target or project.precision_target)
    if found is None or project.least_confidence == NEVER:
        return None
    return max(found, project.least_confidence)


def save_thresholds(project: Project) -> None:
    """Set every version's threshold anew, in the transaction that changed the settings."""
    from classifier.ml.thresholds import Sample

    project.refresh_from_db(fields=["precision_target", "least_confidence"])
    samples = OutOfFold.objects.filter(version__project=project).values_list("version", "sample")
    for pk, sample in samples:
        confidence = threshold_of(project, Sample.from_bytes(sample))
        Threshold.objects.filter(pk=pk).update(confidence=confidence)
