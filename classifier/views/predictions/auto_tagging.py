from itertools import pairwise
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.forms.predictions import AutoTaggingForm
from classifier.forms.stale import locks_project
from classifier.jobs.follow_up import SCORING_KEY
from classifier.models import Document, Field, Job, Origin, Role, TaggingThreshold
from classifier.predictions import releasing
from classifier.predictions.audits import (
    Period,
    answered_audits,
    precision_by_period,
    waiting_audits,
)
from classifier.predictions.batches import waiting_batches
from classifier.predictions.outlook import is_being_measured, outlooks, range_of
from classifier.predictions.thresholds import set_auto_tagging

# The chart's plot: in percent of its width, and in pixels of its height.
LEFT, RIGHT = 18, 86
TOP, BOTTOM = 18, 200


@field_view(Role.VIEWER, to_post=Role.ADMIN)
@locks_project
def auto_tagging_page(request: Request, field: Field) -> HttpResponse:
    initial = {"target": f"{100 * field.precision_target:.4g}", "on": field.auto_tags}
    posted = request.POST if request.method == "POST" else None
    form = AutoTaggingForm(posted, initial=initial, keywords=field.takes_keywords)
    if form.is_valid():
        target = float(form.cleaned_data["target"] / 100)
        set_auto_tagging(field, request.user, on=form.cleaned_data["on"], target=target)
        messages.success(request, _("Saved."))
        return redirect("auto-tagging", field.address)
    target = field.precision_target
    measuring = is_being_measured(field)
    rows, periods = outlooks(field), precision_by_period(field)
    checked = sum(period.checked for period in periods)
    # The keywords of one article are one trial.
    agreed = sum(period.right for period in periods) / max(checked, 1)
    audits = min(answered_audits(field).count(), checked)
    context = {
        "form": form,
        "measuring": measuring,
        "outlooks": rows,
        "outlook": next(row for row in rows if row.target == target),
        "within_reach": next(
            (row for row in rows[::-1] if row.is_met and row.target < target), None
        ),
        "target": f"{100 * target:.4g}",
        "least": TaggingThreshold.objects.filter(field=field).first(),
        "batches": waiting_batches(field),
        "tagged": Document.objects.of(field).filter(origin=Origin.MODEL).count(),
        "is_tagging": field.project.jobs.filter(
            concurrency_key=SCORING_KEY.format(project=field.project_id), state__in=Job.OPEN
        ).exists(),
        "waiting": waiting_audits(field).count(),
        "periods": periods,
        "checked": checked,
        "agreed": range_of(agreed * audits, audits),
        "chart": _chart(periods, target) if periods else None,
    }
    return render(request, "predictions/auto_tagging.html", context)


@field_view(Role.ADMIN)
@require_POST
def drift(request: Request, field: Field) -> HttpResponse:
    releasing.note_drift_read(field)
    return redirect("auto-tagging", field.address)


def _chart(periods: list[Period], target: float) -> dict[str, Any]:
    lowest = min(target - 0.05, *(period.precision for period in periods))
    floor = max(share for share in (0, 0.2, 0.4, 0.6, 0.8) if share <= lowest)
    first, days = periods[0].start, (periods[-1].start - periods[0].start).days

    def y(share: float) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * (share - floor) / (1 - floor))

    def x(period: Period) -> str:
        along = (period.start - first).days / days if days else 0.5
        return f"{LEFT + (RIGHT - LEFT) * along:.1f}%"

    points = [{"x": x(p), "y": y(p.precision), "period": p} for p in periods]
    shares = [floor + (1 - floor) * step / 4 for step in range(5)]
    return {
        "rules": [(y(share), share) for share in shares],
        "target": y(target),
        "points": points,
        "lines": list(pairwise(points)),
        "ends": [points[0], points[-1]] if days else points,
    }
