from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from classifier.access import Request, project_view
from classifier.models import Project, Role


@project_view(Role.VIEWER)
def version_list(request: Request, project: Project) -> HttpResponse:
    versions = project.versions.select_related("evaluation").order_by("-number")
    return render(request, "versions/list.html", {"versions": versions})


@project_view(Role.VIEWER)
def version_page(request: Request, project: Project, number: int) -> HttpResponse:
    version = get_object_or_404(project.versions, number=number)
    return render(request, "versions/list.html", {"versions": [version]})
