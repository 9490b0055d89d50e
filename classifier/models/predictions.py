"""What is known of when the model, and the tags, can be trusted."""

from django.db import models
from django.utils import timezone

from classifier.models.datasets import Dataset
from classifier.models.documents import Document, DocumentQuerySet, Origin
from classifier.models.projects import Field
from classifier.models.tags import Event
from classifier.models.versions import Version


class OutOfFold(models.Model):
    """A version's answers on its training documents, each by a fold that did not see it."""

    version = models.OneToOneField(
        Version, models.CASCADE, primary_key=True, related_name="out_of_fold"
    )
    # An `ml.confidence.thresholds.Sample` of the unbiased tags.
    sample = models.BinaryField()
    # Likeliest wrong first: [document id, its label ids, suggested label ids, whether disputed].
    ranking = models.JSONField(default=list)


class Confirmation(models.Model):
    """A person has looked at a suspect tag. It counts unless its event is undone."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="confirmations")
    field = models.ForeignKey(Field, models.CASCADE, db_index=False, related_name="+")
    event = models.ForeignKey(Event, models.CASCADE, related_name="+")


class Audit(models.Model):
    """An answer of the model's, drawn at random for a person to tag without seeing it."""

    document = models.ForeignKey(Document, models.CASCADE, db_index=False, related_name="audits")
    field = models.ForeignKey(Field, models.CASCADE, related_name="audits")
    created_at = models.DateTimeField(default=timezone.now)
    # It was drawn from the surest answers up to this share of its batch, and speaks for no more.
    share = models.FloatField(default=1)
    # It checks a rule's tags, and says nothing of the model.
    of_rule = models.BooleanField(default=False)
    # Tags wait for it, so the default queue serves it early.
    urgent = models.BooleanField(default=False)
    # The person's answer to a tag that stood, which counts unless it is undone.
    event = models.ForeignKey(Event, models.SET_NULL, null=True, related_name="+")
    # A set of labels counts as one, and so does each keyword.
    checked = models.PositiveIntegerField(default=1)
    right = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "field"], name="one_audit")]


class Batch(models.Model):
    """A run of a dataset's documents that are alike, and whose tags are trusted together."""

    class Doubt(models.TextChoices):
        DIFFERS = "differs"
        FAILED = "failed"

    field = models.ForeignKey(Field, models.CASCADE, related_name="batches")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="batches")
    first_id = models.BigIntegerField(default=0)
    last_id = models.BigIntegerField(default=0)
    # Later documents are still too few to tell whether they belong.
    settled_id = models.BigIntegerField(default=0)
    # How many documents, and how many known tags, its last comparison had.
    compared = models.PositiveIntegerField(default=0)
    compared_with = models.PositiveIntegerField(default=0)

    # With a doubt, the model tags only the share that blind checks have released.
    doubt = models.CharField(max_length=10, choices=Doubt, blank=True)
    released = models.FloatField(default=0)
    # What its standing tags were last held to. Without a threshold, none stands.
    version_number = models.PositiveIntegerField(default=0)
    threshold = models.FloatField(null=True)

    # The next step: so many more right checks release so many tags.
    checks_needed = models.PositiveIntegerField(default=0)
    releasable = models.PositiveIntegerField(default=0)
    checked = models.PositiveIntegerField(default=0)
    right = models.PositiveIntegerField(default=0)

    @property
    def documents(self) -> DocumentQuerySet:
        """Those that came without labels."""
        own = Document.objects.in_field(self.field).with_answers(self.field)
        own = own.filter(dataset=self.dataset_id, deleted_in=None)
        return own.filter(pk__range=(self.first_id, self.last_id)).exclude(origin=Origin.IMPORTED)


class TaggingThreshold(models.Model):
    """The least confidence of the live version's tags, as of the last scoring."""

    field = models.OneToOneField(Field, models.CASCADE, primary_key=True, related_name="+")
    version_number = models.PositiveIntegerField()
    usual = models.FloatField(null=True)
    # For documents that are still too few to compare.
    strict = models.FloatField(null=True)
