"""Deleting labels that were never used.

The row stays, out of every list and with its names set free: a version knows all the labels that
there were when it was trained, and holds their ids. It is retired, so no version answers with it.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import CharField, Exists, F, OuterRef, Q, Value
from django.db.models.functions import Cast, Coalesce, Concat

from classifier.errors import UserError, gettext_noop
from classifier.models import (
    Dataset,
    Feed,
    Field,
    KeywordPair,
    Label,
    Repeat,
    Tag,
    TagChange,
    Topic,
)
from classifier.projects import labels

_TAGGED = gettext_noop(
    "“%(name)s” is on documents, which would lose their tags. Retire it or merge it instead."
)
_IN_HISTORY = gettext_noop(
    "“%(name)s” was on documents, and an undo could bring it back. Retire it or merge it instead."
)
_WIRED = gettext_noop(
    "“%(name)s” is used by a feed, a rule or a WordPress site. Take it out there, or retire it."
)
_PARENT = gettext_noop("“%(name)s” has labels under it. Move or delete those first.")
# No name folds to a key with a line break.
_FREED_KEY = Concat(Value("\n"), Cast("pk", CharField()), output_field=CharField())


def reasons_to_keep(field: Field, ids: Sequence[int]) -> dict[int, UserError]:
    """Why each of these cannot be deleted, if they were all deleted together."""
    # Only labels in a tree can keep others, and a field may have 200,000 that are in none.
    in_tree = Label.objects.listed(field).exclude(parent=None).values("parent")
    concerned = Q(pk__among=ids) | Q(parent__isnull=False) | Q(pk__in=in_tree)
    listed = Label.objects.listed(field).filter(concerned).in_bulk()
    asked, reasons = set(ids) & listed.keys(), dict[int, str]()
    names = field.labels.filter(Q(pk__among=asked) | Q(merged_into__among=asked))
    targets = dict(names.values_list("pk", Coalesce("merged_into", "pk")))
    for reason, used in _uses(field, targets):
        for pk in asked & {targets.get(pk) for pk in used}:
            reasons.setdefault(pk, reason)
        if len(reasons) == len(asked):
            break
    for label in [one for pk, one in listed.items() if pk in reasons or pk not in asked]:
        while label.parent_id in listed:
            label = listed[label.parent_id]
            reasons.setdefault(label.pk, _PARENT)
    return {pk: UserError(reasons[pk], name=listed[pk].name) for pk in ids if pk in reasons}


def _uses(field: Field, ids: Collection[int]) -> Iterator[tuple[str, list[int]]]:
    """Those of the ids that are used, and perhaps others. The quickest to look up first."""
    asked = field.labels.filter(pk__among=list(ids))
    for relation in Label._meta.related_objects:
        model = relation.field.model
        if model not in (Label, Topic):
            rows = model._default_manager.filter(**{relation.field.name: OuterRef("pk")})
            used = list(asked.filter(Exists(rows)).values_list("pk", flat=True))
            yield (_TAGGED if relation.name == "tags" else _WIRED), used
    feeds = Feed.objects.filter(dataset__project=field.project).exclude(state=Feed.State.REMOVED)
    yield _WIRED, [pk for feed in feeds for pk in feed.categories.values()]
    for ids in _in_history(field, Q()):
        yield _IN_HISTORY, ids


def _in_history(field: Field, which: Q) -> Iterator[list[int]]:
    changes = TagChange.objects.filter(which, field=field)
    for lists in (
        changes.values_list("label_ids", flat=True),
        changes.values_list("old_label_ids", flat=True),
        Repeat.objects.filter(which, field=field).values_list("label_ids", flat=True),
    ):
        yield [pk for ids in lists.order_by().distinct() for pk in ids]


@transaction.atomic
def delete_unused(
    field: Field, user: User | None, ids: Sequence[int]
) -> tuple[list[Label], list[UserError]]:
    """Those that were deleted, and why each of the others stays."""
    chosen = labels.still_listed(field, ids)
    if field.project.datasets.filter(state=Dataset.State.IMPORTING).exists():
        raise UserError(gettext_noop("An import may be using these labels. Wait until it ends."))
    kept = reasons_to_keep(field, [label.pk for label in chosen])
    if gone := [label for label in chosen if label.pk not in kept]:
        ids = [label.pk for label in gone]
        names = field.labels.filter(Q(pk__among=ids) | Q(merged_into__among=ids))
        names.update(key=_FREED_KEY, code="", language="")
        field.labels.filter(pk__among=ids).update(merged_into=F("pk"), retired=True, parent=None)
        Topic.objects.filter(label__in=names).update(label=None)
        labels.answer_anew(field, without=ids)
        one, many = (
            gettext_noop("Deleted the label %(name)s"),
            gettext_noop("Deleted labels: %(count)s"),
        )
        labels.record_changes(gone, user, one, many)
    return gone, list(kept.values())


def used_labels(field: Field, document_ids: Collection[int]) -> set[int]:
    """All that these documents have, had, or were offered."""
    tags = Tag.objects.filter(field=field, document__among=document_ids)
    past = _in_history(field, Q(document__among=document_ids))
    return {*tags.values_list("label", flat=True), *chain.from_iterable(past)}


def erase_keywords(field: Field, ids: Collection[int]) -> None:
    """Delete these and blank their names, unless something uses them or an admin set them up."""
    other_names = Label.objects.filter(merged_into=OuterRef("pk"))
    plain = field.labels.filter(pk__among=ids, merged_into=None, on_list=False, retired=False)
    plain = plain.exclude(kind_is_guess=False).exclude(Exists(other_names))
    gone = set(plain.values_list("pk", flat=True))
    for _, used in _uses(field, gone) if gone else ():
        gone.difference_update(used)
    KeywordPair.objects.filter(Q(one__among=gone) | Q(other__among=gone)).delete()
    blank = {"name": "…", "key": _FREED_KEY, "keyword_kind": "", "uses": 0}
    field.labels.filter(pk__among=gone).update(merged_into=F("pk"), retired=True, **blank)
