"""The one way that tags change after an import."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from operator import attrgetter

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from classifier.errors import UserError, gettext_noop
from classifier.models import Document, Event, Label, Origin, Project, Tag, TagChange
from classifier.models.history import UNDID_TAGS
from classifier.queries.compiled import compiled_by_id
from classifier.queries.labels import label_ids_by_document, merge_targets
from classifier.services.announcing import announce_tags
from classifier.services.bulk import BATCH_SIZE, batches, insert_rows
from classifier.services.history import record


@transaction.atomic
def tag_document(
    project: Project, document_id: int, label_ids: Collection[int], user: User, origin: Origin
) -> Event:
    """Give a document exactly these labels. None untags it."""
    template = (
        gettext_noop("Tagged a document") if label_ids else gettext_noop("Untagged a document")
    )
    event = record(project, user, Event.Kind.TAGS, template)
    if not set_tags(event, {document_id: label_ids}, origin):
        raise UserError(gettext_noop("Document %(id)s no longer exists."), id=document_id)
    return event


@transaction.atomic
def retag_document(
    project: Project, document_id: int, label_ids: Collection[int], user: User, revision: int
) -> Event:
    """As `tag_document`, unless the tags have changed since the person saw this revision."""
    if any(document.revision != revision for document in _locked(project, [document_id])):
        raise UserError(
            gettext_noop("Its tags changed while you had it open. Look at them, then save again.")
        )
    return tag_document(project, document_id, label_ids, user, Origin.PICKED)


def set_tags(event: Event, wanted: Mapping[int, Collection[int]], origin: Origin) -> int:
    """Give each document its labels as part of `event`, and count those that took them.

    The model never overwrites a person. Each batch is a transaction of its own.
    """
    _check_labels(event.project, wanted)
    return sum(
        _set_batch(event, {pk: sorted(set(wanted[pk])) for pk in batch}, origin)
        for batch in batches(sorted(wanted))
    )


def undo_tags(
    event: Event, user: User | None, progress: Callable[[float], None] = lambda share: None
) -> int:
    """Put back what `event` replaced, except where the tags have changed again since."""
    undoing = record(event.project, user, Event.Kind.TAGS, UNDID_TAGS)
    change_ids = list(event.tag_changes.order_by("document_id").values_list("pk", flat=True))
    restored = 0
    for number, batch in enumerate(batches(change_ids)):
        progress(number * BATCH_SIZE / len(change_ids))
        restored += _undo_batch(undoing, batch)
    Event.objects.filter(pk=event.pk).update(undone=True)
    return restored


def _check_labels(project: Project, wanted: Mapping[int, Collection[int]]) -> None:
    if not project.multi_label and any(len(set(ids)) > 1 for ids in wanted.values()):
        raise UserError(gettext_noop("This project takes one label per document."))
    label_ids = {pk for ids in wanted.values() for pk in ids}
    retired = {pk for pk in label_ids if not _active_label(pk, project)}
    # A document may keep a retired label that it has, but gains none.
    had = label_ids_by_document([pk for pk, ids in wanted.items() if not retired.isdisjoint(ids)])
    if any(retired.intersection(ids).difference(had.get(pk, ())) for pk, ids in wanted.items()):
        raise UserError(gettext_noop("That label was retired or merged. Pick another."))


@compiled_by_id
def _active_label(project: Project) -> QuerySet[Label]:
    return Label.objects.active(project).only("pk")


def _to_lock(project: Project) -> QuerySet[Document]:
    columns = ("origin", "tagged_by", "tagged_at", "revision")
    return Document.objects.visible(project).select_for_update().only(*columns)


_one_locked = compiled_by_id(_to_lock)


def _locked(project: Project, document_ids: Collection[int]) -> list[Document]:
    if len(document_ids) == 1:
        return list(filter(None, (_one_locked(pk, project) for pk in document_ids)))
    return list(_to_lock(project).filter(pk__in=document_ids).order_by("pk"))


@transaction.atomic(savepoint=False)
def _set_batch(event: Event, wanted: dict[int, list[int]], origin: Origin) -> int:
    documents = _locked(event.project, wanted)
    if origin == Origin.MODEL:
        documents = [document for document in documents if document.origin in ("", Origin.MODEL)]
    changes = _changes(event, documents, wanted, dict.fromkeys(wanted, origin))
    for new_origin in {change.origin for change in changes}:
        ids = [change.document_id for change in changes if change.origin == new_origin]
        Document.objects.filter(pk__in=ids).update(
            origin=new_origin,
            tagged_by=event.user_id if new_origin else None,
            tagged_at=timezone.now() if new_origin else None,
            revision=F("revision") + 1,
        )
    _write(event, changes)
    return len(changes)


@transaction.atomic
def _undo_batch(undoing: Event, change_ids: list[int]) -> int:
    undone = {change.document_id: change for change in TagChange.objects.filter(pk__in=change_ids)}
    documents = [
        document
        for document in _locked(undoing.project, undone)
        if document.revision == undone[document.pk].revision
    ]
    targets = merge_targets(undoing.project)
    labels = {
        pk: sorted({targets[label_id] for label_id in change.old_label_ids})
        for pk, change in undone.items()
    }
    origins = {pk: change.old_origin for pk, change in undone.items()}
    changes = _changes(undoing, documents, labels, origins)
    alike = defaultdict(list)
    for document in documents:
        change = undone[document.pk]
        alike[change.old_origin, change.old_tagged_by_id, change.old_tagged_at].append(document.pk)
    for (origin, user_id, time), ids in alike.items():
        Document.objects.filter(pk__in=ids).update(
            origin=origin, tagged_by=user_id, tagged_at=time, revision=F("revision") + 1
        )
    _write(undoing, changes)
    return len(changes)


def _changes(
    event: Event,
    documents: list[Document],
    labels: Mapping[int, list[int]],
    origins: Mapping[int, str],
) -> list[TagChange]:
    old_labels = label_ids_by_document([document.pk for document in documents if document.origin])
    return [
        TagChange(
            event=event,
            document_id=document.pk,
            revision=document.revision + 1,
            label_ids=labels[document.pk],
            origin=origins[document.pk] if labels[document.pk] else "",
            old_label_ids=old_labels.get(document.pk, []),
            old_origin=document.origin,
            old_tagged_by_id=document.tagged_by_id,
            old_tagged_at=document.tagged_at,
        )
        for document in documents
    ]


def _write(event: Event, changes: list[TagChange]) -> None:
    replaced = [change.document_id for change in changes if change.old_label_ids]
    if replaced:
        Tag.objects.filter(document_id__in=replaced).delete()
    tags = [(change.document_id, label_id) for change in changes for label_id in change.label_ids]
    insert_rows(Tag, ("document_id", "label_id"), tags)
    columns = [field.attname for field in TagChange._meta.concrete_fields if not field.primary_key]
    insert_rows(TagChange, columns, list(map(attrgetter(*columns), changes)))
    announce_tags(event.project, {change.document_id: change.label_ids for change in changes})
