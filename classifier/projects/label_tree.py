"""Labels under their parents."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count

from classifier.models import Dataset, Document, Field, Label, Tag
from classifier.projects.label_names import shown_name

# A keywords field has no tree, and too many labels for a menu. Its Labels page finds the others.
KEYWORDS_LISTED = 300


@dataclass
class Branch:
    label: Label
    depth: int
    # The documents tagged with this very label, not with one under it.
    count: int = 0
    has_children: bool = False
    # What pages call it, if that was looked up.
    readers_name: str = ""

    @property
    def name(self) -> str:
        return self.readers_name or self.label.name

    @property
    def indented(self) -> str:
        """For a menu."""
        return "\u3000" * self.depth + self.name


def label_tree(field: Field) -> list[Branch]:
    """The listed labels, each followed by those under it. Retired ones come last on their level."""
    if field.takes_keywords:
        most_used = Label.objects.listed(field).order_by("-uses", "pk")[:KEYWORDS_LISTED]
        return [Branch(label, 0) for label in most_used]
    children = defaultdict(list)
    for label in Label.objects.listed(field).order_by("retired", "pk"):
        children[label.parent_id].append(label)
    branches: list[Branch] = []

    def climb(parent: int | None, depth: int) -> None:
        for label in children[parent]:
            branches.append(Branch(label, depth, has_children=bool(children[label.pk])))
            climb(label.pk, depth + 1)

    climb(None, 0)
    return branches


def for_the_reader(field: Field, branches: list[Branch]) -> list[Branch]:
    for branch in branches:
        branch.readers_name = shown_name(field, branch.label.name)
    return branches


def label_menu(field: Field) -> list[tuple[int, str]]:
    """The options of a menu of the labels in use."""
    tree = for_the_reader(field, label_tree(field))
    return [(one.label.pk, one.indented) for one in tree if not one.label.retired]


def counted_label_tree(field: Field) -> list[Branch]:
    """Counts all tags from their index, less the few hidden ones, so it reads no document."""
    tags = Tag.objects.filter(label__in=field.labels.all()).values_list("label")
    counts = dict(tags.annotate(Count("document")))
    unready = list(
        field.project.datasets.exclude(state=Dataset.State.READY).values_list("pk", flat=True)
    )
    deleted = Document.objects.filter(deleted_in__isnull=False).exclude(dataset__in=unready)
    for hidden in (Document.objects.filter(dataset__in=unready), deleted):
        hidden_tags = Tag.objects.filter(document__in=hidden).values_list("label")
        for pk, count in hidden_tags.annotate(Count("document")):
            counts[pk] = counts.get(pk, count) - count
    branches = label_tree(field)
    for branch in branches:
        branch.count = counts.get(branch.label.pk, 0)
    return branches


def label_family(field: Field, label_id: int) -> list[int]:
    """The label that stands for this id today, and all the labels under it."""
    family, children = [], defaultdict(list)
    labels = Label.objects.filter(field=field).values_list("pk", "parent", "merged_into")
    if field.takes_keywords:
        labels = labels.filter(pk=label_id)
    for pk, parent, merged_into in labels:
        children[parent].append(pk)
        if pk == label_id:
            family.append(merged_into or pk)
    for pk in family:
        family += children.pop(pk, [])
    return family
