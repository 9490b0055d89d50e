from __future__ import annotations

from functools import cached_property
from uuid import uuid4, uuid5

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from classifier.models.cached_sql import cached_objects


class Role(models.IntegerChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = 1, _("Viewer")
    EDITOR = 2, _("Editor")
    ADMIN = 3, _("Admin")


class Kind(models.TextChoices):
    """What a field takes."""

    ONE = "one", pgettext_lazy("what a field takes", "One label")
    SEVERAL = "several", _("Several labels")
    KEYWORDS = "keywords", _("Keywords")


class KeywordKind(models.TextChoices):
    PERSON = "person", pgettext_lazy("kind of keyword", "Person")
    ORGANISATION = "organisation", pgettext_lazy("kind of keyword", "Organisation")
    PLACE = "place", pgettext_lazy("kind of keyword", "Place")


class ProjectManager(models.Manager["Project"]):
    def get_queryset(self) -> models.QuerySet[Project]:
        return super().get_queryset().filter(deleted=False)


class Project(models.Model):
    name = models.CharField(max_length=100)
    slug = models.SlugField(max_length=120, unique=True, allow_unicode=True)
    uuid = models.UUIDField(default=uuid4)
    created_at = models.DateTimeField(default=timezone.now)
    # Gone for everyone at once, while a worker erases its rows batch by batch.
    deleted = models.BooleanField(default=False)
    # After a restore, since the original may still be fetching the feeds and calling the webhooks.
    outbound_paused = models.BooleanField(default=False)

    objects = ProjectManager()
    with_deleted = models.Manager()

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.slug])

    @cached_property
    def all_fields(self) -> list[Field]:
        fields = _fields_of(self.pk)
        for field in fields:
            field.project = self
        return fields

    @property
    def first_field(self) -> Field:
        """The one that is meant where none is named. Every project has it, and keeps it."""
        return self.all_fields[0]

    def uri_of(self, kind: str, pk: int) -> str:
        """A name for one of its rows that is unique in the world, and outlasts a move."""
        return uuid5(self.uuid, f"{kind}/{pk}").urn


class FieldManager(models.Manager["Field"]):
    def get_queryset(self) -> models.QuerySet[Field]:
        return super().get_queryset().filter(pending_in=None)


class Field(models.Model):
    """One thing to say about every document, with its own labels, versions and thresholds."""

    project = models.ForeignKey(Project, models.CASCADE, db_index=False, related_name="fields")
    # From 1, in the order in which they were added.
    number = models.PositiveSmallIntegerField(default=1)
    name = models.CharField(max_length=100, default="labels")
    multi_label = models.BooleanField(default=False)
    # Its labels are an open vocabulary. It then takes several, too.
    takes_keywords = models.BooleanField(default=False)
    # The upload that brings it, while that is unfinished. Until then nobody else sees it.
    pending_in = models.ForeignKey("Dataset", models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    recipe = models.CharField(max_length=20, default="auto")
    holdout = models.FloatField(default=0.2)
    live = models.ForeignKey("Version", models.SET_NULL, null=True, related_name="+")
    # No version gets the number of a deleted one, which answers and reports may still name.
    highest_deleted_version = models.PositiveIntegerField(default=0)
    pinned = models.BooleanField(default=False)
    requires_approval = models.BooleanField(default=False)

    precision_target = models.FloatField(default=0.95)
    auto_tags = models.BooleanField(default=False)
    # Audits fell short and tags were taken back, and no admin has read of it yet.
    drift_unread = models.BooleanField(default=False)
    # Of stories that have no label, and of which Overview need not tell again.
    dismissed_words = models.JSONField(default=list)

    # One entry a line. No stop words means the recipe's own.
    stop_words = models.TextField(blank=True)
    dictionary = models.TextField(blank=True)
    muted_words = models.TextField(blank=True)

    objects = FieldManager()
    with_pending = models.Manager()

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_field_a_number"),
            models.UniqueConstraint(fields=["project", "name"], name="one_field_a_name"),
        ]

    @property
    def kind(self) -> Kind:
        return (
            Kind.KEYWORDS if self.takes_keywords else Kind.SEVERAL if self.multi_label else Kind.ONE
        )

    @property
    def address(self) -> str:
        """Stands for the project's slug in a page's URL, so that every link keeps the field."""
        return self.project.slug if self.number == 1 else f"{self.project.slug}~{self.number}"


@cached_objects
def _fields_of(project_id: int) -> models.QuerySet[Field]:
    return Field.objects.filter(project=project_id)


class Member(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_membership")]


class LabelQuerySet(models.QuerySet["Label"]):
    def listed(self, field: Field) -> LabelQuerySet:
        """The labels that people see, retired ones too."""
        return self.filter(field=field, pending_in=None, merged_into=None)

    def active(self, field: Field) -> LabelQuerySet:
        """The labels that a tag or an answer may use."""
        return self.listed(field).filter(retired=False)


class Label(models.Model):
    """Its row stays once visible: versions and the history refer to labels by id.

    Its other names are rows that are merged into it. A deleted label is retired, and merged
    into itself.
    """

    field = models.ForeignKey(Field, models.CASCADE, related_name="labels")
    name = models.CharField(max_length=200)
    # The name with width, case and outer spaces folded.
    key = models.TextField()
    description = models.TextField(blank=True)
    # By "zh" or "en", what pages show instead to readers of that language.
    descriptions = models.JSONField(default=dict)
    # Words that editors gave the label, one a line.
    words = models.TextField(blank=True)
    # The words that a model starts from, if editors changed those that the lexicon has for it.
    topic_words = models.JSONField(null=True)
    # Its code in an outside vocabulary, such as medtop:15000000.
    code = models.CharField(max_length=100, blank=True)
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="children")
    retired = models.BooleanField(default=False)
    # Never a label that is merged into another.
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    # "zh" or "en" on the other name that pages show to readers of that language.
    language = models.CharField(max_length=2, blank=True)
    # The upload that brought it, while that is unfinished or undone.
    pending_in = models.ForeignKey("Dataset", models.CASCADE, null=True, related_name="+")

    # The rest is for keywords. Whether the kind is a guess is unknown until someone has looked.
    keyword_kind = models.CharField(max_length=12, choices=KeywordKind, blank=True)
    kind_is_guess = models.BooleanField(null=True)
    # An admin listed it, so the model looks for it even if no document has it.
    on_list = models.BooleanField(default=False)
    # The documents that had it at the last training. It only orders lists.
    uses = models.PositiveIntegerField(default=0)

    objects = LabelQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["field", "key"], name="one_label_a_key")]
        indexes = [
            models.Index(
                fields=["field", "-uses", "id", "retired"],
                condition=models.Q(merged_into=None, pending_in=None),
                name="label_most_used",
            )
        ]

    def __hash__(self) -> int:
        """A keyword that the model has only suggested is not saved, and has no id."""
        return hash(self.pk or self.key)

    def __str__(self) -> str:
        return self.name
