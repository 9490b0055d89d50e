"""The one way that tags change after an import.

In each field, a document is untagged (no origin), has labels, or has a person's answer
"none of these" (an origin, and no labels). Its changes there form a stack: only the newest one
that stands can be undone.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from classifier.bulk import BATCH_SIZE, batches, insert_rows
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.models import Document, Event, Field, Flag, Label, Origin, Tag, TagChange, Tagging
from classifier.models.cached_sql import cached_by_id
from classifier.models.documents import AUTOMATIC, BY_EDITORS, NOT_BY_PEOPLE
from classifier.projects.announcing import announce_tags
from classifier.projects.label_lookup import label_ids_by_document, merge_targets

_COLUMNS = ("revision", "deleted_in")
_OLD_COLUMNS = ("old_label_ids", "old_origin", "old_tagged_by_id", "old_tagged_at")


class Tags(NamedTuple):
    """All that a change of tags replaces."""

    label_ids: list[int]
    origin: str = ""
    user_id: int | None = None
    time: datetime | None = None


def tag_document(
    field: Field,
    document_id: int,
    label_ids: Collection[int],
    user: User,
    origin: Origin,
    *,
    none_of_these: bool = False,
) -> Event:
    """A person gives a document exactly these labels. None untags it, or says `none_of_these`."""
    return tag_fields(document_id, {field: (label_ids, origin)}, user, none_of_these=none_of_these)


@transaction.atomic
def tag_fields(
    document_id: int,
    given: Mapping[Field, tuple[Collection[int], Origin]],
    user: User,
    *,
    none_of_these: bool = False,
) -> Event:
    """As `tag_document`, in one or more fields: one event, and one call of each webhook."""
    if any(label_ids for label_ids, _ in given.values()):
        template = gettext_noop("Tagged a document")
    elif none_of_these:
        template = gettext_noop("Found that no label fits a document")
    else:
        template = gettext_noop("Untagged a document")
    *others, last = given
    event = record(last.project if others else last, user, Event.Kind.TAGS, template)
    for field, (label_ids, origin) in given.items():
        how = {"none_of_these": none_of_these, "decided": True, "announce": field == last}
        if not set_tags(event, field, {document_id: label_ids}, origin, **how):
            raise UserError(gettext_noop("Document %(id)s no longer exists."), id=document_id)
    return event


@transaction.atomic
def retag_document(
    field: Field,
    document_id: int,
    label_ids: Collection[int],
    user: User,
    revision: int,
    *,
    none_of_these: bool = False,
) -> Event:
    """As `tag_document`, unless the tags have changed since the person saw this revision."""
    documents = _locked(field, [document_id])
    if any(document.revision != revision for document in documents):
        raise UserError(
            gettext_noop("Its tags changed while you had it open. Look at them, then save again.")
        )
    for present in _present(field, documents).values():
        unchanged = (label_ids or none_of_these) and present.label_ids == sorted(set(label_ids))
        if unchanged and present.origin not in NOT_BY_PEOPLE:
            event = record(field, user, Event.Kind.TAGS, gettext_noop("Confirmed the tags"))
            confirm_tags(event, field, [document_id])
            return event
    return tag_document(
        field, document_id, label_ids, user, Origin.PICKED, none_of_these=none_of_these
    )


def set_tags(
    event: Event,
    field: Field,
    wanted: Mapping[int, Collection[int]],
    origin: Origin,
    *,
    none_of_these: bool = False,
    decided: bool = False,
    announce: bool = True,
) -> int:
    """Give each document its labels as part of `event`, and count those that took them.

    No labels untag a document, or say `none_of_these`. An editor's origin implies that a person
    `decided`. No automatic tag overwrites a person's. Each batch is a transaction of its own.
    """
    _check_labels(field, wanted)
    count = 0
    for batch in batches(sorted(wanted)):
        with transaction.atomic(savepoint=False):
            documents, now = _locked(field, batch), timezone.now()
            if origin in AUTOMATIC:
                documents = [one for one in documents if one.origin in NOT_BY_PEOPLE]
                documents = documents if decided else _undecided(field, documents)
            new = {
                pk: Tags(sorted(set(wanted[pk])), origin, event.user_id, now)
                if wanted[pk] or none_of_these
                else Tags([])
                for pk in batch
            }
            by_person = decided or origin in BY_EDITORS
            count += _write(event, field, documents, new, decided=by_person, announce=announce)
    return count


def confirm_tags(event: Event, field: Field, document_ids: Collection[int]) -> int:
    """Record that a person stands by the tags. They keep their origin and their tagger."""
    count = 0
    for batch in batches(sorted(document_ids)):
        with transaction.atomic(savepoint=False):
            documents = _locked(field, batch)
            count += _write(event, field, documents, _present(field, documents), decided=True)
    return count


def withdraw_tags(event: Event, field: Field, document_ids: Collection[int], origin: Origin) -> int:
    """Untag those that have this origin and no decision, as if never tagged, and count them.

    It is no decision of a person's, and cannot be undone. The model may tag them again.
    """
    count = 0
    for batch in batches(sorted(document_ids)):
        with transaction.atomic(savepoint=False):
            locked = _locked(field, batch)
            documents = _undecided(field, [one for one in locked if one.origin == origin])
            untagged = {document.pk: Tags([]) for document in documents}
            given = TagChange.objects.standing().filter(
                field=field, document__among=untagged, origin=origin
            )
            given.filter(decided=False).update(state=TagChange.State.WITHDRAWN)
            count += _write(event, field, documents, untagged, state=TagChange.State.UNDOING)
    return count


def withdraw_imported(
    event: Event,
    field: Field,
    document_ids: Collection[int],
    successor: Callable[[int, list[int]], list[int]],
    *,
    own: bool,
) -> None:
    """Take an undone upload's labels out of each document's stack, so that no undo returns them.

    `successor` maps a document and imported labels to those that stand for them from now.
    `own` says that the documents came with the upload, and not just their tags. Call it for one
    batch, inside a transaction.
    """
    locked = (
        Document.objects.in_field(field)
        .filter(pk__among=document_ids)
        .select_for_update()
        .order_by("pk")
    )
    documents = list(locked.only(*_COLUMNS))
    stacks, targets, now = defaultdict(list), merge_targets(field), timezone.now()
    standing = TagChange.objects.standing().filter(field=field, document__among=document_ids)
    for change in standing.order_by("pk"):
        stacks[change.document_id].append(change)
    new, rewritten, withdrawn = {}, [], []
    for pk, present in _present(field, documents).items():
        stack = stacks[pk]
        # Imported labels lie at the bottom of the stack, or on a change that nobody decided.
        levels = [n + 1 for n, one in enumerate(stack) if not one.decided]
        if own or not any(stack[n - 1].origin == Origin.IMPORTED for n in levels):
            levels.append(0)
        for level in levels:
            above = stack[level] if level < len(stack) else None
            tags = Tags(above.old_label_ids, above.old_origin) if above else present
            label_ids = sorted({targets[label_id] for label_id in tags.label_ids})
            if tags.origin != Origin.IMPORTED or (heirs := successor(pk, label_ids)) == label_ids:
                continue
            tags = Tags(heirs, Origin.IMPORTED, event.user_id, now) if heirs else Tags([])
            if above:
                above.old_label_ids, above.old_origin = tags.label_ids, tags.origin
                above.old_tagged_by_id, above.old_tagged_at = tags.user_id, tags.time
                rewritten.append(above)
            else:
                new[pk] = tags
            if level and not heirs:
                withdrawn.append(stack[level - 1].pk)
    TagChange.objects.bulk_update(rewritten, _OLD_COLUMNS)
    TagChange.objects.filter(pk__among=withdrawn).update(state=TagChange.State.WITHDRAWN)
    _write(
        event,
        field,
        [one for one in documents if one.pk in new],
        new,
        state=TagChange.State.UNDOING,
    )


def undo_tags(
    event: Event, user: User | None, progress: Callable[[float], None] = lambda share: None
) -> int:
    """Put back what `event` replaced, where no later change stands, and count those documents.

    The event counts as undone once none of its changes stands. Until then it can be undone again.
    """
    template = gettext_noop("Undid a change of tags: %(restored)s put back, %(left)s left")
    standing = event.tag_changes.filter(state=TagChange.State.STANDING)
    ids = list(standing.order_by("document_id").values_list("document", flat=True).distinct())
    undoing = record(
        event.field or event.project, user, Event.Kind.TAGS, template, restored=0, left=len(ids)
    )
    restored = 0
    for number, batch in enumerate(batches(ids)):
        progress(number * BATCH_SIZE / len(ids))
        with transaction.atomic():
            restored += _undo_batch(event, undoing, batch)
            undoing.values = {"restored": restored, "left": len(ids) - restored}
            undoing.save(update_fields=["values"])
    if not standing.exists():
        Event.objects.filter(pk=event.pk).update(undone=True)
    return restored


def _undo_batch(event: Event, undoing: Event, document_ids: list[int]) -> int:
    """Counts the documents that were put back in any field."""
    changed = event.tag_changes.filter(document__among=document_ids).values("field")
    fields = event.project.fields.filter(pk__in=changed)
    restored = {pk for field in fields for pk in _undo_in(field, event, undoing, document_ids)}
    # An undone confirmation leaves the tags as they were, and is no news.
    written = undoing.tag_changes.filter(document__among=restored)
    same = Q(label_ids=F("old_label_ids"), origin=F("old_origin"))
    announce_tags(event.project, set(written.exclude(same).values_list("document", flat=True)))
    Flag.objects.filter(settled_in=event, document__among=restored).update(settled_in=None)
    return len(restored)


def _undo_in(field: Field, event: Event, undoing: Event, document_ids: list[int]) -> list[int]:
    documents, targets = _locked(field, document_ids), merge_targets(field)
    locked = [document.pk for document in documents]
    changes = TagChange.objects.on_top().filter(event=event, field=field, document__among=locked)
    old = {}
    for change in changes:
        label_ids = sorted({targets[label_id] for label_id in change.old_label_ids})
        if field.multi_label or len(label_ids) <= 1:
            who_and_when = change.old_tagged_by_id, change.old_tagged_at
            old[change.document_id] = Tags(label_ids, change.old_origin, *who_and_when)
    event.tag_changes.filter(field=field, document__among=old).update(state=TagChange.State.UNDONE)
    restored = [document for document in documents if document.pk in old]
    _write(undoing, field, restored, old, state=TagChange.State.UNDOING, announce=False)
    return list(old)


def _check_labels(field: Field, wanted: Mapping[int, Collection[int]]) -> None:
    if not field.multi_label and any(len(set(ids)) > 1 for ids in wanted.values()):
        raise UserError(gettext_noop("This project takes one label per document."))
    label_ids = {pk for ids in wanted.values() for pk in ids}
    active = Label.objects.active(field).filter(pk__among=label_ids)
    retired = label_ids.difference(active.values_list("pk", flat=True))
    # A document may keep a retired label that it has, but gains none.
    had = label_ids_by_document(
        field, [pk for pk, ids in wanted.items() if not retired.isdisjoint(ids)]
    )
    if any(retired.intersection(ids).difference(had.get(pk, ())) for pk, ids in wanted.items()):
        raise UserError(gettext_noop("That label was retired or merged. Pick another."))


def _to_lock(field: Field) -> QuerySet[Document]:
    return Document.objects.of(field).select_for_update().only(*_COLUMNS)


_one_locked = cached_by_id(_to_lock)


def _locked(field: Field, document_ids: Collection[int]) -> list[Document]:
    if len(document_ids) == 1:
        return list(filter(None, (_one_locked(pk, field) for pk in document_ids)))
    return list(_to_lock(field).filter(pk__in=document_ids).order_by("pk"))


def _undecided(field: Field, documents: list[Document]) -> list[Document]:
    revised = [document.pk for document in documents if document.revision]
    decisions = TagChange.objects.decisions().filter(field=field, document__among=revised)
    decided = set(decisions.values_list("document", flat=True))
    return [document for document in documents if document.pk not in decided]


def _present(field: Field, documents: list[Document]) -> dict[int, Tags]:
    label_ids = label_ids_by_document(
        field, [document.pk for document in documents if document.origin]
    )
    return {
        one.pk: Tags(label_ids.get(one.pk, []), one.origin, one.tagged_by, one.tagged_at)
        for one in documents
    }


def _write(
    event: Event,
    field: Field,
    documents: list[Document],
    new: Mapping[int, Tags],
    *,
    decided: bool = False,
    state: str = TagChange.State.STANDING,
    announce: bool = True,
) -> int:
    old = _present(field, documents)
    alike = defaultdict(list)
    for pk in old:
        alike[new[pk][1:]].append(pk)
    for (origin, user_id, time), ids in alike.items():
        taggings = Tagging.objects.filter(field=field, document__among=ids)
        taggings.update(origin=origin, tagged_by=user_id, tagged_at=time)
    Document.objects.filter(pk__among=old).update(revision=F("revision") + 1)
    if replaced := [pk for pk in old if old[pk].label_ids]:
        Tag.objects.filter(field=field, document__among=replaced).delete()
    tags = [(pk, label_id) for pk in old for label_id in new[pk].label_ids]
    insert_rows(Tag, ("document_id", "label_id"), tags, field_id=field.pk)
    columns = ("document_id", "revision", "label_ids", "origin")
    rows = [
        (pk, revision + 1, new[pk].label_ids, new[pk].origin, *old[pk])
        for pk, revision in map(attrgetter("pk", "revision"), documents)
    ]
    shared = {"event_id": event.pk, "field_id": field.pk, "decided": decided, "state": str(state)}
    insert_rows(TagChange, columns + _OLD_COLUMNS, rows, **shared)
    shown = [document.pk for document in documents if announce and not document.deleted_in_id]
    announce_tags(field.project, [pk for pk in shown if new[pk] != old[pk]])
    return len(rows)
