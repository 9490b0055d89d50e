"""The documents page: search, filters, and what can be done to a selection."""

from dataclasses import replace
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.documents import filters
from classifier.documents.filters import DocumentFilter, filtered_documents
from classifier.documents.rows import document_rows
from classifier.documents.sorting import SORTS, sorted_page
from classifier.errors import UserError
from classifier.forms.documents import ORIGINS, FilterForm, ListForm, SelectionForm
from classifier.models import Field, Job, Role
from classifier.projects.label_tree import for_the_reader, label_tree
from classifier.tags.bulk_changes import Action, change_selection, last_tag_change, url_after
from classifier.views.middleware import translated
from classifier.views.tags import own_entry

PAGE_SIZE = 50
# The filters that the page always shows, each switched off.
IN_SIGHT: dict[str, Any] = {
    name: getattr(DocumentFilter, name)
    for name in (
        "q",
        "label",
        "untagged",
        "left_to_tag",
        "none_of_these",
        "flagged",
        "proposal",
        "topic",
        "rule",
        "period_from",
        "period_to",
        "source",
        "author",
        "disagree",
    )
}
CONFIDENCES = {0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99}


@field_view(Role.VIEWER)
def document_list(request: Request, field: Field) -> HttpResponse:
    form = ListForm(request.GET)
    problem = form.leave_out_bad()
    filter, asked = form.filter(), form.checked()
    seen = last_tag_change()
    order = asked["sort"] and f"sort={asked['sort']}"
    filter_and_order = [part for part in (filter.query_string, order) if part]
    context = {
        "filter": filter,
        "query": "&".join(filter_and_order),
        "sort": asked["sort"],
        "sorts": SORTS.items(),
        "last_change": seen,
        "done": own_entry(request, asked["done"]),
    } | _choices(field, filter)
    try:
        if problem:
            raise problem
        page = sorted_page(field, filter, asked["sort"], PAGE_SIZE, asked["before"], asked["after"])
    except UserError as error:
        # Beside the filters, so that what was typed can be mended.
        context["problem"] = translated(error)
        return render(request, "documents/list.html", context, status=400)
    context |= {"page": page, "rows": document_rows(field, page.ids, filter.q)}
    return render(request, "documents/list.html", context)


@field_view(Role.VIEWER)
def document_count(request: Request, field: Field) -> HttpResponse:
    """Apart from the page, which needs only the newest matches and so need not wait for this."""
    total = filtered_documents(field, FilterForm(request.GET).filter()).count()
    return render(request, "documents/count.html", {"total": total})


@field_view(Role.EDITOR)
@require_POST
def change(request: Request, field: Field) -> HttpResponse:
    filter, form = FilterForm(request.GET).filter(), SelectionForm(request.POST)
    selection, asked = form.selection(filter), form.checked()
    outcome = change_selection(
        field, request.user, selection, Action(asked["action"]), asked["label"]
    )
    if isinstance(outcome, Job):
        return redirect(outcome)
    sort = ListForm(request.GET).checked()["sort"]
    return redirect(url_after(field, filter, outcome) + (sort and f"&sort={sort}"))


def _choices(field: Field, filter: DocumentFilter) -> dict[str, Any]:
    tree = for_the_reader(field, label_tree(field))
    names = {branch.label: branch.indented for branch in tree}
    if field.takes_keywords:
        names |= {
            label: label.name
            for label in field.labels.filter(pk__in=[filter.label or 0, filter.answer or 0])
        }
    confidences = CONFIDENCES | {
        share for share in (filter.confidence_from, filter.confidence_to) if share is not None
    }
    columns = {*filters.column_choices(field.project), filter.column} - {""}
    return {
        "labels": [(label.pk, name) for label, name in names.items()],
        "active_labels": [(label.pk, name) for label, name in names.items() if not label.retired],
        "datasets": filters.dataset_choices(field.project),
        "people": filters.people_choices(field.project),
        "origins": ORIGINS,
        "columns": [(name, name) for name in sorted(columns)],
        "confidences": [(share, f"{share * 100:.4g}%") for share in sorted(confidences)],
        "more_filters": replace(filter, **IN_SIGHT) != DocumentFilter(),
    }
