from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from classifier.access import Request, project_view
from classifier.forms.labels import ConflictForm
from classifier.models import Project, Role
from classifier.queries.conflicts import describe_conflicts, open_conflicts
from classifier.services.conflicts import keep_all_tags, settle_conflict


@project_view(Role.EDITOR)
def conflict_list(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        if "keep_all" in request.POST:
            keep_all_tags(project, request.user)
        else:
            asked = ConflictForm(request.POST).checked()
            settle_conflict(project, request.user, asked["document"], asked["repeat"])
        return redirect(request.get_full_path())
    ids = open_conflicts(project).order_by("document").values_list("document", flat=True).distinct()
    page = Paginator(ids, 20).get_page(request.GET.get("page"))
    context = {"page": page, "conflicts": describe_conflicts(project, list(page))}
    return render(request, "datasets/conflicts.html", context)
