from django.db import models

from classifier.models.documents import Document


class Signature(models.Model):
    """A document's MinHash (`ml.text.near_duplicates`), kept so that no text is read twice."""

    document = models.OneToOneField(
        Document, models.CASCADE, primary_key=True, related_name="signature"
    )
    # The document's digest then. An edit changes it.
    digest = models.BigIntegerField()
    # Whether the project's groups have taken it into account.
    grouped = models.BooleanField(default=False)
    value = models.BinaryField()


class Reprint(models.Model):
    """Only a document that has reprints has this row."""

    document = models.OneToOneField(
        Document, models.CASCADE, primary_key=True, related_name="reprint"
    )
    # The id of the group's first document.
    group = models.BigIntegerField(db_index=True)
    # One of the group was just at the desk, so the queues leave the others until then.
    rests_until = models.DateTimeField(null=True)
