"""Keeping the search index in step. Call these in the transaction that writes the documents."""

from collections.abc import Iterable

from django.db import connection

from classifier.models import Document
from classifier.models.search import search_text_of
from classifier.services.bulk import BATCH_SIZE, batches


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
