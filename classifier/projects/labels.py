"""Adding and changing labels."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.files import limits
from classifier.files.text import label_key
from classifier.jobs.follow_up import start_scoring
from classifier.models import Event, Field, Label, Prediction
from classifier.projects.announcing import announce_renamed

MAX_DESCRIPTION_LENGTH = 2000
MAX_DEPTH = 10
NAME_TAKEN = gettext_noop("“%(name)s” already means the label “%(other)s”.")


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
        raise too_deep()
    return parent


def too_deep() -> UserError:
    return UserError(gettext_noop("Labels nest up to %(limit)s levels deep."), limit=MAX_DEPTH)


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
    label = new_label(field, checked_name(name))
    label.description = checked_description(description)
    label.parent, label.on_list = checked_parent(label, parent), field.takes_keywords
    label.save()
    check_label_count(field)
    record_label_change(label, user, gettext_noop("Added the label %(name)s"))
    return label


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
def move_labels(field: Field, user: User | None, ids: Sequence[int], parent_id: int | None) -> int:
    """Count those that moved. One that is under another of them stays under that one."""
    chosen, parents = still_listed(field, ids), dict(field.labels.values_list("pk", "parent"))
    among, moved = set(ids), []
    for label in chosen:
        above = label.parent_id
        while above and above not in among:
            above = parents[above]
        if not above and label.parent_id != parent_id:
            moved.append(label)
    if not moved:
        return 0
    for label in moved:
        label.parent = checked_parent(label, parent_id)
    field.labels.filter(pk__among=[label.pk for label in moved]).update(parent=parent_id)
    if parent := moved[0].parent:
        one = gettext_noop("Put the label %(name)s under %(parent)s")
        many = gettext_noop("Put labels under %(parent)s: %(count)s")
    else:
        one = gettext_noop("Moved the label %(name)s to the top level")
        many = gettext_noop("Moved labels to the top level: %(count)s")
    record_changes(moved, user, one, many, parent=parent.name if parent else "")
    return len(moved)


@transaction.atomic
def set_retired(label: Label, user: User | None, retired: bool) -> None:
    reload_label(label)
    set_all_retired(label.field, user, [label.pk], retired)
    label.retired = retired


@transaction.atomic
def set_all_retired(field: Field, user: User | None, ids: Sequence[int], retired: bool) -> int:
    """A retired label keeps its tags, but neither people nor the model can give it."""
    changed = [label for label in still_listed(field, ids) if label.retired != retired]
    if not changed:
        return 0
    ids = [label.pk for label in changed]
    field.labels.filter(pk__among=ids).update(retired=retired)
    if retired:
        one, many = (
            gettext_noop("Retired the label %(name)s"),
            gettext_noop("Retired labels: %(count)s"),
        )
    else:
        check_label_count(field)
        one = gettext_noop("Brought back the label %(name)s")
        many = gettext_noop("Brought back labels: %(count)s")
    answer_anew(field, without=ids if retired else None)
    record_changes(changed, user, one, many)
    return len(changed)


def answer_anew(field: Field, without: Sequence[int] | None) -> None:
    """Drop the stored answers that gave these labels, or else all of them."""
    if without is None:
        field.predictions.all().delete()
    else:
        Prediction.objects.filter(top_label__among=without).delete()
    start_scoring(field)


def still_listed(field: Field, ids: Sequence[int]) -> list[Label]:
    """Call it in the transaction that changes them."""
    take_turn(field)
    return list(Label.objects.listed(field).filter(pk__among=ids))


def take_turn(field: Field) -> None:
    """Two changes at once could make a loop of parents or merges."""
    Field.objects.select_for_update(no_key=True).filter(pk=field.pk).exists()


def reload_label(label: Label) -> None:
    take_turn(label.field)
    label.refresh_from_db()
    if label.merged_into_id or label.pending_in_id:
        raise UserError(gettext_noop("That label was retired or merged. Pick another."))


def new_label(field: Field, name: str) -> Label:
    """Not saved yet. It takes over a hidden label of that name, which an import may be using."""
    key = label_key(name)
    hidden = field.labels.filter(key=key, merged_into=None).exclude(pending_in=None).first()
    if not hidden:
        _require_not_shown(field, name)
        free_key(field, name)
    return Label(pk=hidden.pk if hidden else None, field=field, name=name, key=key)


def _require_not_shown(field: Field, name: str, but_for: Label | None = None) -> None:
    """A plain other name may be taken over, but not one that pages show for another label."""
    shown = field.labels.filter(key=label_key(name)).exclude(language="").first()
    if shown and shown.merged_into != but_for:
        raise UserError(NAME_TAKEN, name=name, other=str(shown.merged_into))


def free_key(field: Field, name: str) -> None:
    holder = field.labels.filter(key=label_key(name)).first()
    if holder and not holder.merged_into_id and not holder.pending_in_id:
        raise UserError(
            gettext_noop("There is a label named “%(name)s” already."), name=holder.name
        )
    if holder:
        # No name folds to a key with a line break.
        field.labels.filter(pk=holder.pk).update(key=f"{holder.key}\n{holder.pk}", language="")


def _rename(label: Label, user: User | None, name: str) -> None:
    record_label_change(
        label, user, gettext_noop("Renamed the label %(name)s to %(other)s"), other=name
    )
    former = Label(field=label.field, name=label.name, key=label.key, merged_into=label)
    label.name, label.key = name, label_key(name)
    announce_renamed(label, former.name)
    if label.key != former.key:
        _require_not_shown(label.field, name, but_for=label)
        free_key(label.field, name)
        label.save()
        # Files that still use the former name mean this label.
        former.save()


def record_label_change(label: Label, user: User | None, template: str, **values: str) -> None:
    record(label.field, user, Event.Kind.LABELS, template, name=label.name, **values)


def record_changes(
    changed: Sequence[Label], user: User | None, one: str, many: str, **values: str
) -> None:
    if len(changed) == 1:
        record_label_change(changed[0], user, one, **values)
    else:
        record(changed[0].field, user, Event.Kind.LABELS, many, count=len(changed), **values)
