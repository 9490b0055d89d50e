"""A field's whole vocabulary, read once for a job, and what training notes about it."""

from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import chain
from typing import Self, TypeVar

from django.db import transaction

from classifier.bulk import batches
from classifier.ml.keywords.kinds import MOST_USES, guess_kinds
from classifier.ml.keywords.near_duplicates import near_duplicate_pairs
from classifier.ml.keywords.terms import Term
from classifier.ml.keywords.word_lists import WordLists
from classifier.models import Field, KeywordPair, Label
from classifier.projects.label_lookup import label_ids_by_document

T = TypeVar("T")
MOST_PAIRS = 1000
CHANGED_AT_ONCE = 5000


@dataclass(frozen=True)
class Vocabulary:
    field: Field
    terms: dict[int, Term]  # by label id, less the retired

    @classmethod
    def read(cls, field: Field) -> Self:
        others = defaultdict(list)
        merged = field.labels.exclude(merged_into=None).exclude(key__contains="\n")
        for pk, name in merged.values_list("merged_into", "name"):
            others[pk].append(name)
        rows = Label.objects.active(field).values_list("pk", "name", "on_list")
        return cls(field, {pk: Term(name, others.get(pk, ()), listed) for pk, name, listed in rows})

    def tags_of(self, document_ids: Sequence[int]) -> list[list[int]]:
        tags: dict[int, list[int]] = {}
        for batch in batches(document_ids):
            tags |= label_ids_by_document(self.field, batch)
        return [[pk for pk in tags.get(one, []) if pk in self.terms] for one in document_ids]

    def names(self, tags: Sequence[list[int]]) -> list[list[str]]:
        return [[self.terms[pk].name for pk in ids] for ids in tags]

    def take_notes(self, texts: Sequence[str], tags: Sequence[list[int]]) -> None:
        """Store how much each keyword is used, guess the missing kinds, find near-duplicates."""
        uses = Counter(chain.from_iterable(tags))
        stored = dict(self.field.labels.filter(uses__gt=0).values_list("pk", "uses"))
        changed = {pk: uses[pk] for pk in {*uses, *stored} if uses[pk] != stored.get(pk, 0)}
        for count, ids in _by_value(changed):
            Label.objects.filter(pk__among=ids).update(uses=count)
        self._guess_kinds(texts, tags, changed.keys())
        self._find_pairs(uses)

    def _guess_kinds(self, texts: Sequence[str], tags: Sequence[list[int]], used: Set[int]) -> None:
        """Of the new keywords, and of those that are `used` in other texts than last time."""
        guessable = self.field.labels.exclude(kind_is_guess=False)
        examples: dict[int, list[str]] = {
            pk: []
            for pk, guessed in guessable.values_list("pk", "kind_is_guess")
            if pk in self.terms and (not guessed or pk in used)
        }
        for text, ids in zip(texts, tags, strict=True):
            for pk in examples.keys() & ids:
                if len(examples[pk]) < MOST_USES and self.terms[pk].name in text:
                    examples[pk].append(text)
        kinds = [
            kind
            for batch in batches(examples)
            for kind in guess_kinds(
                [self.terms[pk].name for pk in batch], ["\n".join(examples[pk]) for pk in batch]
            )
        ]
        for kind, ids in _by_value(dict(zip(examples, kinds, strict=True))):
            guessable.filter(pk__among=ids).update(keyword_kind=kind, kind_is_guess=True)

    def _find_pairs(self, uses: Counter[int]) -> None:
        ids = sorted(self.terms)
        found = near_duplicate_pairs([self.terms[pk].name for pk in ids])
        pairs = self.field.keyword_pairs
        parted = set(pairs.filter(differ=True).values_list("one", "other"))
        new = {(ids[one], ids[other]) for one, other in found} - parted
        kept = sorted(new, key=lambda pair: (sorted(uses[pk] for pk in pair), pair))[-MOST_PAIRS:]
        with transaction.atomic():
            # A pair that is found again keeps its id, which an open page may send back.
            had = pairs.filter(differ=False, from_list=False).values_list("one", "other", "pk")
            pairs.filter(pk__among=[row[2] for row in had if row[:2] not in new]).delete()
            still = Label.objects.filter(pk__among=[*chain(*kept)]).values_list("pk", flat=True)
            present = set(still)
            rows = [
                KeywordPair(field=self.field, one_id=one, other_id=other)
                for one, other in kept
                if {one, other} <= present
            ]
            KeywordPair.objects.bulk_create(rows, ignore_conflicts=True)


def word_lists(field: Field) -> WordLists:
    lines = field.stop_words, field.dictionary, field.muted_words
    return WordLists(*map(str.splitlines, lines))


def _by_value(values: dict[int, T]) -> list[tuple[T, list[int]]]:
    ids = defaultdict(list)
    for pk, value in values.items():
        ids[value].append(pk)
    return [(value, batch) for value in ids for batch in batches(ids[value], CHANGED_AT_ONCE)]
