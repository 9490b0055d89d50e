"""Adding and changing labels. A label that people have seen is never deleted."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.files.iptc import Topic
from classifier.files.text import label_key
from classifier.models import Event, Label, Prediction, Project, Tag
from classifier.services.announcing import announce_merged, announce_renamed
from classifier.services.conflicts import drop_agreeing_conflicts
from classifier.services.history import record
from classifier.services.label_rules import (
    MAX_DESCRIPTION_LENGTH,
    ancestors,
    check_label_count,
    checked_description,
    checked_name,
    checked_parent,
)
from classifier.services.scoring import start_scoring


@transaction.atomic
def add_label(
    project: Project, user: User | None, name: str, description: str = "", parent: int | None = None
) -> Label:
    _take_turn(project)
    label = _new_label(project, checked_name(name))
    label.description = checked_description(description)
    label.parent = checked_parent(label, parent)
    label.save()
    check_label_count(project)
    _record(label, user, gettext_noop("Added the label %(name)s"))
    return label


@transaction.atomic
def add_topics(project: Project, user: User | None, topics: Iterable[Topic]) -> int:
    """Add IPTC's topics, and count the new ones. A label of the same name takes the code."""
    _take_turn(project)
    listed = list(Label.objects.listed(project))
    by_code = {label.code: label for label in listed if label.code}
    by_key = {label.key: label for label in listed}
    added = 0
    for topic in topics:
        if topic.code in by_code:
            continue
        label = by_key.get(label_key(topic.name))
        if not label:
            label = _new_label(project, checked_name(topic.name))
            label.parent = by_code.get(topic.parent)
            added += 1
        label.code = label.code or topic.code[:100]
        label.description = label.description or topic.description[:MAX_DESCRIPTION_LENGTH]
        label.save()
        by_code[topic.code] = label
    check_label_count(project)
    template = gettext_noop("Added labels from IPTC Media Topics: %(count)s")
    record(project, user, Event.Kind.LABELS, template, count=added)
    return added


@transaction.atomic
def change_label(
    label: Label, user: User | None, name: str, description: str, parent: int | None
) -> None:
    _reload(label)
    name, description = checked_name(name), checked_description(description)
    if name != label.name:
        _rename(label, user, name)
    if description != label.description:
        label.description = description
        _record(label, user, gettext_noop("Described the label %(name)s"))
    if parent != label.parent_id:
        label.parent = checked_parent(label, parent)
        if label.parent:
            template = gettext_noop("Put the label %(name)s under %(parent)s")
            _record(label, user, template, parent=label.parent.name)
        else:
            _record(label, user, gettext_noop("Moved the label %(name)s to the top level"))
    label.save()


@transaction.atomic
def set_retired(label: Label, user: User | None, retired: bool) -> None:
    """A retired label keeps its tags, but neither people nor the model can give it."""
    _reload(label)
    if label.retired == retired:
        return
    label.retired = retired
    label.save()
    answers = Prediction.objects.filter(document__project=label.project)
    (Prediction.objects.filter(top_label=label) if retired else answers).delete()
    start_scoring(label.project)
    if retired:
        _record(label, user, gettext_noop("Retired the label %(name)s"))
    else:
        _record(label, user, gettext_noop("Brought back the label %(name)s"))


@transaction.atomic
def merge_label(label: Label, user: User | None, target_id: int) -> Label:
    """Move the label's tags, children and words to the target, which answers for it from now."""
    _reload(label)
    target = Label.objects.active(label.project).exclude(pk=label.pk).filter(pk=target_id).first()
    if not target:
        raise UserError(gettext_noop("Pick another label, one that is in use, to merge into."))
    if label in ancestors(target):
        target.parent_id = label.parent_id
    target.words = "\n".join(dict.fromkeys(target.words.splitlines() + label.words.splitlines()))
    target.description = target.description or label.description
    target.code = target.code or label.code
    target.save()
    label.children.update(parent=target)
    Label.objects.filter(merged_into=label).update(merged_into=target)
    label.merged_into, label.parent = target, None
    label.save()
    move_tags(label.pk, target.pk)
    drop_agreeing_conflicts(label.project)
    announce_merged(label, target)
    _record(
        label, user, gettext_noop("Merged the label %(name)s into %(other)s"), other=target.name
    )
    return target


def move_tags(label_id: int, target_id: int) -> None:
    tags = Tag.objects.filter(label=label_id)
    tags.filter(document__in=Tag.objects.filter(label=target_id).values("document")).delete()
    tags.update(label=target_id)


def _take_turn(project: Project) -> None:
    """Two changes at once could make a loop of parents or merges."""
    Project.objects.select_for_update(no_key=True).filter(pk=project.pk).exists()


def _reload(label: Label) -> None:
    _take_turn(label.project)
    label.refresh_from_db()
    if label.merged_into_id or label.pending_in_id:
        raise UserError(gettext_noop("That label was retired or merged. Pick another."))


def _new_label(project: Project, name: str) -> Label:
    """Not saved yet. It takes over a hidden label of that name, which an import may be using."""
    key = label_key(name)
    hidden = project.labels.filter(key=key, merged_into=None).exclude(pending_in=None).first()
    if not hidden:
        _free_key(project, name)
    return Label(pk=hidden.pk if hidden else None, project=project, name=name, key=key)


def _free_key(project: Project, name: str) -> None:
    holder = project.labels.filter(key=label_key(name)).first()
    if holder and not holder.merged_into_id and not holder.pending_in_id:
        raise UserError(
            gettext_noop("There is a label named “%(name)s” already."), name=holder.name
        )
    if holder:
        # No name folds to a key with a line break.
        project.labels.filter(pk=holder.pk).update(key=f"{holder.key}\n{holder.pk}")


def _rename(label: Label, user: User | None, name: str) -> None:
    _record(label, user, gettext_noop("Renamed the label %(name)s to %(other)s"), other=name)
    former = Label(project=label.project, name=label.name, key=label.key, merged_into=label)
    label.name, label.key = name, label_key(name)
    announce_renamed(label, former.name)
    if label.key != former.key:
        _free_key(label.project, name)
        label.save()
        # Files that still use the former name mean this label.
        former.save()


def _record(label: Label, user: User | None, template: str, **values: str) -> None:
    record(label.project, user, Event.Kind.LABELS, template, name=label.name, **values)
