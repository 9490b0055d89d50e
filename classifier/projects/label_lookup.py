"""Labels by name or by id, as they stand after renames and merges."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar, cast

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.base import ModelState

from classifier.bulk import batches
from classifier.files.text import label_key
from classifier.models import Document, Field, Label, Proposal, Tag
from classifier.models.cached_sql import cached_rows

T = TypeVar("T")
# After so many single queries, one for all the field's labels is quicker.
MOST_FETCHED_SINGLY = 5000
_BRIEF_COLUMNS = (
    *("id", "field_id", "name", "key", "code", "parent_id", "retired", "merged_into_id"),
    *("keyword_kind", "kind_is_guess", "on_list", "uses"),
)


def merge_targets(field: Field) -> Mapping[int, int]:
    """For each label id ever used, the id that stands for it today."""
    if field.takes_keywords:
        return _Keywords(field, lambda label: cast(int, label.pk or label.key))
    rows = Label.objects.filter(field=field).values_list("pk", "merged_into")
    return {pk: merged_into or pk for pk, merged_into in rows}


def current_labels(field: Field, expected: Iterable[int] = ()) -> Mapping[int, Label]:
    """For each label id ever used, the label that stands for it today, which may be retired.

    Of a keywords field, only the `expected` ids are read at once, and others when asked for.
    """
    if field.takes_keywords:
        return _Keywords(field, lambda label: label, expected)
    return _all_labels(field)


def _all_labels(field: Field) -> dict[int, Label]:
    labels = Label.objects.filter(field=field).in_bulk()
    return {pk: labels[label.merged_into_id or pk] for pk, label in labels.items()}


class _Keywords(Mapping[int, T]):
    """Takes a name too: a stored answer names a keyword that was no label yet."""

    def __init__(self, field: Field, give: Callable[[Label], T], expected: Iterable[Any] = ()):
        self.field, self.give, self.fetched = field, give, 0
        self.found: dict[int | str, Label] = {}
        self._fetch(set(expected))

    def __getitem__(self, key: int | str) -> T:
        if key not in self.found:
            self.fetched += 1
            if self.fetched == MOST_FETCHED_SINGLY:
                self.found.update(self._all.items())
            self._fetch({key})
        return self.give(self.found[key])

    def __iter__(self) -> Iterator[int]:
        self.found.update(self._all.items())
        return iter(self._all)

    def __len__(self) -> int:
        return self.field.labels.count()

    @cached_property
    def _all(self) -> dict[int, Label]:
        return _all_labels(self.field)

    def _fetch(self, keys: set[int | str]) -> None:
        names = [key for key in keys if isinstance(key, str)]
        self.found.update(labels_by_name(self.field, names).items())
        ids = [key for key in keys if isinstance(key, int)]
        self.found.update(_as_today(self.field, Q(pk__among=ids), "pk").items() if ids else ())


def labels_by_name(field: Field, names: Iterable[str]) -> dict[str, Label]:
    """Each name's label today, which may be retired. Where there is none, one that is not saved."""
    keys = {name: label_key(name) for name in dict.fromkeys(names)}
    by_key: dict[str, Label] = {}
    for batch in batches(sorted(set(keys.values()))):
        by_key |= _as_today(field, Q(key__among=batch, pending_in=None), "key")
    for name, key in keys.items():
        if key not in by_key:
            by_key[key] = Label(field=field, name=name, key=key)
    return {name: by_key[key] for name, key in keys.items()}


def _as_today(field: Field, which: Q, column: str) -> dict[Any, Label]:
    stored = Label.objects.filter(which, field=field).order_by().values_list(*_BRIEF_COLUMNS)
    rows = list(map(_brief_label, stored))
    targets = Label.objects.in_bulk({row.merged_into_id for row in rows} - {None})
    return {getattr(row, column): targets.get(row.merged_into_id, row) for row in rows}


def _brief_label(row: tuple[Any, ...]) -> Label:
    """Its other columns are deferred. Django's own way takes as long as finding the keywords."""
    label = Label.__new__(Label)
    vars(label).update(zip(_BRIEF_COLUMNS, row, strict=True), _state=ModelState())
    label._state.adding, label._state.db = False, "default"
    return label


def label_ids_by_document(field: Field, document_ids: Collection[int]) -> dict[int, list[int]]:
    """The tags of one batch of documents. An untagged document has no key."""
    label_ids = defaultdict(list)
    if document_ids:
        tags = Tag.objects.filter(field=field, document__among=document_ids).order_by(
            "document_id", "label_id"
        )
        for document_id, label_id in tags.values_list("document_id", "label_id"):
            label_ids[document_id].append(label_id)
    return dict(label_ids)


def labels_named(field: Field, names: Iterable[str]) -> dict[str, int | None]:
    """Each name's label today, if it has one. Former names count too."""
    return {
        name: next((target or pk for pk, target in _by_key(field.pk, label_key(name))), None)
        for name in dict.fromkeys(names)
    }


@cached_rows
def _by_key(field_id: int, key: str) -> QuerySet[Any]:
    labels = Label.objects.filter(field=field_id, key=key, pending_in=None)
    return labels.values_list("pk", "merged_into")


def todays_ids(label_ids: Iterable[int], targets: Mapping[int, int]) -> list[int]:
    return sorted({targets[pk] for pk in label_ids})


def open_proposals(field: Field) -> QuerySet[Proposal]:
    visible = Document.objects.visible(field.project).filter(pk=OuterRef("document"))
    undecided = Q(settled_in=None) | Q(settled_in__undone=True)
    return Proposal.objects.filter(Exists(visible), undecided, field=field, made_in__undone=False)


def same_name(field: Field, proposal_id: int) -> QuerySet[Proposal]:
    key = Proposal.objects.filter(field=field, pk=proposal_id).values("key")
    return open_proposals(field).filter(key__in=key)
