"""Stories by label, over time and by source or author. A label counts those under it too.

Each table's ids come from one index, as one text, and NumPy joins them. For a million documents
that takes a fifth of the time of a join in SQL.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Aggregate, Case, Count, F, QuerySet, TextField, When

from classifier.coverage.periods import Period
from classifier.documents.queries import parse_query
from classifier.documents.search import all_ids_holding
from classifier.documents.visibility import hidden_documents
from classifier.ml.arrays import Array
from classifier.models import Document, Field, Label, Origin, Prediction, Tag, Tagging
from classifier.models.documents import (
    AUTOMATIC,
    BLIND_SHARE,
    CONTRIBUTORS,
    NOT_BY_PEOPLE,
)
from classifier.projects.label_lookup import merge_targets

ORIGINS = ["", *Origin.values]
LOOKED_AT = 500
# To look up a row costs as much as to pass so many in an index.
LOOKUP_COST = 20


class Contributor(NamedTuple):
    """A source or an author."""

    name: str
    stories: int
    before: int
    labels: Counter[int]


class Pairs(NamedTuple):
    """Each story's labels, as a place in `Stories.ids` and a label's id. No pair comes twice."""

    rows: Array
    labels: Array

    def where(self, wanted: Array) -> "Pairs":
        """`wanted` is true or false for each story."""
        return Pairs(*(column[wanted[self.rows]] for column in self))

    def by_label(self) -> Counter[int]:
        counts = np.bincount(self.labels)
        found = np.flatnonzero(counts)
        return Counter(dict(zip(found.tolist(), counts[found].tolist(), strict=True)))

    def count_in(self, groups: Array, number: int) -> list[Counter[int]]:
        """`groups` has each story's group, below `number`. Any other is left out."""
        width, counts = self.labels.max(initial=0) + 1, [Counter[int]() for _ in range(number)]
        cells = groups[self.rows] * width + self.labels
        cells, sizes = np.unique(cells[cells < number * width], return_counts=True)
        for group, label_id, size in np.c_[cells // width, cells % width, sizes].tolist():
            counts[group][label_id] = size
        return counts


class Stories:
    """The visible documents of a period. The arrays have a value for each."""

    def __init__(self, field: Field, period: Period, parts: list[Period]) -> None:
        self.field, self.period, self.parts = field, period, parts
        origin = Case(*(When(origin=name, then=place) for place, name in enumerate(ORIGINS)))
        blind = Case(When(sample_key__lt=BLIND_SHARE, then=1), default=0)
        own = Tagging.objects.filter(field=field)
        packed = [
            _numbers(
                own.filter(dated_at__range=part.moments), F("document") * 16 + origin * 2 + blind
            )
            for part in parts
        ]
        codes = np.concatenate(packed)
        hidden = np.concatenate([_numbers(some, "pk") for some in hidden_documents(field)])
        visible = ~np.isin(codes >> 4, hidden)
        codes = codes[visible]
        self.ids, self.origins, self.blind = codes >> 4, codes >> 1 & 7, codes & 1 > 0
        self.in_part = np.repeat(np.arange(len(parts)), list(map(len, packed)))[visible]
        self.low, self.high = (int(self.ids.min()), int(self.ids.max())) if len(self) else (0, 0)
        # Each id's row, plus one. The two ends stand for all other ids.
        self._rows = np.zeros(self.high - self.low + 3, np.int32)
        self._rows[self.ids - self.low + 1] = np.arange(1, len(self) + 1)

    def __len__(self) -> int:
        return len(self.ids)

    def rows_of(self, ids: Any) -> Array:
        """-1 for a document that is none of these."""
        return self._rows.take(np.asarray(ids, np.int64) - self.low + 1, mode="clip") - 1

    def of_origin(self, *origins: str) -> Array:
        return np.array([one in origins for one in ORIGINS])[self.origins]

    @cached_property
    def hide_answer(self) -> Array:
        return self.blind & self.of_origin(*NOT_BY_PEOPLE)

    def sample(self, most: int, wanted: Array | None = None) -> Array:
        """Rows, in an order that is as good as random and the same every time."""
        rows = np.arange(len(self)) if wanted is None else np.flatnonzero(wanted)
        lots = self.ids[rows].astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        lots = (lots ^ lots >> np.uint64(32)) * np.uint64(0xBF58476D1CE4E5B9)
        drawn = lots.argpartition(most)[:most] if len(rows) > most else np.arange(len(rows))
        return rows[drawn[lots[drawn].argsort()]]

    def matching(self, search: str) -> list[int]:
        """Their ids, in order."""
        ids = np.array(all_ids_holding(parse_query(search), self.low, self.high), np.int64)
        return list(np.sort(ids[self.rows_of(ids) >= 0]).tolist())

    @cached_property
    def tags(self) -> Pairs:
        return self._pairs(Tag.objects.all(), "label", {})

    @cached_property
    def automatic_tags(self) -> Pairs:
        return self.tags.where(self.of_origin(*AUTOMATIC))

    @cached_property
    def answers(self) -> Pairs:
        """The model's likeliest label of each story that may show it."""
        merged = {pk: today for pk, today in merge_targets(self.field).items() if pk != today}
        return self._pairs(Prediction.objects.all(), "top_label", merged).where(~self.hide_answer)

    def over_time(self, pairs: Pairs) -> dict[Period, Counter[int]]:
        return dict(zip(self.parts, pairs.count_in(self.in_part, len(self.parts)), strict=True))

    def untagged_over_time(self) -> dict[Period, int]:
        counts = np.bincount(self.in_part[self.of_origin("")], minlength=len(self.parts))
        return dict(zip(self.parts, counts.tolist(), strict=True))

    @cached_property
    def parents(self) -> dict[int, int]:
        children = Label.objects.listed(self.field).exclude(parent=None)
        return {} if self.field.takes_keywords else dict(children.values_list("pk", "parent"))

    def columns_in_use(self) -> list[str]:
        """Those of `CONTRIBUTORS` that some of the stories have, going by a sample.

        One with a single value, such as the source of one site's posts, tells least and comes last.
        """
        ends = np.r_[self.ids[:LOOKED_AT], self.ids[-LOOKED_AT:], self.ids[self.sample(LOOKED_AT)]]
        rows = list(Document.objects.filter(pk__among=ends).values_list(*CONTRIBUTORS.values()))
        values = {by: {row[at] for row in rows if row[at]} for at, by in enumerate(CONTRIBUTORS)}
        return sorted(filter(values.get, values), key=lambda by: len(values[by]) == 1)

    def _pairs(self, table: QuerySet[Any], column: str, merged: Mapping[int, int]) -> Pairs:
        if len(self) * LOOKUP_COST < self.high - self.low or len(self) < LOOKED_AT:
            table = table.filter(field=self.field, document__among=self.ids.tolist())
        else:
            # A sum, so that neither database joins the labels.
            own = Label.objects.filter(field=self.field).values_list(F("pk") + 0)
            table = table.filter(document__gte=self.low, document__lte=self.high)
            table = table.filter(**{f"{column}__in": own})
        found, places, ids = _grouped(table.exclude(**{column: None}), column, "document")
        rows = self.rows_of(ids)
        labels = np.array([merged.get(pk, pk) for pk in found], np.int64)[places]
        return self._with_parents(Pairs(rows[rows >= 0], labels[rows >= 0]))

    def _with_parents(self, pairs: Pairs) -> Pairs:
        if not self.parents or not len(pairs.rows):
            return pairs
        parent_of = np.zeros(
            max(pairs.labels.max(), *self.parents, *self.parents.values()) + 1, int
        )
        parent_of[list(self.parents)] = list(self.parents.values())
        cells, (rows, labels) = [], pairs
        while len(rows):
            cells.append(labels * len(self) + rows)
            labels = parent_of[labels]
            rows, labels = rows[labels > 0], labels[labels > 0]
        # Two labels of a story may have one parent. `np.unique` hashes, which is slower here.
        ordered = np.sort(np.concatenate(cells))
        labels, rows = np.divmod(ordered[np.diff(ordered, prepend=-1) > 0], len(self))
        return Pairs(rows, labels)


def contributors(now: Stories, before: Stories, by: str, most: int | None) -> list[Contributor]:
    """The largest first."""
    named: QuerySet[Any] = Document.objects.annotate(name=CONTRIBUTORS[by]).filter(name__gt="")
    # The index is in the order of the names, so a period is no part of it.
    if (len(now) + len(before)) * LOOKUP_COST < max(now.high, before.high):
        named = named.filter(pk__among=np.r_[now.ids, before.ids].tolist())
    else:
        named = named.filter(project=now.field.project_id)
    names, places, ids = _grouped(named, "name", "pk")
    rows = now.rows_of(ids)
    sizes, earlier = (
        np.bincount(places[own >= 0], minlength=len(names)).tolist()
        for own in (rows, before.rows_of(ids))
    )
    largest = sorted(np.flatnonzero(sizes), key=lambda at: (-sizes[at], names[at]))[:most]
    ranks, groups = np.full(len(names), len(largest)), np.full(len(now), len(largest))
    ranks[largest] = np.arange(len(largest))
    groups[rows[rows >= 0]] = ranks[places[rows >= 0]]
    return [
        Contributor(names[at], sizes[at], earlier[at], labels)
        for at, labels in zip(largest, now.tags.count_in(groups, len(largest)), strict=True)
    ]


class _Joined(Aggregate):
    function, output_field = "GROUP_CONCAT", TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(
            compiler, connection, template="STRING_AGG((%(expressions)s)::text, ',')"
        )


def _numbers(rows: QuerySet[Any], number: Any) -> Array:
    return np.fromstring(rows.aggregate(all=_Joined(number))["all"] or "", np.int64, sep=",")


def _grouped(rows: QuerySet[Any], key: str, number: str) -> tuple[list[Any], Array, Array]:
    """The distinct keys; and for each row, the place of its key, and its number."""
    groups = list(rows.order_by().values_list(key).annotate(size=Count("*"), all=_Joined(number)))
    places = np.repeat(np.arange(len(groups)), [size for _, size, _ in groups])
    numbers = np.fromstring(",".join(joined for *_, joined in groups), np.int64, sep=",")
    return [group[0] for group in groups], places, numbers
