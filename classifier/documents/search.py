"""Full-text search and its index. A document matches if it holds each term's units in a row."""

import re
from collections.abc import Iterable

from django.db import connection
from django.db.models.expressions import RawSQL

from classifier.bulk import BATCH_SIZE, batches
from classifier.errors import UserError, gettext_noop
from classifier.models import Document
from classifier.models.search import search_text_of, spaced, units_of

MAX_QUERY_LENGTH = 200

_TERM = re.compile(r'["“]([^"“”]+)["”]|(\S+)')


def terms_of(query: str) -> list[list[str]]:
    """The units of each term. Spaces part the terms, except between quotation marks."""
    if len(query) > MAX_QUERY_LENGTH:
        raise UserError(
            gettext_noop("A search can have at most %(limit)s characters."), limit=MAX_QUERY_LENGTH
        )
    return [units for phrase, word in _TERM.findall(query) if (units := units_of(phrase or word))]


def ids_holding_any(terms: list[list[str]], low: int, high: int) -> RawSQL:
    each = [ids_holding([term], low, high) for term in terms]
    values = [value for one in each for value in one.params]
    return RawSQL(" UNION ALL ".join(one.sql for one in each), values)


def ids_holding(terms: list[list[str]], low: int, high: int) -> RawSQL:
    """A subquery of the ids from `low` to `high`, in any project, that hold every term."""
    phrases = [spaced(units) for units in terms]
    if connection.vendor == "sqlite":
        return RawSQL(
            "SELECT rowid FROM classifier_search"
            " WHERE classifier_search MATCH %s AND rowid BETWEEN %s AND %s",
            [" ".join('"' + phrase.replace('"', '""') + '"' for phrase in phrases), low, high],
        )
    # The index finds the texts that have all the units; strpos checks their order.
    return RawSQL(
        "SELECT document_id FROM classifier_searchtext"
        f" WHERE {'strpos(units, %s) > 0 AND ' * len(phrases)}"
        """ string_to_array(units, ' ', '') COLLATE "C" @> %s::text[]"""
        " AND document_id BETWEEN %s AND %s",
        [*phrases, sorted({unit for units in terms for unit in units}), low, high],
    )


def newest_ids_holding(units: list[str], low: int, high: int, limit: int) -> list[int]:
    """Straight from the index: they may be deleted, or another project's."""
    subquery = ids_holding([units], low, high)
    with connection.cursor() as cursor:
        cursor.execute(f"{subquery.sql} ORDER BY 1 DESC LIMIT %s", [*subquery.params, limit])
        return [pk for (pk,) in cursor.fetchall()]


def index_documents(documents: Iterable[tuple[int, str, str]]) -> None:
    """Make new or edited documents searchable, given the id, title and text of each."""
    for batch in batches(documents):
        units = {pk: search_text_of(title, text) for pk, title, text in batch}
        # FTS5 writes a segment after each statement, and whenever the ids step back.
        with connection.cursor() as cursor:
            cursor.execute(
                "INSERT INTO classifier_searchtext (document_id, units)"
                f" VALUES {', '.join(['(%s, %s)'] * len(units))}"
                " ON CONFLICT (document_id) DO UPDATE SET units = excluded.units",
                [value for row in sorted(units.items()) for value in row],
            )


def rebuild_index() -> None:
    """Index every document of every project afresh."""
    rows = Document.objects.order_by("pk").values_list("pk", "title", "text")
    last = 0
    while batch := list(rows.filter(pk__gt=last)[:BATCH_SIZE]):
        index_documents(batch)
        last = batch[-1][0]
