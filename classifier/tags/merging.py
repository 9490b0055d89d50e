"""Merging one label into another, with its tags."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from django.contrib.auth.models import User
from django.db import transaction

from classifier.bulk import batches
from classifier.errors import UserError, gettext_noop
from classifier.files.iptc import Topic
from classifier.models import Field, Label, Repeat, Tag
from classifier.projects import label_lists
from classifier.projects.announcing import announce_merged
from classifier.projects.label_lookup import label_ids_by_document, merge_targets, todays_ids
from classifier.projects.labels import ancestors, move_labels, record_label_change, reload_label


@transaction.atomic
def merge_label(label: Label, user: User | None, target_id: int) -> Label:
    """Move the label's tags, children and words to the target, which answers for it from now."""
    reload_label(label)
    target = Label.objects.active(label.field).exclude(pk=label.pk).filter(pk=target_id).first()
    if not target:
        raise UserError(gettext_noop("Pick another label, one that is in use, to merge into."))
    if label in ancestors(target):
        target.parent_id = label.parent_id
    target.words = "\n".join(dict.fromkeys(target.words.splitlines() + label.words.splitlines()))
    target.description = target.description or label.description
    # They translate one description, so they go only where that does.
    if target.description == label.description:
        target.descriptions = label.descriptions | target.descriptions
    target.code = target.code or label.code
    target.on_list, target.uses = target.on_list or label.on_list, target.uses + label.uses
    if label.kind_is_guess is False and target.kind_is_guess is not False:
        target.keyword_kind, target.kind_is_guess = label.keyword_kind, False
    target.save()
    label.children.update(parent=target)
    Label.objects.filter(merged_into=label).update(merged_into=target, language="")
    label.merged_into, label.parent = target, None
    label.save()
    move_tags(label.pk, target.pk)
    drop_agreeing_conflicts(label.field)
    announce_merged(label, target)
    record_label_change(
        label, user, gettext_noop("Merged the label %(name)s into %(other)s"), other=target.name
    )
    return target


@transaction.atomic
def take_in_topics(
    field: Field, user: User | None, topics: Sequence[Topic], language: str
) -> label_lists.Outcome:
    """A label of IPTC's gives way to its twin of the desk's own, unless tags would have to move."""
    merged, kept_apart = [], []
    for label, own in label_lists.twins(field, topics):
        if label.tags.exists():
            kept_apart.append((own.name, label.name))
            continue
        parent_id = Label.objects.get(pk=label.pk).parent_id
        own = merge_label(label, user, own.pk)
        if parent_id and not own.parent_id:
            with suppress(UserError):  # The parent may be under it.
                move_labels(field, user, [own.pk], parent_id)
        merged.append((own.name, label.name))
    outcome = label_lists.add_topics(field, user, topics, language)
    return replace(outcome, merged=merged, kept_apart=kept_apart)


def move_tags(label_id: int, target_id: int) -> None:
    tags = Tag.objects.filter(label=label_id)
    tags.filter(document__in=Tag.objects.filter(label=target_id).values("document")).delete()
    tags.update(label=target_id)


def drop_agreeing_conflicts(field: Field) -> None:
    """After a merge, both sides of a conflict may be the same label."""
    targets = merge_targets(field)
    raised = Repeat.objects.filter(field=field, conflicts=True)
    conflicts = list(raised.values_list("pk", "document", "label_ids"))
    for batch in batches(conflicts):
        tags = label_ids_by_document(field, [document for _, document, _ in batch])
        same = [pk for pk, document, ids in batch if todays_ids(ids, targets) == tags.get(document)]
        Repeat.objects.filter(pk__in=same).update(conflicts=False)
