"""What every call shares: the token, the limits on size and rate, and the shapes of input."""

import math
import threading
from collections import Counter
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from time import monotonic
from typing import Annotated, Any, Generic, TypeVar

from django.conf import settings
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from ninja import Query
from ninja.security import HttpBearer
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from classifier import access
from classifier.accounts.tokens import find_token
from classifier.errors import UserError
from classifier.models import Field as TagField
from classifier.models import Project, Role, Token
from classifier.projects.lookup import get_field

T = TypeVar("T")
M = TypeVar("M", bound=Model)
LONGEST_PAGE = 1000


class ApiError(Exception):
    def __init__(self, status: int, message: str, field: str | None = None, **headers: str) -> None:
        self.status, self.message, self.field, self.headers = status, message, field, headers


class Call(HttpRequest):
    auth: Token


class Rate:
    """Calls by each token in the present minute. Each web process counts for itself."""

    def __init__(self, setting: str) -> None:
        self.setting = setting
        self.minute, self.calls, self.lock = 0.0, Counter[int](), threading.Lock()

    def count(self, token: Token) -> None:
        minute, second = divmod(monotonic(), 60)
        with self.lock:
            if minute != self.minute:
                self.minute, self.calls = minute, Counter()
            self.calls[token.pk] += 1
            calls = self.calls[token.pk]
        if calls > (limit := getattr(settings, self.setting)):
            message = f"This token is over its limit of {limit} such calls a minute."
            raise ApiError(429, message, None, **{"Retry-After": str(math.ceil(60 - second))})


CALLS, JOBS = Rate("API_CALLS_A_MINUTE"), Rate("API_JOBS_A_MINUTE")


class Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        found = find_token(token.strip())
        if found:
            CALLS.count(found)
        return found


def project_for(call: Call, slug: str, role: Role, *, starts_job: bool = False) -> Project:
    project = access.open_with_token(call.auth, slug, role)
    if starts_job:
        JOBS.count(call.auth)
    return project


def field_for(call: Call, slug: str, role: Role, *, starts_job: bool = False) -> TagField:
    return field_in(call, project_for(call, slug, role, starts_job=starts_job))


def field_in(call: Call, project: Project) -> TagField:
    """The one that the query's `field` names, or else the first."""
    with about("field"):
        return get_field(project, call.GET.get("field"))


def check_count(items: Sized, limit: int, field: str) -> None:
    if len(items) > limit:
        raise ApiError(413, f"Send up to {limit} in one call, not {len(items)}.", field)


@contextmanager
def about(field: str | None) -> Iterator[None]:
    """Names the field that a feature's `UserError` is about."""
    try:
        yield
    except UserError as error:
        raise ApiError(400, str(error), field) from None


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("It holds a NUL character")
    if text.encode(errors="replace").decode() != text:
        raise ValueError("It holds half of a surrogate pair")
    return text


Text = Annotated[str, AfterValidator(_storable)]
Id = Annotated[int, Field(ge=0, lt=2**63 - 1)]


class In(BaseModel):
    """A misspelt field is an error, since to ignore it would lose what it holds."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _null_is_left_out(cls, sent: Any) -> Any:
        if not isinstance(sent, dict):
            raise ValueError("Send a JSON object")
        if None not in sent.values():
            return sent
        not_nullable = {name for name, f in cls.model_fields.items() if f.default is not None}
        return {k: value for k, value in sent.items() if value is not None or k not in not_nullable}

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class Parameters(BaseModel):
    """Those of a query, where an empty one counts as left out."""

    @model_validator(mode="before")
    @classmethod
    def _empty_is_left_out(cls, sent: Any) -> Any:
        return {k: v for k, v in sent.items() if v != ""} if isinstance(sent, dict) else sent


class Problem(BaseModel):
    field: str | None = Field(description="Such as documents.3.text. Null if no field is at fault.")
    message: str


class Error(BaseModel):
    error: Problem


class Started(BaseModel):
    job: int = Field(description="Follow it at /jobs/{id}.")


class Items(BaseModel, Generic[T]):
    items: list[T]


class Page(Items[T], Generic[T]):
    next: str | None = Field(description="The next page's cursor. Null on the last page.")


class Paging(Parameters):
    limit: Annotated[int, AfterValidator(lambda limit: min(limit, LONGEST_PAGE))] = Field(
        default=50, ge=1, description=f"A page holds up to {LONGEST_PAGE}, whatever is asked."
    )
    cursor: str = Field(default="", pattern=r"^[0-9]{0,18}$", description="The last page's `next`.")

    @property
    def before(self) -> int | None:
        return int(self.cursor) if self.cursor else None

    def of(self, rows: QuerySet[M]) -> tuple[list[M], str | None]:
        """Newest first. The cursor is an id, so rows that arrive meanwhile shift nothing."""
        rows = rows if self.before is None else rows.filter(pk__lt=self.before)
        found = list(rows.order_by("-pk")[: self.limit + 1])
        return found[: self.limit], str(found[-2].pk) if len(found) > self.limit else None

    @property
    def places(self) -> slice:
        """For a list that never changes, where the cursor is a place in it."""
        return slice(self.before or 0, (self.before or 0) + self.limit)


Paged = Annotated[Paging, Query(...)]

FILE = {
    "responses": {
        200: {"content": {"application/octet-stream": {"schema": {"format": "binary"}}}},
    }
}
