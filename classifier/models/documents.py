from __future__ import annotations

import hashlib
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Exists, F, FilteredRelation, OuterRef, Q
from django.db.models.expressions import RawSQL
from django.db.models.lookups import IsNull
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from classifier.models.datasets import Dataset, Repeat
from classifier.models.lookups import Name
from classifier.models.projects import Field, Label, Project

BLIND_SHARE = 0.1
AUDIT_SHARE = 0.05
# The draws below BLIND_SHARE never get an automatic tag.
AUDITED_BELOW = BLIND_SHARE + (1 - BLIND_SHARE) * AUDIT_SHARE
# What stories can be counted by. Each is a key of `DocumentFilter` too, and has an index.
CONTRIBUTORS = {
    "source": Name("source"),
    "author": Name("extra", "author Author AUTHOR authors Authors byline Byline 作者 记者 記者"),
}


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
    RULE = "rule", _("Set by a rule")


BY_EDITORS = (Origin.BLIND, Origin.PICKED, Origin.ACCEPTED)
AUTOMATIC = (Origin.MODEL, Origin.RULE)
NOT_BY_PEOPLE = ("", *AUTOMATIC)


def open_origins(field: Field) -> tuple[str, ...]:
    """Those of the documents that are left to tag.

    Of several labels, a rule knows only its own. Of keywords, the model sets only the surest.
    """
    if field.takes_keywords:
        return "", Origin.RULE.value, Origin.MODEL.value
    return ("", Origin.RULE.value) if field.multi_label else ("",)


TAGGING_COLUMNS = ("field_id", "origin", "tagged_by", "tagged_at", "sample_key", "dated_at")
# For a subquery: the rows of the outer document, in the outer query's field.
SAME_TAGGING = Q(document=OuterRef("pk"), field=OuterRef("field_id"))


class DocumentQuerySet(models.QuerySet[Any]):
    """All that concerns tags needs `of` or `in_field` first, which add one field's `Tagging`."""

    def of(self, field: Field) -> DocumentQuerySet:
        return self.visible(field.project)._with_tagging(Q(taggings__field=field))

    def in_field(self, field: Field) -> DocumentQuerySet:
        return self._with_tagging(Q(taggings__field__common=field.pk))

    def _with_tagging(self, which: Q) -> DocumentQuerySet:
        columns = {name: F(f"taggings__{name}") for name in TAGGING_COLUMNS}
        return self.filter(which).annotate(**columns)

    def with_tagger(self) -> DocumentQuerySet:
        return self.annotate(tagger=F("taggings__tagged_by__username"))

    def with_answers(self, field: Field) -> DocumentQuerySet:
        """Lets a lookup reach the field's stored answer, as `prediction__confidence`."""
        own = FilteredRelation("predictions", condition=Q(predictions__field=field))
        return self.alias(prediction=own)

    def visible(self, project: Project) -> DocumentQuerySet:
        """Every read starts here: not deleted, and not part of an unfinished import."""
        # In SQL, since Django would take longer to build this subquery than most reads take.
        hidden = RawSQL(
            "SELECT id FROM classifier_dataset WHERE project_id = %s AND state <> %s",
            [project.pk, Dataset.State.READY.value],
        )
        return self.filter(project=project, deleted_in=None).exclude(dataset__in=hidden)

    def ids(self) -> list[int]:
        return list(self.values_list("pk", flat=True))

    def still_stored(self, ids: list[int]) -> set[int]:
        """Those of the ids that were not erased while a job worked on them."""
        return set(self.filter(pk__among=ids).values_list("pk", flat=True))

    def untagged(self) -> DocumentQuerySet:
        return self.filter(origin="")

    def left_to_tag(self, field: Field) -> DocumentQuerySet:
        return self.filter(origin__in=open_origins(field))

    def tagged_by_people(self) -> DocumentQuerySet:
        return self.exclude(origin__in=NOT_BY_PEOPLE)

    def none_of_these(self) -> DocumentQuerySet:
        """Those to which a person found that no label fits."""
        return self.tagged_by_people().exclude(Exists(Tag.objects.filter(SAME_TAGGING)))

    def open_to_model(self) -> DocumentQuerySet:
        """Untagged, and not because a person untagged them or undid the model's tags."""
        on_purpose = Document.objects.filter(
            Q(tag_changes__state="standing", tag_changes__decided=True)
            | Q(tag_changes__state="undone", tag_changes__origin=Origin.MODEL),
            tag_changes__field=OuterRef("field_id"),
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
    created_at = models.DateTimeField(default=timezone.now)
    deleted_in = models.ForeignKey(
        "Event", models.RESTRICT, null=True, db_index=False, related_name="deleted_documents"
    )

    # Counts changes of tags in any field, so that an editor is told of one that they have not seen.
    revision = models.PositiveIntegerField(default=0)

    date = models.DateTimeField(null=True)
    outside_id = models.CharField(max_length=500, blank=True)
    source = models.TextField(blank=True)
    link = models.TextField(blank=True)
    title = models.TextField(blank=True)
    extra = models.JSONField(default=dict)
    # Last, because SQLite reads past a long value to reach the columns behind it.
    text = models.TextField(blank=True)

    # Those of its `Tagging`, if it was read in a field.
    origin: str
    tagged_by: int | None
    tagged_at: datetime | None
    sample_key: float

    objects = DocumentQuerySet.as_manager()

    class Meta:
        indexes = [
            # Holds all that a filter tests, so that no list or count has to read past the texts.
            models.Index(
                fields=["project", "id", "deleted_in", "dataset", "date"],
                name="document_order",
            ),
            models.Index(fields=["project", "digest"], name="document_digest"),
            models.Index(fields=["dataset", "outside_id"], name="document_outside_id"),
            models.Index(
                fields=["deleted_in"],
                condition=Q(deleted_in__isnull=False),
                name="document_deleted",
            ),
            *(
                models.Index(
                    *("project", name, "id"),
                    condition=Q(IsNull(name, False)),
                    name=f"document_{by}",
                )
                for by, name in CONTRIBUTORS.items()
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("document", args=[self.project.slug, self.pk])

    @property
    def origin_name(self) -> str:
        return str(Origin(self.origin).label) if self.origin else ""

    @property
    def has_web_link(self) -> bool:
        return self.link.lower().startswith(("http://", "https://"))

    @property
    def model_input(self) -> str:
        return model_input(self.title, self.text)


class Tagging(models.Model):
    """Where a document stands in a field. There is one for every document and every field."""

    document = models.ForeignKey(Document, models.CASCADE, db_index=False, related_name="taggings")
    field = models.ForeignKey(Field, models.CASCADE, db_index=False, related_name="taggings")
    # The tags of one field are set together, so they share an origin. It is empty while there are
    # none. An origin without tags is a person's answer "none of these".
    origin = models.CharField(max_length=10, choices=Origin, blank=True)
    tagged_by = models.ForeignKey(
        User, models.SET_NULL, null=True, db_index=False, related_name="+"
    )
    tagged_at = models.DateTimeField(null=True)
    # The same in every field, and here so that a queue's order comes from one index.
    # Set once, from the first digest, so that an edit moves no document in or out of a sample.
    sample_key = models.FloatField()
    # The document's date, or else its arrival.
    dated_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "field"], name="one_tagging")]
        indexes = [
            models.Index(
                fields=["field", "origin", "sample_key", "document"], name="tagging_origin"
            ),
            # Without `sample_key`, SQLite takes `tagging_period`, and walks past all tagged rows.
            models.Index(
                fields=["field", "origin", "dated_at", "document", "sample_key"],
                condition=Q(origin="") | Q(origin=Origin.RULE) | Q(origin=Origin.MODEL),
                name="tagging_newest",
            ),
            # Holds all that Coverage reads of a period.
            models.Index(
                fields=["field", "dated_at", "document", "origin", "sample_key"],
                name="tagging_period",
            ),
        ]


class Tag(models.Model):
    # The label's, so that reading a document's tags needs no join.
    field = models.ForeignKey(Field, models.CASCADE, db_index=False, related_name="+")
    document = models.ForeignKey(Document, models.CASCADE, db_index=False, related_name="tags")
    label = models.ForeignKey(Label, models.CASCADE, db_index=False, related_name="tags")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "label"], name="one_tag")]
        indexes = [models.Index(fields=["label", "document"], name="tag_label")]


class Prediction(models.Model):
    """A version's stored answer for a document. Label ids are as they were when it answered."""

    document = models.ForeignKey(
        Document, models.CASCADE, db_index=False, related_name="predictions"
    )
    field = models.ForeignKey(Field, models.CASCADE, db_index=False, related_name="predictions")
    version_number = models.PositiveIntegerField()
    # Likeliest first.
    label_ids = models.JSONField(default=list)
    top_label = models.ForeignKey(
        Label, models.CASCADE, null=True, db_index=False, related_name="+"
    )
    confidence = models.FloatField()
    doubted = models.BooleanField(default=False)
    # Of keywords: the chance of each of the first ones, as far as they could be sure.
    chances = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "field"], name="one_prediction")]
        indexes = [
            models.Index(
                fields=["field", "document", "confidence", "top_label"], name="prediction_order"
            ),
            models.Index(fields=["top_label", "document"], name="prediction_label"),
        ]
