"""Which documents a filter means."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from datetime import date, datetime, time
from urllib.parse import urlencode

from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from classifier.models import Document, Label, Origin, Prediction, Project, Tag
from classifier.models.documents import BY_EDITORS, DocumentQuerySet
from classifier.queries.search import ids_holding, terms_of

MAX_ID = 2**63 - 1
# Stands for every origin but the model.
PEOPLE = "people"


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
    project: Project, filter: DocumentFilter, low: int = 0, high: int = MAX_ID
) -> DocumentQuerySet:
    """The visible documents that match, in no order. `low` and `high` bound their ids."""
    documents = Document.objects.visible(project).filter(_own_columns(filter))
    if filter.tagger is not None or filter.tagged_on:
        documents = documents.tagged_by_editors()
    terms = terms_of(filter.q)
    if terms:
        documents = documents.filter(pk__in=ids_holding(terms, low, high))
    if filter.label is not None:
        tags = Tag.objects.filter(label__in=label_family(project, filter.label))
        tags = tags.filter(document__gte=low, document__lte=high)
        documents = documents.filter(pk__in=tags.values("document"))
    if not terms and filter.label is None:
        documents = documents.filter(pk__range=(low, high))
    return _by_prediction(documents, filter)


def label_family(project: Project, label_id: int) -> list[int]:
    """The label that stands for this id today, and all the labels under it."""
    family, children = [], defaultdict(list)
    labels = Label.objects.filter(project=project).values_list("pk", "parent", "merged_into")
    for pk, parent, merged_into in labels:
        children[parent].append(pk)
        if pk == label_id:
            family.append(merged_into or pk)
    for pk in family:
        family += children.pop(pk, [])
    return family


def _own_columns(filter: DocumentFilter) -> Q:
    wanted = Q()
    if filter.dataset is not None:
        wanted &= Q(dataset=filter.dataset)
    if filter.origin == PEOPLE:
        wanted &= Q(origin__in=[Origin.IMPORTED, *BY_EDITORS])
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
    return wanted


def _moment(day: str, clock: time) -> datetime:
    return datetime.combine(date.fromisoformat(day), clock, timezone.get_default_timezone())


def _by_prediction(documents: DocumentQuerySet, filter: DocumentFilter) -> DocumentQuerySet:
    if filter.confidence_from is not None or filter.confidence_to is not None:
        highest = 1 if filter.confidence_to is None else filter.confidence_to
        documents = documents.with_open_answer().filter(
            prediction__confidence__range=(filter.confidence_from or 0, highest)
        )
    if filter.disagree:
        today = Coalesce(OuterRef("top_label__merged_into"), OuterRef("top_label"))
        agreeing = Tag.objects.filter(document=OuterRef("document"), label=today)
        others = Prediction.objects.filter(document=OuterRef("pk"), top_label__isnull=False)
        documents = documents.tagged_by_people().filter(Exists(others.filter(~Exists(agreeing))))
    return documents
