"""The model's tags that were drawn for people to check blind, and how they fared."""

from datetime import date, timedelta
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import TruncDate

from classifier.models import Audit, Document, Field, Origin, TagChange
from classifier.models.documents import SAME_TAGGING, DocumentQuerySet

MOST_PERIODS = 30


class Period(NamedTuple):
    start: date
    checked: int
    right: int

    @property
    def precision(self) -> float:
        return self.right / self.checked


def models_own(documents: DocumentQuerySet) -> DocumentQuerySet:
    """Those with the model's tags, and no person's decision on top."""
    decided = Exists(TagChange.objects.decisions().filter(SAME_TAGGING))
    return documents.filter(~decided, origin=Origin.MODEL)


def waiting_audits(
    field: Field, *, urgent: bool = False, standing: bool = False, with_rules: bool = False
) -> DocumentQuerySet:
    """Newest first, since those say most about today's news."""
    # All is tested from the audit's side, or SQLite reads every document of the project.
    own = Document.objects.of(field).filter(pk=OuterRef("document"))
    stands = Exists(models_own(own))
    unanswered = stands if standing else stands | Exists(own.open_to_model())
    of_rule = Q(Exists(own.filter(origin=Origin.RULE)), of_rule=True)
    waiting = Q(unanswered, of_rule=False)
    drawn = Audit.objects.filter(waiting | of_rule if with_rules else waiting, field=field)
    if urgent:
        drawn = drawn.filter(urgent__in=[True])
    documents = Document.objects.in_field(field).filter(pk__in=drawn.values("document"))
    own_audit = documents.filter(audits__field=field)
    drawn_at, share = F("audits__created_at"), F("audits__share")
    return own_audit.annotate(drawn_at=drawn_at, share=share).order_by("-drawn_at", "sample_key")


def answered_audits(field: Field) -> QuerySet[Audit]:
    return Audit.objects.filter(field=field, of_rule=False, event__undone=False)


def precision_by_period(field: Field) -> list[Period]:
    """By the day on which the model tagged, or by the week once there are many days."""
    days = answered_audits(field).values_list(TruncDate("created_at"))
    counted = days.annotate(count=Sum("checked"), agreed=Sum("right"))
    periods = sorted(Period(*row) for row in counted)
    if len(periods) <= MOST_PERIODS:
        return periods
    weeks: dict[date, Period] = {}
    for day in periods:
        monday = day.start - timedelta(days=day.start.weekday())
        _, checked, right = weeks.get(monday, (monday, 0, 0))
        weeks[monday] = Period(monday, checked + day.checked, right + day.right)
    return list(weeks.values())[-MOST_PERIODS:]
