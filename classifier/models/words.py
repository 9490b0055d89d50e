from django.db import models

from classifier.models.documents import Document
from classifier.models.projects import Field


class Analysis(models.Model):
    """What slow work made of a document's text: its words, or its embedding."""

    document = models.ForeignKey(Document, models.CASCADE, db_index=False, related_name="+")
    # Names the splitter or the embedder.
    key = models.CharField(max_length=50)
    # Of the text that was analysed, so that an edited document is analysed again.
    checksum = models.BigIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "key"], name="one_analysis")]


class WordCounts(models.Model):
    """Which of a field's training documents hold which words."""

    field = models.OneToOneField(Field, models.CASCADE, primary_key=True, related_name="+")
    # A `WordIndex`, and the key of the splitter that it was made with.
    file = models.FileField(max_length=200)
    key = models.CharField(max_length=50)
    counted = models.PositiveIntegerField()
    total = models.PositiveIntegerField()
    # For each label: its id, its number of documents, and [word, documents that hold it] pairs.
    telling = models.JSONField(default=list)
    counted_at = models.DateTimeField()


class EmbeddingModel(models.Model):
    """A language model that was turned on. Its row stays, since versions may need it."""

    # A Hugging Face name, or a folder.
    source = models.CharField(max_length=500)
    # "zh", "en", or "" for any.
    language = models.CharField(max_length=10, blank=True)
