from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from classifier import access
from classifier.access import Request, field_view, project_view, site_admin_view
from classifier.errors import UserError, gettext_noop
from classifier.forms.projects import NewProjectForm, ProjectForm
from classifier.forms.stale import locks_project
from classifier.models import Field, Project, Role
from classifier.projects.lifecycle import create_project, delete_project
from classifier.projects.lookup import with_counts
from classifier.versions.promotion import change_settings


def project_list(request: Request) -> HttpResponse:
    projects = with_counts(access.projects_of(request.user))
    return render(request, "projects/list.html", {"projects": projects})


@site_admin_view
def new_project(request: Request) -> HttpResponse:
    form = NewProjectForm(request.POST or None)
    if form.is_valid():
        return redirect(create_project(user=request.user, **form.cleaned_data))
    return render(request, "projects/new.html", {"form": form})


@field_view(Role.ADMIN)
@locks_project
def project_settings(request: Request, field: Field) -> HttpResponse:
    initial = vars(field) | {"name": field.project.name, "holdout": round(field.holdout * 100)}
    form = ProjectForm(request.POST or None, initial=initial)
    if field.takes_keywords:
        # Keywords are always several, and have one recipe.
        del form.fields["multi_label"], form.fields["recipe"]
    if form.is_valid():
        changes = form.cleaned_data | {"holdout": form.cleaned_data["holdout"] / 100}
        change_settings(field, request.user, **changes)
        messages.success(request, _("The settings are saved."))
        return redirect("project-settings", field.address)
    return render(request, "projects/settings.html", {"form": form})


@project_view(Role.ADMIN)
@require_POST
def delete(request: Request, project: Project) -> HttpResponse:
    if request.POST.get("name", "").strip() != project.name:
        raise UserError(gettext_noop("That is not the project's name. Nothing was deleted."))
    delete_project(project)
    messages.success(request, _("The project is deleted."))
    return redirect("projects")
