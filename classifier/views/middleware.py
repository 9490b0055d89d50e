from collections.abc import Callable
from functools import wraps
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseRedirect,
    JsonResponse,
)
from django.shortcuts import redirect, render
from django.urls import is_valid_path
from django.utils.deprecation import MiddlewareMixin
from django.utils.encoding import escape_uri_path
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext
from django_htmx.http import HttpResponseClientRefresh

from classifier.errors import UserError
from classifier.jobs.failures import explain, http_status

Responder = Callable[[HttpRequest], HttpResponse]

POLICY = "default-src 'self'; base-uri 'none'; object-src 'none'; frame-ancestors 'none'"


def content_security_policy(get_response: Responder) -> Responder:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers["Content-Security-Policy"] = POLICY
        return response

    return middleware


def to_nearest_page(get_response: Responder) -> Responder:
    """An address that only takes a form leads to the page above it, and not to a bare 405."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.status_code != 405 or request.method != "GET":
            return response
        above = (f"{path}/" for path in PurePosixPath(request.path).parents[:-1])
        page = next(filter(is_valid_path, above), "/")
        return HttpResponseRedirect(escape_uri_path(page), status=303)

    return middleware


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> HttpResponseRedirect:
        """Signing in does not send a form again, so say so, and lead back to the form's page."""
        if "csrfmiddlewaretoken" not in request.POST:
            return super().handle_no_permission(request, view_func)
        messages.warning(
            request, gettext("You were signed out, so nothing was done. Sign in, then try again.")
        )
        back = urlsplit(referring_page(request) or request.get_full_path())
        return redirect_to_login(back._replace(scheme="", netloc="").geturl())


def referring_page(request: HttpRequest) -> str:
    back = request.headers.get("Referer", "")
    return back if url_has_allowed_host_and_scheme(back, request.get_host()) else ""


def translated(error: UserError) -> str:
    return gettext(error.template) % error.values


def drops_bad_query(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """A page whose search or filter cannot be used comes again without it, and says why."""

    @wraps(view)
    def page(request: HttpRequest, *arguments: Any, **parts: Any) -> HttpResponse:
        try:
            return view(request, *arguments, **parts)
        except UserError as error:
            if request.method != "GET" or not request.GET or "HX-Request" in request.headers:
                raise
            messages.error(request, translated(error))
            return HttpResponseRedirect(escape_uri_path(request.path))

    return page


class UserErrorMiddleware(MiddlewareMixin):
    """Shows the errors that a view lets through. A view with typed input shows them in its form."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        reason = explain(error)
        if not reason:
            return None
        message, status = translated(reason), http_status(error)
        if request.get_preferred_type(["text/html", "application/json"]) == "application/json":
            return JsonResponse({"message": message}, status=status)
        if request.method == "POST" and (back := referring_page(request)):
            messages.error(request, message)
            return (
                HttpResponseClientRefresh() if "HX-Request" in request.headers else redirect(back)
            )
        return render(request, "problem.html", {"message": message}, status=status)
