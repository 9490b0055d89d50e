"""Accounts: making and changing them, and counting failed sign-ins."""

import re
from datetime import timedelta

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from classifier.errors import UserError, gettext_noop
from classifier.models import Identity, Link, SignInAttempt

ATTEMPT_WINDOW = timedelta(minutes=15)
# The limit for one name from one address is the lowest, so one guesser cannot lock the owner out.
ATTEMPTS_ON_A_NAME_FROM_AN_ADDRESS = 10
ATTEMPTS_ON_A_NAME = 100
ATTEMPTS_FROM_AN_ADDRESS = 100


def named_account(name: str, *, site_admin: bool) -> User:
    """The account of that name. A new one has no password."""
    user = User.objects.filter(username__iexact=User.normalize_username(name)).first()
    user = user or _new_account(name)
    if not user.is_active:
        raise UserError(gettext_noop("The account %(name)s is deactivated."), name=user.username)
    if site_admin:
        user.is_superuser = True
        user.save(update_fields=["is_superuser"])
    return user


@transaction.atomic
def change_account(user: User, admin: User, *, is_active: bool, is_site_admin: bool) -> None:
    if user == admin:
        raise UserError(gettext_noop("Ask another site admin to change your own account."))
    if is_active != user.is_active:
        # Reactivating ends old access too, in case the account was deactivated by other means.
        end_access(user)
    elif user.is_superuser and not is_site_admin:
        _links_of(user).delete()
    user.is_active, user.is_superuser = is_active, is_site_admin
    user.save(update_fields=["is_active", "is_superuser"])


@transaction.atomic
def end_access(user: User) -> None:
    """End the account's sessions, tokens and links, in whoever's hands they are."""
    user.tokens.all().delete()
    _links_of(user).delete()
    # Sessions have no column for their user.
    sessions = Session.objects.filter(expire_date__gt=timezone.now())
    for session in list(sessions):
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            session.delete()


@transaction.atomic
def account_of_identity(issuer: str, subject: str, name: str, owner: User | None) -> User:
    """The account behind a single sign-on. A new identity joins `owner`, or a new account.

    Never matched by name or mail address: at many providers people choose their own.
    """
    identity = Identity.objects.filter(issuer=issuer, subject=subject).first()
    if not identity:
        user = owner or _new_account(_free_name(name))
        identity = Identity.objects.create(user=user, issuer=issuer, subject=subject)
    if owner and identity.user != owner:
        raise UserError(gettext_noop("That sign-on belongs to another account here."))
    if not identity.user.is_active:
        raise UserError(
            gettext_noop("The account %(name)s is deactivated."), name=identity.user.username
        )
    return identity.user


def begin_sign_in(name: str, address: str) -> None:
    """Count the try before the password is checked, so that tries made at once count too."""
    SignInAttempt.objects.filter(created_at__lt=timezone.now() - ATTEMPT_WINDOW).delete()
    attempt = SignInAttempt.objects.create(name_hash=_name_hash(name), address=address)
    on_name = SignInAttempt.objects.filter(name_hash=attempt.name_hash)
    if (
        on_name.filter(address=address).count() > ATTEMPTS_ON_A_NAME_FROM_AN_ADDRESS
        or on_name.count() > ATTEMPTS_ON_A_NAME
        or SignInAttempt.objects.filter(address=address).count() > ATTEMPTS_FROM_AN_ADDRESS
    ):
        attempt.delete()
        raise UserError(gettext_noop("Too many wrong passwords. Try again in 15 minutes."))


def end_sign_in(name: str, address: str) -> None:
    SignInAttempt.objects.filter(name_hash=_name_hash(name), address=address).delete()


def _links_of(user: User) -> QuerySet[Link]:
    return Link.objects.filter(Q(made_by=user) | Q(user=user))


def _name_hash(name: str) -> str:
    return salted_hmac("sign-in", name.casefold(), algorithm="sha256").hexdigest()


def _new_account(name: str) -> User:
    user = User(username=User.normalize_username(name))
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError:
        raise UserError(
            gettext_noop("A user name has up to 150 letters, digits and the signs @ . + - _")
        ) from None
    user.save()
    return user


def _free_name(wish: str) -> str:
    base = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(wish))[:140].strip("-") or "user"
    name, number = base, 1
    while User.objects.filter(username__iexact=name).exists():
        number += 1
        name = f"{base}-{number}"
    return name
