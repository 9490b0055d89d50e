from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from classifier.models.documents import Document
from classifier.models.projects import Field, Project


class Hold(models.Model):
    """A document that one person has at the desk, and nobody else gets for a while."""

    document = models.OneToOneField(Document, models.CASCADE, primary_key=True, related_name="hold")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    queue = models.TextField()
    # The document's revision when it was handed out.
    revision = models.PositiveIntegerField()
    since = models.DateTimeField(default=timezone.now)
    until = models.DateTimeField()
    # Until then its holder is about to read it. Otherwise it is a reserve for working offline, or
    # its holder has left, and a colleague who has nothing else to do may take it.
    firm_until = models.DateTimeField(null=True)


class Skip(models.Model):
    """A document that one person does not want to see for a while."""

    document = models.ForeignKey(Document, models.CASCADE, db_index=False, related_name="skips")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    until = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "user"], name="one_skip")]


class Flag(models.Model):
    """A document that waits in the flagged queue, and in no other, until it is tagged there."""

    document = models.OneToOneField(Document, models.CASCADE, primary_key=True, related_name="flag")
    project = models.ForeignKey(Project, models.CASCADE, related_name="flags")
    user = models.ForeignKey(User, models.SET_NULL, null=True, db_index=False, related_name="+")
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # The change that answered it. The row stays, so that undoing the change brings the flag back.
    settled_in = models.ForeignKey("Event", models.CASCADE, null=True, related_name="+")


class Proposal(models.Model):
    """A label that an editor found missing for a document. An admin accepts or declines it."""

    field = models.ForeignKey(Field, models.CASCADE, related_name="proposals")
    document = models.ForeignKey(Document, models.CASCADE, related_name="proposals")
    name = models.CharField(max_length=200)
    # Folded as a label's is. Proposals that share it are decided together.
    key = models.TextField()
    # The editor's answer that it came with, and the admin's decision. Either can be undone.
    made_in = models.ForeignKey("Event", models.CASCADE, related_name="+")
    settled_in = models.ForeignKey("Event", models.CASCADE, null=True, related_name="+")


class Rank(models.Model):
    """A place in the default queue. They are written in order, so the id is the rank."""

    field = models.ForeignKey(Field, models.CASCADE, related_name="ranks")
    document = models.ForeignKey(Document, models.CASCADE, related_name="ranks")


class Receipt(models.Model):
    """A tag or a flag from the desk, under the browser's key for it, so that it applies once."""

    event = models.OneToOneField("Event", models.CASCADE, primary_key=True, related_name="+")
    key = models.UUIDField(unique=True)
    field = models.ForeignKey(Field, models.CASCADE, db_index=False, related_name="+")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")


class Verdict(models.Model):
    """Whether a tag from the desk matched what the model said before it could learn from it."""

    event = models.ForeignKey("Event", models.CASCADE, related_name="+")
    field = models.ForeignKey(Field, models.CASCADE, db_index=False, related_name="+")
    blind = models.BooleanField()
    agreed = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["field", "blind", "event"], name="verdict_latest")]
