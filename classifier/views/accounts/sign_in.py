"""The ways in: a password, a one-time link, or single sign-on."""

from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from classifier.accounts import links
from classifier.accounts.links import find_link, needs_first_admin
from classifier.errors import UserError
from classifier.forms.accounts import NewAccountForm, NewPasswordForm, SignInForm


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm
    extra_context = {"needs_first_admin": needs_first_admin, "sso": lambda: settings.OIDC_ISSUER}

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error(NON_FIELD_ERRORS, "throttled"):
            response.status_code = 429
        return response


@login_not_required
def open_link(request: HttpRequest, secret: str) -> HttpResponse:
    link = find_link(secret)
    if not link:
        raise UserError(links.SPENT)
    data = request.POST if request.method == "POST" else None
    form: NewPasswordForm | NewAccountForm | None = None
    if link.user:
        form = NewPasswordForm(link.user, data)
    elif not (link.project and request.user.is_authenticated):
        form = NewAccountForm(data)
    if data is None or (form and not form.is_valid()):
        return render(request, "accounts/link.html", {"link": link, "form": form})
    user = form.save(commit=False) if form else request.user
    assert isinstance(user, User)
    links.use_link(link, user)
    login(request, user)
    return redirect(link.project or "projects")
