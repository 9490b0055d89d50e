"""Who may do what. Pages and the API both ask here, and nowhere else."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django_htmx.middleware import HtmxDetails

from classifier.models import Event, Field, Job, Member, Project, Role, Token
from classifier.models.cached_sql import cached_object, cached_rows

View = Callable[..., HttpResponseBase]
# Keywords have no deciding words and no tree.
NOT_FOR_KEYWORDS = {"word", "word-steer", "word-table", "semantic", "labels-iptc"}


class Request(HttpRequest):
    """A signed-in person's request. `field_view` adds the project, the field and the role."""

    user: User
    htmx: HtmxDetails
    project: Project
    field: Field
    role: Role


def is_site_admin(user: User) -> bool:
    """A site admin creates projects, manages accounts and is an admin of every project."""
    return user.is_superuser


def projects_of(user: User) -> QuerySet[Project]:
    if is_site_admin(user):
        return Project.objects.all()
    return Project.objects.filter(members__user=user)


def role_in(project: Project, user: User) -> Role | None:
    if is_site_admin(user):
        return Role.ADMIN
    return next((Role(role) for (role,) in _role_row(project.pk, user.pk)), None)


def open_project(user: User, slug: str, needed: Role) -> tuple[Project, Role]:
    """To an outsider, a project does not exist."""
    project = None if "\0" in slug else _project(slug.lower())
    role = role_in(project, user) if project else None
    if not project or not role:
        raise Http404
    require(role, needed)
    return project, role


def open_with_token(token: Token, slug: str, needed: Role, *, to_classify: bool = False) -> Project:
    """A token may do what its owner may, within its own limits."""
    project, role = open_project(token.user, slug, Role.VIEWER)
    if token.project_id not in (None, project.pk):
        raise Http404
    if token.classify_only and not to_classify:
        raise PermissionDenied
    require(role, needed)
    return project


def projects_of_token(token: Token) -> QuerySet[Project]:
    if token.classify_only:
        raise PermissionDenied
    projects = projects_of(token.user)
    return projects.filter(pk=token.project_id) if token.project_id else projects


def require_site_admin_token(token: Token) -> None:
    if token.project_id or token.classify_only:
        raise PermissionDenied
    require_site_admin(token.user)


def require(role: Role, needed: Role) -> None:
    if role < needed:
        raise PermissionDenied


def require_site_admin(user: User) -> None:
    if not is_site_admin(user):
        raise PermissionDenied


def may_cancel(job: Job, user: User, role: Role | None) -> bool:
    return role == Role.ADMIN or job.user_id == user.pk


def may_undo(event: Event, user: User, role: Role | None) -> bool:
    return role == Role.ADMIN or (role == Role.EDITOR and event.user_id == user.pk)


def has_page(field: Field, name: str | None) -> bool:
    return not (field.takes_keywords and name in NOT_FOR_KEYWORDS)


def field_view(role: Role, *, to_post: Role | None = None) -> Callable[[View], View]:
    """Guard a view under a `Field.address`. The view gets the field in place of the address."""

    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: Request, slug: str, **parts: Any) -> HttpResponseBase:
            needed = role if request.method in ("GET", "HEAD") else to_post or role
            slug, _, number = slug.partition("~")
            request.project, request.role = open_project(request.user, slug, needed)
            by_number = {str(field.number): field for field in request.project.all_fields}
            if (number or "1") not in by_number:
                raise Http404
            request.field = by_number[number or "1"]
            if request.resolver_match and not has_page(
                request.field, request.resolver_match.url_name
            ):
                return redirect("versions", request.field.address)
            return view(request, request.field, **parts)

        return guarded

    return guard


def project_view(role: Role, *, to_post: Role | None = None) -> Callable[[View], View]:
    """As `field_view`, for a view that concerns the whole project and gets that instead."""

    def guard(view: View) -> View:
        @wraps(view)
        def of_project(request: Request, field: Field, **parts: Any) -> HttpResponseBase:
            return view(request, field.project, **parts)

        return field_view(role, to_post=to_post)(of_project)

    return guard


def site_admin_view(view: View) -> View:
    @wraps(view)
    def guarded(request: Request, **parts: Any) -> HttpResponseBase:
        require_site_admin(request.user)
        return view(request, **parts)

    return guarded


@cached_object
def _project(slug: str) -> QuerySet[Project]:
    return Project.objects.filter(slug=slug)


@cached_rows
def _role_row(project_id: int, user_id: int) -> QuerySet[Any]:
    return Member.objects.filter(project=project_id, user=user_id).values_list("role")
