from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.desk import actions, holds, queues
from classifier.desk.cards import Card, Shown, cards
from classifier.desk.proposals import proposed_labels
from classifier.desk.queues import Queue, Turn, desk_turn
from classifier.desk.saving import fill_desk
from classifier.desk.sidebar import desk_progress, label_choices, skipped_flags
from classifier.errors import UserError
from classifier.files.limits import MAX_LABEL_CHARACTERS
from classifier.forms.desk import (
    MAX_NOTE_LENGTH,
    MOST_CARDS,
    QUEUE_TITLES,
    NextForm,
    QueueForm,
    SaveForm,
)
from classifier.models import Document, Field, Role
from classifier.predictions.accuracy import blind_accuracy
from classifier.predictions.preloading import is_warm
from classifier.projects.label_tree import label_menu
from classifier.views.middleware import translated


@field_view(Role.EDITOR)
def page(request: Request, field: Field) -> HttpResponse:
    try:
        turn, problem = _turn(request, field), ""
    except UserError as error:
        if request.GET.get("queue") != queues.SEARCH:
            raise
        turn, problem = desk_turn(field, request.user, Queue(queues.SEARCH)), translated(error)
    queue, titles = turn.queue, dict(QUEUE_TITLES)
    if field.takes_keywords:
        del titles[queues.LABEL]
    if not any(one.auto_tags for one in turn.fields) and queue.name != queues.AUDIT:
        del titles[queues.AUDIT]
    if not field.live_id and queue.name != queues.MEASURE:
        del titles[queues.MEASURE]
    labels = [] if field.takes_keywords else label_menu(field)
    context = {
        "queue": queue,
        "problem": problem,
        "queue_titles": titles,
        "labels": labels,
        "can_tag": field.takes_keywords or bool(labels),
        "fields": turn.fields,
        "needs_choice": queue.name in (queues.LABEL, queues.SEARCH) and queue.key == queue.name,
        "note_length": MAX_NOTE_LENGTH,
        "name_length": MAX_LABEL_CHARACTERS,
    }
    return render(request, "desk/desk.html", context, status=400 if problem else 200)


@field_view(Role.EDITOR)
def labels(request: Request, field: Field) -> HttpResponse:
    return JsonResponse({"fields": list(map(_choices, _turn(request, field).fields))})


@field_view(Role.EDITOR)
def progress(request: Request, field: Field) -> HttpResponse:
    context = {
        "progress": desk_progress(field, request.user, _turn(request, field).fields[1:]),
        "query": request.GET.urlencode(),
        "blind": request.GET.get("queue") == queues.MEASURE and blind_accuracy(field),
    }
    return render(request, "desk/progress.html", context)


@field_view(Role.EDITOR)
@require_POST
def next_cards(request: Request, field: Field) -> HttpResponse:
    turn = _turn(request, field)
    asked = NextForm(request.POST).checked()
    held, documents = fill_desk(turn, asked["count"], asked["had"], asked["unsaved"])
    stale = [holds.load(pk, field) for pk in asked["stale"][:MOST_CARDS] if pk in held]
    answer = {
        "held": held,
        "cards": _cards(turn, documents),
        "refreshed": _cards(turn, list(filter(None, stale))),
        "version": _versions(turn),
        "elsewhere": "" if held or documents else _elsewhere(turn),
    }
    return JsonResponse(answer, json_dumps_params={"ensure_ascii": False})


@field_view(Role.EDITOR)
@require_POST
def leave(request: Request, field: Field) -> HttpResponse:
    holds.make_firm(request.user, NextForm(request.POST).checked()["had"], None)
    return JsonResponse({})


@field_view(Role.EDITOR)
@require_POST
def save(request: Request, field: Field) -> HttpResponse:
    asked = SaveForm(request.POST).checked()
    shown, user = Shown.of(asked["ticket"]), request.user
    # Someone else has signed in on this browser. The save waits for its own editor.
    if shown.user != user.pk:
        raise PermissionDenied
    # Any of the project's desks may send what another left unsent.
    lead = next((one for one, _ in shown.in_fields(field.project)), field)
    try:
        _apply(request, lead, shown, asked)
    except actions.Conflict as conflict:
        theirs = {"by": conflict.by, "labels": conflict.theirs, "revision": conflict.revision}
        return JsonResponse({"conflict": theirs}, status=409)
    return JsonResponse({})


@field_view(Role.EDITOR)
@require_POST
def bring_back_skipped(request: Request, field: Field) -> HttpResponse:
    holds.forget_skips(field.project, request.user)
    return redirect(f"{reverse('desk', args=[field.address])}?{request.GET.urlencode()}")


def _turn(request: Request, field: Field) -> Turn:
    return desk_turn(field, request.user, QueueForm(request.GET).chosen())


def _versions(turn: Turn) -> str:
    """Changes whenever a card would get other suggestions."""
    return " ".join(str(field.live_id) for field in turn.fields)


def _choices(field: Field) -> dict[str, Any]:
    return {
        "id": field.pk,
        "name": field.name,
        "several": field.multi_label,
        "completions": field.takes_keywords
        and reverse("keyword-completions", args=[field.address]),
        "labels": label_choices(field),
        "proposed": [label.name for label in proposed_labels(field)],
    }


def _apply(request: Request, field: Field, shown: Shown, asked: dict[str, Any]) -> None:
    who_and_what = field, request.user, shown, asked["key"]
    match asked["action"]:
        case "tag":
            actions.tag(
                *who_and_what,
                asked["labels"],
                reprint_ids=asked["reprints"],
                overrules=asked["overrules"] or 0,
                proposals=asked["proposals"],
            )
        case "flag":
            actions.flag(*who_and_what, asked["note"])
        case "skip":
            holds.skip(field, request.user, shown.document)
        case "undo":
            actions.undo(*who_and_what)


def _elsewhere(turn: Turn) -> str:
    """Why a queue that is not empty has nothing for this editor."""
    if names := queues.holders(turn):
        sentence = gettext(
            "The rest of this queue is with %(names)s. What they leave comes here by itself."
        )
        return sentence % {"names": ", ".join(names)}
    if turn.queue.name == queues.FLAGGED and skipped_flags(turn.field.project, turn.user):
        return gettext("You have skipped the flagged documents. You can bring them back below.")
    return ""


def _cards(turn: Turn, documents: list[Document]) -> list[dict[str, Any]]:
    # A process that is still loading the model's code may send no suggestions.
    version = _versions(turn) if is_warm(0) else None
    return [_as_json(turn.field, card) | {"version": version} for card in cards(turn, documents)]


def _as_json(field: Field, card: Card) -> dict[str, Any]:
    document = card.document
    return {
        "id": document.pk,
        "ticket": card.shown.ticket,
        "heading": (document.title or document.text)[:80],
        "html": render_to_string(
            "desk/card.html", {"project": field.project, "tag_field": field, "card": card}
        ),
        "blind": card.shown.hidden,
        "parts": [
            {
                "field": part.field.pk,
                "done": part.done,
                "tags": part.tags,
                "suggested": part.suggested,
                "suggestsNone": part.suggests_none,
                "ranked": part.ranked,
            }
            for part in card.parts
        ],
    }
