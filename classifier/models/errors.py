from django.db import models
from django.utils.translation import gettext


class KeepsError(models.Model):
    """Its last error, untranslated, so that each reader gets their own language."""

    error_template = models.TextField(blank=True)
    error_values = models.JSONField(default=dict)

    class Meta:
        abstract = True

    @property
    def error(self) -> str:
        return gettext(self.error_template) % self.error_values if self.error_template else ""
