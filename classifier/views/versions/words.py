from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.documents.rows import document_rows
from classifier.downloads import download_table
from classifier.errors import UserError, gettext_noop
from classifier.files.lists import read_word_list
from classifier.files.writers.tables import write_table
from classifier.forms.datasets import uploaded_sources
from classifier.forms.stale import locks_project
from classifier.forms.versions import WordForm, WordListForm
from classifier.models import Field, Job, Role, WordCounts
from classifier.predictions.answers import get_version
from classifier.predictions.loaded_models import load_keyword_model, load_model
from classifier.predictions.working import word_table
from classifier.versions.words.counting import COUNTING
from classifier.versions.words.lists import (
    LISTS,
    MAX_ENTRY_LENGTH,
    give_word,
    mute_bylines,
    mute_word,
    set_word_list,
    unmuted_bylines,
)
from classifier.versions.words.telling import has_word, telling_words, word_use
from classifier.views.middleware import drops_bad_query, translated


@field_view(Role.VIEWER)
def words_page(request: Request, field: Field) -> HttpResponse:
    if field.takes_keywords:
        return redirect("word-lists", field.address)
    context = _state_of_counts(field)
    context["labels"] = telling_words(field, context["counts"])
    context["muted"] = field.muted_words.splitlines()
    return render(
        request,
        "versions/words/telling.html" if request.htmx else "versions/words/words.html",
        context,
    )


@field_view(Role.VIEWER)
@drops_bad_query
def word_page(request: Request, field: Field) -> HttpResponse:
    if not request.GET.get("word", "").strip():
        return redirect("words", field.address)
    word, label_id = _word_and_label(request.GET)
    use = word_use(field, word, label_id)
    page = Paginator(use.document_ids, 20).get_page(request.GET.get("page"))
    context = _state_of_counts(field) | {
        "word": word,
        "use": use,
        "listed": next((row.label for row in use.labels if row.label.pk == label_id), None),
        "page": page,
        "rows": document_rows(field, list(page), word),
        "is_muted": has_word(field.muted_words, word),
    }
    return render(request, "versions/words/word.html", context)


@field_view(Role.EDITOR)
@require_POST
def steer(request: Request, field: Field) -> HttpResponse:
    """Mute a word or give it to a label, or take that back."""
    word, label_id = _word_and_label(request.POST)
    wanted = "undo" not in request.POST
    if label_id:
        give_word(field, request.user, word, label_id, wanted)
    else:
        mute_word(field, request.user, word, wanted)
    if label_id and wanted and field.recipe == "linear":
        messages.warning(
            request, _("Saved, but the project’s recipe, linear, ignores added words.")
        )
    else:
        messages.success(request, _("Saved. The change shows from the next version on."))
    return redirect(reverse("word", args=[field.address], query={"word": word}))


@field_view(Role.VIEWER, to_post=Role.EDITOR)
@locks_project
def lists_page(request: Request, field: Field) -> HttpResponse:
    forms = {
        name: WordListForm(
            initial={"name": name, "entries": getattr(field, name)}, auto_id=f"{name}_%s"
        )
        for name in LISTS
    }
    if request.method == "POST" and (name := request.POST.get("name", "")) in forms:
        forms[name] = WordListForm(
            request.POST, request.FILES, initial=forms[name].initial, auto_id=f"{name}_%s"
        )
        if forms[name].is_valid() and _save_list(request, forms[name]):
            messages.success(request, _("Saved. The change shows from the next version on."))
            return redirect("word-lists", field.address)
    lists = {name: getattr(field, name).splitlines() for name in forms}
    return render(request, "versions/words/lists.html", {"forms": forms, "lists": lists})


@field_view(Role.VIEWER)
def version_lists(request: Request, field: Field, number: int) -> HttpResponse:
    """The lists are in the model's file, so an uploaded version shows its own too."""
    version = get_version(field, number)
    file = version.file.name or ""
    model = load_keyword_model(file).lists if field.takes_keywords else load_model(file)
    lists = {name: list(getattr(model, name) or ()) for name in LISTS}
    return render(request, "versions/words/lists.html", {"version": version, "lists": lists})


@field_view(Role.VIEWER, to_post=Role.EDITOR)
def bylines(request: Request, field: Field) -> HttpResponse:
    if request.method != "POST":
        return render(request, "versions/words/bylines.html", {"bylines": unmuted_bylines(field)})
    if mute_bylines(field, request.user, request.POST.getlist("name")):
        messages.success(request, _("Saved. The change shows from the next version on."))
    return redirect("words", field.address)


@field_view(Role.VIEWER)
def download_words(request: Request, field: Field, number: int) -> FileResponse:
    header, rows = word_table(get_version(field, number))
    name = f"{field.address}-v{number}-words.csv"
    return download_table(name, lambda path: write_table(path, header, rows))


def _state_of_counts(field: Field) -> dict[str, Any]:
    counts = WordCounts.objects.filter(field=field).first()
    jobs = field.jobs.filter(kind=COUNTING.name, state__in=Job.OPEN)
    unfinished = not counts or counts.counted < counts.total
    return {"counts": counts, "counting": unfinished and jobs.exists()}


def _word_and_label(data: Any) -> tuple[str, int | None]:
    form = WordForm(data)
    if not form.is_valid():
        raise UserError(
            gettext_noop("Type a word of 1 to %(limit)s characters."),
            limit=MAX_ENTRY_LENGTH,
        )
    return form.cleaned_data["word"], form.cleaned_data["label"]


def _save_list(request: Request, form: WordListForm) -> bool:
    lines = form.cleaned_data["entries"].splitlines()
    try:
        if file := form.cleaned_data["file"]:
            with uploaded_sources([file]) as (source,):
                lines += read_word_list(source)
        set_word_list(request.field, request.user, form.cleaned_data["name"], lines)
    except UserError as error:
        form.add_error(None, translated(error))
    return not form.errors
