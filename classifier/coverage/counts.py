"""Stories by label, over time and by source or author. A label counts those under it too."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Count, F, QuerySet

from classifier.coverage.periods import Period, visible_taggings
from classifier.documents.filters import AUTHOR
from classifier.models import Document, Field, Label, Tag, Tagging

# What stories can be counted by. Each is a key of `DocumentFilter` too.
COLUMNS: dict[str, Any] = {"source": F("source"), "author": AUTHOR}
LOOKED_AT = 500


class Contributor(NamedTuple):
    """A source or an author."""

    name: str
    stories: int
    before: int
    labels: Counter[int]


class Tally:
    """Counts one field's tags."""

    def __init__(self, field: Field) -> None:
        self.field = field

    @cached_property
    def parents(self) -> dict[int, int]:
        children = Label.objects.listed(self.field).exclude(parent=None)
        return {} if self.field.takes_keywords else dict(children.values_list("pk", "parent"))

    def with_parents(self, label_ids: Iterable[int]) -> set[int]:
        found = set(label_ids)
        while above := {self.parents[pk] for pk in found if pk in self.parents} - found:
            found |= above
        return found

    def of(self, taggings: QuerySet[Tagging]) -> Counter[int]:
        """Documents by label id."""
        return self._by_label(taggings.values("document"))

    def contributors(self, period: Period, by: str, most: int | None) -> list[Contributor]:
        """The largest first."""
        now, before = (_named(self.field, one, by) for one in (period, period.before))
        sizes = now.values_list("name").annotate(size=Count("pk")).order_by("-size", "name")
        largest = dict(sizes[:most])
        earlier = dict(before.values_list("name").annotate(Count("pk"))) if largest else {}
        labels = self._by_name(now.filter(name__in=largest) if most else now)
        return [
            Contributor(name, size, earlier.get(name, 0), labels.get(name, Counter()))
            for name, size in largest.items()
        ]

    @property
    def _sums_mislead(self) -> bool:
        """Two labels of a document may have one parent, for which it must count once."""
        return self.field.multi_label and bool(self.parents)

    def _by_label(self, ids: QuerySet[Any, Any]) -> Counter[int]:
        tags = Tag.objects.filter(document__in=ids, field=self.field)
        if self._sums_mislead:
            rows = self._one_by_one(tags.values_list("field", "document", "label"))
        else:
            rows = self._summed(tags.values_list("field", "label").annotate(Count("document")))
        return rows.get(self.field.pk, Counter())

    def _by_name(self, documents: QuerySet[Any]) -> dict[str, Counter[int]]:
        tagged = documents.filter(tags__field=self.field)
        if self._sums_mislead:
            return self._one_by_one(tagged.values_list("name", "pk", "tags__label"))
        return self._summed(tagged.values_list("name", "tags__label").annotate(Count("pk")))

    def _summed(self, rows: Iterable[tuple[Any, int, int]]) -> dict[Any, Counter[int]]:
        found: dict[Any, Counter[int]] = {}
        for key, label_id, count in rows:
            own = found.setdefault(key, Counter())
            for pk in self.with_parents([label_id]):
                own[pk] += count
        return found

    def _one_by_one(self, rows: Iterable[tuple[Any, int, int]]) -> dict[Any, Counter[int]]:
        labels_of: dict[tuple[Any, int], list[int]] = {}
        for key, document_id, label_id in rows:
            labels_of.setdefault((key, document_id), []).append(label_id)
        found: dict[Any, Counter[int]] = {}
        for (key, _), label_ids in labels_of.items():
            found.setdefault(key, Counter()).update(self.with_parents(label_ids))
        return found


def columns_in_use(field: Field, period: Period) -> list[str]:
    """Those of `COLUMNS` that the period's first or last documents have.

    One with a single value, such as the source of one site's posts, tells least and comes last.
    """
    ids = visible_taggings(field, period).values_list("document", flat=True)
    ends = [*ids.order_by("dated_at")[:LOOKED_AT], *ids.order_by("-dated_at")[:LOOKED_AT]]
    rows = list(Document.objects.filter(pk__among=ends).values_list(*COLUMNS.values()))
    values = {by: {row[place] for row in rows if row[place]} for place, by in enumerate(COLUMNS)}
    return sorted(filter(values.get, COLUMNS), key=lambda by: len(values[by]) == 1)


def _named(field: Field, period: Period, by: str) -> QuerySet[Any]:
    documents = Document.objects.filter(pk__in=visible_taggings(field, period).values("document"))
    return documents.annotate(name=COLUMNS[by]).filter(name__gt="").order_by()
