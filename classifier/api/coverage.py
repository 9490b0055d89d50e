import datetime as dt
from typing import Annotated, Any

from ninja import Query, Router
from pydantic import BaseModel, Field

from classifier.api.base import Call, Parameters, field_for
from classifier.coverage.periods import period_of
from classifier.models import Role

router = Router(tags=["Topics"])


class Days(Parameters):
    first: dt.date | None = Field(default=None, alias="from", description="By default, 30 days.")
    last: dt.date | None = Field(default=None, alias="to", description="By default, the newest.")


class Rising(BaseModel):
    words: list[str]
    documents: list[int] = Field(description="Those of the period that hold any of the words.")


class CoverageOut(BaseModel):
    labels: dict[str, int] = Field(description="Tagged documents, with those of labels under it.")
    rising: list[Rising] = Field(description="The fastest rising first.")
    first: dt.date = Field(alias="from")
    last: dt.date = Field(alias="to")
    stories: int
    by_model: int
    untagged: int
    before: dict[str, int] = Field(description="As `labels`, for the period before.")
    estimated_shares: dict[str, float] = Field(
        description="With the model's corrected answers for what no person tagged, if any."
    )
    margins: dict[str, float] = Field(description="Of the estimated shares, either way, at 95%.")
    checks: int = Field(description="The period's blind tags and audits that corrected them.")


@router.get("/projects/{slug}/coverage", response=CoverageOut, by_alias=True)
def get_coverage(request: Call, slug: str, days: Annotated[Days, Query(...)]) -> dict[str, Any]:
    """A document without a date counts on the day that it arrived."""
    from classifier.coverage.report import Coverage

    field = field_for(request, slug, Role.VIEWER)
    return Coverage(field, period_of(field, days.first, days.last), over_time=False).as_json()
