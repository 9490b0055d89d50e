"""Single sign-on by OpenID Connect. Authlib checks the state, the nonce and the ID token."""

import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from urllib3.exceptions import HTTPError

from classifier.accounts.users import account_of_identity
from classifier.errors import UserError, gettext_noop

logger = logging.getLogger(__name__)

NAMES = ("preferred_username", "email", "name")


@login_not_required
@require_POST
def start(request: HttpRequest) -> HttpResponse:
    target = request.POST.get("next", "")
    request.session["sso_next"] = target if url_has_allowed_host_and_scheme(target, None) else ""
    with _provider() as provider:
        return provider.authorize_redirect(request, request.build_absolute_uri(reverse("sso-back")))


@login_not_required
def back(request: HttpRequest) -> HttpResponse:
    with _provider() as provider:
        token = provider.authorize_access_token(request)
        claims = token["userinfo"]
        name = _name(provider, token)
    owner = request.user if isinstance(request.user, User) else None
    user = account_of_identity(claims["iss"], claims["sub"], name, owner)
    target = request.session.pop("sso_next", "")
    if owner:
        messages.success(request, _("You can now use single sign-on with this account."))
    login(request, user)
    return redirect(target if target.startswith("/") else "projects")


def _name(provider: Any, token: Any) -> str:
    """Many providers keep the profile out of the ID token (OpenID Connect Core, section 5.4)."""
    claims = dict(token["userinfo"])
    if not claims.get(NAMES[0]) and provider.load_server_metadata().get("userinfo_endpoint"):
        profile = provider.userinfo(token=token)
        if profile.get("sub") != claims["sub"]:
            raise ValueError("UserInfo describes another person")
        claims |= profile
    return next((str(claims[name]) for name in NAMES if claims.get(name)), "")


@contextmanager
def _provider() -> Iterator[Any]:
    if not settings.OIDC_ISSUER:
        raise Http404
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError

    try:
        yield _client(settings.OIDC_ISSUER)
    except (AuthlibBaseError, JoseError, OSError, ValueError) as error:
        logger.warning("Single sign-on failed: %s", _cause(error))
        raise UserError(
            gettext_noop("Single sign-on did not succeed (%(name)s). Try again, or ask an admin."),
            name=type(error).__name__,
        ) from None


def _cause(error: BaseException) -> str:
    """On one line and cut short, since the provider or the browser may have worded it."""
    name = type(error).__name__
    # The last of a chain of network errors says it plainest, and quotes no address.
    while isinstance(error, OSError | HTTPError) and (
        inner := error.__cause__ or error.__context__
    ):
        error = inner
    return f"{name}: {str(error)[:300]!r}"


@cache
def _client(issuer: str) -> Any:
    from authlib.integrations.django_client import OAuth
    from authlib.integrations.requests_client import OAuth2Session
    from requests.adapters import HTTPAdapter

    class Session(OAuth2Session):
        """Trusts the system's certificates, besides the bundle that comes with requests."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options)
            adapter = HTTPAdapter()
            adapter.poolmanager.connection_pool_kw["ssl_context"] = ssl.create_default_context()
            self.mount("https://", adapter)

    client = OAuth().register(
        "provider",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid profile email",
            "code_challenge_method": "S256",
            "default_timeout": 10,
        },
    )
    client.client_cls = Session
    return client
