from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext
from django_htmx.http import HttpResponseClientRefresh

from classifier.errors import UserError
from classifier.services.failures import explain, http_status

Responder = Callable[[HttpRequest], HttpResponse]

POLICY = "default-src 'self'; base-uri 'none'; object-src 'none'; frame-ancestors 'none'"


def content_security_policy(get_response: Responder) -> Responder:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers["Content-Security-Policy"] = POLICY
        return response

    return middleware


def translated(error: UserError) -> str:
    return gettext(error.template) % error.values


class UserErrorMiddleware(MiddlewareMixin):
    """Shows the errors that a view lets through. A view with typed input shows them in its form."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        reason = explain(error)
        if not reason:
            return None
        message, status = translated(reason), http_status(error)
        if request.get_preferred_type(["text/html", "application/json"]) == "application/json":
            return JsonResponse({"message": message}, status=status)
        back = request.headers.get("Referer", "")
        if request.method == "POST" and url_has_allowed_host_and_scheme(back, request.get_host()):
            messages.error(request, message)
            return (
                HttpResponseClientRefresh() if "HX-Request" in request.headers else redirect(back)
            )
        return render(request, "problem.html", {"message": message}, status=status)
