from __future__ import annotations

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Exists, OuterRef
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext

from classifier.models.documents import Document
from classifier.models.projects import Field, Project


class Event(models.Model):
    """One entry of the history. No user means nbweb itself, or a command."""

    class Kind(models.TextChoices):
        TAGS = "tags"
        DOCUMENTS = "documents"
        LABELS = "labels"
        DATASETS = "datasets"
        VERSIONS = "versions"
        SETTINGS = "settings"

    project = models.ForeignKey(Project, models.CASCADE, related_name="events")
    # None if it concerns the whole project, or several fields.
    field = models.ForeignKey(Field, models.SET_NULL, null=True, db_index=False, related_name="+")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    # Kept untranslated, with its values apart, so that each reader gets their own language.
    template = models.TextField()
    values = models.JSONField(default=dict)
    undone = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    def get_absolute_url(self) -> str:
        return reverse("event", args=[self.project.slug, self.pk])

    @property
    def message(self) -> str:
        return gettext(self.template) % self.values


class TagChangeQuerySet(models.QuerySet["TagChange"]):
    def standing(self) -> TagChangeQuerySet:
        return self.filter(state=TagChange.State.STANDING)

    def on_top(self) -> TagChangeQuerySet:
        """The newest change that stands, of each document in each field."""
        later = TagChange.objects.standing().filter(
            document=OuterRef("document"),
            field=OuterRef("field"),
            revision__gt=OuterRef("revision"),
        )
        return self.standing().exclude(Exists(later))

    def decisions(self) -> TagChangeQuerySet:
        """Those by which a person had the last word on a document's tags."""
        return self.filter(decided=True).on_top()


class TagChange(models.Model):
    """What an event did to one document's tags in one field, with all that it takes to undo it."""

    class State(models.TextChoices):
        STANDING = "standing"
        # Taken back by a person.
        UNDONE = "undone"
        # Taken back by the model that gave the tags, or with the upload that did.
        WITHDRAWN = "withdrawn"
        # It took back another change, and cannot be undone itself.
        UNDOING = "undoing"

    event = models.ForeignKey(Event, models.CASCADE, related_name="tag_changes")
    document = models.ForeignKey(Document, models.CASCADE, related_name="tag_changes")
    field = models.ForeignKey(Field, models.CASCADE, db_index=False, related_name="+")
    # The document's revision after the change.
    revision = models.PositiveIntegerField()
    label_ids = models.JSONField(default=list)
    origin = models.CharField(max_length=10, blank=True)
    old_label_ids = models.JSONField(default=list)
    old_origin = models.CharField(max_length=10, blank=True)
    old_tagged_by = models.ForeignKey(
        User, models.SET_NULL, null=True, db_index=False, related_name="+"
    )
    old_tagged_at = models.DateTimeField(null=True)
    state = models.CharField(max_length=10, choices=State, default=State.STANDING)
    # A person set, removed or confirmed the tags, wherever they came from.
    decided = models.BooleanField(default=False)

    objects = TagChangeQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(
                fields=["old_tagged_by"],
                condition=models.Q(old_tagged_by__isnull=False),
                name="tag_change_second",
            )
        ]
