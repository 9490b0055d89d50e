"""One's own account, and the site admin's list of all of them."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.core import signing
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from classifier.access import Request, site_admin_view
from classifier.accounts import links, tokens, users
from classifier.forms.accounts import ChangePasswordForm, TokenForm

SHOWN_FOR = timedelta(minutes=10)


def own_account(request: Request) -> HttpResponse:
    form = ChangePasswordForm(request.user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password is changed."))
        return redirect("account")
    return render(request, "accounts/own.html", {"form": form, "sso": bool(settings.OIDC_ISSUER)})


def token_list(request: Request) -> HttpResponse:
    form = TokenForm(request.user, request.POST or None)
    if form.is_valid():
        secret = tokens.create_token(request.user, **form.cleaned_data)
        return show_once(request, "token", secret, reverse("tokens"))
    own = request.user.tokens.select_related("project").order_by("-pk")
    return render(request, "accounts/tokens.html", {"form": form, "tokens": own})


@require_POST
def revoke_token(request: Request, token_id: int) -> HttpResponse:
    tokens.revoke_token(request.user, token_id)
    messages.success(request, _("The token is revoked."))
    return redirect("tokens")


@site_admin_view
def account_list(request: Request) -> HttpResponse:
    people = User.objects.order_by("-is_active", "username").prefetch_related(
        "memberships__project"
    )
    return render(request, "accounts/list.html", {"people": people})


@site_admin_view
@require_POST
@transaction.atomic
def change_account(request: Request, user_id: int) -> HttpResponse:
    user = get_object_or_404(User.objects.select_for_update(no_key=True), pk=user_id)
    users.change_account(
        user,
        request.user,
        is_active=request.POST.get("active", str(user.is_active)) == "True",
        is_site_admin=request.POST.get("site_admin", str(user.is_superuser)) == "True",
    )
    return redirect("accounts")


@site_admin_view
@require_POST
def password_link(request: Request, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id, is_active=True)
    secret = links.password_link(user, request.user)
    return show_once(request, "password", secret, reverse("accounts"), user.username)


def show_once(request: Request, kind: str, secret: str, back: str, name: str = "") -> HttpResponse:
    """Lead to a page that can be reloaded. Only this browser holds the secret, and not for long."""
    address = reverse("shown-once", args=[secrets.token_hex(8)])
    shown = {"kind": kind, "secret": secret, "back": back, "name": name}
    response = redirect(address)
    response.set_cookie(
        "secret",
        signing.dumps(shown, salt=_salt(request)),
        max_age=SHOWN_FOR,
        path=address,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


@never_cache
def secret_page(request: Request, handle: str) -> HttpResponse:
    try:
        cookie = request.COOKIES.get("secret", "")
        shown = signing.loads(cookie, salt=_salt(request), max_age=SHOWN_FOR)
    except signing.BadSignature:
        shown = {}
    if request.method == "POST":
        response = redirect(shown.get("back", "projects"))
        response.delete_cookie("secret", path=request.path)
        return response
    if shown and shown["kind"] != "token":
        shown["secret"] = request.build_absolute_uri(reverse("link", args=[shown["secret"]]))
        shown["is_local"] = request.get_host().startswith(("127.0.0.1", "localhost"))
    return render(request, "accounts/secret.html", shown)


def _salt(request: Request) -> str:
    """Signing out ends the page too."""
    return f"secret:{request.session.session_key}"
