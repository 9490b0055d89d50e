"""A project's fields: adding, renaming and deleting them."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view, project_view
from classifier.errors import UserError, gettext_noop
from classifier.forms.projects import FieldForm
from classifier.forms.stale import locks_project, require_seen
from classifier.models import Field, Kind, Label, Project, Role
from classifier.projects import fields
from classifier.versions.stored_files import delete_field
from classifier.views.middleware import translated


@project_view(Role.ADMIN)
def field_list(request: Request, project: Project) -> HttpResponse:
    form = FieldForm(request.POST or None, project)
    if form.is_valid():
        try:
            asked = form.cleaned_data
            with transaction.atomic():
                if asked.get("first_name"):
                    fields.rename_field(project.first_field, request.user, asked["first_name"])
                field = fields.add_field(project, request.user, asked["name"], Kind(asked["kind"]))
            return redirect("labels", field.address)
        except UserError as error:
            project.first_field.refresh_from_db()
            form.add_error("name", translated(error))
    rows = [(field, Label.objects.active(field).count()) for field in project.all_fields]
    return render(request, "projects/fields.html", {"rows": rows, "form": form})


@field_view(Role.ADMIN)
@require_POST
@locks_project
def rename(request: Request, field: Field) -> HttpResponse:
    require_seen(request, field.name)
    fields.rename_field(field, request.user, request.POST.get("name", ""))
    messages.success(request, _("The settings are saved."))
    return redirect("fields", field.project.slug)


@field_view(Role.ADMIN)
@require_POST
def delete(request: Request, field: Field) -> HttpResponse:
    if request.POST.get("name", "").strip() != field.name:
        raise UserError(gettext_noop("That is not the field's name. Nothing was deleted."))
    delete_field(field, request.user)
    messages.success(request, _("The field is deleted."))
    return redirect("fields", field.project.slug)
