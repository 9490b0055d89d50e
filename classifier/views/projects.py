from django.http import HttpResponse
from django.shortcuts import render

from classifier import access
from classifier.access import Request, project_view
from classifier.models import Project, Role


def project_list(request: Request) -> HttpResponse:
    projects = access.projects_of(request.user).order_by("name")
    return render(request, "projects/list.html", {"projects": projects})


@project_view(Role.VIEWER)
def overview(request: Request, project: Project) -> HttpResponse:
    return render(request, "projects/list.html")
