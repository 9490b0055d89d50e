from __future__ import annotations

from django.db import models

from classifier.models.projects import Project


class LabelQuerySet(models.QuerySet["Label"]):
    def listed(self, project: Project) -> LabelQuerySet:
        """The labels that people see, retired ones too."""
        return self.filter(project=project, pending_in=None, merged_into=None)

    def active(self, project: Project) -> LabelQuerySet:
        """The labels that a tag or an answer may use."""
        return self.listed(project).filter(retired=False)


class Label(models.Model):
    """Never deleted once visible: versions and the history refer to labels by id."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="labels")
    name = models.CharField(max_length=200)
    # The name with width, case and outer spaces folded.
    key = models.TextField()
    description = models.TextField(blank=True)
    # Words that editors gave the label, one a line.
    words = models.TextField(blank=True)
    # Its code in an outside vocabulary, such as medtop:15000000.
    code = models.CharField(max_length=100, blank=True)
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="children")
    retired = models.BooleanField(default=False)
    # Always a label that is not merged itself.
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    # The upload that brought it, while that is unfinished or undone.
    pending_in = models.ForeignKey("Dataset", models.CASCADE, null=True, related_name="+")

    objects = LabelQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_label_a_key")]

    def __str__(self) -> str:
        return self.name
