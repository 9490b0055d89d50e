"""What the documents page offers to filter by."""

from collections import defaultdict

from django.contrib.auth.models import User
from django.db.models import Q

from classifier.models import Dataset, Label, Member, Project


def nested_labels(project: Project) -> list[tuple[Label, int]]:
    """Each listed label with its depth, children after their parent."""
    labels, children = Label.objects.listed(project).in_bulk(), defaultdict(list)
    for label in labels.values():
        children[label.parent_id if label.parent_id in labels else None].append(label)
    nested, waiting = [], [(label, 0) for label in reversed(children[None])]
    while waiting:
        label, depth = waiting.pop()
        nested.append((label, depth))
        waiting += [(child, depth + 1) for child in reversed(children[label.pk])]
    return nested


def dataset_choices(project: Project) -> list[tuple[int, str]]:
    ready = project.datasets.filter(state=Dataset.State.READY)
    return list(ready.order_by("-pk").values_list("pk", "name"))


def people_choices(project: Project) -> list[tuple[int, str]]:
    members = Member.objects.filter(project=project).values("user")
    people = User.objects.filter(Q(pk__in=members) | Q(is_superuser=True))
    return list(people.order_by("username").values_list("pk", "username"))
