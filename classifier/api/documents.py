import datetime as dt
from typing import Annotated, Any, Literal

from django.http import Http404
from ninja import Query, Router
from pydantic import AfterValidator, BaseModel, Field

from classifier import access
from classifier.api.base import (
    ApiError,
    Call,
    Id,
    In,
    Items,
    Page,
    Paging,
    Started,
    Text,
    about,
    check_count,
    project_for,
)
from classifier.api.labels import label_ids
from classifier.models import Project, Role
from classifier.queries.documents import DocumentFilter
from classifier.queries.paging import document_page
from classifier.queries.records import document_records
from classifier.queries.search import MAX_QUERY_LENGTH
from classifier.services import documents
from classifier.services.exports import start_export
from classifier.services.selections import Action, Selection, change_selection

router = Router(tags=["Documents"])

MAX_DOCUMENTS = 1000
# The calendar's first and last days overflow when they change time zone.
Day = Annotated[dt.date, Field(ge=dt.date(2, 1, 1), le=dt.date(9998, 12, 31))]
Moment = Annotated[dt.datetime, Field(ge=dt.datetime(2, 1, 1), le=dt.datetime(9998, 12, 31))]


class NewDocument(In):
    text: str = ""
    title: str = ""
    labels: list[Text] = Field(default=[], description="An admin's token adds those that are new.")
    outside_id: Annotated[Text | int, AfterValidator(str)] = Field(
        default="", description="Your own id. Sent again, it updates."
    )
    date: Moment | None = None
    link: str = ""
    source: str = ""
    extra: dict[str, str] = Field(default={}, description="Any other columns.")


class NewDocuments(In):
    documents: list[NewDocument]


class Answer(BaseModel):
    version: int
    labels: list[str]
    confidence: float


class DocumentOut(BaseModel):
    id: int
    title: str
    text: str
    labels: list[str]
    origin: str = Field(description="imported, blind, picked, accepted, model, or empty.")
    revision: int = Field(description="Counts the changes of its tags.")
    outside_id: str
    date: dt.datetime | None
    link: str
    source: str
    extra: dict[str, str]
    dataset: int
    answer: Answer | None = Field(description="The model's. Null while it waits for a blind tag.")


class Filter(BaseModel):
    q: Text = Field(default="", max_length=MAX_QUERY_LENGTH, description="Words to search for.")
    label: Text = Field(default="", description="A name. The labels under it count too.")
    dataset: Id | None = None
    origin: Literal["", "people", "imported", "blind", "picked", "accepted", "model"] = ""
    date_from: Day | None = None
    date_to: Day | None = None
    confidence_from: float | None = Field(default=None, ge=0, le=1)
    confidence_to: float | None = Field(default=None, ge=0, le=1)
    disagree: bool = Field(default=False, description="Only where the model and a person disagree.")
    untagged: bool = False

    def within(self, project: Project) -> DocumentFilter:
        given = self.model_dump(mode="json", include=set(Filter.model_fields), exclude_none=True)
        given["label"] = label_ids(project, [self.label], "label")[0] if self.label else None
        return DocumentFilter(**given)


class FilterIn(Filter, In):
    pass


class Listing(Filter, Paging):
    pass


class Export(In):
    format: Literal["xlsx", "csv", "jsonl", "ninjs"] = "jsonl"
    filter: FilterIn = FilterIn()


def document_out(project: Project, document_id: int) -> dict[str, Any]:
    for record in document_records(project, [document_id]):
        return record
    raise Http404


@router.get("/projects/{slug}/documents", response=Page[DocumentOut])
def list_documents(request: Call, slug: str, query: Query[Listing]) -> dict[str, Any]:
    """Newest first. Documents that arrive while you page do not shift the pages."""
    project = project_for(request, slug, Role.VIEWER)
    page = document_page(project, query.within(project), query.limit, before=query.before)
    return {"items": document_records(project, page.ids), "next": page.older and str(page.older)}


@router.post("/projects/{slug}/documents", response=Items[DocumentOut])
def add_documents(request: Call, slug: str, body: NewDocuments) -> dict[str, Any]:
    """Up to 1,000 in a call: all are stored, or none.

    One whose `outside_id` was posted before updates that document and keeps people's tags, so
    a call is safe to retry. One that someone has deleted stays deleted, and is left out of `items`.
    """
    project, user = project_for(request, slug, Role.EDITOR), request.auth.user
    check_count(body.documents, MAX_DOCUMENTS, "documents")
    for place, one in enumerate(body.documents):
        if not one.text.strip() and not one.title.strip():
            raise ApiError(422, "A document needs a text or a title.", f"documents.{place}.text")
    if access.role_in(project, user) != Role.ADMIN:
        label_ids(project, (name for one in body.documents for name in one.labels), "documents")
    rows = [documents.NewDocument(**dict(one)) for one in body.documents]
    with about("documents"):
        return {"items": document_records(project, documents.post_documents(project, rows, user))}


@router.get("/projects/{slug}/documents/{id}", response=DocumentOut)
def get_document(request: Call, slug: str, id: Id) -> dict[str, Any]:
    return document_out(project_for(request, slug, Role.VIEWER), id)


@router.delete("/projects/{slug}/documents/{id}", response={204: None})
def delete_document(request: Call, slug: str, id: Id) -> None:
    """It can be undone from the history."""
    project = project_for(request, slug, Role.EDITOR)
    document_out(project, id)
    change_selection(project, request.auth.user, Selection(ids=(id,)), Action.DELETE)


@router.post("/projects/{slug}/exports", response={202: Started})
def export_documents(request: Call, slug: str, body: Export = Export()) -> dict[str, int]:
    """The file is the job's download."""
    project = project_for(request, slug, Role.VIEWER, starts_job=True)
    job = start_export(project, request.auth.user, body.format, body.filter.within(project))
    return {"job": job.pk}
