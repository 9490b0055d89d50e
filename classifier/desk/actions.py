"""What an editor does to a card. Each comes with the browser's key, and applies only once."""

from collections.abc import Collection, Mapping, Sequence
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from classifier.bulk import insert_rows
from classifier.desk import holds, queues
from classifier.desk.cards import Choice, Seen, Shown
from classifier.desk.proposals import propose
from classifier.desk.saving import (
    Answer,
    flag_document,
    locked_document,
    present_labels,
    write_answers,
)
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.models import (
    Document,
    Event,
    Field,
    Label,
    Origin,
    Receipt,
    Skip,
    TagChange,
    Verdict,
)
from classifier.models.documents import AUTOMATIC
from classifier.projects.keywords import keyword_ids
from classifier.projects.label_lookup import labels_named, merge_targets
from classifier.projects.label_names import shown_name
from classifier.tags.changes import set_tags, undo_tags
from classifier.versions.suspects import settle


class Conflict(Exception):
    """Someone has given the document other labels since the editor saw it."""

    def __init__(self, by: str, answers: Sequence[Answer]) -> None:
        self.by, self.revision = by, answers[0].document.revision
        # The names of their labels by field, or None where they untagged it.
        self.theirs = {
            one.field.pk: [
                shown_name(one.field, label.name)
                for label in Label.objects.filter(pk__among=one.present)
            ]
            if one.document.origin
            else None
            for one in answers
        }


@transaction.atomic
def tag(
    lead: Field,
    user: User,
    shown: Shown,
    key: UUID,
    chosen: Mapping[int, Sequence[Choice]],
    *,
    reprint_ids: Collection[int],
    overrules: int,
    proposals: Mapping[int, str],
) -> None:
    """`chosen` is by field. No labels mean "none of these", and a field left out stays as it is.

    `overrules` is the revision of a conflict that the editor has seen and decided. `proposals`
    name the labels that the editor finds missing.
    """
    document = locked_document(lead, shown.document)
    if Receipt.objects.filter(key=key).exists():
        return
    pairs = [(field, seen) for field, seen in shown.in_fields(lead.project) if field.pk in chosen]
    if len(pairs) < len(chosen):
        raise UserError(gettext_noop("The project’s fields have changed. Reload the desk."))
    answers, conflicts, by = [], [], ""
    for field, seen in pairs:
        own = document if field == lead else locked_document(field, document.pk)
        answers.append(answer := _answer(field, own, shown, seen, chosen[field.pk]))
        since = max(shown.revision, overrules)
        if _is_unseen(answer, seen) and (name := _changed_by(field, own, user, since)):
            conflicts.append(answer)
            by = name
    if conflicts:
        raise Conflict(by, conflicts)
    first = answers[0]
    if shown.queue == queues.SUSPECTS:
        event = settle(first.field, document.pk, first.wanted, user, none_of_these=True)
    else:
        event = write_answers(user, answers)
    for answer in answers:
        if proposal := proposals.get(answer.field.pk):
            propose(event, answer.field, document.pk, proposal)
        if reprint_ids:
            _tag_reprints(event, user, answer, reprint_ids)
    if shown.queue == queues.FLAGGED:
        queues.open_flags().filter(document=document).update(settled_in=event)
    holds.release(user, document.pk)
    Receipt.objects.create(key=key, event=event, field=lead, document=document)
    judged = [(one.field.pk, one.origin == Origin.BLIND, _agreed(one)) for one in answers]
    rows = [row for row in judged if row[-1] is not None]
    insert_rows(Verdict, ("field_id", "blind", "agreed"), rows, event_id=event.pk)


def _answer(
    field: Field, document: Document, shown: Shown, seen: Seen, chosen: Sequence[Choice]
) -> Answer:
    if any(isinstance(choice, str) != field.takes_keywords for choice in chosen):
        raise UserError(gettext_noop("The project’s fields have changed. Reload the desk."))
    ids = keyword_ids(field, map(str, chosen)) if field.takes_keywords else map(int, chosen)
    suggested = _ids(field, seen.suggested) if seen.suggested or seen.suggests_none else None
    present = present_labels(field, document)
    return Answer(field, document, present, set(ids), shown.hidden, suggested)


def _ids(field: Field, choices: Sequence[Choice]) -> set[int | None]:
    """None stands for the keywords that are no label yet."""
    if field.takes_keywords:
        return set(labels_named(field, map(str, choices)).values())
    return set(map(int, choices))


def _is_unseen(answer: Answer, seen: Seen) -> bool:
    # An empty set of labels is an answer too, unless the document is untagged.
    now = answer.present if answer.document.origin else None
    return now not in (answer.wanted, _ids(answer.field, seen.tags) or None)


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
        for one, _ in shown.in_fields(field.project):
            own = locked_document(one, document.pk)
            if own.origin and (name := _changed_by(one, own, user, shown.revision)):
                raise UserError(gettext_noop("%(name)s has tagged it meanwhile."), name=name)
        Skip.objects.filter(document=document, user=user).delete()
    elif receipt.event.kind == Event.Kind.TAGS:
        _undo_tag(receipt.event, user, document)
    else:
        _undo_flag(receipt.event, user, document)
    document.refresh_from_db(fields=["revision"])
    if not holds.claim(
        user, shown.hold_key, document.pk, document.revision, holds.FIRM_TIME, borrows=True
    ):
        raise UserError(
            gettext_noop("%(name)s has it at the desk now."), name=document.hold.user.username
        )


def _changed_by(field: Field, document: Document, user: User, seen: int) -> str:
    """Who last changed the tags after this revision: a colleague, or `user` in another tab."""
    if document.origin in AUTOMATIC or document.revision <= seen:
        return ""
    taken_back = Q(event__user=user) & ~Q(state=TagChange.State.STANDING)
    unseen = document.tag_changes.filter(field=field, revision__gt=seen).exclude(taken_back)
    change = unseen.exclude(origin__in=AUTOMATIC).order_by("-revision").first()
    return str(change.event.user or "nbweb") if change else ""


def _agreed(answer: Answer) -> bool | None:
    if answer.document.origin:
        return None
    if not answer.unaided:
        return None if answer.suggested is None else answer.wanted == set(answer.suggested)
    stored = answer.field.predictions.filter(document=answer.document)
    label_ids, confidence = stored.values_list("label_ids", "confidence").first() or ([], 0)
    # Two lists of keywords are hardly ever the same, however good the model is.
    if not (label_ids or confidence) or answer.field.takes_keywords:
        return None
    targets = merge_targets(answer.field)
    return answer.wanted == {targets[label_id] for label_id in label_ids}


def _tag_reprints(event: Event, user: User, answer: Answer, ids: Collection[int]) -> None:
    """Those that were tagged, flagged or handed to someone else in the meantime are left."""
    if reprint := getattr(answer.document, "reprint", None):
        offered = queues.offered_reprints(answer.field, user, reprint).filter(pk__in=ids)
        documents = Document.objects.in_field(answer.field).filter(pk__in=list(offered))
        left = documents.left_to_tag(answer.field).select_for_update()
        wanted = dict.fromkeys(left.values_list("pk", flat=True), answer.wanted)
        set_tags(event, answer.field, wanted, Origin.PICKED, none_of_these=True)


def _undo_tag(event: Event, user: User, document: Document) -> None:
    own = event.tag_changes.filter(document=document)
    if not 0 < event.tag_changes.on_top().filter(document=document).count() == own.count():
        raise UserError(gettext_noop("The tags have changed again since, so nothing was undone."))
    undo_tags(event, user)


def _undo_flag(event: Event, user: User, document: Document) -> None:
    if not queues.open_flags().filter(document=document, user=user).delete()[0]:
        raise UserError(gettext_noop("A colleague has answered or replaced the flag meanwhile."))
    Event.objects.filter(pk=event.pk).update(undone=True)
    template = gettext_noop("Took back the flag on document %(id)s")
    record(event.project, user, Event.Kind.DOCUMENTS, template, id=document.pk)
