"""Undoing an entry of the history: a change of tags, or a deletion."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from classifier.bulk import BATCH_SIZE, batches, give_way
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.jobs.follow_up import start_scoring
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.models import Dataset, Document, Event, Job
from classifier.projects.announcing import announce_restored
from classifier.projects.label_lookup import label_ids_by_document
from classifier.tags.bulk_changes import CHANGE, CONCURRENCY_KEY
from classifier.tags.changes import undo_tags
from classifier.tags.history import is_undoable

UNDO = JobKind("undo", gettext_noop("Undoing a change"), concurrency_key=CONCURRENCY_KEY)


class Undone(NamedTuple):
    """Counts of documents. Those `left` were changed, deleted or added again since."""

    restored: int
    left: int


def undo(event: Event, user: User) -> Undone | Job:
    """What was put back or, if the documents are many, the job that will do it."""
    open_jobs = event.project.jobs.filter(kind=CHANGE.name, state__in=Job.OPEN)
    if open_jobs.filter(arguments__event=event.pk).exists():
        raise UserError(gettext_noop("This change is still being made. Cancel its job first."))
    with transaction.atomic():
        event = Event.objects.select_for_update().get(pk=event.pk)
        if not is_undoable(event):
            raise UserError(gettext_noop("This was undone already, or cannot be undone."))
        # A newer change may still be on its way off the stack, so this one takes its turn.
        if event.project.jobs.filter(kind=UNDO.name, state__in=Job.OPEN).exists():
            return start_job(UNDO, event.project, user, {"event": event.pk})
        if _pending(event)[BATCH_SIZE:].exists():
            if event.kind == Event.Kind.TAGS and not event.tag_changes.on_top().exists():
                raise _nothing_undone()
            return start_job(UNDO, event.project, user, {"event": event.pk})
        return _undo(event, user, lambda share: None)


def run_undo(job: Job, progress: Progress) -> dict[str, Any]:
    def between_batches(share: float) -> None:
        progress(share)
        give_way()

    event = job.project.events.get(pk=job.arguments["event"])
    result = {"url": event.get_absolute_url()}
    return result if event.undone else result | _undo(event, job.user, between_batches)._asdict()


def _pending(event: Event) -> QuerySet[Any]:
    is_deletion = event.kind == Event.Kind.DOCUMENTS
    return event.deleted_documents.all() if is_deletion else event.tag_changes.standing()


def _nothing_undone() -> UserError:
    return UserError(
        gettext_noop(
            "Nothing was undone: the documents were changed, deleted or added again since."
        )
    )


def _undo(event: Event, user: User | None, progress: Callable[[float], None]) -> Undone:
    take_back = _undo_deletion if event.kind == Event.Kind.DOCUMENTS else undo_tags
    if not (restored := take_back(event, user, progress)):
        raise _nothing_undone()
    return Undone(restored, _pending(event).count())


def _undo_deletion(event: Event, user: User | None, progress: Callable[[float], None]) -> int:
    deleted = event.deleted_documents.filter(dataset__state=Dataset.State.READY)
    ids, restored = list(deleted.values_list("pk", flat=True)), 0
    for number, batch in enumerate(batches(ids)):
        progress(number * BATCH_SIZE / len(ids))
        missing = set(batch) - _back_already(event, batch)
        with transaction.atomic():
            restored += Document.objects.filter(pk__in=missing).update(deleted_in=None)
            announce_restored(event.project, missing)
    if restored:
        with transaction.atomic():
            Event.objects.filter(pk=event.pk).update(undone=not deleted.exists())
            template = gettext_noop("Undid a deletion: %(restored)s put back, %(left)s left")
            counts = {"restored": restored, "left": len(ids) - restored}
            record(event.project, user, Event.Kind.DOCUMENTS, template, **counts)
            start_scoring(event.project)
    return restored


def _back_already(deletion: Event, ids: list[int]) -> set[int]:
    """Those whose text was added again since, and that have no tags of people's that it lacks."""
    digests = dict(Document.objects.filter(pk__in=ids).values_list("pk", "digest"))
    later = Document.objects.visible(deletion.project).filter(
        digest__in=digests.values(), created_at__gt=deletion.created_at
    )
    copies = dict(later.values_list("digest", "pk"))
    back = {pk: copies[digest] for pk, digest in digests.items() if digest in copies}
    for field in deletion.project.fields.all() if back else ():
        both = Document.objects.in_field(field).filter(pk__among=[*back, *back.values()])
        decided = list(both.tagged_by_people().values_list("pk", flat=True))
        tags = {pk: list[int]() for pk in decided} | label_ids_by_document(field, decided)
        back = {
            pk: copy for pk, copy in back.items() if pk not in tags or tags[pk] == tags.get(copy)
        }
    return set(back)
