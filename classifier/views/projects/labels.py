from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.desk.proposals import proposed_labels
from classifier.documents.rows import document_rows
from classifier.errors import UserError
from classifier.forms.datasets import uploaded_sources
from classifier.forms.projects import LabelForm, MergeForm, TopicsForm
from classifier.forms.stale import locks_project
from classifier.forms.topic_words import TopicWordsForm
from classifier.ml.text.lexicon import find_topics
from classifier.models import Field, Label, Role
from classifier.projects import labels, topic_words
from classifier.projects.label_tree import counted_label_tree, label_family, label_tree
from classifier.tags import merging
from classifier.views.middleware import translated
from classifier.views.projects.keywords import keyword_list, keyword_page

EXAMPLES_SHOWN = 5
# The others follow as these are decided.
PROPOSALS_SHOWN = 20


@field_view(Role.VIEWER, to_post=Role.ADMIN)
def label_list(request: Request, field: Field) -> HttpResponse:
    if field.takes_keywords:
        return keyword_list(request, field)
    form = LabelForm(request.POST or None, parents=label_tree(field))
    if form.is_valid():
        try:
            labels.add_label(field, request.user, **form.cleaned_data)
            return redirect(f"{request.path}#id_name")
        except UserError as error:
            form.add_error(None, translated(error))
    branches = counted_label_tree(field)
    context = {
        "branches": branches,
        "largest": max((branch.count for branch in branches), default=0),
        "is_nested": any(branch.depth for branch in branches),
        "has_iptc": any(branch.label.code.startswith("medtop:") for branch in branches),
        "form": form,
        "proposals": [
            (
                proposal,
                document_rows(field, proposal.document_ids[:EXAMPLES_SHOWN], answers=False),
            )
            for proposal in (proposed_labels(field) if request.role == Role.ADMIN else [])[
                :PROPOSALS_SHOWN
            ]
        ],
    }
    return render(request, "projects/labels/list.html", context)


@field_view(Role.EDITOR, to_post=Role.ADMIN)
@locks_project
def label_page(request: Request, field: Field, label_id: int) -> HttpResponse:
    label = get_object_or_404(Label.objects.listed(field), pk=label_id)
    if field.takes_keywords:
        return keyword_page(request, field, label)
    form = _label_form(label, request.POST or None)
    if form.is_valid():
        try:
            labels.change_label(label, request.user, **form.cleaned_data)
            return redirect("labels", field.address)
        except UserError as error:
            label.refresh_from_db()
            form.add_error(None, translated(error))
    return _label_page(request, label, form=form)


@field_view(Role.EDITOR)
@require_POST
@locks_project
def label_words(request: Request, field: Field, label_id: int) -> HttpResponse:
    label = get_object_or_404(Label.objects.listed(field), pk=label_id)
    form = TopicWordsForm(request.POST, words=topic_words.words_of(label))
    if form.is_valid():
        try:
            words = None if "reset" in request.POST else form.words()
            topic_words.set_topic_words(label, request.user, words)
            messages.success(request, gettext("Saved. The next version starts from these words."))
            return redirect("label", field.address, label.pk)
        except UserError as error:
            form.add_error(None, translated(error))
    return _label_page(request, label, words_form=form)


def _label_form(label: Label, data: QueryDict | None = None) -> LabelForm:
    family = set(label_family(label.field, label.pk))
    return LabelForm(
        data,
        parents=[one for one in label_tree(label.field) if one.label.pk not in family],
        initial={"name": label.name, "description": label.description, "parent": label.parent_id},
    )


def _label_page(
    request: Request,
    label: Label,
    form: LabelForm | None = None,
    words_form: TopicWordsForm | None = None,
) -> HttpResponse:
    field = label.field
    targets = [one for one in label_tree(field) if one.label != label and not one.label.retired]
    context = {
        "label": label,
        "form": form or _label_form(label),
        "words_form": words_form or TopicWordsForm(words=topic_words.words_of(label)),
        "is_topic": bool(find_topics(label.name)),
        "merge_form": MergeForm(targets=targets) if targets else None,
        "former_names": field.labels.filter(merged_into=label).values_list("name", flat=True),
    }
    return render(request, "projects/labels/label.html", context)


@field_view(Role.ADMIN)
@require_POST
def merge(request: Request, field: Field, label_id: int) -> HttpResponse:
    label = get_object_or_404(Label.objects.listed(field), pk=label_id)
    target_id = MergeForm(request.POST, targets=[]).checked()["target"]
    names = {"name": label.name, "other": merging.merge_label(label, request.user, target_id).name}
    messages.success(request, gettext("Merged the label %(name)s into %(other)s") % names)
    return redirect("labels", field.address)


@field_view(Role.ADMIN)
@require_POST
def retire(request: Request, field: Field, label_id: int) -> HttpResponse:
    label = get_object_or_404(Label.objects.listed(field), pk=label_id)
    labels.set_retired(label, request.user, "bring_back" not in request.POST)
    return redirect("labels", field.address)


@field_view(Role.ADMIN)
def topics(request: Request, field: Field) -> HttpResponse:
    from classifier.files.iptc import read_topics

    language = "en-GB" if request.LANGUAGE_CODE == "en" else "zh-Hans"
    form = TopicsForm(request.POST or None, request.FILES or None, initial={"language": language})
    if form.is_valid():
        asked = form.cleaned_data
        try:
            with uploaded_sources([asked["file"]]) as sources:
                found = read_topics(sources[0], asked["language"], asked["depth"])
            count = labels.add_topics(field, request.user, found)
            sentence = gettext("Added labels from IPTC Media Topics: %(count)s")
            messages.success(request, sentence % {"count": count})
            return redirect("labels", field.address)
        except UserError as error:
            form.add_error(None, translated(error))
    return render(request, "projects/labels/iptc.html", {"form": form})
