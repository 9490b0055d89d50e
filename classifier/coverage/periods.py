"""Ranges of days, and the documents that fall in them."""

from __future__ import annotations

from datetime import date, datetime, time, timedelta
from itertools import groupby
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from classifier.documents.filters import DocumentFilter
from classifier.documents.visibility import visible_taggings
from classifier.errors import UserError, gettext_noop
from classifier.models import Field, Tagging

DAY = timedelta(days=1)
USUAL_DAYS = 30
MOST_BARS = 36
EARLIEST, LATEST = date(1800, 1, 1), date(2200, 12, 31)


class Period(NamedTuple):
    """Both days belong to it."""

    first: date
    last: date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def moments(self) -> tuple[datetime, datetime]:
        zone = timezone.get_default_timezone()
        return datetime.combine(self.first, time.min, zone), datetime.combine(
            self.last, time.max, zone
        )

    @property
    def before(self) -> Period:
        """As many months, if it is whole months. Otherwise as many days."""
        first, last = self
        if first.day != 1 or (last + DAY).day != 1:
            return Period(first - self.days * DAY, first - DAY)
        year, month = divmod(2 * _month(first) - _month(last) - 1, 12)
        return Period(date(year, month + 1, 1), first - DAY)

    def parts(self) -> list[Period]:
        """The calendar's days, weeks, months, quarters or years: the finest that are few enough."""
        days = [self.first + number * DAY for number in range(self.days)]
        units = [date.toordinal, lambda day: (day.toordinal() - 1) // 7]
        units += [lambda day, n=n: _month(day) // n for n in (1, 3, 12, 60, 240)]
        unit = next(unit for unit in units if unit(self.last) - unit(self.first) < MOST_BARS)
        return [Period(run[0], run[-1]) for run in (list(run) for _, run in groupby(days, unit))]

    def filter(self, **more: Any) -> DocumentFilter:
        return DocumentFilter(period_from=str(self.first), period_to=str(self.last), **more)


def _month(day: date) -> int:
    return day.year * 12 + day.month - 1


def period_of(field: Field, first: date | None, last: date | None) -> Period:
    """Left out, the last day is that of the newest story so far, and the length is 30 days.

    A younger archive begins with its first story, so that no chart is mostly empty.
    """
    if not all(EARLIEST <= day <= LATEST for day in (first, last) if day):
        raise UserError(gettext_noop("A day must be in the years 1800 to 2200."))
    if not last:
        so_far = taggings_until(field, timezone.localdate())
        newest = so_far.order_by("-dated_at").values_list("dated_at", flat=True).first()
        last = max(timezone.localdate(newest), first or EARLIEST)
    if first and first > last:
        raise UserError(gettext_noop("The period ends before it begins. Swap the two days."))
    if not first:
        first = last - (USUAL_DAYS - 1) * DAY
        dates = taggings_until(field, last).order_by("dated_at").values_list("dated_at", flat=True)
        if oldest := dates.first():
            first = max(first, timezone.localdate(oldest))
    return Period(first, last)


def taggings_until(field: Field, last: date) -> QuerySet[Tagging]:
    return visible_taggings(field).filter(dated_at__range=Period(EARLIEST, last).moments)
