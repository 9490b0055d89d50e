"""The Coverage page, its workbook, and Overview's notice of a story that has no label."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.coverage import rising
from classifier.coverage.counts import columns_in_use
from classifier.coverage.periods import DAY, EARLIEST, Period, visible_taggings
from classifier.coverage.report import Coverage, Row
from classifier.documents.rows import document_rows
from classifier.downloads import download_table
from classifier.errors import UserError, gettext_noop
from classifier.forms.coverage import CoverageForm, StoryForm
from classifier.forms.documents import FilterForm
from classifier.models import Field, Role
from classifier.projects.label_lookup import current_labels, labels_by_name

# As many as print on one page. The workbook has all.
ROWS, CHARTS, CONTRIBUTORS, STORIES = 30, 8, 6, 6
BAR_HEIGHT = 56
# With more stories, the page does not wait for their sources, which no index holds.
AT_ONCE = 50_000


@field_view(Role.VIEWER)
def coverage_page(request: Request, field: Field) -> HttpResponse:
    form = CoverageForm(request.GET)
    period = form.period(field)
    report = Coverage(field, period)
    columns, asked = columns_in_use(field, period), form.checked()["by"]
    by = asked if asked in columns else next(iter(columns), "")
    waits = request.htmx or report.now.stories + report.before.stories <= AT_ONCE
    context: dict[str, Any] = {
        "days": _query(period),
        "within": period.filter().query_string,
        "within_before": period.before.filter().query_string,
        "columns": columns,
        "by": by,
        "contributors": _contributors(report, by) if by and waits else [],
    }
    if request.htmx:
        return render(request, "coverage/contributors.html", context)
    over_time, rows = report.over_time, report.rows(ROWS + 1)
    context |= {
        "period": period,
        "earlier": _query(period.before) if period.before.first >= EARLIEST else "",
        "shortcuts": _shortcuts(period),
        "now": report.now,
        "before": report.before,
        "rows": [_row(row, report) for row in rows[:ROWS]],
        "has_more": len(rows) > ROWS,
        "charts": _charts(_series(report, over_time, rows), period),
        "stories": [_story(field, one, period) for one in report.rising[:STORIES]],
        "keywords_field": rising.keywords_field(field),
    }
    return render(request, "coverage/coverage.html", context)


@field_view(Role.VIEWER)
def workbook(request: Request, field: Field) -> FileResponse:
    period = CoverageForm(request.GET).period(field)
    name = f"{field.address}-coverage-{period.first}-{period.last}.xlsx"
    return download_table(name, Coverage(field, period).write)


@field_view(Role.VIEWER)
def unlabelled_notice(request: Request, field: Field) -> HttpResponse:
    """Apart from Overview, which need not wait for it."""
    story = rising.unlabelled_story(field)
    return render(request, "coverage/unlabelled.html", {"story": story and _story(field, story)})


@field_view(Role.ADMIN)
@require_POST
def name_story(request: Request, field: Field) -> HttpResponse:
    """The query is the filter of the story's documents."""
    filter, asked = FilterForm(request.GET).filter(), StoryForm(request.POST).checked()
    if not filter.q:
        raise UserError(gettext_noop("Select some documents first."))
    if asked["action"] == "keyword" or field.takes_keywords:
        label = rising.add_keyword(field, request.user, asked["name"])
        said = gettext("“%(name)s” is a keyword now. Nothing was tagged.")
    else:
        label = rising.label_story(field, request.user, rising.story_of(filter), asked["name"])
        said = gettext("“%(name)s” is a label now. To tag these stories with it, select them.")
    messages.success(request, said % {"name": label.name})
    return redirect(f"{reverse('documents', args=[label.field.address])}?{filter.query_string}")


def _query(period: Period) -> str:
    return urlencode({"first": period.first, "last": period.last})


def _shortcuts(period: Period) -> list[tuple[str, str]]:
    """Up to the last day that is shown."""
    last = period.last
    month = last.replace(day=1)
    return [
        (gettext("7 days"), _query(Period(last - 6 * DAY, last))),
        (f"{month:%Y-%m}", _query(Period(month, (month + 31 * DAY).replace(day=1) - DAY))),
        (str(last.year), _query(Period(month.replace(month=1), last.replace(month=12, day=31)))),
    ]


def _row(row: Row, report: Coverage) -> dict[str, Any]:
    change = row.stories - row.before
    return row._asdict() | {
        "share": row.stories / report.now.stories if report.now.stories else None,
        "change": f"{change:+,}".replace("-", "−") if change else "0",
    }


class Series(NamedTuple):
    name: str
    filter: dict[str, Any]
    counts: dict[Period, int]
    before: int


def _series(report: Coverage, parts: dict[Period, Counter[int]], rows: list[Row]) -> list[Series]:
    """The largest labels. Untagged stories come last, since they explain a gap in the others."""
    untagged = []
    if report.now.untagged:
        counts = {p: visible_taggings(report.field, p).filter(origin="").count() for p in parts}
        untagged = [Series(gettext("Untagged"), {"untagged": True}, counts, report.before.untagged)]
    largest = sorted((row for row in rows if row.stories), key=lambda row: -row.stories)
    return [
        Series(name, {"label": pk}, {part: own[pk] for part, own in parts.items()}, before)
        for pk, name, _, before, *_ in largest[: CHARTS - len(untagged)]
    ] + untagged


def _charts(series: list[Series], period: Period) -> list[dict[str, Any]]:
    """All to one scale. The level is the period before's, for a whole bar."""
    parts = period.parts()
    width, share = 100 / len(parts), max(part.days for part in parts) / period.before.days
    heights = (max(one.before * share, *one.counts.values()) for one in series)
    scale = BAR_HEIGHT / max(heights, default=1)

    def bars(one: Series) -> list[dict[str, Any]]:
        return [
            {
                "part": part,
                "count": count,
                "query": part.filter(**one.filter).query_string,
                "x": f"{(place + 0.1) * width:.2f}%",
                "y": BAR_HEIGHT - (height := max(round(count * scale), 1)),
                "height": height,
            }
            for place, (part, count) in enumerate(one.counts.items())
        ]

    return [
        {
            "name": one.name,
            "total": sum(one.counts.values()),
            "query": period.filter(**one.filter).query_string,
            "bars": bars(one),
            "width": f"{0.8 * width:.2f}%",
            "before": one.before,
            "level": BAR_HEIGHT - round(one.before * share * scale),
        }
        for one in series
    ]


def _contributors(report: Coverage, by: str) -> list[dict[str, Any]]:
    largest = report.tally.contributors(report.period, by, CONTRIBUTORS)
    labels = current_labels(report.field)
    return [
        one._asdict()
        | {
            "query": urlencode({by: one.name}),
            "labels": [(pk, labels[pk].name, n) for pk, n in one.labels.most_common(3)],
        }
        for one in largest
    ]


def _story(field: Field, story: rising.Story, period: Period | None = None) -> dict[str, Any]:
    ids, name = list(story.documents(field).values_list("pk", flat=True)), story.words[0]
    # A headline that has the first word shows best what the story is.
    rows = document_rows(field, sorted(ids)[-20:], answers=False)
    keywords = rising.keywords_field(field)
    shown = {
        "words": [
            (word, replace(story.filter, q=rising.as_query([word])).query_string)
            for word in story.words
        ],
        "name": name,
        "search": story.filter.q,
        "query": story.filter.query_string,
        "count": len(ids),
        "example": max(rows, key=lambda row: name in "".join(row.heading), default=None),
        "is_label": labels_by_name(field, [name])[name].pk,
        "is_keyword": keywords and labels_by_name(keywords, [name])[name].pk,
    }
    if period:
        earlier = story._replace(filter=period.before.filter(q=story.filter.q))
        shown["before"] = earlier.documents(field).count()
        shown["query_before"] = earlier.filter.query_string
    return shown
