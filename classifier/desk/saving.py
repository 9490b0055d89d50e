"""The next document and the saving of its tags, for the desk and the API alike."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from classifier.desk import holds
from classifier.desk.queues import FLAGGED, Queue, Turn, open_flags
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.models import Document, Event, Field, Flag, Hold, Origin, Project
from classifier.models.cached_sql import cached_by_id
from classifier.models.documents import AUTOMATIC, hides_answer
from classifier.predictions.releasing import answer_audit
from classifier.projects.label_lookup import label_ids_by_document
from classifier.tags.changes import tag_fields
from classifier.tags.samples import UNBIASED

DEFAULT_QUEUE = Queue()
FIRM_CARDS = 4


def next_document(field: Field, user: User, queue: Queue = DEFAULT_QUEUE) -> Document | None:
    """The person's next document, held for them. It stays the same until it is tagged."""
    turn = Turn(field, user, queue)
    if held := holds.renewed(turn):
        holds.make_firm(user, held[:1], holds.HOLD_TIME)
        return holds.load(held[0], field)
    return holds.take(turn, firm_for=holds.HOLD_TIME)


def fill_desk(
    turn: Turn, count: int, had: Sequence[int], unsaved: Collection[int] = ()
) -> tuple[list[int], list[Document]]:
    """Of the documents that a browser `had`, those still held for it, and `count` more.

    It shows them in that order, so the first few are firm. It is done with the `unsaved` ones.
    """
    holds.make_firm(turn.user, [*had[:FIRM_CARDS], *unsaved], holds.FIRM_TIME)
    held = holds.renewed(turn)
    kept = [pk for pk in had if pk in held]
    unsent = [pk for pk in held if pk not in had and pk not in unsaved][:count]
    front = {*kept[:FIRM_CARDS], *unsent[: max(FIRM_CARDS - len(kept), 0)]}
    holds.make_firm(turn.user, front.difference(had[:FIRM_CARDS]), holds.FIRM_TIME)
    documents = list(filter(None, (holds.load(pk, turn.field) for pk in unsent)))
    while len(documents) < count:
        firm_for = holds.FIRM_TIME if len(kept) + len(documents) < FIRM_CARDS else None
        if not (document := holds.take(turn, firm_for=firm_for)):
            break
        documents.append(document)
    return kept, documents


@dataclass(frozen=True)
class Answer:
    """The labels that a person gives a document in one field."""

    field: Field
    # Locked, and read in that field.
    document: Document
    present: set[int]
    wanted: set[int]
    # Whether the document was handed out, and with nothing of the model's.
    unaided: bool
    # Empty for "none of these", and None if nothing was suggested.
    suggested: Collection[int | None] | None = None

    @property
    def is_audit(self) -> bool:
        return self.unaided and self.document.origin in AUTOMATIC

    @property
    def origin(self) -> Origin:
        if self.is_audit:
            # Only sure answers are audited, so they are no unbiased sample.
            return Origin.PICKED
        return origin_of(
            self.document, self.present, self.wanted, unaided=self.unaided, suggested=self.suggested
        )


def write_answers(user: User, answers: Sequence[Answer], *, none_of_these: bool = True) -> Event:
    """Those of one document, as one change."""
    document_id = answers[0].document.pk
    given = {one.field: (one.wanted, one.origin) for one in answers}
    event = tag_fields(document_id, given, user, none_of_these=none_of_these)
    for one in answers:
        if one.is_audit and (one.wanted or none_of_these):
            answer_audit(event, one.field, document_id, one.present, one.wanted)
    return event


@transaction.atomic
def save_tags(
    user: User,
    document_id: int,
    label_ids: Mapping[Field, Collection[int]],
    none_of_these: bool = False,
) -> None:
    """Give a document these labels, with no suggestion shown. Sent twice, it applies once.

    The tag is blind only if a blind turn handed the document out, not if the caller chose it.
    """
    documents = {field: locked_document(field, document_id) for field in label_ids}
    was_handed_out = holds.release(user, document_id)
    answers = [
        Answer(field, one, present_labels(field, one), set(label_ids[field]), was_handed_out)
        for field, one in documents.items()
    ]
    news = [answer for answer in answers if _is_news(answer, user, none_of_these)]
    # Only the flagged queue hands out a flagged document, and a tag there answers the flag.
    answers_flag = was_handed_out and _flagged(document_id)
    if news or answers_flag:
        event = write_answers(user, news or answers, none_of_these=none_of_these)
        if answers_flag:
            open_flags().filter(document=document_id).update(settled_in=event)


def _is_news(answer: Answer, user: User, none_of_these: bool) -> bool:
    is_answer = bool(answer.wanted or none_of_these)
    differs = answer.present != answer.wanted or is_answer != bool(answer.document.origin)
    return differs or (is_answer and not _is_last_word(answer.field, user, answer.document))


def _is_last_word(field: Field, user: User, document: Document) -> bool:
    own = document.tag_changes.decisions().filter(field=field, event__user=user)
    return document.origin not in AUTOMATIC and own.exists()


@transaction.atomic
def flag_document(project: Project, user: User, document_id: int, note: str) -> Event:
    document = locked_document(project.first_field, document_id)
    fields = {"user": user, "note": note, "created_at": timezone.now(), "settled_in": None}
    Flag.objects.update_or_create(document=document, project=project, defaults=fields)
    holds.release(user, document_id)
    template = gettext_noop("Flagged document %(id)s")
    return record(project, user, Event.Kind.DOCUMENTS, template, id=document_id)


@transaction.atomic
def clear_flag(
    project: Project, user: User, document_id: int, seen: datetime | None = None
) -> None:
    """End a flag and leave the tags alone. With `seen`, only the flag that was raised then."""
    document = locked_document(project.first_field, document_id)
    if not (flag := open_flags().filter(document=document).first()):
        return
    if seen and flag.created_at != seen:
        raise UserError(gettext_noop("It was flagged again meanwhile. Read the new note first."))
    template = gettext_noop("Cleared the flag on document %(id)s")
    flag.settled_in = record(project, user, Event.Kind.DOCUMENTS, template, id=document_id)
    flag.save(update_fields=["settled_in"])
    Hold.objects.filter(document=document, queue=FLAGGED).delete()


def origin_of(
    document: Document,
    present: set[int],
    wanted: set[int],
    *,
    unaided: bool,
    suggested: Collection[int | None] | None = None,
) -> Origin:
    """`unaided` says that the document was handed out, and with nothing of the model's."""
    # A second person who agrees leaves the tag in the unbiased sample.
    if wanted == present and document.origin in UNBIASED:
        return Origin(document.origin)
    if unaided and hides_answer(document.origin, document.sample_key):
        return Origin.BLIND
    return Origin.ACCEPTED if suggested is not None and wanted == set(suggested) else Origin.PICKED


@cached_by_id
def _locked(field: Field) -> QuerySet[Document]:
    return Document.objects.of(field).select_for_update()


@cached_by_id
def _flagged() -> QuerySet[Flag]:
    return open_flags()


def locked_document(field: Field, document_id: int) -> Document:
    if document := _locked(document_id, field):
        return document
    raise UserError(gettext_noop("Document %(id)s no longer exists."), id=document_id)


def present_labels(field: Field, document: Document) -> set[int]:
    tags = label_ids_by_document(field, [document.pk] if document.origin else [])
    return set(tags.get(document.pk, ()))
