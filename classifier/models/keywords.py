from django.db import models

from classifier.models.projects import Field, Label


class KeywordPair(models.Model):
    """Two keywords that may be one. Training finds them, and a person merges or parts them."""

    field = models.ForeignKey(Field, models.CASCADE, related_name="keyword_pairs")
    one = models.ForeignKey(Label, models.CASCADE, db_index=False, related_name="+")
    other = models.ForeignKey(Label, models.CASCADE, related_name="+")
    # An uploaded list gave one as another name of the other, so training must not forget them.
    from_list = models.BooleanField(default=False)
    differ = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["one", "other"], name="one_keyword_pair")]
