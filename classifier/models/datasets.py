from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from classifier.models.projects import Field, Project


class Dataset(models.Model):
    class Kind(models.TextChoices):
        UPLOAD = "upload"
        FEED = "feed"
        API = "api"
        WORDPRESS = "wordpress"
        # What editors had tagged in an upload that was undone.
        KEPT = "kept"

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
    # Rows whose labels came from a model, by an export of ours.
    model_tagged = models.PositiveIntegerField(default=0)
    # A line of JSON for each row that was skipped or repeated.
    report = models.FileField(max_length=200, blank=True)
    # Its latest import.
    job = models.ForeignKey("Job", models.SET_NULL, null=True, related_name="+")

    # What the upload changed besides documents, so that undoing it can change that back.
    made_project = models.BooleanField(default=False)
    multi_label_field_ids = models.JSONField(default=list)
    new_label_ids = models.JSONField(default=list)
    # By a field's id: its name and kind before, or null if the upload made it.
    field_changes = models.JSONField(default=dict)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.project.slug, self.pk])

    @property
    def is_imported(self) -> bool:
        return self.state in (self.State.READY, self.State.UNDONE)

    @property
    def is_busy(self) -> bool:
        return self.job is not None and self.job.is_open


class DatasetFile(models.Model):
    """An original file, and the choices that it is read with."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="files")
    name = models.CharField(max_length=300)
    file = models.FileField(max_length=200)
    choices = models.JSONField(default=dict)

    class Meta:
        ordering = ["id"]


class Repeat(models.Model):
    """A row of a dataset whose title and text were stored already, and its labels in one field."""

    field = models.ForeignKey(Field, models.CASCADE, db_index=False, related_name="+")

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="repeats")
    document = models.ForeignKey("Document", models.CASCADE, related_name="repeats")
    label_ids = models.JSONField(default=list)
    # The row has other labels than the document, and nobody has settled it yet.
    conflicts = models.BooleanField(default=False)
    # The document had no tags from a person, and took this row's.
    gave_tags = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(
                fields=["dataset", "document"],
                condition=models.Q(conflicts=True),
                name="repeat_conflicts",
            )
        ]
