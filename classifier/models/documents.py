from __future__ import annotations

import hashlib

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.db.models.expressions import RawSQL
from django.db.models.functions import Coalesce
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from classifier.models.datasets import Dataset, Repeat
from classifier.models.projects import Label, Project

BLIND_SHARE = 0.1


def model_input(title: str, text: str) -> str:
    return f"{title}\n{text}"


def digest_of(title: str, text: str) -> int:
    """Equal for exact repeats. It fits a signed 64-bit column."""
    digest = hashlib.sha256(f"{title}\0{text}".encode()).digest()
    return int.from_bytes(digest[:8], signed=True)


def sample_key_of(digest: int) -> float:
    """A number from 0 to 1, as good as random, and the same for the same text."""
    return digest % 2**52 / 2**52


def hides_answer(origin: str, sample_key: float) -> bool:
    """Nobody may see the model's answer for a document that still waits for its blind tag."""
    return sample_key < BLIND_SHARE and origin in NOT_BY_PEOPLE


class Origin(models.TextChoices):
    IMPORTED = "imported", _("Imported")
    BLIND = "blind", _("Blind")
    PICKED = "picked", _("Picked")
    ACCEPTED = "accepted", _("Accepted from a suggestion")
    MODEL = "model", _("Set by the model")


BY_EDITORS = (Origin.BLIND, Origin.PICKED, Origin.ACCEPTED)
# Untagged, or tagged by the model alone.
NOT_BY_PEOPLE = ("", Origin.MODEL)


class DocumentQuerySet(models.QuerySet["Document"]):
    def visible(self, project: Project) -> DocumentQuerySet:
        """Every read starts here: not deleted, and not part of an unfinished import."""
        # In SQL, since Django would take longer to build this subquery than most reads take.
        hidden = RawSQL(
            "SELECT id FROM classifier_dataset WHERE project_id = %s AND state <> %s",
            [project.pk, Dataset.State.READY.value],
        )
        return self.filter(project=project, deleted_in=None).exclude(dataset__in=hidden)

    def still_stored(self, ids: list[int]) -> set[int]:
        """Those of the ids that were not erased while a job worked on them."""
        return set(self.filter(pk__among=ids).values_list("pk", flat=True))

    def untagged(self) -> DocumentQuerySet:
        return self.filter(origin="")

    def tagged_by_people(self) -> DocumentQuerySet:
        return self.exclude(origin__in=NOT_BY_PEOPLE)

    def none_of_these(self) -> DocumentQuerySet:
        """Those to which a person found that no label fits."""
        return self.tagged_by_people().exclude(Exists(Tag.objects.filter(document=OuterRef("pk"))))

    def open_to_model(self) -> DocumentQuerySet:
        """Untagged, and not because a person untagged them or undid the model's tags."""
        on_purpose = Document.objects.filter(
            Q(tag_changes__state="standing", tag_changes__decided=True)
            | Q(tag_changes__state="undone", tag_changes__origin=Origin.MODEL),
            pk=OuterRef("pk"),
        )
        return self.untagged().filter(Q(revision=0) | ~Exists(on_purpose))

    def tagged_by_editors(self) -> DocumentQuerySet:
        return self.filter(tagged_by__isnull=False, origin__in=BY_EDITORS)

    def drawn_blind(self) -> DocumentQuerySet:
        return self.filter(sample_key__lt=BLIND_SHARE)

    def with_open_answer(self) -> DocumentQuerySet:
        """Those for which `hides_answer` is false."""
        return self.exclude(sample_key__lt=BLIND_SHARE, origin__in=NOT_BY_PEOPLE)

    def in_test_datasets(self) -> DocumentQuerySet:
        """Those that a test dataset brought or repeated."""
        tests = Dataset.objects.filter(is_test=True, state=Dataset.State.READY)
        repeated = Repeat.objects.filter(document=OuterRef("pk"), dataset__in=tests)
        return self.filter(Q(dataset__in=tests) | Exists(repeated))


class Document(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, db_index=False, related_name="documents")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="documents")
    digest = models.BigIntegerField()
    # Set once, from the first digest, so that an edit moves no document in or out of a sample.
    sample_key = models.FloatField()
    created_at = models.DateTimeField(default=timezone.now)
    deleted_in = models.ForeignKey(
        "Event", models.RESTRICT, null=True, db_index=False, related_name="deleted_documents"
    )

    # A document's tags are set together, so they share an origin. It is empty while the document
    # is untagged. An origin without tags is a person's answer "none of these".
    origin = models.CharField(max_length=10, choices=Origin, blank=True)
    tagged_by = models.ForeignKey(
        User, models.SET_NULL, null=True, db_index=False, related_name="+"
    )
    tagged_at = models.DateTimeField(null=True)
    # Counts changes of tags, so that an editor can be told of one that they have not seen.
    revision = models.PositiveIntegerField(default=0)

    date = models.DateTimeField(null=True)
    outside_id = models.CharField(max_length=500, blank=True)
    source = models.TextField(blank=True)
    link = models.TextField(blank=True)
    title = models.TextField(blank=True)
    extra = models.JSONField(default=dict)
    # Last, because SQLite reads past a long value to reach the columns behind it.
    text = models.TextField(blank=True)

    objects = DocumentQuerySet.as_manager()

    class Meta:
        indexes = [
            # Holds all that a filter tests, so that no list or count has to read past the texts.
            models.Index(
                fields=[
                    "project",
                    "id",
                    "deleted_in",
                    "dataset",
                    "origin",
                    "date",
                    "tagged_by",
                    "tagged_at",
                ],
                name="document_order",
            ),
            models.Index(fields=["project", "digest"], name="document_digest"),
            models.Index(
                fields=["project", "origin", "sample_key", "dataset", "deleted_in"],
                name="document_origin",
            ),
            models.Index(fields=["dataset", "outside_id"], name="document_outside_id"),
            models.Index(
                "project",
                "origin",
                Coalesce("date", "created_at"),
                "id",
                condition=Q(origin=""),
                name="document_newest",
            ),
            models.Index(
                fields=["deleted_in"],
                condition=Q(deleted_in__isnull=False),
                name="document_deleted",
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("document", args=[self.project.slug, self.pk])

    @property
    def has_web_link(self) -> bool:
        return self.link.lower().startswith(("http://", "https://"))

    @property
    def model_input(self) -> str:
        return model_input(self.title, self.text)


class Tag(models.Model):
    document = models.ForeignKey(Document, models.CASCADE, db_index=False, related_name="tags")
    label = models.ForeignKey(Label, models.CASCADE, db_index=False, related_name="tags")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "label"], name="one_tag")]
        indexes = [models.Index(fields=["label", "document"], name="tag_label")]


class Prediction(models.Model):
    """A version's stored answer for a document. Label ids are as they were when it answered."""

    document = models.OneToOneField(
        Document, models.CASCADE, primary_key=True, related_name="prediction"
    )
    version_number = models.PositiveIntegerField()
    # Likeliest first.
    label_ids = models.JSONField(default=list)
    top_label = models.ForeignKey(
        Label, models.CASCADE, null=True, db_index=False, related_name="+"
    )
    confidence = models.FloatField()
    doubted = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["document", "confidence", "top_label"], name="prediction_order"),
            models.Index(fields=["top_label", "document"], name="prediction_label"),
        ]
