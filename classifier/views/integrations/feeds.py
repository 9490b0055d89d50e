from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from classifier.access import Request, project_view
from classifier.errors import UserError
from classifier.forms.integrations import (
    AddressForm,
    FeedForm,
    KnownFeedForm,
    category_rows,
    posted_categories,
    spelt_label,
    typed_categories,
    typed_label,
)
from classifier.forms.stale import locks_project
from classifier.integrations import feeds
from classifier.integrations.feeds import listed_feeds
from classifier.integrations.fetching import MAX_CATEGORIES, start_fetch
from classifier.models import Feed, Project, Role
from classifier.views.middleware import translated


@project_view(Role.ADMIN)
def feed_list(request: Request, project: Project) -> HttpResponse:
    form = AddressForm(request.POST or None)
    if form.is_valid():
        try:
            return _preview(request, project, form.cleaned_data["url"])
        except UserError as error:
            form.add_error("url", translated(error))
    return render(request, "integrations/list.html", {"feeds": listed_feeds(project), "form": form})


def _preview(request: Request, project: Project, url: str) -> HttpResponse:
    title, rows = feeds.preview_feed(url)
    categories = list(dict.fromkeys(name for row in rows for name in row.labels))
    # A category named like a label is offered that label.
    labels = {name: typed_label(project, name) for name in categories[:MAX_CATEGORIES]}
    return _form_page(
        request,
        FeedForm(initial={"name": title[:300], "minutes": 15}),
        [(name, spelt_label(label) if label else "") for name, label in labels.items()],
        url=url,
        rows=rows,
    )


@project_view(Role.ADMIN)
@require_POST
def add(request: Request, project: Project) -> HttpResponse:
    form, url = FeedForm(request.POST), request.POST.get("url", "")
    if form.is_valid():
        try:
            categories = posted_categories(project, request.POST)
            feed = feeds.add_feed(
                project, request.user, url, categories=categories, **form.cleaned_data
            )
            return redirect(start_fetch(feed))
        except UserError as error:
            form.add_error(None, translated(error))
    return _form_page(request, form, url=url)


@project_view(Role.ADMIN)
@locks_project
def feed_page(request: Request, project: Project, feed_id: int) -> HttpResponse:
    feed = get_object_or_404(listed_feeds(project), pk=feed_id)
    initial = vars(feed) | {"name": feed.dataset.name, "paused": feed.state == Feed.State.PAUSED}
    rows = category_rows(project, feed.categories)
    form = KnownFeedForm(request.POST or None, initial=initial, categories=rows)
    if form.is_valid():
        try:
            categories = posted_categories(project, form.data)
            feeds.change_feed(feed, request.user, categories=categories, **form.cleaned_data)
            return redirect("feeds", project.slug)
        except UserError as error:
            form.add_error(None, translated(error))
    return _form_page(request, form, None if form.is_bound else rows, url=feed.url, feed=feed)


@project_view(Role.ADMIN)
@require_POST
def fetch_now(request: Request, project: Project, feed_id: int) -> HttpResponse:
    return redirect(start_fetch(get_object_or_404(listed_feeds(project), pk=feed_id)))


@project_view(Role.ADMIN)
@require_POST
def remove(request: Request, project: Project, feed_id: int) -> HttpResponse:
    feeds.remove_feed(get_object_or_404(listed_feeds(project), pk=feed_id), request.user)
    return redirect("feeds", project.slug)


def _form_page(
    request: Request, form: FeedForm, categories: list[tuple[str, str]] | None = None, **more: Any
) -> HttpResponse:
    labels = feeds.active_labels(request.project).filter(field__takes_keywords=False)
    context = {
        "form": form,
        "categories": categories or typed_categories(form.data),
        "labels": list(map(spelt_label, labels)),
        "has_fields": len(request.project.all_fields) > 1,
    }
    return render(request, "integrations/feed.html", context | more)
