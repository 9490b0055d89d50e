from django.http import HttpResponse
from django.shortcuts import redirect, render

from classifier.access import Request, is_site_admin, project_view
from classifier.forms.versions import SemanticForm
from classifier.models import Project, Role
from classifier.versions.semantic import offer_for, start_turning_on


@project_view(Role.ADMIN)
def semantic_page(request: Request, project: Project) -> HttpResponse:
    form = SemanticForm(request.POST if request.method == "POST" else None)
    # The model serves other projects too, and may be any folder on the server.
    form.fields["source"].disabled = not is_site_admin(request.user)
    if form.is_valid():
        return redirect(start_turning_on(project, request.user, form.cleaned_data["source"]))
    context = {"form": form, "offer": offer_for(project)}
    return render(request, "versions/words/semantic.html", context)
