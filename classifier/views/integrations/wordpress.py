from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from classifier.access import Request, project_view, site_admin_view
from classifier.errors import UserError
from classifier.forms.stale import STALE, locks_project, require_seen
from classifier.forms.wordpress import ConnectForm, LoginForm, SiteForm, UndoForm
from classifier.integrations.wordpress import sites, status
from classifier.integrations.wordpress.differences import headings, preview
from classifier.integrations.wordpress.syncing import check_now
from classifier.models import Project, Role, WordPressSite
from classifier.views.middleware import translated


@sensitive_post_parameters("password")
@site_admin_view
def new_project(request: Request) -> HttpResponse:
    return _connect(request, None)


@sensitive_post_parameters("password")
@project_view(Role.ADMIN)
def site_page(request: Request, project: Project) -> HttpResponse:
    site = sites.site_of(project)
    if not site or request.method == "POST":
        return _connect(request, project)
    return _site_page(request, site)


def _connect(request: Request, project: Project | None) -> HttpResponse:
    form = ConnectForm(request.POST or None, project)
    if form.is_valid():
        data = dict(form.cleaned_data)
        try:
            login = sites.sign_in(data.pop("url"), data.pop("username"), data.pop("password"))
            return redirect(sites.connect(project, request.user, login, **data))
        except UserError as error:
            form.add_error(None, translated(error))
    return render(request, "integrations/wordpress/connect.html", {"form": form})


def _site_page(
    request: Request,
    site: WordPressSite,
    form: SiteForm | None = None,
    login_form: LoginForm | None = None,
) -> HttpResponse:
    fields = status.field_statuses(site)
    is_busy = not site.has_archive or any(one.is_training for one in fields.values())
    context = {
        "site": site,
        "documents": status.document_count(site),
        "fields": fields,
        "is_busy": is_busy and not (site.paused or site.dataset.project.outbound_paused),
        "counts": status.write_counts(site),
        "unverified": status.unverified_count(site),
        "form": form or SiteForm(initial=vars(site)),
        "login_form": login_form or LoginForm(initial={"username": site.username}),
    }
    return render(request, "integrations/wordpress/site.html", context)


@project_view(Role.ADMIN)
@require_POST
@locks_project
def settings(request: Request, project: Project) -> HttpResponse:
    site = _site(project)
    form = SiteForm(request.POST, initial=vars(site))
    if not form.is_valid():
        return _site_page(request, site, form)
    sites.change_site(site, request.user, **form.cleaned_data)
    messages.success(request, _("The settings are saved."))
    return redirect(site)


@sensitive_post_parameters("password")
@project_view(Role.ADMIN)
@require_POST
def change_login(request: Request, project: Project) -> HttpResponse:
    site, form = _site(project), LoginForm(request.POST)
    if form.is_valid():
        try:
            sites.change_login(site, request.user, **form.cleaned_data)
            messages.success(request, _("The site accepted the new password."))
            return redirect(site)
        except UserError as error:
            form.add_error(None, translated(error))
    return _site_page(request, site, login_form=form)


@project_view(Role.ADMIN)
@require_POST
def check(request: Request, project: Project) -> HttpResponse:
    return redirect(check_now(_site(project)))


@project_view(Role.ADMIN)
@require_POST
def trust(request: Request, project: Project) -> HttpResponse:
    site = _site(project)
    require_seen(request, site.pk, status.unverified_count(site))
    sites.trust_unverified(site, request.user)
    messages.success(request, _("They become tags as soon as the site has been read again."))
    return redirect(site)


@project_view(Role.ADMIN)
@require_POST
def disconnect(request: Request, project: Project) -> HttpResponse:
    site = _site(project)
    require_seen(request, site.pk)
    sites.disconnect(site, request.user)
    messages.success(
        request, _("The site is disconnected. Revoke the application password in WordPress too.")
    )
    return redirect(site)


@project_view(Role.ADMIN)
def write_back(request: Request, project: Project) -> HttpResponse:
    if not (site := sites.site_of(project)):
        return redirect("wordpress", project.slug)
    if request.method == "POST":
        if turns_on := "on" in request.POST:
            require_seen(request, site.pk, site.creates_terms)
            sites.check_may_write(site)
        sites.change_site(site, request.user, writes_back=turns_on)
        return redirect("wordpress-write-back", project.slug)
    waiting = preview(site)
    titles = headings([one.row.document_id for one in waiting.first])
    page = Paginator(status.listed_writes(site), 30).get_page(request.GET.get("page"))
    context = {
        "site": site,
        "preview": waiting,
        "differences": [(one, titles.get(one.row.document_id, "")) for one in waiting.first],
        "counts": status.write_counts(site),
        "page": page,
        "writes": status.logged(site, list(page)),
        "undo_form": UndoForm(),
    }
    return render(request, "integrations/wordpress/write_back.html", context)


@project_view(Role.ADMIN)
@require_POST
def undo(request: Request, project: Project) -> HttpResponse:
    site, form = _site(project), UndoForm(request.POST)
    require_seen(request, site.pk)
    if not form.is_valid():
        raise UserError(STALE)
    sites.start_undo(site, request.user, form.since())
    return redirect("wordpress-write-back", project.slug)


def _site(project: Project) -> WordPressSite:
    if not (site := sites.site_of(project)):
        raise UserError(STALE)
    return site
