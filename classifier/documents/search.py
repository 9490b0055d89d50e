"""Full-text search and its index. A document holds a term if it has the term's units in a row."""

from collections.abc import Iterable

from django.db import connection
from django.db.models.expressions import RawSQL

from classifier.bulk import BATCH_SIZE, batches
from classifier.documents.queries import Query, Term
from classifier.models import Document
from classifier.models.search import search_texts_of, spaced


def ids_holding(query: Query, low: int, high: int) -> RawSQL:
    """A subquery of the ids from `low` to `high`, in any project, that match."""
    if connection.vendor == "sqlite":
        return _in_fts5(query, low, high)
    tests: list[str] = []
    values: list[object] = []
    # The index finds the texts that have all of a term's units; strpos checks their order.
    has_units = """string_to_array(units, ' ', '') COLLATE "C" @> %s::text[]"""
    holds = f"strpos(units, %s) > 0 AND {has_units}"
    for group in query.groups:
        tests.append(f"({' OR '.join([holds] * len(group))})")
        values += [value for term in group for value in (spaced(term), sorted(set(term)))]
    tests += ["strpos(units, %s) = 0"] * len(query.excluded)
    return RawSQL(
        "SELECT document_id FROM classifier_searchtext"
        f" WHERE {' AND '.join(tests)} AND document_id BETWEEN %s AND %s",
        [*values, *map(spaced, query.excluded), low, high],
    )


def _in_fts5(query: Query, low: int, high: int) -> RawSQL:
    def any_of(terms: list[Term]) -> str:
        phrases = ('"' + spaced(term).replace('"', '""') + '"' for term in terms)
        return f"({' OR '.join(phrases)})"

    matching = (
        "SELECT rowid FROM classifier_search"
        " WHERE classifier_search MATCH %s AND rowid BETWEEN %s AND %s"
    )
    if not query.groups:
        # FTS5's NOT needs something to its left.
        return RawSQL(
            "SELECT document_id FROM classifier_searchtext"
            f" WHERE document_id BETWEEN %s AND %s AND document_id NOT IN ({matching})",
            [low, high, any_of(query.excluded), low, high],
        )
    wanted = " AND ".join(map(any_of, query.groups))
    if query.excluded:
        wanted = f"({wanted}) NOT {any_of(query.excluded)}"
    return RawSQL(matching, [wanted, low, high])


def newest_ids_holding(units: list[str], low: int, high: int, limit: int) -> list[int]:
    """Straight from the index: they may be deleted, or another project's."""
    subquery = ids_holding(Query([[units]], []), low, high)
    with connection.cursor() as cursor:
        cursor.execute(f"{subquery.sql} ORDER BY 1 DESC LIMIT %s", [*subquery.params, limit])
        return [pk for (pk,) in cursor.fetchall()]


def all_ids_holding(query: Query, low: int, high: int) -> list[int]:
    """Straight from the index too, and in no order."""
    subquery = ids_holding(query, low, high)
    with connection.cursor() as cursor:
        cursor.execute(subquery.sql, subquery.params)
        return [pk for (pk,) in cursor.fetchall()]


def index_documents(documents: Iterable[tuple[int, str, str]]) -> None:
    """Make new or edited documents searchable, given the id, title and text of each."""
    for batch in batches(documents):
        texts = search_texts_of((title, text) for _, title, text in batch)
        units = dict(zip((pk for pk, _, _ in batch), texts, strict=True))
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
