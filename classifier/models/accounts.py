import hashlib

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from classifier.models.projects import Project, Role


def hash_of(secret: str) -> str:
    """Secrets are long and random, so a quick hash guards them as well as a slow one."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Token(models.Model):
    """An API token. It may do what its owner may, within its own limits."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    secret_hash = models.CharField(max_length=64, unique=True)
    # Enough of the secret's start to tell tokens apart.
    start = models.CharField(max_length=12)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    classify_only = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)


class Link(models.Model):
    """A secret address that works once."""

    class Purpose(models.TextChoices):
        FIRST_ADMIN = "first_admin"
        INVITATION = "invitation"
        PASSWORD = "password"

    purpose = models.CharField(max_length=12, choices=Purpose)
    secret_hash = models.CharField(max_length=64, unique=True)
    made_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()
    # Where an invitation leads.
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="invitations")
    role = models.PositiveSmallIntegerField(choices=Role, null=True)
    # Whose password it sets.
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")


class Identity(models.Model):
    """Who an account is to the single sign-on provider."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.TextField()
    subject = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_identity")]


class SignInAttempt(models.Model):
    """A recent try that has not succeeded."""

    # Hashed, since people sometimes type their password into the name's field.
    name_hash = models.CharField(max_length=64)
    address = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)


class Submission(models.Model):
    """A form that was sent in the last few minutes. See `views/submissions.py`."""

    key = models.CharField(max_length=64, primary_key=True)
    # Encrypted, and empty while the request runs.
    answer = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
