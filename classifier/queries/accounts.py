from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from classifier.models import Link, Token
from classifier.models.accounts import hash_of
from classifier.queries.compiled import compiled_once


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


def find_token(secret: str) -> Token | None:
    """With as much of its user as access needs, in one query."""
    for pk, user_id, project_id, classify_only, name, is_superuser in _token_row(hash_of(secret)):
        columns = ["id", "is_superuser", "username"]
        user = User.from_db("default", columns, [user_id, bool(is_superuser), name])
        return Token(pk=pk, user=user, project_id=project_id, classify_only=bool(classify_only))
    return None


@compiled_once
def _token_row(secret_hash: str) -> QuerySet[Any]:
    tokens = Token.objects.filter(secret_hash=secret_hash, user__is_active=True)
    columns = ("pk", "user", "project", "classify_only", "user__username", "user__is_superuser")
    return tokens.values_list(*columns)
