"""A report, as versions and batch evaluations share it."""

from typing import Any

from pydantic import BaseModel, Field

from classifier.models import Evaluation
from classifier.versions.evaluation.reports import confused_pairs, evaluation_data

MOST_PAIRS = 20


class Scores(BaseModel):
    precision: float
    recall: float
    f1: float
    support: int


class Confused(BaseModel):
    one: str
    other: str
    count: int = Field(description="How often `one` was taken for `other`.")
    back: int = Field(description="How often the other way round.")


class Part(BaseModel):
    count: int
    accuracy: float
    interval: list[float]


class Slice(Part):
    name: str


class ConfidenceBand(Part):
    confidence: float


class CurvePoint(Part):
    size: int = Field(description="The documents that it learnt from.")


class Report(Part):
    version: int
    method: str = Field(description="What it was scored on.")
    micro_f1: float
    macro_f1: float
    precision: float | None = Field(None, description="For keywords, whose `accuracy` is their F1.")
    recall: float | None = Field(None, description="For keywords.")
    baseline: float | None = Field(
        None, description="The accuracy of always giving the commonest answer."
    )
    calibration_error: float | None = Field(None, description="Keywords have neither.")
    learnt: int = Field(default=0, description="The rows of a file that it had learnt from.")
    skipped: int = Field(default=0, description="The rows of a file that could not be scored.")
    notes: list[str] = Field(default=[], description="What was left out of a file, or decided.")
    labels: dict[str, Scores]
    confusion: list[Any] = Field(
        description="True labels as rows, in the order of `labels`. "
        "With several labels a document, [[tn, fp], [fn, tp]] for each label."
    )
    most_confused: list[Confused]
    slices: dict[str, list[Slice]] = Field(description="By dataset, source, length and month.")
    reliability: list[ConfidenceBand]
    curve: list[CurvePoint] = Field(description="The learning curve, once a worker has made it.")


def report_out(evaluation: Evaluation) -> dict[str, Any]:
    pairs = [
        pair | {"one": pair["one"]["name"], "other": pair["other"]["name"]}
        for pair in confused_pairs(evaluation.report)[:MOST_PAIRS]
    ]
    curve = (evaluation.diagnostics or {}).get("curve", [])
    more = {"method": evaluation.method, "most_confused": pairs, "curve": curve}
    return evaluation.report | evaluation_data(evaluation) | more
