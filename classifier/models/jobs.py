from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from classifier.models.errors import KeepsError
from classifier.models.projects import Field, Project


class Job(KeepsError):
    class State(models.TextChoices):
        QUEUED = "queued", _("Waiting")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    class Queue(models.TextChoices):
        SHORT = "short"
        LONG = "long"
        # Jobs that wait for other people's servers.
        NETWORK = "network"

    OPEN = (State.QUEUED, State.RUNNING)

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    # The field that it works on. Work on the whole project has the first.
    field = models.ForeignKey(Field, models.CASCADE, related_name="jobs")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(max_length=30)
    # Untranslated, like `step`.
    title = models.CharField(max_length=200, blank=True)
    # Nobody asked for it: it is not listed, and waits for the others.
    housekeeping = models.BooleanField(default=False)
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=10, choices=Queue, default=Queue.LONG)
    # Jobs that share a key run one at a time.
    concurrency_key = models.CharField(max_length=100, blank=True)
    # The job that this one is a subjob of.
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")
    # It waits until that one has ended, so that the same thread can take it and share work.
    follows = models.ForeignKey("self", models.SET_NULL, null=True, related_name="followers")

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0)
    step = models.CharField(max_length=200, blank=True)
    cancel_asked = models.BooleanField(default=False)
    # A finished job's page leads on to result["url"].
    result = models.JSONField(default=dict)

    # Counts claims. A worker that holds an older one has lost the job.
    attempt = models.PositiveSmallIntegerField(default=0)
    # The process that claimed it last, and how many have died holding it.
    holder = models.CharField(max_length=32, blank=True)
    deaths = models.PositiveSmallIntegerField(default=0)
    # A command runs its job itself, and no worker takes it over.
    in_command = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    heartbeat_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["state", "concurrency_key"], name="job_state")]
        constraints = [
            models.UniqueConstraint(
                fields=["concurrency_key"],
                condition=Q(state="running") & ~Q(concurrency_key=""),
                name="one_job_a_lane",
            )
        ]

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.field.address, self.pk])

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN


class WorkerBeat(models.Model):
    """A worker process's last sign of life."""

    process = models.CharField(max_length=32, primary_key=True)
    queue = models.CharField(max_length=10, choices=Job.Queue)
    beat_at = models.DateTimeField()
