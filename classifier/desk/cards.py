"""What the desk shows of a document."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from django.core import signing

from classifier.desk import holds, queues
from classifier.desk.queues import Turn
from classifier.documents.rows import says_none
from classifier.documents.topics import topic_label
from classifier.errors import UserError, gettext_noop
from classifier.models import Document, Field, Flag, Label, Project, Rule
from classifier.models.documents import AUTOMATIC, NOT_BY_PEOPLE, hides_answer, open_origins
from classifier.predictions.analyses import prepared_text
from classifier.predictions.answers import Answerer, answerer, cutting_once
from classifier.predictions.explanations import MARKED_LENGTH, Piece, marked_document
from classifier.predictions.preloading import is_warm
from classifier.projects.label_lookup import current_labels
from classifier.tags.rules import rules_behind
from classifier.versions.suspects import suspects

MOST_SUGGESTIONS = 9
MOST_REPRINTS = 10
# A process that is still loading the model's code after this long sends no suggestions.
PATIENCE_SECONDS = 3
_SALT = "classifier.desk.fields"

# A label's id, or a keyword's name, since a keyword may be no label yet.
Choice = int | str


class Seen(NamedTuple):
    """What an editor saw in one field."""

    field: int
    tags: list[Choice]
    suggested: list[Choice]
    suggests_none: bool = False


@dataclass(frozen=True)
class Shown:
    """What an editor saw. The browser carries it signed, so it cannot choose a tag's origin."""

    user: int
    document: int
    revision: int
    queue: str
    hold_key: str
    # Drawn blind or for an audit in any field: nothing of any model's was shown.
    hidden: bool
    # The leading one first.
    fields: list[Seen]

    def in_fields(self, project: Project) -> list[tuple[Field, Seen]]:
        """Without those that were deleted since."""
        fields = {field.pk: field for field in project.all_fields}
        return [(fields[seen.field], seen) for seen in self.fields if seen.field in fields]

    @property
    def ticket(self) -> str:
        return signing.dumps(asdict(self), salt=_SALT)

    @classmethod
    def of(cls, ticket: str) -> Shown:
        try:
            values = signing.loads(ticket, salt=_SALT)
        except signing.BadSignature:
            raise UserError(
                gettext_noop("This tag was made on another installation. Tag the document again.")
            ) from None
        return cls(**values | {"fields": [Seen(*seen) for seen in values["fields"]]})


@dataclass(frozen=True)
class Part:
    """One field of a card."""

    field: Field
    # Read in that field.
    document: Document
    # Whether a person has answered, with `tags` or with "none of these".
    done: bool
    tags: list[Choice]
    suggested: list[Choice]
    # Label ids with their probabilities, likeliest first. A doubted answer's are all 0.
    ranked: list[tuple[int, float]]
    doubt: str = ""
    # The version whose words speak for the suggestion, if any do.
    explainer: Answerer | None = None
    # Those that made the suggestion.
    rules: tuple[Rule, ...] = ()
    # The suggestion is "none of these", where an empty `suggested` alone is no suggestion.
    suggests_none: bool = False

    @property
    def added(self) -> list[Choice]:
        """What the suggestion would add to the tags."""
        return [choice for choice in self.suggested if choice not in self.tags]

    @property
    def dropped(self) -> list[Choice]:
        return [choice for choice in self.tags if self.suggested and choice not in self.suggested]


@dataclass(frozen=True)
class Card:
    document: Document
    shown: Shown
    parts: list[Part]
    title: list[Piece]
    text: list[Piece]
    doubt: str
    flag: Flag | None
    reprints: list[Document]
    # What a very long text has beyond its pieces. The page lays it out only when asked to.
    rest: str


def cards(turn: Turn, documents: list[Document]) -> list[Card]:
    warm = documents and is_warm(PATIENCE_SECONDS)
    versions = {field: _live(field) if warm else None for field in turn.fields}
    return [_card(turn, document, versions) for document in documents]


def _live(field: Field) -> Answerer | None:
    try:
        return answerer(field)
    except (UserError, OSError):
        # Tagging goes on with no suggestions: there may be no version yet, or no readable one.
        return None


def _card(turn: Turn, document: Document, versions: dict[Field, Answerer | None]) -> Card:
    read = {turn.field: document} | {one: holds.load(document.pk, one) for one in turn.fields[1:]}
    in_fields = {field: own for field, own in read.items() if own}
    hidden = any(_is_hidden(turn, own) for own in in_fields.values())
    with cutting_once(turn.field) if any(versions.values()) else nullcontext():
        parts = [_part(turn, one, own, versions[one], hidden) for one, own in in_fields.items()]
    # The marks, the doubt and the reprints are those of the field at which the editor begins.
    first = next((part for part in parts if not part.done), parts[0])
    seen = [Seen(part.field.pk, part.tags, part.suggested, part.suggests_none) for part in parts]
    shown = Shown(
        turn.user.pk, document.pk, document.revision, turn.queue.name, turn.key, hidden, seen
    )
    title, text = _marked(turn, first)
    flag, reprints = _flag(turn, document), _reprints(turn, first.field, document)
    rest = document.text[MARKED_LENGTH:]
    return Card(document, shown, parts, title, text, first.doubt, flag, reprints, rest)


def _is_hidden(turn: Turn, document: Document) -> bool:
    is_audit = document.origin in NOT_BY_PEOPLE and bool(getattr(document, "audit_key", None))
    is_second_opinion = document.origin in AUTOMATIC and turn.queue.name == queues.FLAGGED
    return is_audit or is_second_opinion or hides_answer(document.origin, document.sample_key)


def _part(
    turn: Turn, field: Field, document: Document, live: Answerer | None, hidden: bool
) -> Part:
    done = document.origin not in NOT_BY_PEOPLE
    stored = _stored(field, document) if document.origin and (done or not hidden) else []
    part = Part(field, document, done, stored if done else [], [], [])
    if hidden or (done and turn.queue.name not in (queues.FLAGGED, queues.SUSPECTS)):
        return part
    if turn.queue.name == queues.SUSPECTS:
        # The live version has learnt the suspect tag, so its own answer says nothing.
        found = (row for row in suspects(field) if row.document_id == document.pk)
        if (suggested := next((row.suggested_ids for row in found), None)) is None:
            return part
        if field.takes_keywords:
            today = current_labels(field, suggested)
            return replace(part, suggested=[today[one].name for one in suggested])
        return replace(part, suggested=list(suggested), explainer=live, suggests_none=not suggested)
    if done or document.origin in open_origins(field):
        part = _answered(part, live) if live else part
    return part if done else _with_offers(part, stored)


def _with_offers(part: Part, stored: list[Choice]) -> Part:
    """Tags that no person gave, a rule's label and a topic's are suggestions like the model's."""
    field, pk = part.field, part.document.pk
    rules = tuple(rules_behind(field, pk, stored))
    labels = [rule.current_label for rule in rules]
    if not (labels or stored or field.takes_keywords):
        labels = list(filter(None, [topic_label(field, pk)]))
    offered = [*(one.name if field.takes_keywords else one.pk for one in labels), *stored]
    new = [choice for choice in dict.fromkeys(offered) if choice not in part.suggested]
    if not new:
        return replace(part, rules=rules)
    if field.multi_label and part.suggested:
        ranked = [pair for pair in part.ranked if pair[0] not in new]
        return replace(part, suggested=part.suggested + new, ranked=ranked, rules=rules)
    # The model's words and figures would speak of another label.
    ranked = [(label_id, 0.0) for label_id, _ in part.ranked]
    suggested = new if field.multi_label else new[:1]
    return Part(field, part.document, False, [], suggested, ranked, rules=rules)


def _stored(field: Field, document: Document) -> list[Choice]:
    tags = document.tags.filter(field=field).order_by("label_id")
    return list(tags.values_list("label__name" if field.takes_keywords else "label", flat=True))


def _marked(turn: Turn, part: Part) -> tuple[list[Piece], list[Piece]]:
    opening = Document(title=part.document.title, text=part.document.text[:MARKED_LENGTH])
    if not (part.explainer and part.suggested):
        return [Piece(opening.title)], [Piece(opening.text)]
    title, text = marked_document(part.explainer, opening, Label(pk=part.suggested[0]))
    if turn.queue.name == queues.SUSPECTS:
        # The live version has learnt the text's rarer words from the suspect tag itself.
        return _only_for(title), _only_for(text)
    return title, text


def _only_for(pieces: list[Piece]) -> list[Piece]:
    return [piece if piece.side == "for" else Piece(piece.text) for piece in pieces]


def _answered(part: Part, live: Answerer) -> Part:
    answers = live.answer([prepared_text(live.model, part.document)])
    labels = live.chosen_labels(answers)[0]
    if part.field.takes_keywords:
        return replace(part, suggested=[label.name for label in labels])
    shares = zip(live.labels, answers.probabilities[0].tolist(), strict=True)
    ranked = sorted(((label.pk, share) for label, share in shares), key=lambda pair: -pair[1])
    doubt = str(answers.doubts[0])
    is_none = says_none(part.field, labels, answers.confidence[0])
    ranked = ranked[: max(MOST_SUGGESTIONS, len(labels))] if labels or is_none else []
    ranked = [(pk, 0.0 if doubt else share) for pk, share in ranked]
    suggested: list[Choice] = [label.pk for label in labels]
    return replace(
        part, suggested=suggested, ranked=ranked, doubt=doubt, explainer=live, suggests_none=is_none
    )


def _flag(turn: Turn, document: Document) -> Flag | None:
    if turn.queue.name != queues.FLAGGED:
        return None
    return queues.open_flags().filter(document=document).select_related("user").first()


def _reprints(turn: Turn, field: Field, document: Document) -> list[Document]:
    # Most documents have no reprints, which is known without a query.
    reprint = getattr(document, "reprint_group", None) and getattr(document, "reprint", None)
    if not reprint or turn.queue.name == queues.SUSPECTS:
        return []
    ids = queues.offered_reprints(field, turn.user, reprint)[:MOST_REPRINTS]
    return list(Document.objects.filter(pk__in=list(ids)).order_by("pk"))
