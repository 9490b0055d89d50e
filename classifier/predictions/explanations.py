"""The words that decided an answer, marked in a document or a pasted text."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from classifier.documents.excerpts import names_pattern, pieces
from classifier.errors import UserError, gettext_noop
from classifier.files.text import plain_text
from classifier.models import Document, Field, Label, Version
from classifier.models.documents import model_input
from classifier.predictions.answers import Answerer, Chance, KeywordAnswerer, answerers_beside
from classifier.predictions.working import Worked, working_for
from classifier.projects.label_names import other_names

if TYPE_CHECKING:
    from classifier.ml.protocol import Passage


# Nearly every word has some weight, and a text that is marked all over says nothing.
MOST_WORDS = {"for": 12, "against": 5}
LEAST_SHARE = 0.15  # of the strongest word's weight
MOST_MARKS_OF_A_WORD = 3
# Marking needs jieba, which is slow. The answer itself rests on the whole text.
MARKED_LENGTH = 10_000

SHOWN_LABELS = 8
RUNNERS_UP = 5


class Piece(NamedTuple):
    """A stretch of text. Its side is "for" or "against" the label, or "" if it is not marked."""

    text: str
    side: str = ""


class DecidingWord(NamedTuple):
    text: str
    side: str
    strength: float  # 1 for the strongest word
    passages: list[Passage]


def marked(answerer: Answerer, text: str, label: Label) -> list[Piece]:
    """Pieces that add up to the text."""
    return pieces_of(text, deciding_words(answerer, text, label))


def marked_document(
    answerer: Answerer, document: Document, label: Label
) -> tuple[list[Piece], list[Piece]]:
    """The pieces of the title, and those of the text."""
    whole, title_end = document.model_input, len(document.title)
    words = deciding_words(answerer, whole, label)
    return pieces_of(whole[:title_end], words), pieces_of(whole, words, start=title_end + 1)


def deciding_words(answerer: Answerer, text: str, label: Label) -> list[DecidingWord]:
    """Strongest first. A word's weight is the sum over its uses."""
    if label not in answerer.labels:
        return []
    uses = defaultdict(list)
    for passage in answerer.model.explain(text[:MARKED_LENGTH], answerer.class_of(label)):
        if any(map(str.isalnum, passage.text)):
            uses[passage.text.casefold()].append(passage)
    weights = {word: sum(use.weight for use in uses[word]) for word in uses}
    strongest = max(map(abs, weights.values()), default=0)
    room, words = dict(MOST_WORDS), []
    for word in sorted(weights, key=lambda word: -abs(weights[word])):
        side = "for" if weights[word] > 0 else "against"
        if room[side] and abs(weights[word]) > LEAST_SHARE * strongest:
            room[side] -= 1
            strength = abs(weights[word]) / strongest
            words.append(DecidingWord(uses[word][0].text, side, strength, uses[word]))
    return words


def pieces_of(text: str, words: list[DecidingWord], start: int = 0) -> list[Piece]:
    marks = sorted(
        (passage.start, passage.end, word.side)
        for word in words
        for passage in word.passages[:MOST_MARKS_OF_A_WORD]
    )
    cut = []
    for mark_start, mark_end, side in marks:
        if start <= mark_start and mark_end <= len(text):
            cut += [Piece(text[start:mark_start]), Piece(text[mark_start:mark_end], side)]
            start = mark_end
    return [piece for piece in [*cut, Piece(text[start:])] if piece.text]


class FoundKeywords(NamedTuple):
    version: Version
    chances: list[Chance]
    # In both, every second piece is a keyword.
    title: list[str]
    text: list[str]
    is_cut: bool
    threshold: float | None


def find_keywords(answerer: KeywordAnswerer, title: str, text: str) -> FoundKeywords:
    (chances,) = answerer.chances(answerer.answer([model_input(title, text)], RUNNERS_UP))
    chosen = [chance.label for chance in chances if chance.chosen]
    names = [label.name for label in chosen]
    names += chain(*other_names([label.pk for label in chosen if label.pk]).values())
    pattern = names_pattern(names)
    marked = (pieces(part, pattern) for part in (title, text[:MARKED_LENGTH]))
    is_cut = len(text) > MARKED_LENGTH
    return FoundKeywords(
        answerer.version, chances, next(marked), next(marked), is_cut, answerer.threshold
    )


@dataclass(frozen=True)
class Classified:
    version: Version
    threshold: float | None
    confidence: float
    sure: bool
    doubt: str
    # Likeliest first.
    chances: list[Chance]
    explained: Label | None
    words: list[DecidingWord]
    title: list[Piece]
    text: list[Piece]
    is_cut: bool
    working: Worked | None

    @property
    def chosen(self) -> list[Label]:
        return [chance.label for chance in self.chances if chance.chosen]


def answers_beside(field: Field, title: str, text: str) -> list[tuple[str, dict[str, Any]]]:
    """What each of the project's other fields says of a pasted text."""
    texts = [model_input(plain_text(title), plain_text(text))]
    return [
        (name, one.results(one.answer(texts))[0]) for name, one in answerers_beside(field).items()
    ]


def classify(answerer: Answerer, title: str, text: str, label_id: int | None = None) -> Classified:
    """The marks are for the given label, or else the likeliest if it is chosen."""
    title = plain_text(title)
    whole = model_input(title, plain_text(text))
    answers = answerer.answer([whole])
    if answers.doubts[0] == "empty":
        raise UserError(gettext_noop("There is no text to classify. Paste an article first."))
    columns = answerer.labels, answers.probabilities[0].tolist(), answers.chosen[0].tolist()
    chances = sorted(map(Chance, *columns), key=lambda chance: -chance.probability)
    likeliest = chances[0].label if answers.chosen.any() else None
    explained = next((c.label for c in chances if c.label.pk == label_id), likeliest)
    words = deciding_words(answerer, whole, explained) if explained else []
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
