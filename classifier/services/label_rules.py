"""What a label's name, description and parent may be."""

from classifier.errors import UserError, gettext_noop
from classifier.files import limits
from classifier.files.text import label_key
from classifier.models import Label, Project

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


def check_label_count(project: Project) -> None:
    if Label.objects.active(project).count() > limits.MAX_LABELS:
        raise UserError(
            gettext_noop("A project can use up to %(limit)s labels. Merge or retire some first."),
            limit=limits.MAX_LABELS,
        )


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
    parent = Label.objects.listed(label.project).filter(pk=parent_id).first()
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
