"""Creating, changing and deleting projects."""

import time
import uuid
from contextlib import suppress
from typing import Any

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count
from django.utils.text import slugify

from classifier.bulk import BATCH_SIZE, erase_rows
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.jobs.queueing import cancel_job
from classifier.models import Document, Event, Field, Job, Member, Project, Role, Tag

MAX_NAME_LENGTH = 100

SLICE_SECONDS = 2


@transaction.atomic
def create_project(name: str, user: User | None, *, multi_label: bool = False) -> Project:
    name = _checked_name(name)
    is_new = False
    # On PostgreSQL, another request may take the slug in between.
    while not is_new:
        project, is_new = Project.with_deleted.get_or_create(
            slug=_free_slug(name), defaults={"name": name}
        )
    project.fields.create(multi_label=multi_label)
    if user:
        Member.objects.create(project=project, user=user, role=Role.ADMIN)
    record(project, user, Event.Kind.SETTINGS, gettext_noop("Created the project"))
    return project


@transaction.atomic
def change_project(field: Field, user: User, **changes: Any) -> None:
    """Change the project's `name`, or these of the field's: `multi_label`, `recipe`, `holdout`
    and `requires_approval`. The slug stays."""
    if "name" in changes:
        field.project.name = _checked_name(changes.pop("name"))
        field.project.save(update_fields=["name"])
    if changes.get("multi_label") is False:
        _check_one_label_each(field)
    for name, value in changes.items():
        setattr(field, name, value)
    field.save(update_fields=list(changes))
    record(field, user, Event.Kind.SETTINGS, gettext_noop("Changed the project's settings"))


@transaction.atomic
def name_project(project: Project, user: User, name: str) -> None:
    """Replace the name taken from a file. Until it has documents, the slug follows."""
    change_project(project.first_field, user, name=name)
    if not project.documents.exists():
        project.slug = _free_slug(project.name, own=project.slug)
        project.save(update_fields=["slug"])


@transaction.atomic
def delete_project(project: Project) -> None:
    """Hide it and free its name. `erase_deleted_projects` does the rest."""
    Project.objects.filter(pk=project.pk).update(deleted=True, slug=uuid.uuid4().hex)
    project.fields.update(live=None)
    project.invitations.all().delete()
    for job in project.jobs.filter(state__in=Job.OPEN):
        cancel_job(job)


def _checked_name(name: str) -> str:
    name = " ".join(name.replace("\0", " ").split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise UserError(
            gettext_noop("A project's name needs 1 to %(limit)s characters."), limit=MAX_NAME_LENGTH
        )
    return name


def _check_one_label_each(field: Field) -> None:
    if field.takes_keywords:
        raise UserError(gettext_noop("A field of keywords always takes several."))
    if not Field.objects.filter(pk=field.pk, multi_label=True).exists():
        return
    tags = Tag.objects.filter(label__field=field).values("document")
    if several := tags.annotate(labels=Count("pk")).filter(labels__gt=1).count():
        raise UserError(
            gettext_noop(
                "Documents with several labels: %(count)s. Leave each with one label first."
            ),
            count=several,
        )


def _free_slug(name: str, own: str = "") -> str:
    base = slugify(name, allow_unicode=True)[:MAX_NAME_LENGTH] or "project"
    taken = set(Project.with_deleted.filter(slug__startswith=base).values_list("slug", flat=True))
    slug, number = base, 1
    while slug in taken and slug != own:
        number += 1
        slug = f"{base}-{number}"
    return slug


def erase_deleted_projects() -> None:
    deadline = time.monotonic() + SLICE_SECONDS
    for project in Project.with_deleted.filter(deleted=True).exclude(jobs__state=Job.State.RUNNING):
        while _erase_a_batch(project):
            if time.monotonic() > deadline:
                return
        with suppress(FileNotFoundError):
            for name in default_storage.listdir(str(project.pk))[1]:
                default_storage.delete(f"{project.pk}/{name}")
        project.delete()


@transaction.atomic
def _erase_a_batch(project: Project) -> bool:
    if ids := list(project.documents.values_list("pk", flat=True)[:BATCH_SIZE]):
        erase_rows(Document, ids)
    elif ids := list(project.events.values_list("pk", flat=True)[:BATCH_SIZE]):
        project.events.filter(pk__in=ids).only("pk").delete()
    return bool(ids)
