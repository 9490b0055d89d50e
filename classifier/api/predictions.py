from typing import Any, Literal

from django.http import HttpResponse
from ninja import File, Form, Router, UploadedFile
from pydantic import BaseModel, Field
from pydantic_core import to_json

from classifier import access
from classifier.api.base import (
    ApiError,
    Call,
    Id,
    In,
    Started,
    Text,
    about,
    check_count,
    field_for,
    field_in,
)
from classifier.api.datasets import Reading
from classifier.datasets.classifying import start_classifying
from classifier.files.limits import MAX_TEXT_CHARACTERS
from classifier.files.text import plain_text
from classifier.forms.datasets import uploaded_sources
from classifier.integrations.articles import fetch_article
from classifier.models import Field as TagField
from classifier.models import Role
from classifier.models.documents import model_input
from classifier.predictions.answers import (
    Answerer,
    KeywordAnswerer,
    answer_in_all_fields,
    answerer,
    get_version,
)
from classifier.predictions.explanations import deciding_words

router = Router(tags=["Classify"])

MAX_TEXTS = 10_000
MAX_EXPLAINED_TEXTS = 100


class Texts(In):
    texts: list[str] = Field(description="Each is an article: its title, a line break, its text.")
    top: int = Field(default=0, ge=0, le=100, description="Add this many likeliest labels.")
    evidence: bool = Field(default=False, description="Add the words that decided the top label.")
    version: Id | None = Field(default=None, description="By default, the live one.")


class Link(In):
    url: Text


class Chance(BaseModel):
    label: str
    probability: float


class Evidence(BaseModel):
    text: str
    start: int = Field(description="In code points of the text, after any HTML is taken out.")
    end: int
    weight: float = Field(description="Above 0 for the label, below 0 against it.")


class Keyword(BaseModel):
    name: str
    kind: Literal["", "person", "organisation", "place"]
    probability: float
    sure: bool = Field(description="Whether this keyword clears the precision target.")


class FieldResult(BaseModel):
    labels: list[str] = Field(description="None for an empty text.")
    confidence: float
    sure: bool = Field(
        description="Whether it clears the precision target. Of keywords: whether all do."
    )
    doubt: Literal["empty", "language", "unknown", "unlike", "weak", "retired", "broad"] | None = (
        Field(description="Why the answer is only a guess, whatever its confidence.")
    )
    keywords: list[Keyword] = Field(default=[], description="Of a keywords field: its `labels`.")


class Result(FieldResult):
    fields: dict[str, FieldResult] = Field(description="Every field that has a live version.")
    top: list[Chance] = []
    evidence: list[Evidence] = []


class Results(BaseModel):
    version: int
    results: list[Result]


class ArticleResult(Result):
    version: int
    title: str
    text: str


@router.post("/projects/{slug}/classify", response=Results)
def classify(request: Call, slug: str, body: Texts) -> HttpResponse:
    """Up to 10,000 texts in a call, or 100 with evidence. Nothing is stored."""
    project = access.open_with_token(request.auth, slug, Role.VIEWER, to_classify=True)
    field = field_in(request, project)
    check_count(body.texts, MAX_EXPLAINED_TEXTS if body.evidence else MAX_TEXTS, "texts")
    lengths = list(map(len, body.texts))
    if max(lengths, default=0) > MAX_TEXT_CHARACTERS:
        message = f"A text may have up to {MAX_TEXT_CHARACTERS} characters."
        raise ApiError(413, message, f"texts.{lengths.index(max(lengths))}")
    with about("version"):
        model = answerer(field, get_version(field, body.version))
    results = _results(field, model, list(map(plain_text, body.texts)), body)
    # Written directly: to check a thousand results against the schema costs more than they do.
    content = to_json({"version": model.version.number, "results": results})
    return HttpResponse(content, content_type="application/json")


def _results(
    field: TagField, model: Answerer, texts: list[str], body: Texts
) -> list[dict[str, Any]]:
    answers, results = answer_in_all_fields(field, model, texts)
    if body.top and isinstance(model, KeywordAnswerer):
        for result, chances in zip(results, model.answer(texts, body.top).chances, strict=True):
            result["top"] = [
                {"label": one.label.name, "probability": one.probability}
                for one in chances[: body.top]
            ]
    elif body.top or body.evidence:
        for result, text, row in zip(results, texts, answers.probabilities, strict=True):
            columns = (-row).argsort(kind="stable").tolist() if result["doubt"] != "empty" else []
            if body.top:
                result["top"] = [
                    {"label": model.labels[column].name, "probability": float(row[column])}
                    for column in columns[: body.top]
                ]
            if body.evidence:
                words = (
                    deciding_words(model, text, model.labels[columns[0]])
                    if result["labels"]
                    else []
                )
                result["evidence"] = [use._asdict() for word in words for use in word.passages]
    return results


@router.post("/projects/{slug}/classify-link", response=ArticleResult, exclude_unset=True)
def classify_link(request: Call, slug: str, body: Link) -> dict[str, Any]:
    """Fetch the article on a web page, and classify it. Nothing is stored."""
    field = field_for(request, slug, Role.VIEWER, starts_job=True)
    model = answerer(field)
    with about("url"):
        title, text = map(plain_text, fetch_article(body.url))
    _, [result] = answer_in_all_fields(field, model, [model_input(title, text)])
    return result | {"version": model.version.number, "title": title, "text": text}


@router.post("/projects/{slug}/classify-file", response={202: Started})
def classify_file(
    request: Call, slug: str, file: File[UploadedFile], reading: Form[Reading]
) -> dict[str, int]:
    """The job's download is the same table, with the live version's answers added."""
    field = field_for(request, slug, Role.VIEWER, starts_job=True)
    version = get_version(field)
    with about("file"), uploaded_sources([file]) as (source,):
        return {"job": start_classifying(version, request.auth.user, source, reading.choices()).pk}
