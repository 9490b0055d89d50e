"""Where the documents' tags differ from their posts' terms: the preview, and what is written."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from classifier.bulk import batches
from classifier.integrations.wordpress.authorship import unverified
from classifier.integrations.wordpress.terms import is_default, stored_terms, terms_of_labels
from classifier.models import (
    Document,
    Label,
    Tagging,
    Taxonomy,
    WordPressPost,
    WordPressSite,
    WordPressTerm,
)
from classifier.projects.label_lookup import label_ids_by_document

PREVIEW_ROWS = 50
# So that the preview stays quick behind an archive that the model has tagged.
PREVIEW_COUNTED = 5000


@dataclass
class Difference:
    """Of one post in one taxonomy."""

    row: WordPressPost
    taxonomy: str
    origin: str
    added: list[WordPressTerm]
    removed: list[WordPressTerm]
    # The document's labels that the site has no term for.
    lacking: list[Label]
    # All that the post will have.
    new_terms: list[int]

    @property
    def changes_terms(self) -> bool:
        return bool(self.added or self.removed)


class Preview(NamedTuple):
    # Counts of posts: those that would change, and those with a label that has no term.
    posts: int
    lacking: int
    # There are more than were counted.
    partial: bool
    first: list[Difference]


def waiting_posts(site: WordPressSite, *, unsent_too: bool = False) -> QuerySet[WordPressPost]:
    """Those whose documents have had a change of tags that write-back has not looked at."""
    visible = Document.objects.filter(pk=OuterRef("document_id"), deleted_in=None)
    changed = ~Exists(visible.filter(revision=OuterRef("revision")))
    rows = site.posts.filter(
        Q(changed) | Q(unsent=True) if unsent_too else changed, withdrawn=False
    )
    return rows.filter(Exists(visible))


def preview(site: WordPressSite) -> Preview:
    rows = list(waiting_posts(site, unsent_too=True).order_by("-remote_id")[: PREVIEW_COUNTED + 1])
    found = [one for batch in batches(rows[:PREVIEW_COUNTED]) for one in differences(site, batch)]
    return Preview(
        len({one.row.pk for one in found if one.changes_terms or site.creates_terms}),
        len({one.row.pk for one in found if one.lacking}),
        len(rows) > PREVIEW_COUNTED,
        found[:PREVIEW_ROWS],
    )


def differences(site: WordPressSite, rows: Sequence[WordPressPost]) -> list[Difference]:
    by_taxonomy = [_differences_in(site, taxonomy, rows) for taxonomy in Taxonomy.values]
    return [found[row.pk] for row in rows for found in by_taxonomy if row.pk in found]


def headings(document_ids: Collection[int]) -> dict[int, str]:
    documents = Document.objects.filter(pk__among=document_ids, deleted_in=None)
    return {pk: title or f"#{pk}" for pk, title in documents.values_list("pk", "title")}


def _differences_in(
    site: WordPressSite, taxonomy: str, rows: Sequence[WordPressPost]
) -> dict[int, Difference]:
    field, document_ids = site.fields[taxonomy], [row.document_id for row in rows]
    tags = label_ids_by_document(field, document_ids)
    taggings = Tagging.objects.filter(field=field, document__among=document_ids)
    origins = dict(taggings.values_list("document", "origin"))
    label_ids = {pk for ids in tags.values() for pk in ids}
    active = Label.objects.filter(pk__among=label_ids, retired=False).in_bulk()
    term_of = terms_of_labels(site, active)
    terms = stored_terms(site, {pk for row in rows for pk in row.terms[taxonomy]})
    default = [term.remote_id for term in _defaults(site, taxonomy)][:1]
    # A person may have set these.
    open_ones = unverified(site).filter(taxonomy=taxonomy, post__among=[row.pk for row in rows])
    spared = set(open_ones.values_list("post", flat=True))
    found = {}
    for row in (row for row in rows if row.pk not in spared):
        wanted = tags.get(row.document_id, [])
        held = [terms[pk] for pk in row.terms[taxonomy] if pk in terms]
        labels = {term.remote_id: label.pk for term in held if (label := term.todays_label)}
        missing = [active[pk] for pk in wanted if pk in active and pk not in labels.values()]
        added = [term_of[label.pk] for label in missing if label.pk in term_of]
        lacking = [label for label in missing if label.pk not in term_of]
        removed = [
            terms[pk] for pk in labels if labels[pk] not in wanted and pk not in row.unmapped
        ]
        if lacking and len(lacking) == len(wanted) and not site.creates_terms:
            # Better the terms that the post has than none.
            removed = []
        if added or removed or lacking:
            dropped = {term.remote_id for term in held if term in removed or is_default(term)}
            kept = set(row.terms[taxonomy]) - dropped
            new = sorted(kept.union(term.remote_id for term in added)) or default
            origin = origins.get(row.document_id, "")
            found[row.pk] = Difference(row, taxonomy, origin, added, removed, lacking, new)
    return found


def _defaults(site: WordPressSite, taxonomy: str) -> list[WordPressTerm]:
    unlabelled = WordPressTerm.objects.filter(label=None, taxonomy=taxonomy).order_by("remote_id")
    return list(filter(is_default, unlabelled.filter(site=site)))
