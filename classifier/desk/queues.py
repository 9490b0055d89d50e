"""Which documents each queue offers, and in what order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from typing import Any

from django.contrib.auth.models import User
from django.db.models import BooleanField, Exists, ExpressionWrapper, F, OuterRef, Q, QuerySet
from django.db.models.functions import Now

from classifier.documents.filters import DocumentFilter
from classifier.documents.paging import document_page
from classifier.models import (
    Audit,
    Document,
    Event,
    Field,
    Flag,
    Hold,
    Label,
    Prediction,
    Rank,
    Receipt,
    Reprint,
    Skip,
)
from classifier.models.cached_sql import cached_rows
from classifier.models.documents import BLIND_SHARE, DocumentQuerySet, open_origins
from classifier.predictions.audits import waiting_audits
from classifier.projects.label_tree import label_family
from classifier.versions.suspects import suspects, unconfirmed

TEACH, NEWEST, LABEL, SEARCH = "teach", "newest", "label", "search"
FLAGGED, SUSPECTS, AUDIT = "flagged", "suspects", "audit"
MEASURE = "measure"
# These offer what is left to tag, so blind documents take one turn in ten of theirs.
UNTAGGED_QUEUES = TEACH, NEWEST, LABEL, SEARCH
# These are about one field's model or labels, so no other field adds documents to them.
OWN_QUEUES = LABEL, FLAGGED, SUSPECTS, MEASURE
# A document that an editor saved with a field left open stays away from that desk this long.
LEFT_OPEN_TIME = timedelta(days=1)
# Several candidates, since another editor may take the first in the same moment.
CANDIDATES = 5
PAGE = 100
# A fresher hold is not renewed, which spares most requests a write.
RENEW_WITHIN = timedelta(minutes=8)


@dataclass(frozen=True)
class Queue:
    name: str = TEACH
    label: int | None = None
    q: str = ""

    @property
    def key(self) -> str:
        return f"{self.name} {self.label or self.q}".strip()


@dataclass(frozen=True)
class Turn:
    """Who asks for a document, and from which queue."""

    field: Field
    user: User
    queue: Queue
    # Whether a reprint of a document that was just at the desk will do.
    any_reprint: bool = False
    # Whether a document that a colleague holds will do, unless the hold is firm.
    borrows: bool = False
    # All that the page shows, the leading one first, if they are several.
    together: tuple[Field, ...] = ()

    @property
    def fields(self) -> tuple[Field, ...]:
        return self.together or (self.field,)

    @property
    def key(self) -> str:
        """Names its holds. What is open in some fields may be done in others."""
        if self.queue.name == FLAGGED or (not self.together and self.field.number == 1):
            return self.queue.key
        return f"{','.join(str(field.number) for field in self.fields)}:{self.queue.key}"

    @property
    def queued_fields(self) -> tuple[Field, ...]:
        """Those whose open documents the queue offers."""
        return self.fields[:1] if self.queue.name in OWN_QUEUES else self.fields


def desk_turn(lead: Field, user: User, queue: Queue) -> Turn:
    """With every field in which there is something to choose. A suspect is one field's alone."""
    others = [field for field in lead.project.all_fields if field != lead]
    beside = [field for field in others if field.takes_keywords or _has_labels(field)]
    together = (lead, *beside) if beside and queue.name != SUSPECTS else ()
    return Turn(lead, user, queue, together=together)


@cached_rows
def _has_labels(field: Field) -> QuerySet[Any]:
    return Label.objects.active(field).order_by().values_list("pk")[:1]


# A document's id and revision.
Candidate = tuple[int, int]
Source = Callable[[Turn], list[Candidate]]


def open_flags() -> QuerySet[Flag]:
    return Flag.objects.filter(settled_in=None)


def open_to_queues(field: Field, *origins: str) -> DocumentQuerySet:
    """Those left to tag, outside the blind sample, and that nobody has flagged.

    Cached SQL must be given the `origins`, since a field's kind may change.
    """
    left = Document.objects.of(field).filter(origin__in=origins or open_origins(field))
    # `+ 0` turns off the index on sample_key, which SQLite would prefer to the queue's own order.
    return _unflagged(left.alias(lot=F("sample_key") + 0).filter(lot__gte=BLIND_SHARE))


def offered_reprints(field: Field, user: User, reprint: Reprint) -> QuerySet[Any]:
    """The ids of the others in its group that may be tagged along with it.

    Not one drawn for an audit, which a suggestion accepted for its twin would pass.
    """
    audited = Audit.objects.filter(document=OuterRef("pk"), field=field)
    free = open_to_queues(field).filter(~Exists(audited), ~Exists(_live_holds().exclude(user=user)))
    others = Reprint.objects.filter(group=reprint.group).exclude(pk=reprint.pk)
    return others.filter(Exists(_own(free))).order_by("pk").values_list("pk", flat=True)


def holders(turn: Turn) -> list[str]:
    """The colleagues who are about to read documents of the turn's queue."""
    holds = _live_holds().filter(firm_until__gt=Now()).exclude(user=turn.user)
    documents = Document.objects.of(turn.field).filter(Exists(holds))
    others = Hold.objects.filter(Exists(_own(documents)), queue=turn.key)
    return sorted(set(others.values_list("user__username", flat=True)))


def _own(documents: QuerySet[Document]) -> QuerySet[Document]:
    """The outer row's document. With a join, SQLite would begin by reading every document."""
    return documents.filter(pk=OuterRef("document"))


def _live_holds() -> QuerySet[Hold]:
    return Hold.objects.filter(
        document=OuterRef("pk"), revision=OuterRef("revision"), until__gt=Now()
    )


def _free(turn: Turn, documents: QuerySet[Document]) -> QuerySet[Document]:
    """A person's hold in another queue does not keep a document from that person."""
    holds = _live_holds().filter(~Q(user=turn.user) | Q(queue=turn.key))
    if turn.borrows:
        holds = holds.filter(Q(user=turn.user) | Q(firm_until__gt=Now()))
    skips = Skip.objects.filter(document=OuterRef("pk"), user=turn.user, until__gt=Now())
    free = documents.filter(~Exists(holds), ~Exists(skips))
    if turn.together and turn.queue.name != FLAGGED:
        free = free.filter(~Exists(_just_saved(turn)))
    if turn.any_reprint or turn.queue.name not in UNTAGGED_QUEUES:
        return free
    resting = Reprint.objects.filter(document=OuterRef("pk"), rests_until__gt=Now())
    return free.filter(~Exists(resting))


def _just_saved(turn: Turn) -> QuerySet[Receipt]:
    """With a join or an index of fields, SQLite would begin by reading all of a person's events."""
    saves = Event.objects.filter(pk=OuterRef("event"), user=turn.user, kind=Event.Kind.TAGS)
    recent = saves.filter(undone=False, created_at__gt=Now() - LEFT_OPEN_TIME)
    receipts = Receipt.objects.alias(lead=F("field") + 0)
    return receipts.filter(Exists(recent), document=OuterRef("pk"), lead=turn.fields[0].pk)


def _unflagged(documents: QuerySet[Any]) -> Any:
    return documents.filter(~Exists(open_flags().filter(document=OuterRef("pk"))))


def _first(turn: Turn, documents: QuerySet[Document]) -> QuerySet[Any]:
    return _free(turn, documents).values_list("pk", "revision")[:CANDIDATES]


def _first_listed(turn: Turn, rows: QuerySet[Any], documents: QuerySet[Document]) -> QuerySet[Any]:
    """As `_first`, in the order of another table."""
    free = _own(_free(turn, documents))
    return rows.filter(Exists(free)).values_list("document", "document__revision")[:CANDIDATES]


@cached_rows
def held(turn: Turn) -> QuerySet[Any]:
    """The unchanged documents held for the turn, oldest hold first, and whether each ends soon."""
    unchanged = Document.objects.of(turn.field).filter(
        pk=OuterRef("document"), revision=OuterRef("revision")
    )
    holds = Hold.objects.filter(Exists(unchanged), user=turn.user, queue=turn.key)
    ends_soon = ExpressionWrapper(Q(until__lt=Now() + RENEW_WITHIN), BooleanField())
    return holds.order_by("since").values_list("document", ends_soon)


@cached_rows
def blind(turn: Turn) -> QuerySet[Any]:
    """From the whole project and in the order of `sample_key`, whatever the queue."""
    drawn = Document.objects.of(turn.field).untagged().drawn_blind()
    return _first(turn, _unflagged(drawn).order_by("sample_key"))


@cached_rows
def audits(turn: Turn) -> QuerySet[Any]:
    return _first(turn, _unflagged(waiting_audits(turn.field, with_rules=True)))


@cached_rows
def standing_audits(turn: Turn) -> QuerySet[Any]:
    return _first(turn, _unflagged(waiting_audits(turn.field, standing=True, with_rules=True)))


@cached_rows
def urgent_audits(turn: Turn) -> QuerySet[Any]:
    return _first(turn, _unflagged(waiting_audits(turn.field, urgent=True)))


def _ranked(turn: Turn) -> list[Candidate]:
    return _ranked_among(turn, open_origins(turn.field))


@cached_rows
def _ranked_among(turn: Turn, origins: tuple[str, ...]) -> QuerySet[Any]:
    ranks = Rank.objects.filter(field=turn.field).order_by("pk")
    return _first_listed(turn, ranks, open_to_queues(turn.field, *origins))


def _at_random(turn: Turn) -> list[Candidate]:
    """Highest `sample_key` first: the lowest are held out, and teach the check model nothing."""
    return _highest(turn, "sample_key")


def _newest(turn: Turn) -> list[Candidate]:
    return _highest(turn, "dated_at")


def _highest(turn: Turn, column: str) -> list[Candidate]:
    """One origin at a time, since its index is then in the wanted order."""
    rows = [row for one in open_origins(turn.field) for row in _highest_of(turn, column, one)]
    return [(pk, revision) for _, pk, revision in sorted(rows, reverse=True)[:CANDIDATES]]


@cached_rows
def _highest_of(turn: Turn, column: str, origin: str) -> QuerySet[Any]:
    documents = open_to_queues(turn.field, origin).filter(origin=origin)
    if column == "sample_key":
        documents = documents.filter(sample_key__gte=BLIND_SHARE)
    ordered = _free(turn, documents).order_by(f"-{column}", "-taggings__document")
    return ordered.values_list(column, "pk", "revision")[:CANDIDATES]


@cached_rows
def _flagged(turn: Turn) -> QuerySet[Any]:
    flags = open_flags().filter(project=turn.field.project).order_by("created_at")
    return _first_listed(turn, flags, Document.objects.of(turn.field))


def _of_label(turn: Turn) -> list[Candidate]:
    family = label_family(turn.field, turn.queue.label or 0)
    family += Label.objects.filter(merged_into__in=family).values_list("pk", flat=True)
    # One label at a time, since its index is then in the wanted order.
    for label_id in family:
        answers = Prediction.objects.filter(top_label=label_id).order_by("-document")
        if found := list(_first_listed(turn, answers, open_to_queues(turn.field))):
            return found
    return []


def _matching(turn: Turn) -> list[Candidate]:
    def newest_first() -> Iterator[int]:
        wanted = DocumentFilter(q=turn.queue.q, left_to_tag=True)
        page = document_page(turn.field, wanted, PAGE)
        yield from page.ids
        while page.older:
            page = document_page(turn.field, wanted, PAGE, before=page.older)
            yield from page.ids

    return _first_among(
        turn,
        newest_first(),
        Document.objects.in_field(turn.field).filter(sample_key__gte=BLIND_SHARE),
    )


def _suspects(turn: Turn) -> list[Candidate]:
    ranked = (suspect.document_id for suspect in suspects(turn.field))
    # Asked again in the query for holds: a save in between frees the document as it settles it.
    return _first_among(turn, ranked, unconfirmed(turn.field))


def _first_among(turn: Turn, ids: Iterator[int], documents: QuerySet[Document]) -> list[Candidate]:
    while page := list(islice(ids, PAGE)):
        free = _free(turn, _unflagged(documents.filter(pk__in=page)))
        if revisions := dict(free.values_list("pk", "revision")):
            return [(pk, revisions[pk]) for pk in page if pk in revisions]
    return []


# Each queue's sources, in the order in which they are tried.
SOURCES: dict[str, tuple[Source, ...]] = {
    TEACH: (_ranked, _at_random, blind),
    NEWEST: (_newest, blind),
    LABEL: (_of_label,),
    SEARCH: (_matching,),
    FLAGGED: (_flagged,),
    SUSPECTS: (_suspects,),
    AUDIT: (urgent_audits, audits),
    MEASURE: (blind,),
}
