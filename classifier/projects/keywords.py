"""The labels of a keywords field. There may be 200,000, so nothing here reads them all."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce, Greatest, Least

from classifier.bulk import batches, insert_rows
from classifier.errors import UserError, gettext_noop
from classifier.files.text import label_key
from classifier.models import Document, Field, KeywordPair, Label, Tag
from classifier.projects import labels
from classifier.projects.label_lookup import labels_by_name
from classifier.projects.label_names import require_unused, set_other_names

COMPLETIONS = 8


class Named(NamedTuple):
    """A keyword, for work on so many that a `Label` for each would take most of the time."""

    pk: int | None  # none if it is no label yet
    name: str


def keywords_named(field: Field, names: Iterable[str]) -> dict[str, Named]:
    """Each name's keyword as it stands today. A retired one is left out."""
    keys = {name: label_key(name) for name in dict.fromkeys(names)}
    today = [Coalesce(f"merged_into__{column}", column) for column in ("id", "name")]
    by_key: dict[str, Named | None] = {}
    for batch in batches(sorted(set(keys.values()))):
        rows = Label.objects.filter(field=field, key__among=batch, pending_in=None).order_by()
        for key, pk, name, retired in rows.values_list(
            "key", *today, Coalesce("merged_into__retired", "retired")
        ):
            by_key[key] = None if retired else Named(pk, name)
    found = ((name, by_key.setdefault(key, Named(None, name))) for name, key in keys.items())
    return {name: keyword for name, keyword in found if keyword}


def guess_missing_kinds(lists: Sequence[Sequence[Label]], texts: Sequence[str]) -> None:
    """For keywords with no kind yet, each from the first text that has it. Nothing is saved."""
    unseen: dict[str, tuple[Label, str]] = {}
    for each, text in zip(lists, texts, strict=True):
        for label in each:
            if label.kind_is_guess is not False and not label.keyword_kind:
                unseen.setdefault(label.name, (label, text))
    if unseen:
        from classifier.ml.keywords.kinds import guess_kinds

        kinds = guess_kinds(list(unseen), [text for _, text in unseen.values()])
        for (label, _), kind in zip(unseen.values(), kinds, strict=True):
            label.keyword_kind, label.kind_is_guess = kind, True


@transaction.atomic(savepoint=False)
def keyword_ids(field: Field, names: Iterable[str]) -> list[int]:
    """Each distinct keyword's id, in the order given. Those that the field lacks are added."""
    names = [labels.checked_name(name) for name in names if name.strip()]
    return list(dict.fromkeys(label.pk for label in find_or_add(field, names).values()))


def find_or_add(field: Field, names: Sequence[str]) -> dict[str, Label]:
    """By name. Call it in a transaction."""
    found = labels_by_name(field, names)
    if all(label.pk for label in found.values()):
        return found
    labels.take_turn(field)
    for keys in batches(label.key for label in found.values() if not label.pk):
        # An import that is under way, or was undone, may hold the name.
        hidden = field.labels.filter(key__in=keys).exclude(pending_in=None)
        hidden.update(pending_in=None, retired=False)
    found = labels_by_name(field, names)
    new = list({label.key: label for label in found.values() if not label.pk}.values())
    rows = [(label.name, label.key) for label in new]
    ids = insert_rows(Label, ("name", "key"), rows, field_id=field.pk)
    for label, pk in zip(new, ids, strict=True):
        label.pk = pk
    labels.check_label_count(field)
    return found


def save_new(field: Field, keywords: Sequence[Label]) -> None:
    """Give an id to those that are no label yet, unless the field has no room for them all."""
    if new := [label for label in keywords if not label.pk]:
        with suppress(UserError), transaction.atomic():
            saved = find_or_add(field, [label.name for label in new])
            for label in new:
                label.pk = saved[label.name].pk


class Completion(NamedTuple):
    keyword: Label
    matched: str  # the name that has what was typed


def complete(field: Field, typed: str) -> list[Completion]:
    """The very name first, then those that begin so, then those that hold it: by their use."""
    key = label_key(typed.replace("\0", ""))
    if not key:
        return []
    usable = _names(field).filter(retired=False).exclude(merged_into__retired=True)
    ranked = usable.select_related("merged_into").order_by(
        Coalesce("merged_into__uses", "uses").desc(), "key"
    )
    # The range lets the index answer, where LIKE would read every key.
    begins = Q(key__gte=key, key__lt=f"{key}\U0010ffff", key__startswith=key)
    found: dict[int, Completion] = {}
    for matching in (Q(key=key), begins, Q(key__contains=key)):
        for name in ranked.filter(matching)[: 2 * COMPLETIONS]:
            keyword = name.merged_into or name
            found.setdefault(keyword.pk, Completion(keyword, name.name))
        if len(found) >= COMPLETIONS:
            break
    return list(found.values())[:COMPLETIONS]


def search(field: Field, typed: str = "", kind: str = "") -> QuerySet[Label]:
    """The most used first, retired ones too."""
    found = Label.objects.listed(field).order_by("-uses", "pk")
    if key := label_key(typed.replace("\0", "")):
        meant = _names(field).filter(key__contains=key).values(meant=Coalesce("merged_into", "pk"))
        found = found.filter(pk__in=meant)
    return found.filter(keyword_kind=kind) if kind else found


def document_counts(field: Field, ids: Sequence[int]) -> dict[int, int]:
    visible = Document.objects.visible(field.project).filter(pk=OuterRef("document"))
    tags = Tag.objects.filter(Exists(visible), label__among=ids).values_list("label")
    return dict(tags.annotate(Count("document")))


def _names(field: Field) -> QuerySet[Label]:
    return Label.objects.filter(field=field, pending_in=None).exclude(key__contains="\n")


@transaction.atomic
def add_keyword(
    field: Field, user: User | None, name: str, kind: str = "", others: Iterable[str] = ()
) -> Label:
    require_unused(field, [name])
    label = labels.add_label(field, user, name)
    set_other_names(label, user, others)
    label.keyword_kind, label.kind_is_guess = kind, False if kind else None
    label.save()
    return label


@transaction.atomic
def set_kind(label: Label, user: User | None, kind: str) -> None:
    """A kind that a person gave is never guessed again."""
    labels.reload_label(label)
    if kind != label.keyword_kind:
        labels.record_label_change(label, user, gettext_noop("Changed the kind of %(name)s"))
    label.keyword_kind, label.kind_is_guess = kind, False
    label.save(update_fields=["keyword_kind", "kind_is_guess"])


def open_pairs(field: Field) -> QuerySet[KeywordPair]:
    """The near-duplicates that nobody has settled. Those that split the most tags come first."""
    both = {
        f"{side}__{column}": value
        for side in ("one", "other")
        for column, value in (("merged_into", None), ("pending_in", None), ("retired", False))
    }
    pairs = field.keyword_pairs.filter(differ=False, **both)
    uses = "one__uses", "other__uses"
    order = Least(*uses).desc(), Greatest(*uses).desc(), "pk"
    return pairs.select_related("one", "other").order_by(*order)


@transaction.atomic
def keep_apart(pair: KeywordPair, user: User) -> None:
    if KeywordPair.objects.filter(pk=pair.pk, differ=False).update(differ=True):
        template = gettext_noop("Said that %(name)s and %(other)s are different keywords")
        labels.record_label_change(pair.one, user, template, other=pair.other.name)
