"""Which documents a filter means."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import date, datetime, time
from typing import Any
from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.expressions import RawSQL
from django.db.models.lookups import Exact
from django.utils import timezone

from classifier.documents.queries import parse_query
from classifier.documents.search import ids_holding
from classifier.documents.topics import members
from classifier.errors import UserError, gettext_noop
from classifier.models import (
    Dataset,
    Document,
    Field,
    Flag,
    Label,
    Member,
    Origin,
    Prediction,
    Project,
    Tag,
)
from classifier.models.documents import AUTOMATIC, BY_EDITORS, CONTRIBUTORS, DocumentQuerySet
from classifier.models.projects import Kind
from classifier.projects.label_lookup import same_name
from classifier.projects.label_tree import label_family

MAX_ID = 2**63 - 1
# Stands for every origin but the model and rules.
PEOPLE = "people"
MODEL_OR_RULE = "automatic"


@dataclass(frozen=True)
class DocumentFilter:
    """The fields are the URL's keys. Days are ISO dates, and every range includes its ends."""

    q: str = ""
    label: int | None = None
    dataset: int | None = None
    origin: str = ""
    tagger: int | None = None
    tagged_on: str = ""
    date_from: str = ""
    date_to: str = ""
    confidence_from: float | None = None
    confidence_to: float | None = None
    disagree: bool = False
    untagged: bool = False
    left_to_tag: bool = False
    none_of_these: bool = False
    flagged: bool = False
    # The documents for which editors proposed the same label as in this proposal.
    proposal: int | None = None
    topic: int | None = None
    rule: int | None = None
    # The model's likeliest label.
    answer: int | None = None
    answer_none: bool = False
    # One of `Document.extra`, with this value or, without one, with any.
    column: str = ""
    value: str = ""
    # As the dates, but a document without one counts on the day that it arrived.
    period_from: str = ""
    period_to: str = ""
    source: str = ""
    author: str = ""

    @property
    def by_confidence(self) -> bool:
        return self.confidence_from is not None or self.confidence_to is not None

    @property
    def query_string(self) -> str:
        return urlencode(
            {
                key: 1 if value is True else value
                for key, value in asdict(self).items()
                if value is not None and value is not False and value != ""
            }
        )


def filtered_documents(
    field: Field, filter: DocumentFilter, low: int = 0, high: int = MAX_ID
) -> DocumentQuerySet:
    """The visible documents that match, in no order. `low` and `high` bound their ids."""
    documents = Document.objects.of(field).filter(_own_columns(filter))
    if filter.tagger is not None or filter.tagged_on:
        documents = documents.tagged_by_editors()
    for key, name in CONTRIBUTORS.items():
        if value := getattr(filter, key):
            documents = documents.filter(Exact(name, value[: name.LONGEST]))
    if filter.disagree:
        documents = documents.tagged_by_people()
    if filter.left_to_tag:
        documents = documents.left_to_tag(field)
    if filter.none_of_these:
        documents = documents.none_of_these()
    if filter.by_confidence or filter.answer is not None or filter.answer_none:
        documents = documents.with_open_answer()
    id_lists = list(_id_lists(field, filter, low, high))
    for ids in id_lists:
        documents = documents.filter(pk__in=ids)
    # Given the bounds here too, SQLite would walk the documents instead of the shorter list.
    if (low, high) == (0, MAX_ID) or (id_lists and connection.vendor == "sqlite"):
        return documents
    return documents.filter(pk__range=(low, high))


def _own_columns(filter: DocumentFilter) -> Q:
    wanted = Q()
    if filter.dataset is not None:
        wanted &= Q(dataset=filter.dataset)
    if filter.origin == PEOPLE:
        wanted &= Q(origin__in=[Origin.IMPORTED, *BY_EDITORS])
    elif filter.origin == MODEL_OR_RULE:
        wanted &= Q(origin__in=AUTOMATIC)
    elif filter.origin:
        wanted &= Q(origin=filter.origin)
    if filter.untagged:
        wanted &= Q(origin="")
    if filter.tagger is not None:
        wanted &= Q(tagged_by=filter.tagger)
    if day := filter.tagged_on:
        wanted &= Q(tagged_at__range=(_moment(day, time.min), _moment(day, time.max)))
    if filter.date_from:
        wanted &= Q(date__gte=_moment(filter.date_from, time.min))
    if filter.date_to:
        wanted &= Q(date__lte=_moment(filter.date_to, time.max))
    if filter.period_from:
        wanted &= Q(dated_at__gte=_moment(filter.period_from, time.min))
    if filter.period_to:
        wanted &= Q(dated_at__lte=_moment(filter.period_to, time.max))
    return wanted


def _moment(day: str, clock: time) -> datetime:
    return datetime.combine(date.fromisoformat(day), clock, timezone.get_default_timezone())


def _id_lists(field: Field, filter: DocumentFilter, low: int, high: int) -> Iterator[Any]:
    """Subqueries of the ids that other tables allow, the likely shortest first."""
    # No database carries the bounds into a subquery by itself.
    within = Q(document__gte=low, document__lte=high)
    if any(query := parse_query(filter.q)):
        yield ids_holding(query, low, high)
    if filter.flagged:
        yield Flag.objects.filter(within, project=field.project, settled_in=None).values("document")
    if filter.proposal is not None:
        yield same_name(field, filter.proposal).filter(within).values("document")
    if filter.topic is not None:
        yield members(field, filter.topic).filter(within).values("document")
    if filter.rule is not None:
        rule = field.rules.filter(pk=filter.rule).first()
        yield (
            (rule.documents() if rule else Document.objects.none())
            .filter(pk__range=(low, high))
            .values("pk")
        )
    if filter.disagree:
        yield _disagreeing(field, field.predictions.filter(within)).values("document")
    if filter.label is not None:
        # Given ids that its statistics have not seen, PostgreSQL expects one tag and picks a plan
        # that is quadratic. Ids that it must compute make it assume an average label.
        family = Label.objects.filter(pk__in=label_family(field, filter.label))
        yield Tag.objects.filter(within, label__in=family.values_list(F("pk") + 0)).values(
            "document"
        )
    if filter.answer is not None:
        ids = label_family(field, filter.answer)
        former = Label.objects.filter(Q(pk__in=ids) | Q(merged_into__in=ids))
        answers = Prediction.objects.filter(within, top_label__in=former.values_list(F("pk") + 0))
        yield answers.values("document")
    if filter.answer_none:
        yield field.predictions.filter(within, _saying_none(field)).values("document")
    if filter.column or filter.value:
        yield _with_column(field.project, filter, low, high)
    if filter.by_confidence:
        highest = 1 if filter.confidence_to is None else filter.confidence_to
        shares = filter.confidence_from or 0, highest
        yield field.predictions.filter(within, confidence__range=shares).values("document")


def _with_column(project: Project, filter: DocumentFilter, low: int, high: int) -> RawSQL:
    """In SQL, since Django's JSON lookups take a column named 2024 for a place in a list."""
    if not filter.column:
        raise UserError(gettext_noop("Pick the column in which to look for that value."))
    cells = "json_each" if connection.vendor == "sqlite" else "jsonb_each_text"
    return RawSQL(
        f"SELECT own.id FROM classifier_document own, {cells}(own.extra) cell"
        " WHERE own.project_id = %s AND own.id BETWEEN %s AND %s"
        f" AND cell.key = %s AND cell.value {'=' if filter.value else '<>'} %s",
        [project.pk, low, high, filter.column, filter.value],
    )


def _saying_none(field: Field) -> Q:
    """`rows.says_none`, in SQL."""
    return Q(pk__in=[]) if field.takes_keywords else Q(top_label=None, confidence__gt=0)


def _disagreeing(field: Field, predictions: QuerySet[Prediction]) -> QuerySet[Prediction]:
    """Those whose likeliest label is not among their document's tags, or where one says none."""
    tags = Tag.objects.filter(document=OuterRef("document"), field=field)
    merged = Label.objects.filter(pk=OuterRef(OuterRef("top_label"))).values("merged_into")
    retired = Label.objects.filter(
        Q(retired=True, merged_into=None) | Q(merged_into__retired=True), field=field
    )
    differs = Q(
        ~Exists(tags.filter(label=OuterRef("top_label"))),
        ~Exists(tags.filter(label__in=merged)),
        top_label__isnull=False,
    )
    if field.kind == Kind.SEVERAL:
        differs |= Q(_saying_none(field), Exists(tags))
    else:
        differs = Q(Exists(tags), differs)
    return predictions.filter(differs).exclude(top_label__in=retired)


def dataset_choices(project: Project) -> list[tuple[int, str]]:
    ready = project.datasets.filter(state=Dataset.State.READY)
    return list(ready.order_by("-pk").values_list("pk", "name"))


def column_choices(project: Project) -> list[str]:
    """The other columns of two documents from each of its latest datasets."""
    ready = project.datasets.filter(state=Dataset.State.READY).order_by("-pk")
    # In the order of an index on the dataset. By id, PostgreSQL walks the whole table for each.
    own = Document.objects.filter(dataset=OuterRef("pk")).order_by("outside_id").values("extra")
    ends = ready.values_list(Subquery(own[:1]), Subquery(own.reverse()[:1]))[:100]
    return sorted({name for pair in ends for extra in pair for name in extra or ()})


def people_choices(project: Project) -> list[tuple[int, str]]:
    members = Member.objects.filter(project=project).values("user")
    people = User.objects.filter(Q(pk__in=members) | Q(is_superuser=True))
    return list(people.order_by("username").values_list("pk", "username"))
