from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from classifier.access import Request, project_view
from classifier.models import Project, Role


@project_view(Role.VIEWER)
def evaluation_page(request: Request, project: Project, evaluation_id: int) -> HttpResponse:
    evaluation = get_object_or_404(project.evaluations, pk=evaluation_id)
    return redirect("version", project.slug, evaluation.version_number)
