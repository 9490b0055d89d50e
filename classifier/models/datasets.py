from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from classifier.models.projects import Project


class Dataset(models.Model):
    class Kind(models.TextChoices):
        UPLOAD = "upload"
        FEED = "feed"
        API = "api"

    class State(models.TextChoices):
        # Only a ready dataset's documents are visible.
        DRAFT = "draft"
        IMPORTING = "importing"
        READY = "ready"
        UNDONE = "undone"

    project = models.ForeignKey(Project, models.CASCADE, related_name="datasets")
    name = models.CharField(max_length=300)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.UPLOAD)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    is_test = models.BooleanField(default=False)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    added = models.PositiveIntegerField(default=0)
    repeated = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return self.name


class DatasetFile(models.Model):
    """An original file, and the choices that it is read with."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="files")
    name = models.CharField(max_length=300)
    file = models.FileField(max_length=200)
    choices = models.JSONField(default=dict)


class Repeat(models.Model):
    """A row of a dataset whose title and text were stored already."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="repeats")
    document = models.ForeignKey("Document", models.CASCADE, related_name="repeats")
    label_ids = models.JSONField(default=list)
    # The row has other labels than the document, and nobody has settled it yet.
    conflicts = models.BooleanField(default=False)
