from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from classifier.access import Request, project_view, role_in
from classifier.accounts import links
from classifier.accounts.links import open_links
from classifier.accounts.members import set_role
from classifier.errors import UserError, gettext_noop
from classifier.forms.accounts import MemberForm, RoleForm
from classifier.forms.stale import locks_project, require_seen
from classifier.models import Project, Role
from classifier.views.accounts.users import show_once


@project_view(Role.ADMIN)
@locks_project
def member_list(request: Request, project: Project) -> HttpResponse:
    form = MemberForm(project, request.POST or None)
    if form.is_valid():
        set_role(project, form.cleaned_data["user"], form.cleaned_data["role"], request.user)
        return _back(request, project)
    context = {
        "members": project.members.select_related("user").order_by("-role", "user__username"),
        "invitations": open_links().filter(project=project).select_related("made_by"),
        "roles": Role.choices,
        "form": form,
        "invitation_form": RoleForm(auto_id="invite_%s"),
    }
    return render(request, "projects/members.html", context)


@project_view(Role.ADMIN)
@require_POST
@locks_project
def change_member(request: Request, project: Project, member_id: int) -> HttpResponse:
    member = project.members.filter(pk=member_id).first()
    if not member:
        raise UserError(gettext_noop("That person is no longer a member."))
    require_seen(request, member.role)
    form = RoleForm(request.POST)
    if "remove" in request.POST:
        set_role(project, member.user, None, request.user)
    elif form.is_valid():
        set_role(project, member.user, form.cleaned_data["role"], request.user)
    return _back(request, project)


@project_view(Role.ADMIN)
@require_POST
def invite(request: Request, project: Project) -> HttpResponse:
    form = RoleForm(request.POST)
    if not form.is_valid():
        return _back(request, project)
    secret = links.invite(project, form.cleaned_data["role"], request.user)
    return show_once(request, "invitation", secret, reverse("members", args=[project.slug]))


@project_view(Role.ADMIN)
@require_POST
def withdraw(request: Request, project: Project, link_id: int) -> HttpResponse:
    links.withdraw_invitation(get_object_or_404(project.invitations, pk=link_id), request.user)
    return _back(request, project)


def _back(request: Request, project: Project) -> HttpResponse:
    still_admin = role_in(project, request.user) == Role.ADMIN
    return redirect("members", project.slug) if still_admin else redirect("projects")
