from datetime import datetime
from typing import Any, Literal

from django.contrib.auth.models import User
from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import Router
from pydantic import BaseModel, Field

from classifier import access
from classifier.accounts import links
from classifier.accounts.links import open_links
from classifier.accounts.members import set_role
from classifier.api.base import ApiError, Call, In, Items, Text, about, field_for, project_for
from classifier.api.versions.listing import Recipe
from classifier.models import Field as TagField
from classifier.models import Role
from classifier.projects import lifecycle
from classifier.versions.promotion import change_settings

router = Router(tags=["Projects"])

RoleName = Literal["viewer", "editor", "admin"]


class NewProject(In):
    name: Text
    multi_label: bool = False


class ProjectChanges(In):
    name: Text | None = Field(default=None, min_length=1, max_length=lifecycle.MAX_NAME_LENGTH)
    multi_label: bool | None = None
    recipe: Recipe | None = None
    holdout: float | None = Field(default=None, ge=0.05, le=0.5)
    requires_approval: bool | None = None


class ProjectOut(BaseModel):
    slug: str
    name: str
    multi_label: bool
    recipe: str
    holdout: float
    requires_approval: bool
    pinned: bool
    live: int | None = Field(description="The live version's number.")
    created_at: datetime


class RoleIn(In):
    role: RoleName


class MemberOut(BaseModel):
    user: str
    role: RoleName


class OpenInvitation(BaseModel):
    id: int
    role: RoleName
    expires_at: datetime


class Invitation(BaseModel):
    link: str = Field(description="It works once, within 7 days.")


def _out(field: TagField) -> dict[str, Any]:
    """The project, with the settings of one field."""
    own = {name: getattr(field.project, name) for name in ("slug", "name", "created_at")}
    return vars(field) | own | {"live": field.live and field.live.number}


@router.get("/projects", response=Items[ProjectOut])
def list_projects(request: Call) -> dict[str, Any]:
    mine = access.projects_of_token(request.auth).order_by("pk")
    return {"items": [_out(project.first_field) for project in mine]}


@router.post("/projects", response={201: ProjectOut})
def create_project(request: Call, body: NewProject) -> dict[str, Any]:
    """For site admins."""
    access.require_site_admin_token(request.auth)
    with about("name"):
        return _out(lifecycle.create_project(user=request.auth.user, **body.given()).first_field)


@router.get("/projects/{slug}", response=ProjectOut)
def get_project(request: Call, slug: str) -> dict[str, Any]:
    return _out(field_for(request, slug, Role.VIEWER))


@router.patch("/projects/{slug}", response=ProjectOut)
def change_project(request: Call, slug: str, body: ProjectChanges) -> dict[str, Any]:
    field = field_for(request, slug, Role.ADMIN)
    with about("name" if body.name and body.name.isspace() else "multi_label"):
        change_settings(field, request.auth.user, **body.given())
    return _out(field)


@router.delete("/projects/{slug}", response={204: None})
def delete_project(request: Call, slug: str) -> None:
    """Erases everything in it. This cannot be undone."""
    lifecycle.delete_project(project_for(request, slug, Role.ADMIN))


@router.get("/projects/{slug}/members", response=Items[MemberOut])
def list_members(request: Call, slug: str) -> dict[str, Any]:
    members = project_for(request, slug, Role.ADMIN).members.order_by("pk")
    rows = members.values_list("user__username", "role")
    return {"items": [{"user": name, "role": Role(role).name.lower()} for name, role in rows]}


@router.put("/projects/{slug}/members/{user}", response=MemberOut)
def set_member(request: Call, slug: str, user: Text, body: RoleIn) -> dict[str, Any]:
    project = project_for(request, slug, Role.ADMIN)
    if not (person := User.objects.filter(username=user, is_active=True).first()):
        raise ApiError(404, "No account has that name. Invite them with a link.", "user")
    with about("role"):
        set_role(project, person, Role[body.role.upper()], request.auth.user)
    return {"user": user, "role": body.role}


@router.delete("/projects/{slug}/members/{user}", response={204: None})
def remove_member(request: Call, slug: str, user: Text) -> None:
    project = project_for(request, slug, Role.ADMIN)
    member = get_object_or_404(project.members, user__username=user)
    set_role(project, member.user, None, request.auth.user)


@router.post("/projects/{slug}/invitations", response={201: Invitation})
def invite(request: Call, slug: str, body: RoleIn) -> dict[str, str]:
    project = project_for(request, slug, Role.ADMIN)
    secret = links.invite(project, Role[body.role.upper()], request.auth.user)
    return {"link": request.build_absolute_uri(reverse("link", args=[secret]))}


@router.get("/projects/{slug}/invitations", response=Items[OpenInvitation])
def list_invitations(request: Call, slug: str) -> dict[str, Any]:
    unused = open_links().filter(project=project_for(request, slug, Role.ADMIN)).order_by("pk")
    return {"items": [vars(link) | {"role": Role(link.role or 0).name.lower()} for link in unused]}


@router.delete("/projects/{slug}/invitations/{id}", response={204: None})
def withdraw_invitation(request: Call, slug: str, id: int) -> None:
    link = get_object_or_404(project_for(request, slug, Role.ADMIN).invitations, pk=id)
    links.withdraw_invitation(link, request.auth.user)
