from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from classifier.access import Request, may_undo, project_view
from classifier.desk.team import agreement
from classifier.documents.filters import people_choices
from classifier.forms.documents import HistoryForm
from classifier.models import Event, Job, Project, Role, TagChange
from classifier.tags.history import HEADING_LENGTH, Entry, history_entries, read_changes
from classifier.tags.undoing import undo
from classifier.views.middleware import drops_bad_query

PAGE_SIZE = 50
KINDS = [
    ("", _("All")),
    (Event.Kind.TAGS, _("Tags")),
    (Event.Kind.DOCUMENTS, _("Documents")),
    (Event.Kind.LABELS, _("Labels")),
    (Event.Kind.DATASETS, _("Datasets")),
    (Event.Kind.VERSIONS, _("Versions")),
    (Event.Kind.SETTINGS, _("Settings")),
]


@project_view(Role.VIEWER)
@drops_bad_query
def history(request: Request, project: Project) -> HttpResponse:
    asked = HistoryForm(request.GET).checked()
    events = project.events.filter(**{key: asked[key] for key in ("kind", "user") if asked[key]})
    entries = history_entries(project, _older(request, events), PAGE_SIZE + 1)
    context = {
        "entries": [(entry, _offers_undo(request, entry)) for entry in entries[:PAGE_SIZE]],
        "older": _next_cursor([entry.event.pk for entry in entries]),
        "asked": asked,
        "kinds": KINDS,
        "people": people_choices(project),
    }
    return render(request, "tags/list.html", context)


@project_view(Role.VIEWER)
def event_page(request: Request, project: Project, event_id: int) -> HttpResponse:
    event = get_object_or_404(project.events, pk=event_id)
    (entry,) = history_entries(project, project.events.filter(pk=event_id), 1)
    changes = read_changes(project, _older(request, event.tag_changes.all()), PAGE_SIZE + 1)
    deleted = list(
        _older(request, event.deleted_documents.order_by("-pk")).values_list(
            "pk", Left("title", HEADING_LENGTH), Left("text", HEADING_LENGTH)
        )[: PAGE_SIZE + 1]
    )
    context = {
        "event": event,
        "restored": event.tag_changes.filter(state=TagChange.State.UNDONE).count(),
        "left": event.tag_changes.standing().count(),
        "offers_undo": _offers_undo(request, entry),
        "changes": changes[:PAGE_SIZE],
        "deleted": [title or text for _, title, text in deleted[:PAGE_SIZE]],
        "older": _next_cursor([change.id for change in changes] or [row[0] for row in deleted]),
    }
    return render(request, "tags/event.html", context)


@project_view(Role.VIEWER)
def differences(request: Request, project: Project) -> HttpResponse:
    differing = TagChange.objects.filter(pk__in=agreement(request.field).differing_change_ids)
    changes = read_changes(project, _older(request, differing), PAGE_SIZE + 1)
    context = {"changes": changes[:PAGE_SIZE], "older": _next_cursor([c.id for c in changes])}
    return render(request, "tags/differences.html", context)


@project_view(Role.EDITOR)
@require_POST
def undo_event(request: Request, project: Project, event_id: int) -> HttpResponse:
    event = get_object_or_404(project.events, pk=event_id)
    if not may_undo(event, request.user, request.role):
        raise PermissionDenied
    outcome = undo(event, request.user)
    if isinstance(outcome, Job):
        return redirect(outcome)
    message = ngettext(
        "Undone: %(number)s document is as it was.",
        "Undone: %(number)s documents are as they were.",
        outcome.restored,
    )
    messages.success(request, message % {"number": f"{outcome.restored:,}"})
    if outcome.left:
        message = ngettext(
            "%(number)s document was left as it is, since it has changed again.",
            "%(number)s documents were left as they are, since they have changed again.",
            outcome.left,
        )
        messages.warning(request, message % {"number": f"{outcome.left:,}"})
    back = request.headers.get("Referer", "")
    return redirect(back if url_has_allowed_host_and_scheme(back, request.get_host()) else event)


def own_entry(request: Request, event_id: int | None) -> Entry | None:
    """What the person has just done, as long as they can undo it."""
    if event_id is None:
        return None
    events = request.project.events.filter(pk=event_id, user=request.user)
    entries = history_entries(request.project, events, 1)
    return entries[0] if entries and _offers_undo(request, entries[0]) else None


def _offers_undo(request: Request, entry: Entry) -> bool:
    return entry.undoable and may_undo(entry.event, request.user, request.role)


def _older(request: Request, rows: QuerySet[Any]) -> QuerySet[Any]:
    before = HistoryForm(request.GET).checked()["before"]
    return rows if before is None else rows.filter(pk__lt=before)


def _next_cursor(ids: Sequence[int]) -> int | None:
    return ids[PAGE_SIZE - 1] if len(ids) > PAGE_SIZE else None
