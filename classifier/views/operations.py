import sys

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache

from classifier.jobs.failures import explain, http_status
from classifier.operations.readiness import readiness
from classifier.views.middleware import translated


@login_not_required
def alive(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


@login_not_required
@never_cache
def ready(request: HttpRequest) -> JsonResponse:
    checks = readiness()
    is_ready = all(checks.values())
    answer = {"status": "ok" if is_ready else "not ready", "checks": checks}
    return JsonResponse(answer, status=200 if is_ready else 503)


def server_error(request: HttpRequest) -> HttpResponse:
    """Drawn without the request, whose user and menu would need the database."""
    error = sys.exception()
    if error and (reason := explain(error)):
        page = render_to_string("problem.html", {"message": translated(reason)})
        return HttpResponse(page, status=http_status(error))
    return HttpResponse(render_to_string("500.html"), status=500)
