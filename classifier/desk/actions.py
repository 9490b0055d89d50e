"""What an editor does to a card. Each comes with the browser's key, and applies only once."""

from collections.abc import Collection
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from classifier.desk import holds, queues
from classifier.desk.cards import Shown
from classifier.desk.proposals import propose
from classifier.desk.saving import flag_document, locked_document, origin_of, present_labels
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.models import (
    Document,
    Event,
    Field,
    Origin,
    Receipt,
    Skip,
    TagChange,
)
from classifier.predictions.releasing import answer_audit
from classifier.projects.label_lookup import merge_targets
from classifier.tags.changes import set_tags, tag_document, undo_tags
from classifier.versions.suspects import settle


class Conflict(Exception):
    """Someone has given the document other labels since the editor saw it."""

    def __init__(self, document: Document, label_ids: set[int], by: str) -> None:
        self.revision, self.label_ids, self.by = document.revision, sorted(label_ids), by
        self.untagged = not document.origin


@transaction.atomic
def tag(
    field: Field,
    user: User,
    shown: Shown,
    key: UUID,
    label_ids: Collection[int],
    *,
    reprint_ids: Collection[int] = (),
    overrules: int = 0,
    proposal: str = "",
) -> None:
    """No labels mean "none of these". `proposal` names a label that the editor finds missing.

    `overrules` is the revision of a conflict that the editor has seen and decided.
    """
    document = locked_document(field, shown.document)
    if Receipt.objects.filter(key=key).exists():
        return
    wanted, present = set(label_ids), present_labels(field, document)
    # An empty set of labels is an answer too, unless the document is untagged.
    answer = present if document.origin else None
    is_unseen = answer not in (wanted, set(shown.tags) or None)
    if is_unseen and (name := _changed_by(field, document, user, max(shown.revision, overrules))):
        raise Conflict(document, present, name)
    origin = origin_of(document, present, wanted, unaided=shown.hidden, suggested=shown.suggested)
    if shown.queue == queues.SUSPECTS:
        event = settle(field, document.pk, wanted, user, none_of_these=True)
    elif shown.hidden and document.origin == Origin.MODEL:
        event = answer_audit(field, document.pk, wanted, user)
    else:
        event = tag_document(field, document.pk, wanted, user, origin, none_of_these=True)
    if proposal:
        propose(event, field, document.pk, proposal)
    if reprint_ids:
        _tag_reprints(event, field, user, document, reprint_ids, wanted)
    if shown.queue == queues.FLAGGED:
        queues.open_flags().filter(document=document).update(settled_in=event)
    holds.release(user, document.pk)
    Receipt.objects.create(
        key=key,
        event=event,
        field=field,
        document=document,
        blind=origin == Origin.BLIND,
        agreed=_agreed(field, document, shown, wanted),
    )


@transaction.atomic
def flag(field: Field, user: User, shown: Shown, key: UUID, note: str) -> None:
    document = locked_document(field, shown.document)
    if Receipt.objects.filter(key=key).exists():
        return
    if raised := queues.open_flags().filter(document=document).first():
        raise UserError(gettext_noop("%(name)s has flagged it meanwhile."), name=str(raised.user))
    event = flag_document(field.project, user, document.pk, note)
    Receipt.objects.create(key=key, event=event, field=field, document=document)


@transaction.atomic
def undo(field: Field, user: User, shown: Shown, key: UUID) -> None:
    """Take back the tag, flag or skip that was sent under `key`, and hold the document again."""
    document = locked_document(field, shown.document)
    receipts = Receipt.objects.filter(key=key, document=document, event__user=user)
    receipt = receipts.select_related("event").first()
    undone = document.tag_changes.filter(state=TagChange.State.UNDONE)
    if receipt and (receipt.event.undone or undone.filter(event=receipt.event).exists()):
        return
    if not receipt:
        if document.origin and (name := _changed_by(field, document, user, shown.revision)):
            raise UserError(gettext_noop("%(name)s has tagged it meanwhile."), name=name)
        Skip.objects.filter(document=document, user=user).delete()
    elif receipt.event.kind == Event.Kind.TAGS:
        _undo_tag(receipt.event, user, document)
    else:
        _undo_flag(receipt.event, user, document)
    document.refresh_from_db(fields=["revision"])
    if not holds.claim(
        user, shown.queue, document.pk, document.revision, holds.FIRM_TIME, borrows=True
    ):
        raise UserError(
            gettext_noop("%(name)s has it at the desk now."), name=document.hold.user.username
        )


def _changed_by(field: Field, document: Document, user: User, seen: int) -> str:
    """Who last changed the tags after this revision: a colleague, or `user` in another tab."""
    if document.origin == Origin.MODEL or document.revision <= seen:
        return ""
    taken_back = Q(event__user=user) & ~Q(state=TagChange.State.STANDING)
    unseen = document.tag_changes.filter(field=field, revision__gt=seen).exclude(taken_back)
    change = unseen.exclude(origin=Origin.MODEL).order_by("-revision").first()
    return str(change.event.user or "nbweb") if change else ""


def _agreed(field: Field, document: Document, shown: Shown, wanted: set[int]) -> bool | None:
    if document.origin:
        return None
    if not shown.hidden:
        return wanted == set(shown.suggested) if shown.suggested else None
    answer = field.predictions.filter(document=document).values_list("label_ids", flat=True).first()
    if not answer:
        return None
    targets = merge_targets(field)
    return wanted == {targets[label_id] for label_id in answer}


def _tag_reprints(
    event: Event,
    field: Field,
    user: User,
    document: Document,
    ids: Collection[int],
    wanted: set[int],
) -> None:
    """Those that were tagged, flagged or handed to someone else in the meantime are left."""
    if reprint := getattr(document, "reprint", None):
        offered = queues.offered_reprints(field, user, reprint).filter(pk__in=ids)
        untagged = (
            Document.objects.in_field(field)
            .filter(pk__in=list(offered))
            .untagged()
            .select_for_update()
        )
        set_tags(
            event,
            field,
            dict.fromkeys(untagged.values_list("pk", flat=True), wanted),
            Origin.PICKED,
            none_of_these=True,
        )


def _undo_tag(event: Event, user: User, document: Document) -> None:
    if not event.tag_changes.on_top().filter(document=document).exists():
        raise UserError(gettext_noop("The tags have changed again since, so nothing was undone."))
    undo_tags(event, user)


def _undo_flag(event: Event, user: User, document: Document) -> None:
    if not queues.open_flags().filter(document=document, user=user).delete()[0]:
        raise UserError(gettext_noop("A colleague has answered or replaced the flag meanwhile."))
    Event.objects.filter(pk=event.pk).update(undone=True)
    template = gettext_noop("Took back the flag on document %(id)s")
    record(event.project, user, Event.Kind.DOCUMENTS, template, id=document.pk)
