"""Pages of documents, newest first. A cursor is an id, so arrivals shift nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from classifier.documents.filters import DocumentFilter, filtered_documents
from classifier.models import Document, Field, Project

FIRST_WINDOW = 10_000
WINDOW_GROWTH = 10


@dataclass(frozen=True)
class Page:
    """`older` is the next page's `before`, and `newer` the previous page's `after`."""

    ids: list[int]
    older: int | None
    newer: int | None
    # The project's highest id when the page was made.
    newest: int


def document_page(
    field: Field,
    filter: DocumentFilter,
    limit: int,
    *,
    before: int | None = None,
    after: int | None = None,
) -> Page:
    oldest, newest = id_range(field.project)
    if after is not None:
        ids = _first_ids(field, filter, limit + 1, max(after + 1, oldest), newest, ascending=True)
        if len(ids) > limit:
            return Page(ids[:limit][::-1], ids[0], ids[limit - 1], newest)
        before = None
    high = newest if before is None else min(before - 1, newest)
    ids = _first_ids(field, filter, limit + 1, oldest, high)
    older = ids[limit - 1] if len(ids) > limit else None
    return Page(ids[:limit], older, None if before is None else before - 1, newest)


def id_range(project: Project) -> tuple[int, int]:
    """The lowest and the highest id of its documents, visible or not."""
    ids = Document.objects.filter(project=project).values_list("pk", flat=True)
    return ids.first() or 0, ids.last() or 0


def _first_ids(
    field: Field,
    filter: DocumentFilter,
    limit: int,
    low: int,
    high: int,
    *,
    ascending: bool = False,
) -> list[int]:
    """Look through ever wider windows of ids, so that a common word costs only the first."""
    ids: list[int] = []
    for near, far in _windows(high - low + 1):
        window = (low + near, low + far) if ascending else (high - far, high - near)
        found = filtered_documents(field, filter, *window).order_by("pk" if ascending else "-pk")
        ids += found.values_list("pk", flat=True)[: limit - len(ids)]
        if len(ids) == limit:
            break
    return ids


def _windows(length: int) -> Iterator[tuple[int, int]]:
    start, end = 0, FIRST_WINDOW
    while start < length:
        yield start, min(end, length) - 1
        start, end = end, end * WINDOW_GROWTH
