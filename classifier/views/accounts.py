"""One's own account, and the site admin's list of all of them."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from classifier.access import Request, site_admin_view
from classifier.forms.accounts import ChangePasswordForm, TokenForm
from classifier.services import accounts, links, tokens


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
        hint = _("Send it in the header Authorization: Bearer TOKEN.")
        return show_once(request, _("Your new token"), secret, hint, reverse("tokens"))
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
def change_account(request: Request, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    accounts.change_account(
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
    title = _("A password link for %(name)s") % {"name": user.username}
    return show_link(request, title, links.password_link(user, request.user), reverse("accounts"))


def show_link(request: Request, title: str, secret: str, back: str) -> HttpResponse:
    address = request.build_absolute_uri(reverse("link", args=[secret]))
    hint = _("Send it to one person, by any means. It works once, within 7 days.")
    if request.get_host().startswith(("127.0.0.1", "localhost")):
        hint += " " + _(
            "On another computer, it needs this computer's network address in place of the "
            "local one, and nbweb must have been started with --host 0.0.0.0."
        )
    return show_once(request, title, address, hint, back)


@never_cache
def show_once(request: Request, title: str, secret: str, hint: str, back: str) -> HttpResponse:
    context = {"title": title, "secret": secret, "hint": hint, "back": back}
    return render(request, "accounts/secret.html", context)
