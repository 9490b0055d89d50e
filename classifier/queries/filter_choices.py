"""What the documents page offers to filter by."""

from django.contrib.auth.models import User
from django.db.models import Q

from classifier.models import Dataset, Member, Project


def dataset_choices(project: Project) -> list[tuple[int, str]]:
    ready = project.datasets.filter(state=Dataset.State.READY)
    return list(ready.order_by("-pk").values_list("pk", "name"))


def people_choices(project: Project) -> list[tuple[int, str]]:
    members = Member.objects.filter(project=project).values("user")
    people = User.objects.filter(Q(pk__in=members) | Q(is_superuser=True))
    return list(people.order_by("username").values_list("pk", "username"))
