"""One pasted text, answered and explained."""

from dataclasses import dataclass
from typing import NamedTuple

from classifier.errors import UserError, gettext_noop
from classifier.files.text import plain_text
from classifier.models import Label, Version
from classifier.models.documents import model_input
from classifier.queries.answers import Answerer
from classifier.queries.evidence import (
    MARKED_LENGTH,
    DecidingWord,
    Piece,
    deciding_words,
    pieces_of,
)
from classifier.queries.working import Worked, working_for

SHOWN_LABELS = 8


class Chance(NamedTuple):
    label: Label
    probability: float
    chosen: bool


@dataclass(frozen=True)
class Classified:
    version: Version
    threshold: float | None
    confidence: float
    sure: bool
    doubt: str
    # Likeliest first.
    chances: list[Chance]
    explained: Label
    words: list[DecidingWord]
    title: list[Piece]
    text: list[Piece]
    is_cut: bool
    working: Worked | None

    @property
    def chosen(self) -> list[Label]:
        return [chance.label for chance in self.chances if chance.chosen]


def classify(answerer: Answerer, title: str, text: str, label_id: int | None = None) -> Classified:
    """The marks are for the given label, or else the likeliest."""
    title = plain_text(title)
    whole = model_input(title, plain_text(text))
    answers = answerer.answer([whole])
    if not answers.chosen.any():
        raise UserError(gettext_noop("There is no text to classify. Paste an article first."))
    columns = answerer.labels, answers.probabilities[0].tolist(), answers.chosen[0].tolist()
    chances = sorted(map(Chance, *columns), key=lambda chance: -chance.probability)
    explained = next((c.label for c in chances if c.label.pk == label_id), chances[0].label)
    words = deciding_words(answerer, whole, explained)
    return Classified(
        version=answerer.version,
        threshold=answerer.threshold,
        confidence=float(answers.confidence[0]),
        sure=answerer.sure(answers)[0],
        doubt=str(answers.doubts[0]),
        chances=[c for place, c in enumerate(chances) if place < SHOWN_LABELS or c.chosen],
        explained=explained,
        words=words,
        title=pieces_of(title, words),
        text=pieces_of(whole[:MARKED_LENGTH], words, start=len(title) + 1),
        is_cut=len(whole) > MARKED_LENGTH,
        working=working_for(answerer.version, whole),
    )
