"""Pages in the order of a value. A cursor holds the value and the id, so changes shift nothing."""

from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Case, F, Q, When
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy as _

from classifier.documents.filters import DocumentFilter, filtered_documents
from classifier.documents.paging import document_page, id_range
from classifier.errors import UserError, gettext_noop
from classifier.models import Field
from classifier.models.documents import BLIND_SHARE, NOT_BY_PEOPLE

SORTS = {
    "": _("Last added first"),
    "-date": _("Latest date first"),
    "date": _("Earliest date first"),
    "-confidence": _("Surest first"),
    "confidence": _("Least sure first"),
}
CURSOR = r"^(-?[0-9][-0-9.e]{0,30}_)?[0-9]{0,18}$"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


class SortedPage(NamedTuple):
    """As `paging.Page`: `older` leads to the next page, and `newer` to the previous one."""

    ids: list[int]
    older: str | int | None
    newer: str | int | None
    newest: int


def sorted_page(
    field: Field, filter: DocumentFilter, sort: str, limit: int, before: str = "", after: str = ""
) -> SortedPage:
    if not sort:
        bounds = {key: _id(text) for key, text in (("before", before), ("after", after)) if text}
        page = document_page(field, filter, limit, **bounds)
        return SortedPage(page.ids, page.older, page.newer, page.newest)
    newest = id_range(field.project)[1]
    if after:
        rows = _rows(field, filter, sort, after, limit + 1, backwards=True)
        if len(rows) > limit:
            ids = [pk for _, pk in reversed(rows[:limit])]
            return SortedPage(ids, _cursor(*rows[0]), _cursor(*rows[limit - 1]), newest)
    rows = _rows(field, filter, sort, before, limit + 1)
    older = _cursor(*rows[limit - 1]) if len(rows) > limit else None
    newer = (_cursor(*rows[0]) if rows else before) if before else None
    return SortedPage([pk for _, pk in rows[:limit]], older, newer, newest)


def _rows(
    field: Field,
    filter: DocumentFilter,
    sort: str,
    cursor: str,
    limit: int,
    *,
    backwards: bool = False,
) -> list[tuple[Any, int]]:
    """The value and the id of each of the first documents past the cursor."""
    documents = filtered_documents(field, filter)
    if sort.endswith("date"):
        documents = documents.annotate(key=F("dated_at"))
    else:
        # Those that show no answer come last, so that the order gives no blind answer away.
        last = -1.0 if sort.startswith("-") else 2.0
        hidden = When(sample_key__lt=BLIND_SHARE, origin__in=NOT_BY_PEOPLE, then=last)
        key = Case(hidden, default=Coalesce("prediction__confidence", last))
        documents = documents.with_answers(field).annotate(key=key)
    sign, past = ("-", "lt") if sort.startswith("-") != backwards else ("", "gt")
    if cursor:
        value, pk = _place(cursor, sort)
        documents = documents.filter(
            Q(**{f"key__{past}": value}) | Q(key=value, **{f"pk__{past}": pk})
        )
    return list(documents.order_by(f"{sign}key", f"{sign}pk").values_list("key", "pk")[:limit])


def _cursor(value: datetime | float, pk: int) -> str:
    return f"{(value - _EPOCH) // _TICK if isinstance(value, datetime) else value}_{pk}"


def _place(cursor: str, sort: str) -> tuple[datetime | float, int]:
    value, _, pk = cursor.partition("_")
    try:
        return _EPOCH + int(value) * _TICK if sort.endswith("date") else float(value), _id(pk)
    except (ValueError, OverflowError):
        raise _bad_cursor() from None


def _id(text: str) -> int:
    if text.isdecimal():
        return int(text)
    raise _bad_cursor()


def _bad_cursor() -> UserError:
    return UserError(gettext_noop("That is no page of this list. Start again from the first."))
