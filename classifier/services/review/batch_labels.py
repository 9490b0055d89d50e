"""Matching a file's labels with the project's."""

from dataclasses import replace

from classifier.files import Choices, Source, preview
from classifier.files.text import label_key
from classifier.models import DatasetFile, Label, Project
from classifier.queries.labels import current_labels


class Columns:
    """The project's labels, then one unsaved label for each name that it does not have."""

    def __init__(self, project: Project) -> None:
        today = current_labels(project)
        self.labels = sorted(set(today.values()), key=lambda label: label.pk)
        self.by_id = {pk: self.labels.index(label) for pk, label in today.items()}
        keys = project.labels.filter(pk__in=today).values_list("key", "pk")
        self._by_key = {key: self.by_id[pk] for key, pk in keys}

    def __contains__(self, name: str) -> bool:
        return label_key(name) in self._by_key

    def of(self, name: str) -> int:
        if name not in self:
            self._by_key[label_key(name)] = len(self.labels)
            self.labels.append(Label(name=name))
        return self._by_key[label_key(name)]


def with_known_names(
    source: Source, choices: Choices, columns: Columns, project: Project
) -> Choices:
    """Label numbers mean what they meant when the project last imported such a file."""
    imports = DatasetFile.objects.filter(dataset__project=project, dataset__state="ready")
    given = (
        used.get("label_names")
        for used in imports.order_by("-pk").values_list("choices", flat=True)
    )
    if choices.label_names or not (names := next(filter(None, given), None)):
        return choices
    found = {name for row in preview(source, choices).rows for name in row.labels}
    coded = all(name not in columns and (name.isdecimal() or name in names) for name in found)
    return replace(choices, label_names=names) if coded else choices
