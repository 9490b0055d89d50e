from django.contrib.auth.models import User
from django.db import transaction
from django.utils.text import slugify

from classifier.errors import UserError, gettext_noop
from classifier.models import Event, Member, Project, Role
from classifier.services.history import record

MAX_NAME_LENGTH = 100


@transaction.atomic
def create_project(name: str, user: User | None, *, multi_label: bool = False) -> Project:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise UserError(
            gettext_noop("A project's name needs 1 to %(limit)s characters."), limit=MAX_NAME_LENGTH
        )
    project = Project.objects.create(name=name, slug=_free_slug(name), multi_label=multi_label)
    if user:
        Member.objects.create(project=project, user=user, role=Role.ADMIN)
    record(project, user, Event.Kind.SETTINGS, gettext_noop("Created the project"))
    return project


def _free_slug(name: str) -> str:
    base = slugify(name, allow_unicode=True)[:MAX_NAME_LENGTH] or "project"
    taken = set(Project.objects.filter(slug__startswith=base).values_list("slug", flat=True))
    slug, number = base, 1
    while slug in taken:
        number += 1
        slug = f"{base}-{number}"
    return slug
