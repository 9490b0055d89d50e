"""What is known of when the model, and the tags, can be trusted."""

from django.db import models
from django.utils import timezone

from classifier.models.documents import Document
from classifier.models.history import Event
from classifier.models.projects import Project
from classifier.models.versions import Version


class OutOfFold(models.Model):
    """A version's answers on its training documents, each by a fold that did not see it."""

    version = models.OneToOneField(
        Version, models.CASCADE, primary_key=True, related_name="out_of_fold"
    )
    # An `ml.thresholds.Sample` of the honest tags.
    sample = models.BinaryField()
    # Likeliest wrong first: [document id, its label ids, suggested label ids, whether disputed].
    ranking = models.JSONField(default=list)


class Confirmation(models.Model):
    """A person has looked at a suspect tag. It counts unless its event is undone."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="confirmations")
    event = models.ForeignKey(Event, models.CASCADE, related_name="+")


class Audit(models.Model):
    """One of the model's tags, drawn at random for a person to tag without seeing it."""

    document = models.OneToOneField(
        Document, models.CASCADE, primary_key=True, related_name="audit"
    )
    project = models.ForeignKey(Project, models.CASCADE, related_name="audits")
    label_ids = models.JSONField(default=list)
    confidence = models.FloatField()
    created_at = models.DateTimeField(default=timezone.now)
    # The person's answer, which counts unless it is undone.
    event = models.ForeignKey(Event, models.SET_NULL, null=True, related_name="+")
    right = models.BooleanField(default=False)
