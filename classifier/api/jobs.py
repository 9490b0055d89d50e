from datetime import datetime
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from ninja import Router
from pydantic import BaseModel, Field

from classifier import access
from classifier.api.base import FILE, Call, Page, Paged, project_for
from classifier.downloads import attachment
from classifier.jobs import queueing
from classifier.models import Job, Role

router = Router(tags=["Jobs"])


class JobOut(BaseModel):
    id: int
    kind: str
    state: Job.State
    progress: float = Field(description="From 0 to 1.")
    error: str = Field(description="Why it failed.")
    result: dict[str, Any] = Field(description="What it made. `download` is the path of its file.")
    created_at: datetime


def _out(job: Job) -> dict[str, Any]:
    link = {"download": f"/api/v1/jobs/{job.pk}/download"} if "download" in job.result else {}
    result = {key: value for key, value in job.result.items() if key != "note_parts"}
    return vars(job) | {"error": job.error, "result": result | link}


def _job(request: Call, job_id: int) -> Job:
    job = get_object_or_404(Job.objects.select_related("project"), pk=job_id)
    project_for(request, job.project.slug, Role.VIEWER)
    return job


@router.get("/projects/{slug}/jobs", response=Page[JobOut])
def list_jobs(request: Call, slug: str, paging: Paged) -> dict[str, Any]:
    found, after = paging.of(
        project_for(request, slug, Role.VIEWER).jobs.filter(housekeeping=False)
    )
    return {"items": list(map(_out, found)), "next": after}


@router.get("/jobs/{id}", response=JobOut)
def get_job(request: Call, id: int) -> dict[str, Any]:
    return _out(_job(request, id))


@router.post("/jobs/{id}/cancel", response=JobOut)
def cancel_job(request: Call, id: int) -> dict[str, Any]:
    """A waiting job ends at once, and a running one at its next step."""
    job, user = _job(request, id), request.auth.user
    if not access.may_cancel(job, user, access.role_in(job.project, user)):
        raise PermissionDenied
    queueing.cancel_job(job)
    job.refresh_from_db()
    return _out(job)


@router.get("/jobs/{id}/download", openapi_extra=FILE)
def download_result(request: Call, id: int) -> FileResponse:
    """The file of an export, or a classified file. It is kept for 7 days."""
    result = _job(request, id).result
    if "download" not in result:
        raise Http404
    return attachment(result["download"], result["name"])
