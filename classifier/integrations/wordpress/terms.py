"""Categories and tags as labels. A term keeps its label by id, so renames and moves follow."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from django.db import transaction
from django.db.models.functions import Coalesce

from classifier.bulk import batches
from classifier.errors import UserError
from classifier.files import limits
from classifier.files.text import html_to_text, label_key, unescape
from classifier.files.wordpress import is_uncategorized
from classifier.integrations.wordpress.client import PAGE_SIZE, Client, Named
from classifier.models import Label, Taxonomy, WordPressSite, WordPressTerm
from classifier.projects.keywords import find_or_add
from classifier.projects.labels import MAX_DESCRIPTION_LENGTH, add_label, change_label, set_retired


class Meaning(NamedTuple):
    """What a term stands for in the project."""

    # The id and name of its label, if it has one that can be given.
    label: tuple[int, str] | None
    is_default: bool


def meanings(site: WordPressSite, ids: Collection[int]) -> dict[int, Meaning]:
    """Many times faster than `stored_terms`."""
    label = [Coalesce(f"label__merged_into__{n}", f"label__{n}") for n in ("id", "name", "retired")]
    terms = site.terms.filter(remote_id__among=ids)
    rows = terms.values_list("remote_id", "taxonomy", "name", *label)
    return {
        pk: Meaning(
            None if retired or not label_id else (label_id, label_name),
            taxonomy == "categories" and is_uncategorized(name),
        )
        for pk, taxonomy, name, label_id, label_name, retired in rows
    }


def stored_terms(site: WordPressSite, ids: Collection[int]) -> dict[int, WordPressTerm]:
    terms = site.terms.filter(remote_id__among=ids).select_related("label__merged_into")
    return {term.remote_id: term for term in terms}


def is_default(term: WordPressTerm) -> bool:
    return term.taxonomy == Taxonomy.CATEGORIES and is_uncategorized(term.name)


def read_categories(site: WordPressSite, client: Client) -> None:
    found: dict[int, Named] = {}
    for offset in count(0, PAGE_SIZE):
        page = client.terms(Taxonomy.CATEGORIES, offset)
        found |= {term.id: term for term in page.items}
        if offset + PAGE_SIZE >= page.total or not page.items:
            break
    store_terms(site, Taxonomy.CATEGORIES, found.values())
    known = site.terms.filter(taxonomy=Taxonomy.CATEGORIES).values_list("remote_id", flat=True)
    read_terms(site, client, Taxonomy.CATEGORIES, set(known) - found.keys())


def read_terms(site: WordPressSite, client: Client, taxonomy: str, ids: Collection[int]) -> None:
    """Those that the site no longer has are dropped, and their labels retired."""
    found = client.named(taxonomy, ids)
    store_terms(site, taxonomy, found)
    for term in stored_terms(site, set(ids).difference(one.id for one in found)).values():
        with transaction.atomic():
            label = _own_label(term)
            term.delete()
            if label:
                set_retired(label, None, True)


def store_terms(site: WordPressSite, taxonomy: str, found: Iterable[Named]) -> None:
    named = {one.id: one.model_copy(update={"name": _name(one)}) for one in found}
    terms = stored_terms(site, named)
    new = [
        WordPressTerm(site=site, taxonomy=taxonomy, remote_id=pk, name=one.name)
        for pk, one in named.items()
        if pk not in terms
    ]
    for term in terms.values():
        if term.name != named[term.remote_id].name:
            _rename(term, named)
    unlabelled = [term for term in [*terms.values(), *new] if not (term.label or is_default(term))]
    for batch in batches(unlabelled):
        _label(site, batch, named)
    WordPressTerm.objects.bulk_create(filter(is_default, new))
    if moved := {pk for pk, one in named.items() if one.parent != _parent(terms.get(pk))}:
        terms = stored_terms(site, moved | {named[pk].parent for pk in moved})
        for pk in moved:
            _move(terms[pk], named[pk].parent, terms)


def create_term(site: WordPressSite, client: Client, taxonomy: str, label: Label) -> int:
    """The id of the label's term. One that it lacks is made, under its parent's."""
    if term := terms_of_labels(site, [label.pk]).get(label.pk):
        return term.remote_id
    above = label.parent if taxonomy == Taxonomy.CATEGORIES else None
    parent = create_term(site, client, taxonomy, above) if above and not above.retired else 0
    made = client.create_term(taxonomy, label.name, parent)
    values = {"taxonomy": taxonomy, "name": _name(made), "parent": made.parent, "label": label}
    return site.terms.get_or_create(remote_id=made.id, defaults=values)[0].remote_id


def terms_of_labels(site: WordPressSite, label_ids: Collection[int]) -> dict[int, WordPressTerm]:
    """A label's own term, or else that of one that was merged into it."""
    merged = Label.objects.filter(merged_into__among=label_ids).values_list("pk", "merged_into")
    heirs = dict(merged)
    terms = WordPressTerm.objects.filter(label__among=[*label_ids, *heirs]).order_by("-remote_id")
    in_order = sorted(
        (term for term in terms if term.site_id == site.pk), key=lambda t: t.label_id not in heirs
    )
    return {heirs.get(pk) or pk: term for term in in_order if (pk := term.label_id)}


def _name(term: Named) -> str:
    name = unescape(term.name).replace("\0", "")[: limits.MAX_LABEL_CHARACTERS].strip()
    return name if label_key(name) else str(term.id)


def _parent(term: WordPressTerm | None) -> int:
    return term.parent if term else 0


def _names(term: Named, named: Mapping[int, Named]) -> list[str]:
    """Two categories may share a name under different parents, and two labels may not."""
    marks = [named[term.parent].name[:40]] if term.parent in named else []
    return [term.name, *(f"{term.name[:150]} ({mark})" for mark in [*marks, term.id])]


def _own_label(term: WordPressTerm) -> Label | None:
    """Its label, unless that stands for other things too."""
    label = term.label
    is_own = label and not label.merged_into_id and label.wordpress_terms.count() == 1
    return label if is_own else None


@transaction.atomic
def _label(site: WordPressSite, terms: list[WordPressTerm], named: Mapping[int, Named]) -> None:
    if terms[0].taxonomy == Taxonomy.TAGS:
        # Past the limit on keywords, the terms stay without labels.
        with suppress(UserError), transaction.atomic():
            found = find_or_add(site.tag_field, [term.name for term in terms])
            for term in terms:
                term.label_id = found[term.name].pk
        WordPressTerm.objects.bulk_update([term for term in terms if term.pk], ["label"])
        WordPressTerm.objects.bulk_create([term for term in terms if not term.pk])
    else:
        for term in terms:
            term.label = _category_label(site, named[term.remote_id], named)
            term.save()
    if site.has_archive and (ids := [term.label_id for term in terms if term.label_id]):
        # Someone has made the term anew.
        for label in Label.objects.filter(pk__among=ids, retired=True):
            set_retired(label, None, False)
        site.posts.filter(unsent=True).update(revision=None)


def _category_label(site: WordPressSite, term: Named, named: Mapping[int, Named]) -> Label | None:
    field = site.category_field
    description = html_to_text(term.description)[:MAX_DESCRIPTION_LENGTH]
    for name in _names(term, named):
        label = field.labels.filter(key=label_key(name), pending_in=None).first()
        if label and not site.terms.filter(label=label.merged_into_id or label.pk).exists():
            return label
        with suppress(UserError):
            return add_label(field, None, name, description)
    return None


@transaction.atomic
def _rename(term: WordPressTerm, named: Mapping[int, Named]) -> None:
    now = named[term.remote_id]
    if label := _own_label(term):
        label.refresh_from_db()
        for name in _names(now, named):
            with suppress(UserError):
                change_label(label, None, name, label.description, label.parent_id)
                break
    term.name = now.name
    term.save(update_fields=["name"])


@transaction.atomic
def _move(term: WordPressTerm, parent: int, terms: Mapping[int, WordPressTerm]) -> None:
    """A move that cannot be made yet, such as half of a swap, is tried at the next reading."""
    if parent and parent not in terms:
        return
    above = terms[parent].todays_label if parent else None
    with suppress(UserError):
        if label := _own_label(term):
            change_label(label, None, label.name, label.description, above.pk if above else None)
        term.parent = parent
        term.save(update_fields=["parent"])
