"""Merging one label into another, with its tags."""

from django.contrib.auth.models import User
from django.db import transaction

from classifier.bulk import batches
from classifier.errors import UserError, gettext_noop
from classifier.models import Field, Label, Repeat, Tag
from classifier.projects.announcing import announce_merged
from classifier.projects.label_lookup import label_ids_by_document, merge_targets, todays_ids
from classifier.projects.labels import ancestors, record_label_change, reload_label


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
