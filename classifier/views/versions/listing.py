from functools import partial
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.downloads import download
from classifier.forms.stale import locks_project, require_seen
from classifier.forms.versions import ModelFileForm, TrainForm
from classifier.models import Evaluation, Field, Job, Role, Version
from classifier.predictions.answers import get_version
from classifier.predictions.thresholds import keyword_sureness
from classifier.tags.samples import training_documents
from classifier.versions import promotion, requests
from classifier.versions.evaluation.advice import advice_for
from classifier.versions.evaluation.workbooks import download_predictions, download_report
from classifier.versions.pruning import delete_version, keep_version
from classifier.versions.requests import start_upload
from classifier.views.versions.report import report_context, scored_page


@field_view(Role.VIEWER)
def version_list(request: Request, field: Field) -> HttpResponse:
    versions = field.versions.select_related("evaluation", "user").order_by("-number")
    light = versions.defer("evaluation__report", "evaluation__diagnostics", "settings")
    page = Paginator(light, 50).get_page(request.GET.get("page"))
    jobs = field.jobs.filter(concurrency_key=requests.CONCURRENCY_KEY.format(field=field.pk))
    last = jobs.defer("result").order_by("pk").last()
    numbers = list(versions.usable().values_list("number", flat=True))
    live = field.live.number if field.live else None
    context = {
        "page": page,
        "numbers": numbers,
        "live_number": live,
        "old": live if live != next(iter(numbers), None) else next(iter(numbers[1:]), None),
        "job": last if last and (last.is_open or last.state == Job.State.FAILED) else None,
        "ranking": jobs.filter(kind=requests.TRAIN_ALL.name, state=Job.State.DONE).last(),
        "has_tags": bool(numbers) or training_documents(field).exists(),
        "form": TrainForm(initial={"recipe": field.recipe}),
    }
    return render(request, "versions/list.html", context)


@field_view(Role.VIEWER)
def version_page(request: Request, field: Field, number: int) -> HttpResponse:
    version = _version(field, number)
    context: dict[str, Any] = {
        "version": version,
        "live": field.live,
        "advice": advice_for(version),
        "sureness": field.takes_keywords and keyword_sureness(version),
    }
    if requests.lacks_diagnostics(version):
        jobs = field.jobs.filter(kind=requests.DIAGNOSTICS.name, state__in=Job.OPEN)
        context |= {
            "lacks_diagnostics": True,
            "job": jobs.filter(arguments__version=number).first(),
        }
    if version.evaluation:
        context |= report_context(request, version.evaluation)
    return render(request, "versions/version.html", context)


@field_view(Role.VIEWER)
def version_documents(request: Request, field: Field, number: int) -> HttpResponse:
    return scored_page(request, _evaluation(field, number))


@field_view(Role.VIEWER)
def version_report(request: Request, field: Field, number: int) -> HttpResponseBase:
    return download_report(_evaluation(field, number))


@field_view(Role.VIEWER)
def version_predictions(request: Request, field: Field, number: int) -> HttpResponseBase:
    return download_predictions(_evaluation(field, number), "csv")


@field_view(Role.VIEWER)
def version_file(request: Request, field: Field, number: int) -> HttpResponseBase:
    from classifier.versions.transfer import write_download

    write = partial(write_download, get_version(field, _version(field, number).number))
    return download(f"{field.address}-v{number}.nbweb", write)


@field_view(Role.ADMIN)
@require_POST
def train(request: Request, field: Field) -> HttpResponse:
    if "all" in request.POST:
        return redirect(requests.start_training_all(field, request.user))
    asked = TrainForm(request.POST).checked()
    return redirect(requests.start_training(field, request.user, **asked))


@field_view(Role.ADMIN)
@require_POST
def upload(request: Request, field: Field) -> HttpResponse:
    file = ModelFileForm(request.POST, request.FILES).checked()["file"]
    return redirect(start_upload(field, request.user, file.name, file.size, file))


@field_view(Role.ADMIN)
@require_POST
@locks_project
def decide(request: Request, field: Field, number: int) -> HttpResponse:
    version, action = _version(field, number), request.POST.get("action")
    require_seen(request, field.live_id, field.pinned, version.kept)
    if action in ("live", "pin"):
        promotion.make_live(version, request.user, pin=action == "pin")
    elif action == "unpin":
        promotion.unpin(field, request.user)
    elif action == "decline":
        promotion.decline(version, request.user)
    elif action in ("keep", "unkeep"):
        keep_version(version, request.user, action == "keep")
    elif action == "delete":
        delete_version(version, request.user)
        return redirect("versions", field.address)
    return redirect(version) if "list" not in request.POST else redirect("versions", field.address)


@field_view(Role.EDITOR)
@require_POST
def add_diagnostics(request: Request, field: Field, number: int) -> HttpResponse:
    version = _version(field, number)
    requests.start_diagnostics(version)
    return redirect(f"{version.get_absolute_url()}#diagnostics")


def _version(field: Field, number: int) -> Version:
    versions = field.versions.select_related("evaluation", "comparison", "user")
    return get_object_or_404(versions, number=number)


def _evaluation(field: Field, number: int) -> Evaluation:
    if evaluation := _version(field, number).evaluation:
        return evaluation
    raise Http404
