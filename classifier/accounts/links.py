"""One-time links: for the first admin, to join a project, and to set a password."""

import secrets
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from classifier.accounts.members import set_role
from classifier.accounts.users import end_access
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.models import Event, Link, Project, Role
from classifier.models.accounts import hash_of

LIFETIME = timedelta(days=7)
SPENT = gettext_noop("This link has been used or has expired. Ask an admin for a new one.")


def first_admin_link() -> str | None:
    return _new_link(Link.Purpose.FIRST_ADMIN) if needs_first_admin() else None


@transaction.atomic
def invite(project: Project, role: Role, admin: User) -> str:
    record(project, admin, Event.Kind.SETTINGS, gettext_noop("Made an invitation link"))
    return _new_link(Link.Purpose.INVITATION, project=project, role=role, made_by=admin)


@transaction.atomic
def withdraw_invitation(link: Link, admin: User) -> None:
    assert link.project
    record(link.project, admin, Event.Kind.SETTINGS, gettext_noop("Withdrew an invitation link"))
    link.delete()


@transaction.atomic
def password_link(user: User, admin: User) -> str:
    Link.objects.filter(user=user).delete()
    return _new_link(Link.Purpose.PASSWORD, user=user, made_by=admin)


@transaction.atomic
def use_link(link: Link, user: User) -> None:
    """Spend the link on `user`, who may be new or have a new password, and save them."""
    same = Link.objects.filter(pk=link.pk)
    if link.purpose == Link.Purpose.FIRST_ADMIN:
        # Each start of the server prints a first-admin link, and they are all spent together.
        same = Link.objects.filter(purpose=link.purpose)
        user.is_superuser = True
    if not same.delete()[0]:
        raise UserError(SPENT)
    if link.purpose == Link.Purpose.PASSWORD:
        user.save(update_fields=["password"])
        end_access(user)
    elif not user.pk:
        user.save()
    if link.project and link.role:
        as_high = link.project.members.filter(user=user, role__gte=link.role)
        if not as_high.exists():
            set_role(link.project, user, Role(link.role), link.made_by)


def _new_link(purpose: Link.Purpose, **fields: Any) -> str:
    secret = secrets.token_urlsafe(24)
    now = timezone.now()
    Link.objects.filter(expires_at__lt=now).delete()
    Link.objects.create(
        purpose=purpose, secret_hash=hash_of(secret), expires_at=now + LIFETIME, **fields
    )
    return secret


def needs_first_admin() -> bool:
    """No site admin can sign in. One that a command made for its token has no password."""
    admins = User.objects.filter(is_superuser=True, is_active=True)
    return not any(admin.has_usable_password() or admin.identities.exists() for admin in admins)


def open_links() -> QuerySet[Link]:
    return Link.objects.filter(expires_at__gt=timezone.now())


def find_link(secret: str) -> Link | None:
    link = open_links().filter(secret_hash=hash_of(secret)).first()
    if link and link.purpose == Link.Purpose.FIRST_ADMIN and not needs_first_admin():
        return None
    return link
