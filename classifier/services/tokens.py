import secrets

from django.contrib.auth.models import User

from classifier.models import Project, Token
from classifier.models.accounts import hash_of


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
