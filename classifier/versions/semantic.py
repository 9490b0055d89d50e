"""Turning the optional `semantic` recipe on for a project."""

from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.ml.embeddings import DEFAULT_SOURCE, Embedder
from classifier.ml.recipes.registry import SEMANTIC
from classifier.models import EmbeddingModel, Event, Job, Project
from classifier.predictions.loaded_models import site_embedder, site_source
from classifier.tags.samples import training_documents
from classifier.versions.requests import start_training

TURN_ON = JobKind(
    "semantic", gettext_noop("Fetching the embedding model"), concurrency_key="semantic"
)


def start_turning_on(project: Project, user: User, source: str = "") -> Job:
    """`source` is a Hugging Face name or a folder. Without one, the site's model is used."""
    return start_job(TURN_ON, project, user, {"source": source})


def turn_on(job: Job, progress: Progress) -> dict[str, Any]:
    project, source = job.project, job.arguments["source"] or site_source() or DEFAULT_SOURCE
    if Path(source).is_dir():
        source = str(Path(source).resolve())
    embedder = Embedder(source)
    embedder.download()
    _require_no_loss(embedder)
    with transaction.atomic():
        EmbeddingModel.objects.update_or_create(pk=1, defaults={"source": source})
        Project.objects.filter(pk=project.pk).update(recipe=SEMANTIC)
        template = gettext_noop("Turned the semantic recipe on")
        record(project, job.user, Event.Kind.SETTINGS, template)
        if job.user and training_documents(project).exists():
            return progress.finish({"url": start_training(project, job.user).get_absolute_url()})
        return progress.finish({"source": source})


def _require_no_loss(new: Embedder) -> None:
    """A version answers only with the embedding model that it was trained with."""
    old, relying = site_embedder(), Project.objects.filter(live__recipe=SEMANTIC).first()
    if relying and old.is_ready() and old.key != new.key:
        raise UserError(
            gettext_noop(
                "The live version of “%(project)s” needs the present embedding model. "
                "Make a version of another recipe live there first."
            ),
            project=relying.name,
        )
