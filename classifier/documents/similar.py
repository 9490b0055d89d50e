"""Articles like a given one: its reprints, then those that share its rarer words."""

import math
import re
from collections import Counter
from itertools import pairwise

from django.db.models.functions import Left

from classifier.documents.paging import id_range
from classifier.documents.search import newest_ids_holding
from classifier.models import Document, Reprint
from classifier.models.search import HAN, LETTERS, units_of

READ_LENGTH = 1500
TERMS_SEARCHED = 24
HITS_A_TERM = 300
CANDIDATES = 60
LEAST_LIKENESS = 0.05

_TELLING = re.compile(f"[{HAN}] [{HAN}]|[{LETTERS}]{{4,}}")


def reprint_ids(document: Document, limit: int) -> list[int]:
    group = Reprint.objects.filter(document=document).values("group")
    others = Reprint.objects.filter(group__in=group).exclude(document=document)
    return list(others.order_by("-pk").values_list("pk", flat=True)[:limit])


def similar_ids(document: Document, limit: int) -> list[int]:
    """The search index proposes candidates, and the cosine of their terms ranks them."""
    own = _terms(document.title, document.text[:READ_LENGTH])
    documents = Document.objects.visible(document.project).exclude(pk=document.pk)
    rows = documents.filter(pk__in=_candidates(document, own))
    others = {
        pk: _terms(title, text)
        for pk, title, text in rows.values_list("pk", "title", Left("text", READ_LENGTH))
    }
    holders = Counter(term for terms in (own, *others.values()) for term in terms)
    rarity = {term: math.log(1 + CANDIDATES / count) for term, count in holders.items()}
    mine = _unit_vector(own, rarity)
    likeness = {
        pk: sum(mine.get(term, 0) * value for term, value in _unit_vector(terms, rarity).items())
        for pk, terms in others.items()
    }
    return [pk for pk, value in Counter(likeness).most_common(limit) if value >= LEAST_LIKENESS]


def _terms(title: str, text: str) -> Counter[str]:
    """Longer words, and pairs of Han characters. The title's count twice."""
    units = units_of(f"{title}\n{title}\n{text}")
    return Counter(filter(_TELLING.fullmatch, [*units, *map(" ".join, pairwise(units))]))


def _candidates(document: Document, terms: Counter[str]) -> list[int]:
    low, high = id_range(document.project)
    votes: dict[int, float] = {}
    for term, _ in terms.most_common(TERMS_SEARCHED):
        hits = newest_ids_holding(term.split(), low, high, HITS_A_TERM)
        for pk in hits:
            votes[pk] = votes.get(pk, 0) + math.log(2 * HITS_A_TERM / len(hits))
    return [pk for pk, _ in Counter(votes).most_common(CANDIDATES)]


def _unit_vector(terms: Counter[str], rarity: dict[str, float]) -> dict[str, float]:
    values = {term: (1 + math.log(count)) * rarity[term] for term, count in terms.items()}
    length = math.hypot(*values.values())
    return {term: value / length for term, value in values.items()}
