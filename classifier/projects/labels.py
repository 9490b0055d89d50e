"""Adding and changing labels. A label that people have seen is never deleted."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.files import limits
from classifier.files.iptc import Topic
from classifier.files.text import label_key
from classifier.jobs.follow_up import start_scoring
from classifier.models import Event, Field, Label, Prediction
from classifier.projects.announcing import announce_renamed

MAX_DESCRIPTION_LENGTH = 2000
MAX_DEPTH = 10


def checked_name(name: str) -> str:
    name = name.replace("\0", "").strip()
    if not label_key(name) or len(name) > limits.MAX_LABEL_CHARACTERS:
        raise UserError(
            gettext_noop("A label's name needs 1 to %(limit)s characters."),
            limit=limits.MAX_LABEL_CHARACTERS,
        )
    return name


def check_label_count(field: Field) -> None:
    limit = limits.MAX_KEYWORDS if field.takes_keywords else limits.MAX_LABELS
    if Label.objects.active(field).count() > limit:
        raise UserError(
            gettext_noop("A project can use up to %(limit)s labels. Merge or retire some first."),
            limit=limit,
        )


def require_labels(field: Field) -> None:
    if field.takes_keywords:
        template = gettext_noop("The field “%(name)s” takes keywords, and this is only for labels.")
        raise UserError(template, name=field.name)


def checked_description(description: str) -> str:
    if len(description) > MAX_DESCRIPTION_LENGTH:
        raise UserError(
            gettext_noop("A description can have up to %(limit)s characters."),
            limit=MAX_DESCRIPTION_LENGTH,
        )
    return description.replace("\0", "").replace("\r\n", "\n").strip()


def checked_parent(label: Label, parent_id: int | None) -> Label | None:
    if parent_id is None:
        return None
    parent = Label.objects.listed(label.field).filter(pk=parent_id).first()
    if not parent:
        raise UserError(gettext_noop("That label was retired or merged. Pick another."))
    above = [parent, *ancestors(parent)]
    if label in above:
        raise UserError(gettext_noop("A label cannot go under itself, or under one of its own."))
    if len(above) + _height(label) > MAX_DEPTH:
        raise UserError(gettext_noop("Labels nest up to %(limit)s levels deep."), limit=MAX_DEPTH)
    return parent


def ancestors(label: Label) -> list[Label]:
    return [label.parent, *ancestors(label.parent)] if label.parent else []


def _height(label: Label) -> int:
    height, level = 1, [label.pk]
    while level := list(Label.objects.filter(parent__in=level).values_list("pk", flat=True)):
        height += 1
    return height


@transaction.atomic
def add_label(
    field: Field, user: User | None, name: str, description: str = "", parent: int | None = None
) -> Label:
    take_turn(field)
    label = _new_label(field, checked_name(name))
    label.description = checked_description(description)
    label.parent, label.on_list = checked_parent(label, parent), field.takes_keywords
    label.save()
    check_label_count(field)
    record_label_change(label, user, gettext_noop("Added the label %(name)s"))
    return label


@transaction.atomic
def add_topics(field: Field, user: User | None, topics: Iterable[Topic]) -> int:
    """Add IPTC's topics, and count the new ones. A label of the same name takes the code."""
    take_turn(field)
    listed = list(Label.objects.listed(field))
    by_code = {label.code: label for label in listed if label.code}
    by_key = {label.key: label for label in listed}
    added = 0
    for topic in topics:
        if topic.code in by_code:
            continue
        label = by_key.get(label_key(topic.name))
        if not label:
            label = _new_label(field, checked_name(topic.name))
            label.parent = by_code.get(topic.parent)
            added += 1
        label.code = label.code or topic.code[:100]
        label.description = label.description or topic.description[:MAX_DESCRIPTION_LENGTH]
        label.save()
        by_code[topic.code] = label
    check_label_count(field)
    template = gettext_noop("Added labels from IPTC Media Topics: %(count)s")
    record(field, user, Event.Kind.LABELS, template, count=added)
    return added


@transaction.atomic
def change_label(
    label: Label, user: User | None, name: str, description: str, parent: int | None
) -> None:
    reload_label(label)
    name, description = checked_name(name), checked_description(description)
    if name != label.name:
        _rename(label, user, name)
    if description != label.description:
        label.description = description
        record_label_change(label, user, gettext_noop("Described the label %(name)s"))
    if parent != label.parent_id:
        label.parent = checked_parent(label, parent)
        if label.parent:
            template = gettext_noop("Put the label %(name)s under %(parent)s")
            record_label_change(label, user, template, parent=label.parent.name)
        else:
            record_label_change(
                label, user, gettext_noop("Moved the label %(name)s to the top level")
            )
    label.save()


@transaction.atomic
def set_retired(label: Label, user: User | None, retired: bool) -> None:
    """A retired label keeps its tags, but neither people nor the model can give it."""
    reload_label(label)
    if label.retired == retired:
        return
    label.retired = retired
    label.save()
    answers = label.field.predictions.all()
    (Prediction.objects.filter(top_label=label) if retired else answers).delete()
    start_scoring(label.field)
    if retired:
        record_label_change(label, user, gettext_noop("Retired the label %(name)s"))
    else:
        record_label_change(label, user, gettext_noop("Brought back the label %(name)s"))


def take_turn(field: Field) -> None:
    """Two changes at once could make a loop of parents or merges."""
    Field.objects.select_for_update(no_key=True).filter(pk=field.pk).exists()


def reload_label(label: Label) -> None:
    take_turn(label.field)
    label.refresh_from_db()
    if label.merged_into_id or label.pending_in_id:
        raise UserError(gettext_noop("That label was retired or merged. Pick another."))


def _new_label(field: Field, name: str) -> Label:
    """Not saved yet. It takes over a hidden label of that name, which an import may be using."""
    key = label_key(name)
    hidden = field.labels.filter(key=key, merged_into=None).exclude(pending_in=None).first()
    if not hidden:
        free_key(field, name)
    return Label(pk=hidden.pk if hidden else None, field=field, name=name, key=key)


def free_key(field: Field, name: str) -> None:
    holder = field.labels.filter(key=label_key(name)).first()
    if holder and not holder.merged_into_id and not holder.pending_in_id:
        raise UserError(
            gettext_noop("There is a label named “%(name)s” already."), name=holder.name
        )
    if holder:
        # No name folds to a key with a line break.
        field.labels.filter(pk=holder.pk).update(key=f"{holder.key}\n{holder.pk}")


def _rename(label: Label, user: User | None, name: str) -> None:
    record_label_change(
        label, user, gettext_noop("Renamed the label %(name)s to %(other)s"), other=name
    )
    former = Label(field=label.field, name=label.name, key=label.key, merged_into=label)
    label.name, label.key = name, label_key(name)
    announce_renamed(label, former.name)
    if label.key != former.key:
        free_key(label.field, name)
        label.save()
        # Files that still use the former name mean this label.
        former.save()


def record_label_change(label: Label, user: User | None, template: str, **values: str) -> None:
    record(label.field, user, Event.Kind.LABELS, template, name=label.name, **values)
