"""Matching a file's labels with the project's."""

from classifier.files.text import label_key
from classifier.models import Field, Label
from classifier.projects.label_lookup import current_labels


class Columns:
    """The project's labels, then one unsaved label for each name that it does not have."""

    def __init__(self, field: Field) -> None:
        today = current_labels(field)
        self.labels = sorted(set(today.values()), key=lambda label: label.pk)
        self.by_id = {pk: self.labels.index(label) for pk, label in today.items()}
        keys = field.labels.filter(pk__in=today).values_list("key", "pk")
        self._by_key = {key: self.by_id[pk] for key, pk in keys}

    def __contains__(self, name: str) -> bool:
        return label_key(name) in self._by_key

    def of(self, name: str) -> int:
        if name not in self:
            self._by_key[label_key(name)] = len(self.labels)
            self.labels.append(Label(name=name))
        return self._by_key[label_key(name)]
