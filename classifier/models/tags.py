from __future__ import annotations

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Exists, OuterRef
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from classifier.models.documents import (
    NOT_BY_PEOPLE,
    SAME_TAGGING,
    Document,
    DocumentQuerySet,
    Origin,
    Tag,
)
from classifier.models.errors import KeepsError
from classifier.models.projects import Field, Label, Project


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


class Rule(KeepsError):
    """A saved search that suggests or sets a label on every match. A good run ends its error."""

    class Action(models.TextChoices):
        SUGGEST = "suggest", _("Suggest the label at the desk")
        SET = "set", _("Set the label")

    class State(models.TextChoices):
        ACTIVE = "active"
        PAUSED = "paused"
        # Until its job has taken its tags back. An edit leaves such a copy of the former rule.
        DELETED = "deleted"

    field = models.ForeignKey(Field, models.CASCADE, related_name="rules")
    query = models.TextField()
    label = models.ForeignKey(Label, models.CASCADE, related_name="rules")
    action = models.CharField(max_length=10, choices=Action)
    # It leaves alone the documents with lower ids. 0 includes the archive.
    first_id = models.BigIntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.ACTIVE)
    # Whether its tags go while it is not active.
    takes_back = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def current_label(self) -> Label:
        return self.label.merged_into or self.label

    @property
    def sets(self) -> bool:
        return self.action == self.Action.SET

    def documents(self) -> DocumentQuerySet:
        """Those on which its tag or its suggestion stands, untouched by people."""
        matched = Document.objects.of(self.field).filter(pk__in=self.matches.values("document"))
        if not self.sets:
            return matched.filter(origin__in=NOT_BY_PEOPLE)
        has_label = Tag.objects.filter(document=OuterRef("pk"), label=self.current_label)
        decided = TagChange.objects.decisions().filter(SAME_TAGGING)
        return matched.filter(Exists(has_label), ~Exists(decided), origin=Origin.RULE)


class RuleMatchQuerySet(models.QuerySet["RuleMatch"]):
    def suggesting(self) -> RuleMatchQuerySet:
        return self.filter(rule__action=Rule.Action.SUGGEST, rule__state=Rule.State.ACTIVE)


class RuleMatch(models.Model):
    """A rule has had its turn at a document. It outlasts an undo, so the tag does not return."""

    rule = models.ForeignKey(Rule, models.CASCADE, related_name="matches")
    document = models.ForeignKey(Document, models.CASCADE, db_index=False, related_name="+")

    objects = RuleMatchQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "rule"], name="one_rule_match")]
