"""API tokens."""

import secrets
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from classifier.models import Project, Token
from classifier.models.accounts import hash_of
from classifier.models.cached_sql import cached_rows


def create_token(
    user: User, name: str, project: Project | None = None, classify_only: bool = False
) -> str:
    """Return the secret. Only its hash is kept."""
    secret = f"nbw_{secrets.token_urlsafe(32)}"
    Token.objects.create(
        user=user,
        name=name,
        secret_hash=hash_of(secret),
        start=secret[:8],
        project=project,
        classify_only=classify_only,
    )
    return secret


def revoke_token(user: User, token_id: int) -> None:
    user.tokens.filter(pk=token_id).delete()


def find_token(secret: str) -> Token | None:
    """With as much of its user as access needs, in one query."""
    for pk, user_id, project_id, classify_only, name, is_superuser in _token_row(hash_of(secret)):
        columns = ["id", "is_superuser", "username"]
        user = User.from_db("default", columns, [user_id, bool(is_superuser), name])
        return Token(pk=pk, user=user, project_id=project_id, classify_only=bool(classify_only))
    return None


@cached_rows
def _token_row(secret_hash: str) -> QuerySet[Any]:
    tokens = Token.objects.filter(secret_hash=secret_hash, user__is_active=True)
    columns = ("pk", "user", "project", "classify_only", "user__username", "user__is_superuser")
    return tokens.values_list(*columns)
