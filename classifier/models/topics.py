from django.db import models
from django.utils import timezone

from classifier.models.documents import Document
from classifier.models.projects import Field, Label


class Topic(models.Model):
    """A group of documents that Explore found."""

    class State(models.TextChoices):
        # A job is still writing its documents.
        PENDING = "pending"
        LISTED = "listed"
        DROPPED = "dropped"
        # Split, joined or found anew. It is kept only while a label or a join needs its documents.
        REPLACED = "replaced"

    field = models.ForeignKey(Field, models.CASCADE, related_name="topics")
    # What was sorted: see `coverage.topics.Scope`.
    scope = models.CharField(max_length=20, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    name = models.CharField(max_length=200)
    words = models.JSONField(default=list)
    # Ids of documents, the most typical first.
    typical = models.JSONField(default=list)
    # Always a topic that is not joined itself. Its documents are those of its parts.
    joined_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")
    # The label that was made of it.
    label = models.ForeignKey(Label, models.CASCADE, null=True, related_name="topics")
    created_at = models.DateTimeField(default=timezone.now)


class TopicDocument(models.Model):
    topic = models.ForeignKey(Topic, models.CASCADE, db_index=False, related_name="members")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["topic", "document"], name="one_in_a_topic")]
