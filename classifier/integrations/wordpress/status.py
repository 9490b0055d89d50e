"""What the page and the API tell of a site."""

from typing import NamedTuple

from django.db.models import Count, QuerySet

from classifier.integrations.wordpress.authorship import unverified
from classifier.integrations.wordpress.differences import headings
from classifier.integrations.wordpress.terms import is_default, stored_terms
from classifier.models import Document, Field, Job, WordPressSite, WordPressWrite
from classifier.versions.requests import TRAIN


class FieldStatus(NamedTuple):
    field: Field
    terms: int
    is_training: bool


class Logged(NamedTuple):
    """A write, with the names of its terms."""

    write: WordPressWrite
    # Empty if the document is deleted.
    heading: str
    added: list[str]
    removed: list[str]


def document_count(site: WordPressSite) -> int:
    return Document.objects.filter(dataset=site.dataset_id, deleted_in=None).count()


def field_statuses(site: WordPressSite) -> dict[str, FieldStatus]:
    labelled = site.terms.exclude(label=None)
    return {
        taxonomy: FieldStatus(
            field,
            labelled.filter(taxonomy=taxonomy).count(),
            field.jobs.filter(kind=TRAIN.name, state__in=Job.OPEN).exists(),
        )
        for taxonomy, field in site.fields.items()
    }


def write_counts(site: WordPressSite) -> dict[str, int]:
    counts = site.writes.values_list("state").annotate(Count("pk")).order_by()
    return dict.fromkeys(WordPressWrite.State.values, 0) | dict(counts)


def unverified_since_restore(site: WordPressSite) -> QuerySet[WordPressWrite]:
    return unverified(site).filter(origin=WordPressWrite.UNKNOWN)


def unverified_count(site: WordPressSite) -> int:
    return unverified_since_restore(site).values("post").distinct().count()


def listed_writes(site: WordPressSite) -> QuerySet[WordPressWrite]:
    return site.writes.select_related("post").order_by("-pk")


def logged(site: WordPressSite, writes: list[WordPressWrite]) -> list[Logged]:
    terms = stored_terms(site, {pk for one in writes for pk in one.old_terms + one.new_terms})
    defaults = {pk for pk, term in terms.items() if is_default(term)}
    titles = headings([one.post.document_id for one in writes])

    def names(ids: list[int], others: list[int]) -> list[str]:
        shown = [pk for pk in ids if pk not in others and pk not in defaults]
        return [terms[pk].name if pk in terms else f"#{pk}" for pk in shown]

    return [
        Logged(
            one,
            titles.get(one.post.document_id, ""),
            names(one.new_terms, one.old_terms),
            names(one.old_terms, one.new_terms),
        )
        for one in writes
    ]
