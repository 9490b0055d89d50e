"""What the desk shows of a document."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field

from django.core import signing

from classifier.desk import queues
from classifier.desk.queues import Turn
from classifier.documents.topics import topic_label
from classifier.errors import UserError, gettext_noop
from classifier.models import Document, Field, Flag, Label, Origin
from classifier.models.documents import hides_answer
from classifier.predictions.analyses import prepared_text
from classifier.predictions.answers import Answerer, answerer
from classifier.predictions.explanations import MARKED_LENGTH, Piece, marked_document
from classifier.predictions.preloading import is_warm
from classifier.projects.label_lookup import label_ids_by_document
from classifier.versions.suspects import suspects

MOST_SUGGESTIONS = 9
MOST_REPRINTS = 10
# A process that is still loading the model's code after this long sends no suggestions.
PATIENCE_SECONDS = 3
_SALT = "classifier.desk"


@dataclass(frozen=True)
class Shown:
    """What an editor saw. The browser carries it signed, so it cannot choose a tag's origin."""

    user: int
    document: int
    revision: int
    queue: str
    # Drawn blind or for an audit: nothing of the model's was shown.
    hidden: bool
    tags: list[int]
    suggested: list[int]

    @property
    def ticket(self) -> str:
        return signing.dumps(asdict(self), salt=_SALT)

    @classmethod
    def of(cls, ticket: str) -> Shown:
        try:
            return cls(**signing.loads(ticket, salt=_SALT))
        except signing.BadSignature:
            raise UserError(
                gettext_noop("This tag was made on another installation. Tag the document again.")
            ) from None


@dataclass(frozen=True)
class Card:
    document: Document
    shown: Shown
    title: list[Piece]
    text: list[Piece]
    # Label ids with their probabilities, likeliest first. A doubted answer's are all 0.
    ranked: list[tuple[int, float]] = field(default_factory=list)
    doubt: str = ""
    flag: Flag | None = None
    reprints: list[Document] = field(default_factory=list)
    # What a very long text has beyond its pieces. The page lays it out only when asked to.
    rest: str = ""


def cards(turn: Turn, documents: list[Document]) -> list[Card]:
    live = _live(turn.field) if documents and is_warm(PATIENCE_SECONDS) else None
    return [_card(turn, document, live) for document in documents]


def _live(field: Field) -> Answerer | None:
    try:
        return answerer(field)
    except (UserError, OSError):
        # Tagging goes on with no suggestions: there may be no version yet, or no readable one.
        return None


def _card(turn: Turn, document: Document, live: Answerer | None) -> Card:
    is_audit = document.origin == Origin.MODEL or (
        not document.origin and bool(getattr(document, "audit_key", None))
    )
    hidden = is_audit or hides_answer(document.origin, document.sample_key)
    tagged = [document.pk] if document.origin and not hidden else []
    tags = label_ids_by_document(turn.field, tagged).get(document.pk, [])
    opening = Document(title=document.title, text=document.text[:MARKED_LENGTH])
    title, text = [Piece(opening.title)], [Piece(opening.text)]
    suggested, ranked, doubt = _answer(live, document) if live and not hidden else ([], [], "")
    if turn.queue.name == queues.SUSPECTS:
        # The live version has learnt the suspect tag, so its own answer says nothing.
        found = (row for row in suspects(turn.field) if row.document_id == document.pk)
        suggested, ranked = next((row.suggested_ids for row in found), []), []
    made = None if hidden or document.origin else topic_label(turn.field, document.pk)
    if made and made.pk not in suggested:
        suggested = [made.pk, *suggested] if turn.field.multi_label else [made.pk]
        # The model's words and figures would speak of another label.
        live, ranked, doubt = None, [(pk, 0.0) for pk, _ in ranked], ""
    if live and suggested:
        title, text = marked_document(live, opening, Label(pk=suggested[0]))
        if turn.queue.name == queues.SUSPECTS:
            # It has learnt the text's rarer words from the suspect tag itself.
            title, text = _only_for(title), _only_for(text)
    shown = Shown(
        turn.user.pk, document.pk, document.revision, turn.queue.key, hidden, tags, suggested
    )
    flag, reprints = _flag(turn, document), _reprints(turn, document)
    return Card(
        document, shown, title, text, ranked, doubt, flag, reprints, document.text[MARKED_LENGTH:]
    )


def _only_for(pieces: list[Piece]) -> list[Piece]:
    return [piece if piece.side == "for" else Piece(piece.text) for piece in pieces]


def _answer(live: Answerer, document: Document) -> tuple[list[int], list[tuple[int, float]], str]:
    answers = live.answer([prepared_text(live.model, document)])
    chosen = [label.pk for label in live.chosen_labels(answers)[0]]
    shares = zip(live.labels, answers.probabilities[0].tolist(), strict=True)
    ranked = sorted(((label.pk, share) for label, share in shares), key=lambda pair: -pair[1])
    doubt = str(answers.doubts[0])
    ranked = ranked[: max(MOST_SUGGESTIONS, len(chosen))] if chosen else []
    return chosen, [(pk, 0.0 if doubt else share) for pk, share in ranked], doubt


def _flag(turn: Turn, document: Document) -> Flag | None:
    if turn.queue.name != queues.FLAGGED:
        return None
    return queues.open_flags().filter(document=document).select_related("user").first()


def _reprints(turn: Turn, document: Document) -> list[Document]:
    # Most have none, which is known without a query.
    reprint = getattr(document, "reprint_group", None) and getattr(document, "reprint", None)
    if not reprint or turn.queue.name == queues.SUSPECTS:
        return []
    ids = queues.offered_reprints(turn.field, turn.user, reprint)[:MOST_REPRINTS]
    return list(Document.objects.filter(pk__in=list(ids)).order_by("pk"))
