"""Stored reports. They name versions by number and labels as they were, so they never change."""

from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from classifier.models.projects import Field

# With fewer unbiased tags than this to score on, a figure is rough.
ENOUGH_TO_TELL = 100
# A halved accuracy counts once it has cost this many documents.
FEWEST_LOST = 3


class Method(models.TextChoices):
    HELD_OUT = "held-out", _("Held-out share")
    FOLDS = "folds", _("Cross-validation")
    TEST = "test", _("Test datasets")
    FILE = "file", _("A labelled file")


class Evaluation(models.Model):
    """A version's own report, or that of a batch evaluation."""

    field = models.ForeignKey(Field, models.CASCADE, related_name="evaluations")
    version_number = models.PositiveIntegerField()
    method = models.CharField(max_length=10, choices=Method)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    # The texts scored, and how many of them are no reprint of another.
    count = models.PositiveIntegerField()
    stories = models.PositiveIntegerField()
    accuracy = models.FloatField()
    macro_f1 = models.FloatField()
    outcomes_file = models.FileField(max_length=200)
    # A batch evaluation's file name, and its parts: [stored file, rows, what to add to a number].
    name = models.CharField(max_length=300, blank=True)
    row_files = models.JSONField(default=list)
    # The slow figures, which a later job adds once.
    diagnostics = models.JSONField(null=True)
    report = models.JSONField()

    def get_absolute_url(self) -> str:
        if self.method == Method.FILE:
            return reverse("evaluation", args=[self.field.address, self.pk])
        return reverse("version", args=[self.field.address, self.version_number])

    @property
    def interval(self) -> tuple[float, float]:
        """As in the report, which a list of evaluations does not load."""
        from classifier.ml.evaluation.metrics import interval

        return interval(self.accuracy, self.stories)

    @property
    def too_few(self) -> bool:
        return self.stories < ENOUGH_TO_TELL


class Comparison(models.Model):
    """Two versions on the same documents."""

    class Verdict(models.TextChoices):
        BETTER = "better", _("Better")
        WORSE = "worse", _("Worse")
        CLOSE = "close", _("Too close to call")
        TOO_FEW = "too-few", _("Too few to tell")

    field = models.ForeignKey(Field, models.CASCADE, related_name="comparisons")
    old_number = models.PositiveIntegerField()
    new_number = models.PositiveIntegerField()
    method = models.CharField(max_length=10, choices=Method)
    verdict = models.CharField(max_length=10, choices=Verdict)
    created_at = models.DateTimeField(default=timezone.now)
    old_file = models.FileField(max_length=200)
    new_file = models.FileField(max_length=200)
    report = models.JSONField()

    def get_absolute_url(self) -> str:
        return reverse("comparison", args=[self.field.address, self.pk])

    @property
    def findings(self) -> list[dict[str, Any]]:
        """What going live depends on: this comparison, then any with the best version so far."""
        report = self.report
        lost = report["broken"] - report["fixed"]
        halved = report["new"]["accuracy"] <= report["old"]["accuracy"] / 2
        own = {
            "number": self.old_number,
            "verdict": self.verdict,
            "behind": lost > 0,
            "halved": halved and lost >= FEWEST_LOST,
            "collapsed": [report["labels"][column]["name"] for column in report["collapsed"]],
        }
        return [own, *report.get("best", [])]
