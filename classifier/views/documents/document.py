"""One document's page. The model's answer and the similar articles load after it."""

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.datasets.erasing import start_erasing
from classifier.desk.queues import open_flags
from classifier.desk.saving import clear_flag
from classifier.documents.excerpts import pieces, term_pattern
from classifier.documents.field_tags import UNTAGGED, tags_in_fields
from classifier.documents.rows import document_rows
from classifier.documents.similar import reprint_ids, similar_ids
from classifier.errors import UserError
from classifier.forms.desk import UnflagForm
from classifier.forms.documents import ListForm, TagsForm
from classifier.models import Document, Field, Label, Role
from classifier.models.documents import NOT_BY_PEOPLE, hides_answer
from classifier.predictions.analyses import prepared_text
from classifier.predictions.answers import KeywordAnswerer, answerer
from classifier.predictions.explanations import find_keywords
from classifier.projects.keywords import keyword_ids
from classifier.projects.label_tree import label_tree
from classifier.tags.bulk_changes import last_tag_change
from classifier.tags.changes import retag_document
from classifier.tags.history import read_changes
from classifier.views.middleware import translated
from classifier.views.tags import own_entry

CHANGES_SHOWN = 50
LABELS_SHOWN = 3
SIMILAR_SHOWN = 6


@field_view(Role.VIEWER, to_post=Role.EDITOR)
def document_page(request: Request, field: Field, document_id: int) -> HttpResponse:
    seen = last_tag_change()
    documents = Document.objects.in_field(field).with_tagger().select_related("dataset")
    document = get_object_or_404(documents, pk=document_id)
    if not Document.objects.of(field).filter(pk=document_id).exists():
        return render(request, "documents/gone.html", {"document": document}, status=404)
    if request.method == "POST":
        return _save_tags(request, field, document)
    asked = ListForm(request.GET).checked()
    pattern, tagged = (
        term_pattern(asked["q"]),
        set(document.tags.filter(field=field).values_list("label", flat=True)),
    )
    if field.takes_keywords:
        labels = [(label, True) for label in Label.objects.filter(pk__in=tagged)]
    else:
        labels = [(branch.label, branch.label.pk in tagged) for branch in label_tree(field)]
    others = [one for one in field.project.all_fields if one != field]
    theirs = tags_in_fields([document.pk]) if others else {}
    context = {
        "document": document,
        "last_change": seen,
        "title": pieces(document.title, pattern),
        "paragraphs": [
            pieces(line, pattern) for line in document.text.splitlines() if line.strip()
        ],
        "tags": [label for label, has in labels if has],
        "labels": [(label, has) for label, has in labels if has or not label.retired],
        "other_fields": [(one, theirs.get((document.pk, one.pk), UNTAGGED)) for one in others],
        "columns": list(document.extra.items()),
        "blind": hides_answer(document.origin, document.sample_key),
        "flag": open_flags().filter(document=document).first(),
        "changes": read_changes(field.project, document.tag_changes.all(), CHANGES_SHOWN),
        "done": own_entry(request, asked["done"]),
    }
    return render(request, "documents/document.html", context)


@field_view(Role.EDITOR)
@require_POST
def unflag(request: Request, field: Field, document_id: int) -> HttpResponse:
    document = get_object_or_404(Document.objects.of(field), pk=document_id)
    clear_flag(
        field.project, request.user, document.pk, UnflagForm(request.POST).checked()["raised_at"]
    )
    return redirect(document)


@field_view(Role.VIEWER)
def answer(request: Request, field: Field, document_id: int) -> HttpResponse:
    documents = Document.objects.of(field).with_open_answer()
    document = get_object_or_404(documents, pk=document_id)
    try:
        live = answerer(field)
    except UserError as error:
        return render(request, "documents/answer.html", {"problem": translated(error)})
    if isinstance(live, KeywordAnswerer):
        found = find_keywords(live, document.title, document.text)
        shown = {"found": found, "learnt": document.origin not in NOT_BY_PEOPLE}
        return render(request, "documents/keywords.html", shown)
    answers = live.answer([prepared_text(live.model, document)])
    chosen = live.chosen_labels(answers)[0]
    shares = zip(live.labels, answers.probabilities[0].tolist(), strict=True)
    likeliest = sorted(shares, key=lambda pair: -pair[1])[: max(LABELS_SHOWN, len(chosen))]
    learnt = document.origin not in NOT_BY_PEOPLE
    context = {
        "version": live.version,
        "likeliest": likeliest,
        "chosen": chosen,
        "doubt": answers.doubts[0],
        "learnt": learnt,
        "unseen": document_rows(field, [document.pk]) if learnt else [],
    }
    return render(request, "documents/answer.html", context)


@field_view(Role.VIEWER)
def similar(request: Request, field: Field, document_id: int) -> HttpResponse:
    document = get_object_or_404(Document.objects.of(field), pk=document_id)
    # The answer for a reprint is as good as the answer for the document itself.
    answers = not hides_answer(document.origin, document.sample_key)
    reprints = reprint_ids(document, SIMILAR_SHOWN)
    others = [pk for pk in similar_ids(document, 2 * SIMILAR_SHOWN) if pk not in reprints]
    context = {
        "reprints": document_rows(field, reprints, answers=answers),
        "others": document_rows(field, others[:SIMILAR_SHOWN], answers=answers),
    }
    return render(request, "documents/similar.html", context)


@field_view(Role.ADMIN)
@require_POST
def erase(request: Request, field: Field, document_id: int) -> HttpResponse:
    document = get_object_or_404(field.project.documents, pk=document_id)
    return redirect(start_erasing(document, request.user))


@transaction.atomic
def _save_tags(request: Request, field: Field, document: Document) -> HttpResponse:
    asked = TagsForm(request.POST).checked()
    said_none = "none_of_these" in request.POST
    label_ids = asked["label"]
    if asked["untag"] or said_none:
        label_ids = ()
    elif field.takes_keywords:
        label_ids = keyword_ids(field, request.POST.getlist("keywords"))
    # With nothing ticked, "Save" leaves an earlier "none of these" as it is.
    still_none = (
        not asked["untag"]
        and bool(document.origin)
        and not document.tags.filter(field=field).exists()
    )
    event = retag_document(
        field,
        document.pk,
        label_ids,
        request.user,
        asked["revision"],
        none_of_these=said_none or still_none,
    )
    return redirect(f"{reverse('document', args=[field.address, document.pk])}?done={event.pk}")
