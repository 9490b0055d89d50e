from classifier.models import OutOfFold, Project, Threshold
from classifier.queries.auto_tagging import threshold_of


def save_thresholds(project: Project) -> None:
    """Set every version's threshold anew, in the transaction that changed the settings."""
    from classifier.ml.thresholds import Sample

    project.refresh_from_db(fields=["precision_target", "least_confidence"])
    samples = OutOfFold.objects.filter(version__project=project).values_list("version", "sample")
    for pk, sample in samples:
        confidence = threshold_of(project, Sample.from_bytes(sample))
        Threshold.objects.filter(pk=pk).update(confidence=confidence)
