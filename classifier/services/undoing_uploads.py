"""Undoing an upload. A document stays if an editor has tagged it, or another upload holds it."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.urls import reverse

from classifier.errors import UserError, gettext_noop
from classifier.models import Dataset, Document, Event, Job, Label, Origin, Project, Repeat, Tag
from classifier.queries.datasets import can_train
from classifier.services.conflicts import tag_from_repeats
from classifier.services.history import record
from classifier.services.jobs import JobKind, start_job
from classifier.services.leftovers import LANE, TIDY
from classifier.services.running import Progress
from classifier.services.scoring import start_scoring
from classifier.services.training import start_training

UNDO = JobKind("undo-upload", gettext_noop("Undo an upload"), lane=LANE)
BY_EDITORS = (Origin.BLIND, Origin.PICKED, Origin.ACCEPTED)


def start_undo(dataset: Dataset, user: User | None) -> Job:
    _check_undoable(dataset)
    return start_job(UNDO, dataset.project, user, {"dataset": dataset.pk})


@transaction.atomic
def undo_upload(job: Job, progress: Progress) -> dict[str, Any]:
    progress.hold()
    project = job.project
    dataset = project.datasets.get(pk=job.arguments["dataset"])
    _check_undoable(dataset)
    # On PostgreSQL, this waits for the editors who are saving a tag.
    list(dataset.documents.select_for_update().order_by("pk").values_list("pk"))
    others = Repeat.objects.filter(dataset__state=Dataset.State.READY).exclude(dataset=dataset)
    held = Exists(others.filter(document=OuterRef("pk")))
    _take_back_tags(dataset, job.user, others, held)
    holder = others.filter(document=OuterRef("pk")).order_by("pk").values("dataset")[:1]
    kept = dataset.documents.filter(held).update(dataset=Subquery(holder))
    kept += _keep_editors_work(dataset)
    removed = dataset.documents.count()
    dataset.repeats.all().delete()
    dataset.state = Dataset.State.UNDONE
    dataset.save(update_fields=["state"])
    _take_back_labels(dataset)
    template = gettext_noop("Undid the upload %(name)s: %(removed)s removed, %(kept)s kept")
    counts = {"removed": removed, "kept": kept}
    record(project, job.user, Event.Kind.DATASETS, template, name=dataset.name, **counts)
    start_job(TIDY, project, None)
    if project.live_id and can_train(project):
        start_training(project, job.user)
    start_scoring(project)
    return progress.finish({"url": reverse("datasets", args=[project.slug]), **counts})


def _check_undoable(dataset: Dataset) -> None:
    if dataset.kind != Dataset.Kind.UPLOAD or dataset.state != Dataset.State.READY:
        raise UserError(gettext_noop("Only a finished upload can be undone, and only once."))


def _take_back_tags(
    dataset: Dataset, user: User | None, others: QuerySet[Repeat], held: Exists
) -> None:
    """Where this upload's labels stand on a document that stays, the next upload's take over."""
    given_by_another = Exists(others.filter(document=OuterRef("pk"), gave_tags=True))
    own = Q(dataset=dataset) & held & ~given_by_another
    given = dataset.repeats.filter(gave_tags=True).values("document")
    imported = Document.objects.visible(dataset.project).filter(origin=Origin.IMPORTED)
    ids = [
        *imported.filter(own).values_list("pk", flat=True),
        *imported.filter(pk__in=given).exclude(dataset=dataset).values_list("pk", flat=True),
    ]
    if ids:
        template = gettext_noop("Took back the tags that came from %(name)s")
        event = record(dataset.project, user, Event.Kind.TAGS, template, name=dataset.name)
        tag_from_repeats(event, ids, others)


def _keep_editors_work(dataset: Dataset) -> int:
    tagged = dataset.documents.filter(origin__in=BY_EDITORS)
    if not (count := tagged.count()):
        return 0
    kept = dataset.project.datasets.create(
        name=dataset.name,
        kind=Dataset.Kind.KEPT,
        state=Dataset.State.READY,
        user=dataset.user,
        added=count,
    )
    return tagged.update(dataset=kept)


def _take_back_labels(dataset: Dataset) -> None:
    """Hide the labels that uploads brought, where no tag and no work of an admin needs them."""
    project = dataset.project
    tags = Tag.objects.filter(document__dataset__state=Dataset.State.READY)
    undone = project.datasets.filter(state=Dataset.State.UNDONE)
    brought = {pk for ids in undone.values_list("new_label_ids", flat=True) for pk in ids}
    offered = Repeat.objects.filter(dataset__project=project, conflicts=True)
    brought -= {pk for ids in offered.values_list("label_ids", flat=True) for pk in ids}
    plain = {"description": "", "words": "", "code": "", "parent": None}
    unused = Label.objects.listed(project).filter(pk__in=brought, **plain)
    unused = unused.exclude(Exists(tags.filter(label=OuterRef("pk"))))
    relatives = Label.objects.filter(Q(parent=OuterRef("pk")) | Q(merged_into=OuterRef("pk")))
    # Retired too, so that no version answers with them.
    unused.exclude(Exists(relatives)).update(pending_in=dataset, retired=True)
    if dataset.made_multi_label:
        counts = tags.filter(label__project=project).values("document").annotate(tags=Count("pk"))
        if not counts.filter(tags__gt=1).exists():
            Project.objects.filter(pk=project.pk).update(multi_label=False)
