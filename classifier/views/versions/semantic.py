from django.http import HttpResponse
from django.shortcuts import redirect, render

from classifier.access import Request, is_site_admin, project_view
from classifier.forms.versions import SemanticForm
from classifier.ml.embeddings import DEFAULT_SOURCE, is_installed
from classifier.models import Project, Role
from classifier.predictions.loaded_models import site_source
from classifier.versions.semantic import start_turning_on


@project_view(Role.ADMIN)
def semantic_page(request: Request, project: Project) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    form = SemanticForm(data, initial={"source": site_source() or DEFAULT_SOURCE})
    # The model serves every project, and may be any folder on the server.
    form.fields["source"].disabled = not is_site_admin(request.user)
    if is_installed() and form.is_valid():
        return redirect(start_turning_on(project, request.user, form.cleaned_data["source"]))
    return render(
        request, "versions/words/semantic.html", {"form": form, "installed": is_installed()}
    )
