"""Pages of documents, newest first. A cursor is an id, so arrivals shift nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from classifier.models import Document, Project
from classifier.queries.documents import MAX_ID, DocumentFilter, filtered_documents

FIRST_WINDOW = 10_000
WINDOW_GROWTH = 10


@dataclass(frozen=True)
class Page:
    """`older` is the next page's `before`, and `newer` the previous page's `after`."""

    ids: list[int]
    older: int | None
    newer: int | None


def document_page(
    project: Project,
    filter: DocumentFilter,
    limit: int,
    *,
    before: int | None = None,
    after: int | None = None,
) -> Page:
    if after is not None:
        ids = _first_ids(project, filter, limit + 1, after + 1, MAX_ID, ascending=True)
        if len(ids) > limit:
            return Page(ids[:limit][::-1], older=ids[0], newer=ids[limit - 1])
        before = None
    ids = _first_ids(project, filter, limit + 1, 0, MAX_ID if before is None else before - 1)
    return Page(
        ids[:limit],
        older=ids[limit - 1] if len(ids) > limit else None,
        newer=None if before is None else before - 1,
    )


def _first_ids(
    project: Project,
    filter: DocumentFilter,
    limit: int,
    low: int,
    high: int,
    *,
    ascending: bool = False,
) -> list[int]:
    """Look through ever wider windows of ids, so that a common word costs only the first."""
    every_id = Document.objects.filter(project=project).values_list("pk", flat=True)
    low, high = max(low, every_id.first() or 0), min(high, every_id.last() or 0)
    ids: list[int] = []
    for near, far in _windows(high - low + 1):
        window = (low + near, low + far) if ascending else (high - far, high - near)
        found = filtered_documents(project, filter, *window).order_by("pk" if ascending else "-pk")
        ids += found.values_list("pk", flat=True)[: limit - len(ids)]
        if len(ids) == limit:
            break
    return ids


def _windows(length: int) -> Iterator[tuple[int, int]]:
    start, end = 0, FIRST_WINDOW
    while start < length:
        yield start, min(end, length) - 1
        start, end = end, end * WINDOW_GROWTH
