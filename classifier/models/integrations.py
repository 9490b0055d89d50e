"""Feeds in, and webhooks and label feeds out."""

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from classifier.models.datasets import Dataset
from classifier.models.errors import KeepsError
from classifier.models.projects import Label, Project


class Feed(KeepsError):
    class State(models.TextChoices):
        ACTIVE = "active"
        PAUSED = "paused"
        # Kept, so that adding the address again does not bring its old entries twice.
        REMOVED = "removed"

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="feed")
    url = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.ACTIVE)
    minutes = models.PositiveIntegerField(default=15)
    fetches_articles = models.BooleanField(default=False)
    # Each category seen in the feed, and the id of its label, if it has one.
    categories = models.JSONField(default=dict)

    etag = models.TextField(blank=True)
    last_modified = models.TextField(blank=True)
    due_at = models.DateTimeField(default=timezone.now)
    # The server's Retry-After, which even "Fetch now" honours.
    barred_until = models.DateTimeField(default=timezone.now)
    failures = models.PositiveIntegerField(default=0)
    succeeded_at = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)


class FeedEntry(models.Model):
    """How an entry last read in the feed. Its document may hold the whole article instead."""

    feed = models.ForeignKey(Feed, models.CASCADE, db_index=False, related_name="entries")
    outside_id = models.CharField(max_length=500)
    digest = models.BigIntegerField()
    # Tells an erased story from a new one under its id, without keeping the link's words.
    link_digest = models.CharField(max_length=20, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["feed", "outside_id"], name="one_entry")]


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
