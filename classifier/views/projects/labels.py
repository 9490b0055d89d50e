from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.desk.proposals import proposed_labels
from classifier.documents.rows import document_rows
from classifier.errors import UserError, gettext_noop
from classifier.files.label_lists import ListedLabel, parse_labels, read_labels
from classifier.forms.datasets import uploaded_sources
from classifier.forms.projects import (
    LabelChangesForm,
    LabelSheetForm,
    MergeForm,
    NamedLabelForm,
    NewLabelsForm,
    TopicsForm,
)
from classifier.forms.stale import locks_project
from classifier.forms.topic_words import TopicWordsForm
from classifier.ml.text.lexicon import find_topics
from classifier.models import Field, Label, Role
from classifier.projects import label_deletion, label_lists, label_names, labels, topic_words
from classifier.projects.label_tree import (
    counted_label_tree,
    for_the_reader,
    label_family,
    label_tree,
)
from classifier.tags import merging
from classifier.tags.samples import can_start_from_names, has_tags_of_two_labels
from classifier.views.middleware import translated
from classifier.views.projects.keywords import keyword_list, keyword_page

EXAMPLES_SHOWN = 5
# Further proposals are shown as these are decided.
PROPOSALS_SHOWN = 20
# With more labels than this, the tree starts folded and has a search.
FEW_LABELS = 30
NAMES_SHOWN = 12
REASONS_SHOWN = 3


@field_view(Role.VIEWER, to_post=Role.ADMIN)
def label_list(request: Request, field: Field) -> HttpResponse:
    if field.takes_keywords:
        return keyword_list(request, field)
    branches = for_the_reader(field, counted_label_tree(field))
    form = NewLabelsForm(request.POST or None, parents=branches)
    if form.is_valid():
        try:
            _add_typed(request, field, **form.cleaned_data)
            return redirect(request.path)
        except UserError as error:
            form.add_error(None, translated(error))
    is_long = len(branches) > FEW_LABELS
    others = label_names.other_names([branch.label.pk for branch in branches])
    context = {
        "branches": branches,
        "rows": [
            (one, [name for name in (one.label.name, *others[one.label.pk]) if name != one.name])
            for one in branches
        ],
        "is_long": is_long,
        "largest": max((branch.count for branch in branches), default=0),
        "is_nested": any(branch.depth for branch in branches),
        "has_iptc": any(branch.label.code.startswith(label_lists.IPTC) for branch in branches),
        "form": form,
        "starts_from_names": not has_tags_of_two_labels(field) and can_start_from_names(field),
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


def _add_typed(
    request: Request, field: Field, name: str, description: str, parent: int | None
) -> None:
    rows = parse_labels(name) or [ListedLabel("")]
    if rows == [ListedLabel(rows[0].name)]:
        label = labels.add_label(field, request.user, rows[0].name, description, parent)
        _report(request, label_lists.Outcome([label.name]))
    elif description:
        raise UserError(gettext_noop("A description is for one label. Add a list without one."))
    else:
        _report(request, label_lists.add_labels(field, request.user, rows, parent))


def _report(request: Request, outcome: label_lists.Outcome) -> None:
    said = [
        _counted(sentence, names)
        for sentence, names in (
            (gettext("Added (%(count)s): %(names)s."), outcome.added),
            (gettext("There already (%(count)s): %(names)s."), outcome.existing),
        )
        if names
    ]
    if outcome.names_added:
        said.append(
            gettext("Added other names of labels: %(count)s") % {"count": outcome.names_added}
        )
    messages.success(request, " ".join(said))
    if outcome.merged:
        sentence = gettext(
            "Each of these was two labels for one topic. Yours stays, with its tags, and takes the "
            "place of IPTC's, which had none (%(count)s): %(names)s."
        )
        messages.success(request, _counted(sentence, list(map(" = ".join, outcome.merged))))
    if outcome.kept_apart:
        sentence = gettext(
            "These look like two labels for one topic, but IPTC's has tags, so both stay "
            "(%(count)s): %(names)s. To make them one, merge them and add the workbook again."
        )
        messages.warning(request, _counted(sentence, list(map(" / ".join, outcome.kept_apart))))
    twins = {name for pair in outcome.kept_apart for name in pair}
    if taken := [name for name in outcome.names_taken if name not in twins]:
        sentence = gettext(
            "These other names were left out, as each means another label (%(count)s): %(names)s. "
            "Merge the labels that are the same, and add the list again."
        )
        messages.warning(request, _counted(sentence, taken))


def _counted(sentence: str, names: list[str]) -> str:
    shown = " · ".join(names[:NAMES_SHOWN]) + (" …" if names[NAMES_SHOWN:] else "")
    return sentence % {"count": f"{len(names):,}", "names": shown}


@field_view(Role.ADMIN)
@require_POST
def add_sheet(request: Request, field: Field) -> HttpResponse:
    file = LabelSheetForm(request.POST, request.FILES).checked()["file"]
    with uploaded_sources([file]) as (source,):
        rows = read_labels(source)
    _report(request, label_lists.add_labels(field, request.user, rows))
    return redirect("labels", field.address)


@field_view(Role.ADMIN)
@require_POST
def change_several(request: Request, field: Field) -> HttpResponse:
    asked = LabelChangesForm(request.POST).checked()
    action, ids = asked["action"], asked["ids"]
    if action == "delete":
        _delete(request, field, ids)
        return redirect("labels", field.address)
    labels.require_labels(field)
    if action == "move":
        count = labels.move_labels(field, request.user, ids, asked["parent"])
        sentence = gettext("Moved labels, with those under them: %(count)s")
    elif action == "retire":
        count = labels.set_all_retired(field, request.user, ids, True)
        sentence = gettext("Retired labels: %(count)s")
    else:
        count = labels.set_all_retired(field, request.user, ids, False)
        sentence = gettext("Brought back labels: %(count)s")
    messages.success(request, sentence % {"count": count})
    return redirect("labels", field.address)


def _delete(request: Request, field: Field, ids: list[int]) -> None:
    gone, kept = label_deletion.delete_unused(field, request.user, ids)
    if gone or not kept:
        messages.success(request, gettext("Deleted labels: %(count)s") % {"count": len(gone)})
    if len(kept) > REASONS_SHOWN:
        sentence = gettext(
            "Kept, as they or labels under them are or were in use (%(count)s): %(names)s. "
            "Retire them or merge them instead."
        )
        messages.warning(request, _counted(sentence, [str(why.values["name"]) for why in kept]))
    else:
        for reason in kept:
            messages.warning(request, translated(reason))


@field_view(Role.EDITOR, to_post=Role.ADMIN)
@locks_project
def label_page(request: Request, field: Field, label_id: int) -> HttpResponse:
    label = get_object_or_404(Label.objects.listed(field), pk=label_id)
    if field.takes_keywords:
        return keyword_page(request, field, label)
    form = _label_form(label, request.POST or None)
    if form.is_valid():
        try:
            _save(request, label, **form.cleaned_data)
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


@transaction.atomic
def _save(request: Request, label: Label, zh: str, en: str, other_names: str, **own: Any) -> None:
    texts = {language: own.pop(f"{language}_description") for language in label_names.LANGUAGES}
    label_names.set_descriptions(label, request.user, texts)
    # Before the renaming, which adds the former name.
    label_names.set_other_names(label, request.user, [zh, en, *other_names.splitlines()])
    labels.change_label(label, request.user, **own)
    label_names.set_names_by_language(label, request.user, {"zh": zh, "en": en})


def _label_form(label: Label, data: QueryDict | None = None) -> NamedLabelForm:
    family, tree = set(label_family(label.field, label.pk)), label_tree(label.field)
    names = label_names.names_by_language([label.pk])[label.pk]
    others = [n for n in label_names.other_names([label.pk])[label.pk] if n not in names.values()]
    own = {"name": label.name, "description": label.description, "parent": label.parent_id}
    own |= {f"{language}_description": text for language, text in label.descriptions.items()}
    return NamedLabelForm(
        data,
        parents=[one for one in for_the_reader(label.field, tree) if one.label.pk not in family],
        initial={**own, **names, "other_names": "\n".join(others)},
    )


def _label_page(
    request: Request,
    label: Label,
    form: NamedLabelForm | None = None,
    words_form: TopicWordsForm | None = None,
) -> HttpResponse:
    field = label.field
    tree = for_the_reader(field, label_tree(field))
    kept = label_deletion.reasons_to_keep(field, [label.pk]).get(label.pk)
    targets = [one for one in tree if one.label != label and not one.label.retired]
    context = {
        "label": label,
        "form": form or _label_form(label),
        "words_form": words_form or TopicWordsForm(words=topic_words.words_of(label)),
        "is_topic": bool(find_topics(topic_words.lexicon_names([label])[0])),
        "merge_form": MergeForm(targets=targets) if targets else None,
        "other_names": label_names.other_names([label.pk])[label.pk],
        "reason_to_keep": kept and translated(kept),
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
            _report(request, merging.take_in_topics(field, request.user, found, asked["language"]))
            return redirect("labels", field.address)
        except UserError as error:
            form.add_error(None, translated(error))
    return render(request, "projects/labels/iptc.html", {"form": form})
