"""Turning the language model on for a project."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.functions import Left

from classifier.errors import gettext_noop
from classifier.events import record
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.ml import embeddings
from classifier.ml.recipes.registry import SEMANTIC
from classifier.models import Document, EmbeddingModel, Event, Field, Job
from classifier.tags.samples import can_train
from classifier.versions.requests import start_training

TURN_ON = JobKind(
    "semantic", gettext_noop("Fetching the language model"), concurrency_key="semantic"
)


class Offer(NamedTuple):
    """The language model that a project gets unless another is named."""

    language: str
    source: str

    @property
    def megabytes(self) -> int | None:
        """The size of its download, if that is known."""
        return dict(embeddings.DEFAULTS.values()).get(self.source)

    @property
    def is_here(self) -> bool:
        return embeddings.named(self.source).is_ready()


def offer_for(field: Field) -> Offer:
    sample = Document.objects.of(field).order_by("sample_key")[:500]
    heads = [" ".join(row) for row in sample.values_list("title", Left("text", 200))]
    language = embeddings.language_of(heads)
    chosen = dict(EmbeddingModel.objects.order_by("pk").values_list("language", "source"))
    general = chosen.get(embeddings.ANY_LANGUAGE)
    # An admin's choice for any language stands, but a language's own default beats the general one.
    source = chosen.get(language) or (general != embeddings.DEFAULT_SOURCE and general)
    return Offer(language, source or embeddings.DEFAULTS[language].source)


def start_turning_on(field: Field, user: User, source: str = "") -> Job:
    """`source` is a Hugging Face name or a folder. Without one, the offer is taken."""
    return start_job(TURN_ON, field, user, {"source": source})


def turn_on(job: Job, progress: Progress) -> dict[str, Any]:
    field, offer = job.field, offer_for(job.field)
    source = job.arguments["source"] or offer.source
    folder = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's raises for an unknown user)
    if folder.is_dir():
        source = str(folder.resolve())
    embeddings.Embedder(source).download(progress.part(0, 0.95))
    with transaction.atomic():
        # The newest row for a language is the one that trains.
        EmbeddingModel.objects.filter(source=source, language=offer.language).delete()
        EmbeddingModel.objects.create(source=source, language=offer.language)
        field.recipe = SEMANTIC
        field.save(update_fields=["recipe"])
        template = gettext_noop("Turned the semantic recipe on")
        record(field, job.user, Event.Kind.SETTINGS, template)
        if job.user and can_train(field):
            return progress.finish({"url": start_training(field, job.user).get_absolute_url()})
        return progress.finish({"source": source})
