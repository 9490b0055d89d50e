"""The next document and the saving of its tags, for the desk and the API alike."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from classifier.errors import UserError, gettext_noop
from classifier.models import Document, Event, Flag, Origin, Project
from classifier.models.documents import hides_answer
from classifier.queries.compiled import compiled_by_id
from classifier.queries.labels import label_ids_by_document
from classifier.queries.queues import Queue, Turn, open_flags
from classifier.queries.training import HONEST
from classifier.services import holds
from classifier.services.history import record
from classifier.services.tagging import tag_document

DEFAULT_QUEUE = Queue()


def next_document(project: Project, user: User, queue: Queue = DEFAULT_QUEUE) -> Document | None:
    """The person's next document, held for them. It stays the same until it is tagged."""
    turn = Turn(project, user, queue)
    if held := holds.renewed(turn):
        return holds.load(held[0])
    # An audit carries the model's tags, which only the desk hides.
    return holds.take(turn, with_audits=False)


def fill_desk(turn: Turn, count: int, had: Collection[int]) -> tuple[list[int], list[Document]]:
    """Of the documents that a browser `had`, those still held for it, and `count` more."""
    held = holds.renewed(turn)
    unsent = [document_id for document_id in held if document_id not in had][:count]
    documents = list(filter(None, map(holds.load, unsent)))
    while len(documents) < count and (document := holds.take(turn, with_audits=True)):
        documents.append(document)
    return [document_id for document_id in held if document_id in had], documents


@transaction.atomic
def save_tags(
    project: Project, user: User, document_id: int, label_ids: Collection[int]
) -> Document:
    """Give a document these labels, with no suggestion shown. Sent twice, it applies once.

    The tag is blind only if the draw handed the document out. One that the caller chose is not.
    """
    document = locked_document(project, document_id)
    was_handed_out = holds.release(user, document_id)
    present, wanted = present_labels(document), set(label_ids)
    # Only the flagged queue hands out a flagged document, and a tag there answers the flag.
    answers_flag = was_handed_out and _flagged(document_id)
    if present != wanted or (wanted and document.tagged_by_id != user.pk) or answers_flag:
        origin = origin_of(document, present, wanted, unaided=was_handed_out)
        event = tag_document(project, document_id, wanted, user, origin)
        if answers_flag:
            open_flags().filter(document=document).update(settled_in=event)
        document.origin, document.revision = origin if wanted else "", document.revision + 1
    return document


@transaction.atomic
def flag_document(project: Project, user: User, document_id: int, note: str) -> Event:
    document = locked_document(project, document_id)
    fields = {"user": user, "note": note, "created_at": timezone.now(), "settled_in": None}
    Flag.objects.update_or_create(document=document, project=project, defaults=fields)
    holds.release(user, document_id)
    template = gettext_noop("Flagged document %(id)s")
    return record(project, user, Event.Kind.DOCUMENTS, template, id=document_id)


def origin_of(
    document: Document,
    present: set[int],
    wanted: set[int],
    *,
    unaided: bool,
    suggested: Collection[int] = (),
) -> Origin:
    """`unaided` says that the document was handed out, and with nothing of the model's."""
    # A second person who agrees leaves the tag in the honest sample.
    if wanted == present and document.origin in HONEST:
        return Origin(document.origin)
    if unaided and hides_answer(document.origin, document.draw):
        return Origin.BLIND
    return Origin.ACCEPTED if wanted == set(suggested) else Origin.PICKED


@compiled_by_id
def _locked(project: Project) -> QuerySet[Document]:
    return Document.objects.visible(project).select_for_update()


@compiled_by_id
def _flagged() -> QuerySet[Flag]:
    return open_flags()


def locked_document(project: Project, document_id: int) -> Document:
    if document := _locked(document_id, project):
        return document
    raise UserError(gettext_noop("Document %(id)s no longer exists."), id=document_id)


def present_labels(document: Document) -> set[int]:
    tags = label_ids_by_document([document.pk] if document.origin else [])
    return set(tags.get(document.pk, ()))
