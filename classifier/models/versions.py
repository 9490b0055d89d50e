from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from classifier.models.projects import Project


class Version(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    recipe = models.CharField(max_length=20)
    file = models.FileField(max_length=200)
    # The label behind each of the model's classes, in their order.
    label_ids = models.JSONField(default=list)
    # Trained by itself as tags arrived, so it may be pruned.
    automatic = models.BooleanField(default=False)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_number")]

    def get_absolute_url(self) -> str:
        return reverse("version", args=[self.project.slug, self.number])


class Threshold(models.Model):
    """The confidence from which a version's answers are sure. Without one, none is."""

    version = models.OneToOneField(
        Version, models.CASCADE, primary_key=True, related_name="threshold"
    )
    confidence = models.FloatField(null=True)
