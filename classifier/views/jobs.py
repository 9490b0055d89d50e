from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from classifier.access import Request, may_cancel, project_view
from classifier.jobs.queueing import cancel_job
from classifier.jobs.subjects import result_is_gone, subjects
from classifier.jobs.workers import hindrance
from classifier.models import Job, Project, Role


@project_view(Role.VIEWER)
def job_list(request: Request, project: Project) -> HttpResponse:
    jobs = project.jobs.filter(housekeeping=False).select_related("user").order_by("-pk")
    page = Paginator(jobs, 50).get_page(request.GET.get("page"))
    rows = zip(page, subjects(project, list(page)), strict=True)
    return render(request, "jobs/list.html", {"page": page, "rows": rows})


@project_view(Role.VIEWER)
def job_page(request: Request, project: Project, job_id: int) -> HttpResponse:
    """A progress bar that leads on to the job's result. Inside another page, it reloads that."""
    job = get_object_or_404(project.jobs, pk=job_id)
    inline = "inline" in request.GET
    if inline and job.state == Job.State.DONE:
        return HttpResponseClientRefresh()
    is_gone = not job.is_open and result_is_gone(job)
    if (url := job.result.get("url")) and not is_gone:
        return HttpResponseClientRedirect(url) if request.htmx else redirect(url)
    template = "parts/job.html" if request.htmx else "jobs/job.html"
    context = {
        "job": job,
        "inline": inline,
        "hindrance": hindrance(job),
        "is_gone": is_gone,
        "subject": lambda: subjects(project, [job])[0],
    }
    return render(request, template, context)


@project_view(Role.VIEWER)
@require_POST
def cancel(request: Request, project: Project, job_id: int) -> HttpResponse:
    job = get_object_or_404(project.jobs, pk=job_id)
    if not may_cancel(job, request.user, request.role):
        raise PermissionDenied
    cancel_job(job)
    return redirect(job)
