from datetime import date
from typing import NamedTuple

from django.http import HttpResponse
from django.shortcuts import render

from classifier.access import Request, field_view
from classifier.desk.overview import next_steps, totals
from classifier.desk.team import activity, agreement
from classifier.jobs.subjects import subjects
from classifier.models import Field, Job, Role
from classifier.predictions.accuracy import blind_accuracy

BAR_HEIGHT = 110
BASELINE = 130
JOBS_SHOWN = 5
DAYS_BETWEEN_TICKS = 7


class Bar(NamedTuple):
    """`x` and `middle` are percentages, so that the chart stretches and its text does not."""

    day: date
    tags: int
    x: str
    middle: str
    y: int
    height: int
    has_tick: bool


@field_view(Role.VIEWER)
def overview(request: Request, field: Field) -> HttpResponse:
    counts, tagged = totals(field), activity(field)
    jobs = field.project.jobs.filter(state__in=Job.OPEN).filter(housekeeping=False).order_by("pk")
    shown = list(jobs[:JOBS_SHOWN])
    context = {
        "totals": counts,
        "steps": next_steps(field, counts, request.role),
        "blind": field.live_id and blind_accuracy(field),
        "jobs": list(zip(shown, subjects(field.project, shown), strict=True)),
        "bars": _bars(tagged.days),
        "most": max(tagged.days.values()),
        "people": tagged.people,
        "agreement": agreement(field),
    }
    return render(request, "desk/overview/overview.html", context)


def _bars(days: dict[date, int]) -> list[Bar]:
    most, width, bars = max(days.values()) or 1, 100 / (len(days) + 1), []
    for place, (day, tags) in enumerate(days.items()):
        height = max(round(tags / most * BAR_HEIGHT), 2)
        x, middle = f"{(place + 0.6) * width:.2f}%", f"{(place + 1) * width:.2f}%"
        has_tick = (len(days) - 1 - place) % DAYS_BETWEEN_TICKS == 0
        bars.append(Bar(day, tags, x, middle, BASELINE - height, height, has_tick))
    return bars
