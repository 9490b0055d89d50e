"""API calls skip the pages' middleware: they have no session, language, cookie or form.

It would add a quarter of a millisecond or more to a call of about one, which is just twice as
fast as Annif (`benchmarks.api one`). Middleware that the API needs too goes above this one in
MIDDLEWARE.
"""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve
from django.utils import translation

Responder = Callable[[HttpRequest], HttpResponse]


def api_shortcut(get_response: Responder) -> Responder:
    def middleware(request: HttpRequest) -> HttpResponse:
        path = request.path_info
        if not path.startswith("/api/") or path == "/api/v1/docs":
            return get_response(request)
        # The thread may still have the language of the page that it served last.
        translation.deactivate()
        try:
            match = request.resolver_match = resolve(path, settings.API_URLCONF)
        except Resolver404:
            return _refusal(404, "There is no such call. /api/v1/docs lists them.")
        response = match.func(request, **match.kwargs)
        if response.status_code == 405:
            allowed = response["Allow"]
            return _refusal(405, f"This takes {allowed}.", Allow=allowed)
        if not response.streaming:
            # Without a length, the server closes the connection after each answer.
            response["Content-Length"] = len(response.content)
        return response

    return middleware


def _refusal(status: int, message: str, **headers: str) -> HttpResponse:
    # Imported late, so that the first page does not wait for the API to load.
    from classifier.api.app import error_response
    from classifier.api.base import ApiError

    return error_response(ApiError(status, message, None, **headers))
