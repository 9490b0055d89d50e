"""Files out: exports, and files that come back classified."""

from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from classifier.access import Request, field_view, project_view
from classifier.datasets.classifying import CLASSIFY_FILE, start_classifying
from classifier.datasets.exports import EXPORT, start_export
from classifier.downloads import attachment
from classifier.errors import UserError
from classifier.files import ChoiceError, preview
from classifier.forms.datasets import ClassifyFileForm, ticked_ids, uploaded_sources
from classifier.forms.documents import FilterForm
from classifier.models import Field, Job, Project, Role
from classifier.predictions.answers import get_version
from classifier.views.middleware import translated


@field_view(Role.VIEWER)
@require_POST
def export(request: Request, field: Field) -> HttpResponse:
    filter, ids = FilterForm(request.GET).filter(), ticked_ids(request.POST.getlist("id"))
    return redirect(start_export(field, request.user, request.POST.get("format", ""), filter, ids))


@project_view(Role.VIEWER)
def download_page(request: Request, project: Project, job_id: int) -> HttpResponse:
    return render(request, "datasets/download.html", {"job": _finished(project, job_id)})


@project_view(Role.VIEWER)
def download(request: Request, project: Project, job_id: int) -> FileResponse:
    result = _finished(project, job_id).result
    if "download" not in result:
        raise Http404
    return attachment(result["download"], result["name"])


def _finished(project: Project, job_id: int) -> Job:
    jobs = project.jobs.filter(kind__in=[EXPORT.name, CLASSIFY_FILE.name], state=Job.State.DONE)
    return get_object_or_404(jobs, pk=job_id)


@field_view(Role.VIEWER)
def classify_file(request: Request, field: Field) -> HttpResponse:
    """htmx sends the form, so that the file stays picked while a question about it is answered."""
    is_post = request.method == "POST"
    form = ClassifyFileForm(request.POST, request.FILES) if is_post else ClassifyFileForm()
    context: dict[str, object] = {"form": form}
    if is_post:
        try:
            url = _start_classifying(request, field, form).get_absolute_url()
            return HttpResponseClientRedirect(url) if request.htmx else redirect(url)
        except UserError as error:
            context |= {"problem": translated(error), "curable": isinstance(error, ChoiceError)}
    if request.htmx:
        return render(request, "datasets/classify_questions.html", context)
    done = field.jobs.filter(kind=CLASSIFY_FILE.name, result__has_key="download")
    return render(request, "datasets/classify.html", context | {"recent": done.order_by("-pk")[:5]})


def _start_classifying(request: Request, field: Field, form: ClassifyFileForm) -> Job:
    version = get_version(field)
    with uploaded_sources([form.checked()["file"]]) as (source,):
        seen = preview(source, form.choices())
        form.offer(seen)
        if seen.questions:
            raise seen.questions[0].error
        return start_classifying(version, request.user, source, form.choices())
