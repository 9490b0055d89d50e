"""Repeats that carry labels. The first tags stand until someone settles the conflict."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Left

from classifier.bulk import batches
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.models import (
    Dataset,
    Document,
    Event,
    Field,
    Label,
    Origin,
    Project,
    Repeat,
    TagChange,
)
from classifier.projects.label_lookup import (
    current_labels,
    label_ids_by_document,
    merge_targets,
    todays_ids,
)
from classifier.tags.changes import confirm_tags, set_tags, tag_document

# For each document, the labels of each of its repeats, oldest first.
Offers = dict[int, dict[int, list[int]]]

EXCERPT_LENGTH = 400


@transaction.atomic
def settle_conflict(field: Field, user: User, document_id: int, repeat_id: int | None) -> None:
    """Give the document a repeat's labels or, with no repeat, let its tags stand."""
    list(field.project.documents.select_for_update().filter(pk=document_id).values("pk"))
    conflicts = open_conflicts(field).filter(document=document_id)
    chosen = (conflicts if repeat_id is None else conflicts.filter(pk=repeat_id)).first()
    if not chosen:
        raise UserError(gettext_noop("Someone has settled this conflict already."))
    if repeat_id is None:
        template = gettext_noop("Kept the tags of document %(id)s in a conflict")
        event = record(field, user, Event.Kind.TAGS, template, id=document_id)
        confirm_tags(event, field, [document_id])
    else:
        label_ids = todays_ids(chosen.label_ids, merge_targets(field))
        tag_document(field, document_id, label_ids, user, Origin.PICKED)


@transaction.atomic
def keep_all_tags(field: Field, user: User) -> int:
    ids = set(open_conflicts(field).values_list("document", flat=True))
    template = gettext_noop("Kept the stored tags in every conflict: %(count)s")
    return confirm_tags(record(field, user, Event.Kind.TAGS, template, count=len(ids)), field, ids)


def offered_labels(field: Field, repeats: QuerySet[Repeat]) -> Offers:
    """The labels of those repeats that have any, and that the project could take."""
    offers: Offers = defaultdict(dict)
    targets = merge_targets(field)
    own = repeats.filter(field=field).order_by("pk")
    for pk, document, ids in own.values_list("pk", "document", "label_ids"):
        if (ids := todays_ids(ids, targets)) and (field.multi_label or len(ids) == 1):
            offers[document][pk] = ids
    return offers


def tag_from_repeats(
    event: Event, field: Field, document_ids: Collection[int], repeats: QuerySet[Repeat]
) -> None:
    """Give each document the labels of the first of these repeats that has any in use.

    Tags that a person decided on stay, and the repeat becomes a conflict.
    """
    active = set(Label.objects.active(field).values_list("pk", flat=True))
    for batch in batches(document_ids):
        offers = offered_labels(field, repeats.filter(document__among=batch))
        decisions = (
            TagChange.objects.decisions()
            .filter(field=field, document__among=batch)
            .exclude(origin="")
        )
        decided = set(decisions.values_list("document", flat=True))
        wanted: dict[int, list[int]] = {}
        for document, offered in offers.items():
            for pk, ids in offered.items():
                offered[pk] = sorted(active.intersection(ids))
                if offered[pk] and document not in decided:
                    wanted.setdefault(document, offered[pk])
        set_tags(event, field, wanted, Origin.IMPORTED)
        review_repeats(field, offers)


def review_repeats(field: Field, offers: Offers) -> None:
    """After their documents' tags have changed: which repeats give them, and which conflict."""
    tags, giving, differing = label_ids_by_document(field, offers), [], []
    for document, offered in offers.items():
        for pk, ids in offered.items():
            if ids == tags.get(document):
                giving.append(pk)
            elif ids and document in tags:
                differing.append(pk)
    Repeat.objects.filter(pk__among=giving).update(gave_tags=True, conflicts=False)
    Repeat.objects.filter(pk__among=differing).update(conflicts=True)


@dataclass
class Conflict:
    document: Document
    labels: list[Label]
    # For each other set of labels, the first repeat that has it.
    others: dict[tuple[Label, ...], Repeat] = field(default_factory=dict)


def open_conflicts(field: Field) -> QuerySet[Repeat]:
    """A person who has decided on the document's tags since the upload has settled its conflict."""
    datasets = field.project.datasets.filter(state=Dataset.State.READY)
    decisions = TagChange.objects.standing().filter(
        document=OuterRef("document"),
        field=field,
        decided=True,
        event__created_at__gte=OuterRef("dataset__created_at"),
    )
    untagged = field.taggings.filter(document=OuterRef("document"), origin="")
    raised = Repeat.objects.filter(field=field, dataset__in=datasets, conflicts=True)
    return raised.filter(~Exists(decisions), ~Exists(untagged), document__deleted_in=None)


def conflict_counts(project: Project, **among: Dataset) -> dict[Field, int]:
    """The documents in conflict, for each field that has any."""
    each = {field: open_conflicts(field).filter(**among) for field in project.all_fields}
    counts = {field: rows.values("document").distinct().count() for field, rows in each.items()}
    return {field: count for field, count in counts.items() if count}


def conflict_count(dataset: Dataset) -> int:
    return sum(conflict_counts(dataset.project, dataset=dataset).values())


def describe_conflicts(field: Field, document_ids: Collection[int]) -> list[Conflict]:
    today, tags = current_labels(field), label_ids_by_document(field, document_ids)
    documents = (
        Document.objects.in_field(field)
        .with_tagger()
        .filter(pk__in=document_ids)
        .select_related("dataset")
    )
    excerpts = documents.annotate(excerpt=Left("text", EXCERPT_LENGTH)).defer("text", "extra")
    conflicts = {
        document.pk: Conflict(document, [today[pk] for pk in tags.get(document.pk, [])])
        for document in excerpts.order_by("pk")
    }
    repeats = open_conflicts(field).filter(document__in=document_ids)
    for repeat in repeats.select_related("dataset").order_by("pk"):
        labels = tuple(dict.fromkeys(today[pk] for pk in repeat.label_ids))
        conflicts[repeat.document_id].others.setdefault(labels, repeat)
    return list(conflicts.values())
