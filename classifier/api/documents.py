import datetime as dt
from functools import partial
from typing import Annotated, Any, Literal, cast

from django import forms
from django.contrib.auth.models import User
from django.http import Http404
from django.shortcuts import get_object_or_404
from ninja import Query, Router
from pydantic import BaseModel, BeforeValidator, Field, create_model

from classifier import access
from classifier.api.base import (
    ApiError,
    Call,
    Id,
    In,
    Items,
    Page,
    Paging,
    Parameters,
    Started,
    Text,
    about,
    check_count,
    field_for,
)
from classifier.api.projects.labels import label_ids
from classifier.datasets import posting
from classifier.datasets.exports import start_export
from classifier.documents.filters import DocumentFilter
from classifier.documents.records import document_records
from classifier.documents.similar import reprint_ids, similar_ids
from classifier.documents.sorting import CURSOR, sorted_page
from classifier.forms.documents import FilterForm
from classifier.models import Document, Project, Role
from classifier.models import Field as TagField
from classifier.models.documents import hides_answer
from classifier.projects.lookup import get_field
from classifier.tags.bulk_changes import Action, Selection, change_selection

router = Router(tags=["Documents"])

MAX_DOCUMENTS = 1000
MOST_SIMILAR = 10
# The calendar's first and last days overflow when they change time zone.
Day = Annotated[dt.date, Field(ge=dt.date(2, 1, 1), le=dt.date(9998, 12, 31))]
Moment = Annotated[dt.datetime, Field(ge=dt.datetime(2, 1, 1), le=dt.datetime(9998, 12, 31))]


def _spelt(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


class NewDocument(In):
    text: str = ""
    title: str = ""
    labels: list[Text] = Field(default=[], description="An admin's token adds those that are new.")
    fields: dict[Text, list[Text]] = Field(
        default={}, description="The labels of any field, by its name, under the same rules."
    )
    outside_id: Annotated[Text, BeforeValidator(_spelt)] = Field(
        default="", description="Your own id, as text or a number. Sent again, it updates."
    )
    date: Moment | None = None
    link: str = ""
    source: str = ""
    extra: dict[str, Annotated[str, BeforeValidator(_spelt)]] = Field(
        default={}, description="Any other columns."
    )


class NewDocuments(In):
    documents: list[NewDocument]


class Answer(BaseModel):
    version: int
    labels: list[str]
    confidence: float
    doubted: bool = Field(description="Whether it is only a guess. `classify` gives the reason.")


class DocumentOut(BaseModel):
    id: int
    title: str
    text: str
    labels: list[str]
    fields: dict[str, list[str]] = Field(
        description="Its labels in every field, by the field's name."
    )
    origin: str = Field(description="imported, blind, picked, accepted, model, rule, or empty.")
    revision: int = Field(description="Counts the changes of its tags.")
    outside_id: str
    date: dt.datetime | None
    link: str
    source: str
    extra: dict[str, str]
    dataset: int
    answer: Answer | None = Field(description="The model's. Null while it waits for a blind tag.")


_DESCRIPTIONS = {
    "q": "Words to search for, with OR and NOT.",
    "label": "A name. The labels under it count too.",
    "tagger": "The user name of the editor who tagged it.",
    "tagged_on": "The day on which an editor did.",
    "answer_none": "Only where the model answers that no label fits.",
    "disagree": "Only where the model and a person disagree.",
    "left_to_tag": "Untagged, or tagged only in part.",
    "none_of_these": "A person found that no label fits.",
    "proposal": "The id of a proposed label.",
    "topic": "The id of a topic.",
    "rule": "Where this rule's tag or suggestion stands.",
    "answer": "The name of the model's likeliest label.",
    "column": "A key of `extra`.",
    "value": "That column's exact value. By default, any.",
    "period_from": "By its date, or else its arrival, as in coverage.",
    "author": "The exact value of a column such as author or byline.",
}
# Pages give these by id.
_BY_NAME = ("label", "answer", "tagger")


def _parameter(name: str, asked: forms.Field) -> Any:
    """A filter of the pages, with the same type and limits."""
    given = partial(Field, description=_DESCRIPTIONS.get(name))
    match asked:
        case _ if name in _BY_NAME:
            return Text, given("")
        case forms.BooleanField():
            return bool, given(False)
        case forms.DateField():
            return Day | None, given(None)
        case forms.FloatField():
            return float | None, given(None, ge=asked.min_value, le=asked.max_value)
        case forms.IntegerField():
            return Id | None, given(None)
        case forms.ChoiceField():
            return Literal[("", *dict(cast(Any, asked.choices)))], given("")
    return Text, given("", max_length=getattr(asked, "max_length", None))


_PageFilters: Any = create_model(
    "PageFilters",
    __base__=Parameters,
    **{name: _parameter(name, asked) for name, asked in FilterForm.base_fields.items()},
)


class Filter(_PageFilters):
    def within(self, field: TagField) -> DocumentFilter:
        given = self.model_dump(mode="json", include=set(Filter.model_fields), exclude_none=True)
        for key in ("label", "answer"):
            given[key] = label_ids(field, [given[key]], key)[0] if given[key] else None
        given["tagger"] = _user_id(self.tagger) if self.tagger else None
        return DocumentFilter(**given)


def _user_id(name: str) -> int:
    """An unknown name matches nothing, so that a filter does not tell who has an account."""
    return User.objects.filter(username=name).values_list("pk", flat=True).first() or 0


class FilterIn(Filter, In):
    pass


class Listing(Filter, Paging):
    sort: Literal["", "date", "-date", "confidence", "-confidence"] = Field(
        default="", description="A minus puts the highest first. By default, the last added."
    )
    cursor: str = Field(default="", pattern=CURSOR, description="The last page's `next`.")


class Export(In):
    format: Literal["xlsx", "csv", "jsonl", "ninjs"] = "jsonl"
    filter: FilterIn = FilterIn()


class Similar(BaseModel):
    reprints: list[DocumentOut]
    others: list[DocumentOut]


def visible_document(field: TagField, document_id: int) -> Document:
    return get_object_or_404(Document.objects.of(field), pk=document_id)


def document_out(field: TagField, document_id: int) -> dict[str, Any]:
    for record in document_records(field, [document_id]):
        return record
    raise Http404


@router.get("/projects/{slug}/documents", response=Page[DocumentOut])
def list_documents(request: Call, slug: str, query: Query[Listing]) -> dict[str, Any]:
    """Documents that arrive while you page do not shift the pages."""
    field = field_for(request, slug, Role.VIEWER)
    page = sorted_page(field, query.within(field), query.sort, query.limit, query.cursor)
    return {"items": document_records(field, page.ids), "next": page.older and str(page.older)}


@router.post("/projects/{slug}/documents", response=Items[DocumentOut])
def add_documents(request: Call, slug: str, body: NewDocuments) -> dict[str, Any]:
    """Up to 1,000 in a call: all are stored, or none.

    One whose `outside_id` was posted before updates that document and keeps people's tags, so
    a call is safe to retry. One that someone has deleted stays deleted, and is left out of `items`.
    """
    field, user = field_for(request, slug, Role.EDITOR), request.auth.user
    check_count(body.documents, MAX_DOCUMENTS, "documents")
    if access.role_in(field.project, user) != Role.ADMIN:
        _check_labels_exist(field.project, body.documents)
    rows = [posting.NewDocument(**dict(one)) for one in body.documents]
    try:
        ids = posting.post_documents(field.project, rows, user)
    except posting.BadDocument as error:
        where = f"documents.{error.place}.{error.field}"
        raise ApiError(413 if error.too_large else 400, str(error), where) from None
    return {"items": document_records(field, ids)}


def _check_labels_exist(project: Project, documents: list[NewDocument]) -> None:
    """As at the desk, an editor may add keywords but no labels. Each name is looked up once."""
    places = {
        (field_name, name): place
        for place, one in enumerate(documents)
        for field_name, names in [("", one.labels), *one.fields.items()]
        for name in names
    }
    for (field_name, name), place in places.items():
        where = f"documents.{place}." + (f"fields.{field_name}" if field_name else "labels")
        with about(where):
            field = get_field(project, field_name)
        if not field.takes_keywords:
            label_ids(field, [name], where)


@router.get("/projects/{slug}/documents/{id}", response=DocumentOut)
def get_document(request: Call, slug: str, id: Id) -> dict[str, Any]:
    return document_out(field_for(request, slug, Role.VIEWER), id)


@router.get("/projects/{slug}/documents/{id}/similar", response=Similar)
def list_similar_documents(request: Call, slug: str, id: Id) -> dict[str, Any]:
    field = field_for(request, slug, Role.VIEWER)
    document = visible_document(field, id)
    reprints = reprint_ids(document, MOST_SIMILAR)
    others = [pk for pk in similar_ids(document, 2 * MOST_SIMILAR) if pk not in reprints]
    # The answer for a reprint is as good as the answer for the document itself.
    hidden = {"answer": None} if hides_answer(document.origin, document.sample_key) else {}
    return {
        name: [record | hidden for record in document_records(field, ids)]
        for name, ids in (("reprints", reprints), ("others", others[:MOST_SIMILAR]))
    }


@router.delete("/projects/{slug}/documents/{id}", response={204: None})
def delete_document(request: Call, slug: str, id: Id) -> None:
    """It can be undone from the history."""
    field = field_for(request, slug, Role.EDITOR)
    visible_document(field, id)
    change_selection(field, request.auth.user, Selection(ids=(id,)), Action.DELETE)


@router.post("/projects/{slug}/exports", response={202: Started})
def export_documents(request: Call, slug: str, body: Export = Export()) -> dict[str, int]:
    """The file is the job's download."""
    field = field_for(request, slug, Role.VIEWER, starts_job=True)
    job = start_export(field, request.auth.user, body.format, body.filter.within(field))
    return {"job": job.pk}
