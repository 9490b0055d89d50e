"""Tagging, untagging or deleting a selection of documents, as one event that can be undone."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse

from classifier.bulk import BATCH_SIZE, give_way
from classifier.documents.filters import MAX_ID, DocumentFilter, filtered_documents
from classifier.documents.paging import document_page
from classifier.documents.rows import answer_labels, says_none
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.models import Document, Event, Field, Job, Label, Origin, TagChange
from classifier.models.documents import AUTOMATIC
from classifier.projects.announcing import announce_deleted
from classifier.projects.keywords import keyword_ids
from classifier.projects.label_lookup import current_labels, label_ids_by_document
from classifier.tags.changes import set_tags

CONCURRENCY_KEY = "selections-{project}"
CHANGE = JobKind(
    "change-selection", gettext_noop("Changing documents"), concurrency_key=CONCURRENCY_KEY
)


class Action(StrEnum):
    TAG = "tag"
    ACCEPT = "accept"
    UNTAG = "untag"
    REMOVE_LABEL = "remove-label"
    DELETE = "delete"


_TEMPLATES = {
    Action.TAG: gettext_noop("Tagged a selection as “%(label)s” (documents: %(count)s)"),
    Action.ACCEPT: gettext_noop("Accepted the model’s answers (documents: %(count)s)"),
    Action.UNTAG: gettext_noop("Untagged a selection (documents: %(count)s)"),
    Action.REMOVE_LABEL: gettext_noop("Took “%(label)s” off a selection (documents: %(count)s)"),
    Action.DELETE: gettext_noop("Deleted a selection (documents: %(count)s)"),
}


@dataclass(frozen=True)
class Selection:
    """These ids or, with none, all that match and that were there when the person looked.

    `seen` is the last change of tags before they looked. Documents changed since are left alone.
    """

    filter: DocumentFilter = field(default_factory=DocumentFilter)
    ids: tuple[int, ...] = ()
    newest: int = MAX_ID - 1
    seen: int | None = None
    # The number of the version whose answers they saw.
    version: int | None = None

    def changed_unseen(self, ids: Collection[int]) -> set[int]:
        if self.seen is None:
            return set()
        changes = TagChange.objects.filter(document__among=list(ids), pk__gt=self.seen)
        if self.ids:
            # Automatic tags are no loss. They count only where they may have made a match.
            changes = changes.exclude(origin__in=AUTOMATIC, decided=False)
        return set(changes.values_list("document", flat=True))


def last_tag_change() -> int:
    """For `Selection.seen`. Read it before the tags that a page shows."""
    return TagChange.objects.order_by("-pk").values_list("pk", flat=True).first() or 0


def change_selection(
    field: Field, user: User, selection: Selection, action: Action, label_id: int | None = None
) -> Event | Job:
    """Make the change now if it fits one batch, or else start a job."""
    label = _label_for(field, action, label_id)
    if action == Action.ACCEPT:
        live = field.live.number if field.live else 0
        if selection.version not in (None, live):
            raise UserError(
                gettext_noop(
                    "Another version went live after you opened the page, so nothing was done. "
                    "Look at its answers, then try again."
                )
            )
        selection = replace(selection, version=live)
    if not selection.ids:
        first = document_page(field, selection.filter, BATCH_SIZE, before=selection.newest + 1)
        if first.older:
            arguments = asdict(selection) | {"action": action, "label": label_id}
            return start_job(CHANGE, field, user, arguments)
    with transaction.atomic():
        event = _record(field, user, action, label)
        if not _change(event, field, selection, selection.ids or first.ids, action, label):
            if event.values["unseen"]:
                raise UserError(
                    gettext_noop(
                        "Their tags were changed after you opened the page, so nothing was done. "
                        "Look at them, then try again."
                    )
                )
            raise UserError(gettext_noop("That would change none of the selected documents."))
    return event


def run_change(job: Job, progress: Progress) -> dict[str, Any]:
    """A second run goes on with the same event, and leaves what the first one changed."""
    field = job.field
    action, filter = Action(job.arguments["action"]), DocumentFilter(**job.arguments["filter"])
    label = _label_for(field, action, job.arguments["label"])
    if "event" not in job.arguments:
        with transaction.atomic():
            job.arguments["event"] = _record(job.field, job.user, action, label).pk
            job.save(update_fields=["arguments"])
    event = job.field.project.events.get(pk=job.arguments["event"])
    changed = set(event.tag_changes.values_list("document", flat=True))
    shown = {key: job.arguments.get(key) for key in ("seen", "version")}
    selection = Selection(filter, newest=job.arguments["newest"], **shown)
    event.values["unseen"] = 0
    for ids in _batches(job.field, filter, selection.newest, progress):
        _change(event, field, selection, set(ids) - changed, action, label)
        give_way()
    return {"event": event.pk, "url": url_after(job.field, filter, event)}


def url_after(field: Field, filter: DocumentFilter, event: Event) -> str:
    """The list as it was filtered, with a message that offers to undo the event."""
    query = "&".join(part for part in (filter.query_string, f"done={event.pk}") if part)
    return f"{reverse('documents', args=[field.address])}?{query}"


def _label_for(field: Field, action: Action, label_id: int | None) -> Label | None:
    if action in (Action.ACCEPT, Action.UNTAG, Action.DELETE):
        return None
    labels = Label.objects.active if action == Action.TAG else Label.objects.listed
    if label := labels(field).filter(pk=label_id or 0).first():
        return label
    raise UserError(gettext_noop("Pick a label first."))


def _record(field: Field, user: User | None, action: Action, label: Label | None) -> Event:
    kind = Event.Kind.DOCUMENTS if action == Action.DELETE else Event.Kind.TAGS
    return record(field, user, kind, _TEMPLATES[action], label=str(label or ""), count=0, unseen=0)


def _batches(
    field: Field, filter: DocumentFilter, newest: int, progress: Callable[[float], None]
) -> Iterator[list[int]]:
    """Each is found just before its turn, so a document that no longer matches is left alone."""
    total, done = filtered_documents(field, filter, high=newest).count(), 0
    before: int | None = newest + 1
    while before:
        progress(done / max(total, 1))
        page = document_page(field, filter, BATCH_SIZE, before=before)
        yield page.ids
        before, done = page.older, done + len(page.ids)


@transaction.atomic
def _change(
    event: Event,
    field: Field,
    selection: Selection,
    ids: Collection[int],
    action: Action,
    label: Label | None,
) -> int:
    documents = Document.objects.of(field).filter(pk__in=ids)
    origins = dict(documents.select_for_update().order_by("pk").values_list("pk", "origin"))
    unseen = selection.changed_unseen(origins)
    event.values["unseen"] += len(unseen)
    origins = {pk: origin for pk, origin in origins.items() if pk not in unseen}
    if action == Action.DELETE:
        changed = Document.objects.filter(pk__in=origins).update(deleted_in=event)
        announce_deleted(field.project, origins)
    elif action == Action.ACCEPT:
        answers = _answers(field, origins, selection.version)
        changed = set_tags(event, field, answers, Origin.ACCEPTED, none_of_these=True)
    else:
        changed = sum(
            set_tags(event, field, wanted, origin, decided=True)
            for origin, wanted in _wanted(field, origins, action, label).items()
        )
    event.values["count"] += changed
    event.save(update_fields=["values"])
    return changed


def _answers(field: Field, ids: Collection[int], version: int | None) -> dict[int, list[int]]:
    """Those that can be accepted: shown, no guess, and with nobody else's tags to replace."""
    documents = Document.objects.of(field).with_answers(field).with_open_answer()
    open_ones = documents.filter(
        pk__among=list(ids),
        origin__in=("", Origin.MODEL),
        prediction__version_number=version or 0,
        prediction__doubted=False,
    )
    stored = list(open_ones.values_list("pk", "prediction__label_ids", "prediction__confidence"))
    today = current_labels(field)
    answers = {
        pk: labels
        for pk, said, confidence in stored
        if (labels := answer_labels(said, today)) or says_none(field, said, confidence)
    }
    if field.takes_keywords:
        return {pk: keyword_ids(field, map(str, labels)) for pk, labels in answers.items()}
    return {pk: [label.pk for label in labels] for pk, labels in answers.items()}


def _wanted(
    field: Field, origins: dict[int, str], action: Action, label: Label | None
) -> dict[Origin, dict[int, set[int]]]:
    """The new labels of those that change, by their origin.

    A set that still holds automatic tags keeps their origin, so that it never trains.
    """
    tags = label_ids_by_document(field, origins)
    wanted: dict[Origin, dict[int, set[int]]] = defaultdict(dict)
    for pk, origin in origins.items():
        old = set(tags.get(pk, ()))
        if not label:
            new, changes = set[int](), bool(origin)
        elif action == Action.REMOVE_LABEL:
            new, changes = old - {label.pk}, label.pk in old
        else:
            new = {label.pk, *old} if field.multi_label else {label.pk}
            changes = new != old or (origin in AUTOMATIC and len(new) == 1)
        if changes:
            is_automatic = origin in AUTOMATIC and label and new - {label.pk}
            wanted[Origin(origin) if is_automatic else Origin.PICKED][pk] = new
    return wanted
