from django.utils.text import slugify

from classifier.errors import UserError, gettext_noop
from classifier.models import Project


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
