from django.db import models
from django.utils import timezone

from classifier.models.datasets import Dataset
from classifier.models.errors import KeepsError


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

    class Meta:
        constraints = [models.UniqueConstraint(fields=["feed", "outside_id"], name="one_entry")]
