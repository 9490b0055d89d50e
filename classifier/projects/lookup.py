"""Finding a project by its name, and counting what it holds."""

from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils.text import slugify

from classifier.errors import UserError, gettext_noop
from classifier.files.text import label_key
from classifier.models import Field, Label, Project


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
    """Each with its first field's `label_count` and `live_number`, newest first."""
    labels = Label.objects.filter(
        field__project=OuterRef("pk"),
        field__number=1,
        pending_in=None,
        merged_into=None,
        retired=False,
    )
    count = labels.order_by().values("field__project").annotate(count=Count("pk")).values("count")
    first = Field.objects.filter(project=OuterRef("pk"), number=1)
    return projects.annotate(
        label_count=Coalesce(Subquery(count), 0), live_number=Subquery(first.values("live__number"))
    ).order_by("-pk")


def get_field(project: Project, name: str | None = None) -> Field:
    """The field of this name, in any case or width. Without a name, the first."""
    if not name:
        return project.first_field
    for field in project.all_fields:
        if label_key(field.name) == label_key(name):
            return field
    raise UserError(
        gettext_noop("This project has no field “%(name)s”. It has: %(fields)s."),
        name=name,
        fields=", ".join(field.name for field in project.all_fields),
    )


def locked_field(field: Field) -> Field:
    """The field as it is now. Nobody else changes its versions until the transaction ends."""
    return Field.objects.select_for_update(no_key=True).get(pk=field.pk)
