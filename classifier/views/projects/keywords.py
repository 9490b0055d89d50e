"""The Labels page of a keywords field, one keyword's page, and completion for typing."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.datasets.keyword_lists import KEYWORD_LIST, start_keyword_list
from classifier.errors import UserError, gettext_noop
from classifier.forms.datasets import uploaded_sources
from classifier.forms.keywords import (
    KeywordForm,
    KeywordListForm,
    KeywordPairForm,
    KeywordSearchForm,
    NewKeywordForm,
)
from classifier.forms.stale import STALE, locks_project
from classifier.models import Field, Job, KeywordKind, Label, Role
from classifier.projects import keywords, label_deletion, label_names, labels
from classifier.projects.label_lookup import labels_by_name
from classifier.tags.merging import merge_label
from classifier.views.middleware import drops_bad_query, translated

PAGE_SIZE = 50
PAIRS_SHOWN = 3


@drops_bad_query
def keyword_list(request: Request, field: Field) -> HttpResponse:
    form = NewKeywordForm(request.POST or None)
    if form.is_valid():
        new = form.cleaned_data
        try:
            others = new["other_names"].splitlines()
            label = keywords.add_keyword(field, request.user, new["name"], new["kind"], others)
            return redirect(f"{request.path}?{urlencode({'q': label.name})}")
        except UserError as error:
            form.add_error(None, translated(error))
    asked = KeywordSearchForm(request.GET).checked()
    found = keywords.search(field, asked["q"], asked["kind"])
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    ids = [label.pk for label in page]
    counts, others = keywords.document_counts(field, ids), label_names.other_names(ids)
    is_search = bool(asked["q"] or asked["kind"])
    shows_pairs = request.role == Role.ADMIN and page.number == 1 and not is_search
    lists = field.jobs.filter(kind=KEYWORD_LIST.name, state=Job.State.DONE)
    context = {
        "page": page,
        "rows": [(label, others[label.pk], counts.get(label.pk, 0)) for label in page],
        "asked": asked,
        "is_search": is_search,
        "kinds": KeywordKind.choices,
        "form": form,
        "pairs": keywords.open_pairs(field)[:PAIRS_SHOWN] if shows_pairs else [],
        "pair_count": keywords.open_pairs(field).count,
        "taken": asked["list"] and lists.filter(pk=asked["list"]).first(),
    }
    return render(request, "projects/keywords/list.html", context)


def keyword_page(request: Request, field: Field, label: Label) -> HttpResponse:
    stored = {
        "name": label.name,
        "kind": label.keyword_kind,
        "other_names": "\n".join(label_names.other_names([label.pk])[label.pk]),
        "description": label.description,
    }
    form = KeywordForm(request.POST or None, initial=stored)
    if form.is_valid():
        new = form.cleaned_data
        try:
            with transaction.atomic():
                # Before a renaming, which adds the former name to them.
                label_names.set_other_names(label, request.user, new["other_names"].splitlines())
                labels.change_label(label, request.user, new["name"], new["description"], None)
                keywords.set_kind(label, request.user, new["kind"])
            address = reverse("labels", args=[field.address])
            return redirect(f"{address}?{urlencode({'q': label.name})}")
        except UserError as error:
            label.refresh_from_db()
            form.add_error(None, translated(error))
    kept = label_deletion.reasons_to_keep(field, [label.pk]).get(label.pk)
    context = {"label": label, "form": form, "reason_to_keep": kept and translated(kept)}
    return render(request, "projects/keywords/keyword.html", context)


@field_view(Role.VIEWER)
def completions(request: Request, field: Field) -> HttpResponse:
    found = keywords.complete(field, KeywordSearchForm(request.GET).checked()["q"])
    rows = [
        {
            "id": keyword.pk,
            "name": keyword.name,
            "kind": keyword.keyword_kind,
            "kind_name": keyword.get_keyword_kind_display(),
            "matched": matched,
        }
        for keyword, matched in found
    ]
    return JsonResponse({"keywords": rows})


@field_view(Role.ADMIN)
@require_POST
def upload(request: Request, field: Field) -> HttpResponse:
    file = KeywordListForm(request.POST, request.FILES).checked()["file"]
    with uploaded_sources([file]) as (source,):
        return redirect(start_keyword_list(field, request.user, source))


@field_view(Role.ADMIN)
def pair_list(request: Request, field: Field) -> HttpResponse:
    page = Paginator(keywords.open_pairs(field), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "projects/keywords/duplicates.html", {"page": page, "pairs": page})


@field_view(Role.ADMIN)
@require_POST
@locks_project
def settle(request: Request, field: Field, pair_id: int) -> HttpResponse:
    keep = KeywordPairForm(request.POST).checked()["keep"]
    pair = keywords.open_pairs(field).filter(pk=pair_id).first()
    if not pair or keep not in (None, pair.one_id, pair.other_id):
        raise UserError(STALE)
    if keep is None:
        keywords.keep_apart(pair, request.user)
    else:
        _merge(request, pair.other if keep == pair.one_id else pair.one, keep)
    return redirect("labels" if "list" in request.POST else "keyword-pairs", field.address)


@field_view(Role.ADMIN)
@require_POST
@locks_project
def take_in(request: Request, field: Field, label_id: int) -> HttpResponse:
    """Merges the keywords that were typed into this one."""
    label = get_object_or_404(Label.objects.listed(field), pk=label_id)
    typed = labels_by_name(field, filter(str.strip, request.POST.getlist("keywords")))
    for name in (name for name, other in typed.items() if not other.pk):
        raise UserError(gettext_noop("There is no keyword “%(name)s”."), name=name)
    for other in Label.objects.filter(pk__in={one.pk for one in typed.values()} - {label.pk}):
        _merge(request, other, label.pk)
    return redirect("label", field.address, label.pk)


def _merge(request: Request, label: Label, target_id: int) -> None:
    names = {"name": label.name, "other": merge_label(label, request.user, target_id).name}
    messages.success(request, gettext("Merged the label %(name)s into %(other)s") % names)
