from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from classifier.models.errors import KeepsError
from classifier.models.labels import Label
from classifier.models.projects import Project


class Webhook(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="webhooks")
    url = models.TextField()
    # Needed in the clear, to sign with.
    secret = models.CharField(max_length=100)
    on_tags = models.BooleanField(default=True)
    on_live = models.BooleanField(default=True)
    # Its deliveries wait while it is paused, and while a receiver that is down is left to rest.
    paused = models.BooleanField(default=False)
    rests_until = models.DateTimeField(default=timezone.now)
    failures = models.PositiveIntegerField(default=0)


class Delivery(KeepsError):
    """Written in the transaction of the change that it tells of, so that none is lost."""

    class State(models.TextChoices):
        PENDING = "pending", _("Waiting")
        DELIVERED = "delivered", _("Delivered")
        FAILED = "failed", _("Failed")

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    # The same on every try, so that the receiver can drop repeats.
    message_id = models.CharField(max_length=40)
    type = models.CharField(max_length=30)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    due_at = models.DateTimeField(default=timezone.now)
    tried_at = models.DateTimeField(null=True)
    body = models.TextField()

    class Meta:
        indexes = [
            models.Index(
                fields=["webhook", "due_at", "id"],
                condition=Q(state="pending"),
                name="delivery_due",
            )
        ]


class LabelFeed(models.Model):
    """An Atom feed of a label's documents, for whoever has its secret address."""

    label = models.OneToOneField(Label, models.CASCADE, related_name="feed")
    secret = models.CharField(max_length=50, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
