"""Finding a project by its name, and counting what it holds."""

from django.db.models import Count, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils.text import slugify

from classifier.errors import UserError, gettext_noop
from classifier.models import Label, Project


def find_project(name: str) -> Project | None:
    """The project that a command's PROJECT means: a slug, or a name."""
    return (
        Project.objects.filter(slug=name).first()
        or Project.objects.filter(name=name).order_by("pk").first()
        or Project.objects.filter(slug=slugify(name, allow_unicode=True)).first()
    )


def get_project(name: str) -> Project:
    if project := find_project(name):
        return project
    raise UserError(
        gettext_noop("There is no project named “%(name)s”. `nbweb import` creates one."), name=name
    )


def with_counts(projects: QuerySet[Project]) -> QuerySet[Project]:
    """Each with `label_count` and `live_number`, newest first."""
    labels = Label.objects.filter(
        project=OuterRef("pk"), pending_in=None, merged_into=None, retired=False
    )
    count = labels.order_by().values("project").annotate(count=Count("pk")).values("count")
    return projects.annotate(
        label_count=Coalesce(Subquery(count), 0), live_number=F("live__number")
    ).order_by("-pk")


def locked_project(project: Project) -> Project:
    """The project as it is now. Nobody else changes its versions until the transaction ends."""
    return Project.objects.select_for_update(no_key=True).get(pk=project.pk)
