from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext

from classifier.ml.recipes.registry import OWN_SETTINGS
from classifier.models.evaluations import Comparison, Evaluation
from classifier.models.projects import Field


class VersionQuerySet(models.QuerySet["Version"]):
    def usable(self) -> "VersionQuerySet":
        """Those that still have their model."""
        return self.exclude(file="")


class Version(models.Model):
    field = models.ForeignKey(Field, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    recipe = models.CharField(max_length=20)
    # Empty once it is pruned, when only its report is left.
    file = models.FileField(max_length=200)
    # The label behind each of the model's classes, in their order.
    label_ids = models.JSONField(default=list)
    # Trained by itself as tags arrived, so it may be pruned.
    automatic = models.BooleanField(default=False)
    # Trained because an upload came or was undone, so its model may be pruned.
    after_upload = models.BooleanField(default=False)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    uploaded = models.BooleanField(default=False)
    # The tagged documents that it learnt from, and on which side of the held-out share each was.
    training_set_file = models.FileField(max_length=200, blank=True)
    document_count = models.PositiveIntegerField(default=0)
    # What else it was trained with. The word lists themselves are in the model file.
    settings = models.JSONField(default=dict)
    # The share that was held out, and the check model that was fitted without it.
    holdout = models.FloatField(null=True)
    check_file = models.FileField(max_length=200, blank=True)
    check_label_ids = models.JSONField(default=list)
    evaluation = models.OneToOneField(Evaluation, models.SET_NULL, null=True, related_name="+")

    # The rest is its standing, which may change: why it went live or did not, and on what evidence.
    comparison = models.ForeignKey(Comparison, models.SET_NULL, null=True, related_name="+")
    reason_template = models.TextField(blank=True)
    reason_values = models.JSONField(default=dict)
    waiting = models.BooleanField(default=False)
    # An admin made it live, so retraining does not simply replace it.
    chosen = models.BooleanField(default=False)
    # The best of those that have been live. A new version must not be worse than it either.
    best = models.BooleanField(default=False)
    # Never pruned.
    kept = models.BooleanField(default=False)

    objects = VersionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["field", "number"], name="one_number")]

    def get_absolute_url(self) -> str:
        return reverse("version", args=[self.field.address, self.number])

    @property
    def is_live(self) -> bool:
        return self.pk == self.field.live_id

    @property
    def own_settings(self) -> dict[str, Any]:
        """Without those that its recipe ignores."""
        return {name: self.settings.get(name) for name in OWN_SETTINGS.get(self.recipe, ())}

    @property
    def reason(self) -> str:
        return gettext(self.reason_template) % self.reason_values if self.reason_template else ""


class Threshold(models.Model):
    """The confidence from which a version's answers are sure. Without one, none is."""

    version = models.OneToOneField(
        Version, models.CASCADE, primary_key=True, related_name="threshold"
    )
    confidence = models.FloatField(null=True)
