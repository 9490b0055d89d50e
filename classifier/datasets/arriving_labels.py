"""The labels that rows name. New ones stay hidden until the rows themselves are visible."""

from collections.abc import Iterable

from django.db import IntegrityError, transaction

from classifier.bulk import batches, insert_rows
from classifier.errors import UserError, gettext_noop
from classifier.files.text import label_key
from classifier.models import Dataset, Field, Label
from classifier.projects.labels import check_label_count, checked_name
from classifier.tags.merging import move_tags


class ArrivingLabels:
    def __init__(self, dataset: Dataset, field: Field) -> None:
        self.dataset, self.field = dataset, field
        self.labels = Label.objects.filter(field=field)
        # A file may give a topic's code, such as medtop:15000000, in place of its name.
        coded = self.labels.filter(code__startswith="medtop:", merged_into=None)
        self.ids_by_name: dict[str, int] = dict(coded.values_list("code", "pk"))
        self.used: set[int] = set()

    def expect(self, names: Iterable[str]) -> None:
        """Find or make these labels. They are listed in this order, but numbers by their value."""
        unknown = [name for name in dict.fromkeys(names) if name not in self.ids_by_name]
        unknown.sort(key=lambda name: name.zfill(20) if name.isdecimal() else "~")
        for batch in batches(unknown):
            keys = {name: label_key(name) for name in batch}
            try:
                ids = self._find_or_make(keys)
            except IntegrityError:  # On PostgreSQL, someone made one of them meanwhile.
                ids = self._find_or_make(keys)
            self.ids_by_name |= {name: ids[key] for name, key in keys.items()}

    @transaction.atomic
    def _find_or_make(self, keys: dict[str, str]) -> dict[str, int]:
        stored = self.labels.filter(key__among=keys.values()).order_by()
        ids = {
            key: target or pk for key, pk, target in stored.values_list("key", "pk", "merged_into")
        }
        new: dict[str, str] = {}
        for name, key in keys.items():
            if key not in ids:
                new.setdefault(key, checked_name(name))
        shared = {"field_id": self.field.pk, "pending_in_id": self.dataset.pk}
        made = insert_rows(Label, ("key", "name"), list(new.items()), **shared)
        return ids | dict(zip(new, made, strict=True))

    def ids(self, names: list[str]) -> list[int]:
        """The ids of names that were expected, in rising order."""
        ids = sorted(set(map(self.ids_by_name.__getitem__, names)))
        self.used.update(ids)
        return ids

    def publish(self) -> list[int]:
        """Show the new labels that rows used, and return their ids."""
        used = self.labels.filter(pk__among=self.used)
        for pk, target in used.exclude(merged_into=None).values_list("pk", "merged_into"):
            if target == pk:
                raise UserError(gettext_noop("A label was deleted meanwhile. Try again."))
            move_tags(pk, target)  # It was merged while the rows arrived.
        new_ids = list(used.exclude(pending_in=None).values_list("pk", flat=True))
        if new_ids:
            self.labels.filter(pk__among=new_ids).update(pending_in=None, retired=False)
            check_label_count(self.field)
        self.labels.filter(pending_in=self.dataset).delete()
        return new_ids

    def names(self) -> list[str]:
        return list(self.labels.filter(pk__among=self.used).values_list("name", flat=True))
