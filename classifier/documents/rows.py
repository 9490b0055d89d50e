"""Documents as `parts/document_rows.html` lists them, in a fixed number of queries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from urllib.parse import urlencode

from django.db.models import F
from django.db.models.functions import Left
from django.urls import reverse
from django.utils import timezone

from classifier.documents.excerpts import excerpt, pieces, term_pattern
from classifier.documents.field_tags import FieldTags, tags_in_fields
from classifier.models import Document, Field, Label
from classifier.models.documents import hides_answer
from classifier.models.projects import Kind
from classifier.projects.label_lookup import current_labels, label_ids_by_document

EXCERPT_LENGTH = 120
# How far into a text a search's terms are looked for, to show them.
SEARCHED_LENGTH = 20_000


@dataclass(frozen=True)
class DocumentRow:
    id: int
    url: str
    # In both, every second piece is a term of the search.
    heading: list[str]
    excerpt: list[str]
    day: str
    labels: list[Label]
    origin: str
    none_of_these: bool
    # The note of its open flag, which may be empty. None if it has no flag.
    flag: str | None
    # The model's answer. Empty if it has none, or must not show it.
    answer: list[Label]
    says_none: bool
    confidence: float | None
    doubted: bool
    disagrees: bool
    # Each other field in which it has labels, and its tags there.
    elsewhere: list[tuple[Field, FieldTags]]


def document_rows(
    field: Field, ids: Sequence[int], query: str = "", *, answers: bool = True
) -> list[DocumentRow]:
    """The visible ones of these documents, in the order given, with the query's terms marked."""
    pattern = term_pattern(query)
    documents = Document.objects.of(field).with_answers(field).filter(pk__in=ids)
    found = documents.values(
        *("pk", "title", "date", "origin", "sample_key"),
        start=Left("text", SEARCHED_LENGTH if pattern else EXCERPT_LENGTH + 1),
        flag_note=F("flag__note"),
        flag_settled=F("flag__settled_in"),
        answer=F("prediction__label_ids"),
        confidence=F("prediction__confidence"),
        doubted=F("prediction__doubted"),
    )
    tags = label_ids_by_document(field, ids)
    labels = current_labels(field, chain(*tags.values(), *(row["answer"] or () for row in found)))
    address, zone = reverse("documents", args=[field.address]), timezone.get_default_timezone()
    rows, searched = {}, f"?{urlencode({'q': query})}" if pattern else ""
    others = [one for one in field.project.all_fields if one != field]
    theirs = tags_in_fields(ids) if others else {}
    for row in found:
        pk, text = row["pk"], excerpt(row["start"], pattern, EXCERPT_LENGTH)
        hidden = not answers or hides_answer(row["origin"], row["sample_key"])
        answer = [] if hidden else answer_labels(row["answer"] or [], labels)
        is_none = not hidden and says_none(field, row["answer"], row["confidence"])
        own = [labels[label_id] for label_id in tags.get(pk, [])]
        # A model that must give one label cannot agree with "none of these".
        is_judged = bool(own or (row["origin"] and field.kind == Kind.SEVERAL))
        rows[pk] = DocumentRow(
            id=pk,
            url=f"{address}{pk}/{searched}",
            heading=pieces(excerpt(row["title"], pattern, EXCERPT_LENGTH) or text, pattern),
            excerpt=pieces(text, pattern) if row["title"] and text else [],
            day=row["date"].astimezone(zone).date().isoformat() if row["date"] else "",
            labels=own,
            origin=row["origin"],
            none_of_these=bool(row["origin"]) and pk not in tags,
            flag=None if row["flag_settled"] else row["flag_note"],
            answer=answer,
            says_none=is_none,
            confidence=row["confidence"] if answer or is_none else None,
            doubted=bool(row["doubted"]),
            disagrees=is_judged and answer[0] not in own if answer else is_none and bool(own),
            elsewhere=[
                (one, its) for one in others if (its := theirs.get((pk, one.pk))) and its.labels
            ],
        )
    return [rows[pk] for pk in ids if pk in rows]


def says_none(field: Field, labels: Sequence[object] | None, confidence: float | None) -> bool:
    """Whether the model answers "none of these". A text that it cannot read has no confidence."""
    return not (labels or field.takes_keywords) and bool(confidence)


def answer_labels(label_ids: Sequence[int], today: Mapping[int, Label]) -> list[Label]:
    """A stored answer in today's labels."""
    return [label for label in dict.fromkeys(today[pk] for pk in label_ids) if not label.retired]
