"""Repeats that carry labels. The first tags stand until someone settles the conflict."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from classifier.errors import UserError, gettext_noop
from classifier.models import Document, Event, Label, Origin, Project, Repeat
from classifier.queries.conflicts import open_conflicts, todays_ids
from classifier.queries.labels import label_ids_by_document, merge_targets
from classifier.services.bulk import batches
from classifier.services.history import record
from classifier.services.tagging import set_tags, tag_document


@transaction.atomic
def settle_conflict(project: Project, user: User, document_id: int, repeat_id: int | None) -> None:
    """Give the document a repeat's labels or, with no repeat, let its tags stand."""
    conflicts = open_conflicts(project).filter(document=document_id)
    chosen = (conflicts if repeat_id is None else conflicts.filter(pk=repeat_id)).first()
    if not chosen:
        raise UserError(gettext_noop("Someone has settled this conflict already."))
    conflicts.update(conflicts=False)
    if repeat_id is None:
        template = gettext_noop("Kept the tags of document %(id)s in a conflict")
        record(project, user, Event.Kind.DATASETS, template, id=document_id)
    else:
        label_ids = todays_ids(chosen.label_ids, merge_targets(project))
        tag_document(project, document_id, label_ids, user, Origin.PICKED)


@transaction.atomic
def keep_all_tags(project: Project, user: User) -> int:
    count = open_conflicts(project).values("document").distinct().count()
    open_conflicts(project).update(conflicts=False)
    template = gettext_noop("Kept the stored tags in every conflict: %(count)s")
    record(project, user, Event.Kind.DATASETS, template, count=count)
    return count


def drop_agreeing_conflicts(project: Project) -> None:
    """After a merge, both sides of a conflict may be the same label."""
    targets = merge_targets(project)
    conflicts = list(open_conflicts(project).values_list("pk", "document", "label_ids"))
    for batch in batches(conflicts):
        tags = label_ids_by_document([document for _, document, _ in batch])
        same = [pk for pk, document, ids in batch if todays_ids(ids, targets) == tags.get(document)]
        Repeat.objects.filter(pk__in=same).update(conflicts=False)


def tag_from_repeats(
    event: Event, document_ids: Collection[int], repeats: QuerySet[Repeat]
) -> None:
    """Give each document the labels of the first of these repeats that has any, or else none."""
    project, targets = event.project, merge_targets(event.project)
    active = set(Label.objects.active(project).values_list("pk", flat=True))
    for batch in batches(document_ids):
        wanted: dict[int, list[int]] = {pk: [] for pk in batch}
        of_batch, giving, differing = repeats.filter(document__among=batch), [], []
        for pk, document, ids in of_batch.order_by("pk").values_list("pk", "document", "label_ids"):
            ids = [label_id for label_id in todays_ids(ids, targets) if label_id in active]
            if ids and not wanted[document] and (project.multi_label or len(ids) == 1):
                wanted[document] = ids
                giving.append(pk)
            elif ids and ids != wanted[document]:
                differing.append(pk)
        imported = Document.objects.filter(pk__among=batch, origin=Origin.IMPORTED)
        now = label_ids_by_document(list(imported.values_list("pk", flat=True)))
        changes = {pk: ids for pk, ids in wanted.items() if ids != now.get(pk)}
        set_tags(event, changes, Origin.IMPORTED)
        of_batch.update(gave_tags=False, conflicts=False)
        Repeat.objects.filter(pk__among=giving).update(gave_tags=True)
        Repeat.objects.filter(pk__among=differing).update(conflicts=True)
