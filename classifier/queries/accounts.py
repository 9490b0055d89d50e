from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from classifier.models import Link, Token
from classifier.models.accounts import hash_of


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
    tokens = Token.objects.filter(secret_hash=hash_of(secret), user__is_active=True)
    return tokens.select_related("user").first()
