"""Undoing an upload. A document stays if a person decided its tags, or another upload holds it."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery

from classifier.bulk import batches
from classifier.datasets.arriving_fields import take_back_fields
from classifier.datasets.cleanup import CONCURRENCY_KEY, TIDY, remove_files
from classifier.datasets.conflicts import offered_labels, review_repeats
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.jobs.follow_up import start_scoring
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.models import (
    Dataset,
    Document,
    Event,
    Field,
    Job,
    Label,
    Repeat,
    Tag,
    TagChange,
    Tagging,
)
from classifier.models.documents import BY_EDITORS
from classifier.projects.announcing import announce_deleted
from classifier.tags.changes import withdraw_imported
from classifier.tags.samples import can_train
from classifier.versions.requests import start_trainings

UNDO = JobKind("undo-upload", gettext_noop("Undo an upload"), concurrency_key=CONCURRENCY_KEY)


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
    own = Q(document=OuterRef("document"), field=OuterRef("field"))
    has_decision = Exists(TagChange.objects.decisions().filter(own))
    by_person = Q(origin__in=BY_EDITORS) | Q(has_decision, ~Q(origin=""))
    decided = Q(Exists(Tagging.objects.filter(by_person, document=OuterRef("pk"))))
    for field in project.all_fields:
        _take_back_tags(dataset, field, job.user, others, dataset.documents.filter(held | decided))
    holder = others.filter(document=OuterRef("pk")).order_by("pk").values("dataset")[:1]
    kept = dataset.documents.filter(held).update(dataset=Subquery(holder))
    kept += _keep_editors_work(dataset, decided)
    leaving = list(dataset.documents.filter(deleted_in=None).values_list("pk", flat=True))
    announce_deleted(project, leaving)
    dataset.repeats.all().delete()
    dataset.state = Dataset.State.UNDONE
    dataset.save(update_fields=["state"])
    for field in project.all_fields:
        _take_back_labels(dataset, field)
    take_back_fields(project, job.user)
    remove_files(dataset)
    template = gettext_noop("Undid the upload %(name)s: %(removed)s removed, %(kept)s kept")
    counts = {"removed": len(leaving), "kept": kept}
    record(project, job.user, Event.Kind.DATASETS, template, name=dataset.name, **counts)
    start_job(TIDY, project, None)
    start_trainings((one for one in project.all_fields if one.live_id and can_train(one)), job.user)
    start_scoring(project)
    return progress.finish({"url": dataset.get_absolute_url(), **counts})


def undo_result(dataset: Dataset) -> dict[str, Any] | None:
    """The counts `removed` and `kept`, if the upload was undone."""
    done = dataset.project.jobs.filter(kind=UNDO.name, state=Job.State.DONE)
    return done.filter(arguments__dataset=dataset.pk).values_list("result", flat=True).first()


def _check_undoable(dataset: Dataset) -> None:
    if dataset.kind != Dataset.Kind.UPLOAD or dataset.state != Dataset.State.READY:
        raise UserError(gettext_noop("Only a finished upload can be undone, and only once."))


def _take_back_tags(
    dataset: Dataset,
    field: Field,
    user: User | None,
    others: QuerySet[Repeat],
    staying: QuerySet[Document],
) -> None:
    """Where this upload's labels lie on a document that stays, the next upload's take over."""
    given = dataset.repeats.filter(field=field, gave_tags=True).exclude(document__dataset=dataset)
    own_ids = list(staying.values_list("pk", flat=True))
    given_ids = list(given.values_list("document", flat=True).distinct())
    template = gettext_noop("Took back the tags that came from %(name)s")
    event = record(field, user, Event.Kind.TAGS, template, name=dataset.name)
    for own, ids in ((True, own_ids), (False, given_ids)):
        for batch in batches(ids):
            _hand_over(event, field, batch, others, None if own else given)
    if not event.tag_changes.exists():
        event.delete()


def _hand_over(
    event: Event,
    field: Field,
    ids: list[int],
    others: QuerySet[Repeat],
    given: QuerySet[Repeat] | None,
) -> None:
    """`given` has the upload's repeats, unless the documents are its own."""
    offers = offered_labels(field, others.filter(document__among=ids))
    ours = None if given is None else offered_labels(field, given.filter(document__among=ids))

    def successor(pk: int, label_ids: list[int]) -> list[int]:
        offered = offers[pk].values()
        if label_ids in offered or (ours is not None and label_ids not in ours[pk].values()):
            return label_ids
        return next(iter(offered), [])

    withdraw_imported(event, field, ids, successor, own=given is None)
    review_repeats(field, offers)


def _keep_editors_work(dataset: Dataset, decided: Q) -> int:
    tagged = dataset.documents.filter(decided)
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


def _take_back_labels(dataset: Dataset, field: Field) -> None:
    """Hide the labels that uploads brought, where no tag and no work of an admin needs them."""
    project = dataset.project
    tags = Tag.objects.filter(document__dataset__state=Dataset.State.READY)
    undone = project.datasets.filter(state=Dataset.State.UNDONE)
    brought = {pk for ids in undone.values_list("new_label_ids", flat=True) for pk in ids}
    # Another upload may offer a label, and an undo may bring it back.
    changes = TagChange.objects.standing().filter(
        field=field, document__dataset__state=Dataset.State.READY
    )
    for lists in (
        Repeat.objects.filter(dataset__project=project, field=field).values_list(
            "label_ids", flat=True
        ),
        changes.values_list("old_label_ids", flat=True),
    ):
        brought -= {pk for ids in lists.distinct() for pk in ids}
    plain: dict[str, object] = {"description": "", "words": "", "code": "", "parent": None}
    plain |= {"topic_words__isnull": True, "on_list": False}
    unused = Label.objects.listed(field).filter(pk__among=brought, **plain)
    unused = unused.exclude(Exists(tags.filter(label=OuterRef("pk"))))
    relatives = Label.objects.filter(Q(parent=OuterRef("pk")) | Q(merged_into=OuterRef("pk")))
    # Retired too, so that no version answers with them.
    unused.exclude(Exists(relatives)).update(pending_in=dataset, retired=True)
    if field.pk in dataset.multi_label_field_ids:
        counts = tags.filter(label__field=field).values("document").annotate(tags=Count("pk"))
        if not counts.filter(tags__gt=1).exists():
            Field.objects.filter(pk=field.pk).update(multi_label=False)
