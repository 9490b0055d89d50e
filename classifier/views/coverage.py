"""The Coverage page, its workbook, and Overview's notice of a story that has no label."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlencode

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.coverage import rising
from classifier.coverage.periods import DAY, EARLIEST, Period
from classifier.documents.rows import document_rows
from classifier.downloads import download_table
from classifier.errors import UserError, gettext_noop
from classifier.forms.coverage import CoverageForm, StoryForm
from classifier.forms.documents import FilterForm
from classifier.models import Field, Role
from classifier.projects.label_lookup import current_labels
from classifier.projects.label_names import shown_name
from classifier.views.middleware import translated

if TYPE_CHECKING:
    from classifier.coverage.report import Coverage, Row

# As many as print on one page. The workbook has all.
ROWS, CHARTS, CONTRIBUTORS, STORIES = 30, 8, 6, 6
BAR_HEIGHT = 56


@field_view(Role.VIEWER)
def coverage_page(request: Request, field: Field) -> HttpResponse:
    from classifier.coverage.report import Coverage

    form = CoverageForm(request.GET)
    try:
        period = form.period(field)
    except UserError as error:
        return render(request, "coverage/coverage.html", {"problem": translated(error)}, status=400)
    report = Coverage(field, period)
    now, rows = report.now, report.rows(ROWS + 1)
    rows = [
        row._replace(name=shown_name(field, row.name), parent=shown_name(field, row.parent))
        for row in rows
    ]
    columns, asked = now.all.columns_in_use(), form.checked()["by"]
    by = asked if asked in columns else next(iter(columns), "")
    by_answers = report.goes_by_answers
    context = {
        "period": period,
        "days": _query(period),
        "within": period.filter().query_string,
        "within_before": period.before.filter().query_string,
        "earlier": _query(period.before) if period.before.first >= EARLIEST else "",
        "shortcuts": _shortcuts(period),
        "now": now,
        "before": report.before,
        "rows": [_row(row, report) for row in rows[:ROWS]],
        "has_more": len(rows) > ROWS,
        "by_answers": by_answers,
        "charts": _charts((_answered if by_answers else _tagged)(report, rows), now.all.parts),
        "stories": [_rising(report, story) for story in report.rising[:STORIES]],
        "later_half": "" if report.before.stories else _later_half(period),
        "keywords_field": rising.keywords_field(field),
        "columns": columns,
        "by": by,
        "contributors": _contributors(report, by) if by else [],
    }
    return render(request, "coverage/coverage.html", context)


@field_view(Role.VIEWER)
def workbook(request: Request, field: Field) -> FileResponse:
    from classifier.coverage.report import Coverage

    period = CoverageForm(request.GET).period(field)
    name = f"{field.address}-coverage-{period.first}-{period.last}.xlsx"
    return download_table(name, Coverage(field, period).write)


@field_view(Role.VIEWER)
def unlabelled_notice(request: Request, field: Field) -> HttpResponse:
    """Apart from Overview, which need not wait for it."""
    story = rising.unlabelled_story(field)
    shown = story and _story(story) | {"count": story.documents(field).count()}
    return render(request, "coverage/unlabelled.html", {"story": shown})


@field_view(Role.ADMIN)
@require_POST
def name_story(request: Request, field: Field) -> HttpResponse:
    """The query is the filter of the story's documents."""
    filter, asked = FilterForm(request.GET).filter(), StoryForm(request.POST).checked()
    if not filter.q:
        raise UserError(gettext_noop("Select some documents first."))
    story = rising.story_of(filter)
    if asked["action"] == "dismiss":
        rising.dismiss(field, request.user, story)
        return redirect("project", field.address)
    if asked["action"] == "rule":
        rule = rising.make_rule(field, request.user, story)
        said = gettext("These words have a rule for “%(name)s” now.")
        messages.success(request, said % {"name": shown_name(rule.field, rule.current_label.name)})
        return redirect("rules", field.address)
    if asked["action"] == "keyword" or field.takes_keywords:
        label = rising.add_keyword(field, request.user, story)
        said = gettext("“%(name)s” is a keyword now. Nothing was tagged.")
    else:
        label = rising.label_story(field, request.user, story, asked["name"])
        said = gettext("“%(name)s” is a label now. To tag these stories with it, select them.")
    messages.success(request, said % {"name": label.name})
    return redirect(f"{reverse('documents', args=[label.field.address])}?{filter.query_string}")


def _query(period: Period) -> str:
    return urlencode({"first": period.first, "last": period.last})


def _later_half(period: Period) -> str:
    half = period.days // 2
    return _query(Period(period.last - (half - 1) * DAY, period.last)) if half else ""


def _shortcuts(period: Period) -> list[tuple[str, str]]:
    """Up to the last day that is shown."""
    last = period.last
    month, sunday = last.replace(day=1), last - last.isoweekday() % 7 * DAY
    return [
        (gettext("7 days"), _query(Period(last - 6 * DAY, last))),
        (gettext("Monday to Sunday"), _query(Period(sunday - 6 * DAY, sunday))),
        (f"{month:%Y-%m}", _query(Period(month, (month + 31 * DAY).replace(day=1) - DAY))),
        (str(last.year), _query(Period(month.replace(month=1), last.replace(month=12, day=31)))),
    ]


def _row(row: Row, report: Coverage) -> dict[str, Any]:
    change = row.stories - row.before
    return row._asdict() | {
        "share": row.stories / report.now.stories if report.now.stories else None,
        "points": row.margin and 100 * row.margin,
        "change": f"{change:+,}".replace("-", "−") if change else "0",
    }


class Series(NamedTuple):
    name: str
    filter: dict[str, Any]
    counts: dict[Period, int]
    before: int


def _tagged(report: Coverage, rows: list[Row]) -> list[Series]:
    """The largest labels. Untagged stories come last, since they explain a gap in the others."""
    stories, untagged = report.now.all, []
    if report.now.untagged:
        counts = stories.untagged_over_time()
        untagged = [Series(gettext("Untagged"), {"untagged": True}, counts, report.before.untagged)]
    largest = _series(rows, "label", stories.over_time(stories.tags), report.before.labels)
    return largest[: CHARTS - len(untagged)] + untagged


def _answered(report: Coverage, rows: list[Row]) -> list[Series]:
    stories, before = report.now.all, report.before.all.answers.by_label()
    return _series(rows, "answer", stories.over_time(stories.answers), before)[:CHARTS]


def _series(
    rows: list[Row], key: str, parts: dict[Period, Counter[int]], before: Counter[int]
) -> list[Series]:
    """The largest first. `key` is the filter that opens a label's stories."""
    found = [
        Series(name, {key: pk}, {part: own[pk] for part, own in parts.items()}, before[pk])
        for pk, name, *_ in rows
        if any(own[pk] for own in parts.values())
    ]
    return sorted(found, key=lambda one: -sum(one.counts.values()))


def _charts(series: list[Series], parts: list[Period]) -> list[dict[str, Any]]:
    """The labels share one scale, which a heap of untagged stories must not flatten.

    The level is the period before's, for a whole bar.
    """
    period = Period(parts[0].first, parts[-1].last)
    width, share = 100 / len(parts), max(part.days for part in parts) / period.before.days

    def scale(one: Series) -> float:
        alike = (other for other in series if other is one or "untagged" not in other.filter)
        return BAR_HEIGHT / max(max(own.before * share, *own.counts.values()) for own in alike)

    def bars(one: Series) -> list[dict[str, Any]]:
        unit = scale(one)
        return [
            {
                "part": part,
                "count": count,
                "query": part.filter(**one.filter).query_string,
                "x": f"{(place + 0.1) * width:.2f}%",
                "y": BAR_HEIGHT - (height := max(round(count * unit), 1)),
                "height": height,
            }
            for place, (part, count) in enumerate(one.counts.items())
        ]

    return [
        {
            "name": one.name,
            "is_untagged": "untagged" in one.filter,
            "total": sum(one.counts.values()),
            "query": period.filter(**one.filter).query_string,
            "bars": bars(one),
            "width": f"{0.8 * width:.2f}%",
            "before": one.before,
            "level": BAR_HEIGHT - round(one.before * share * scale(one)),
        }
        for one in series
    ]


def _contributors(report: Coverage, by: str) -> list[dict[str, Any]]:
    largest = report.contributors(by, CONTRIBUTORS)
    labels = current_labels(report.field)
    return [
        one._asdict()
        | {
            "query": urlencode({by: one.name}),
            "labels": [
                (pk, shown_name(report.field, labels[pk].name), n)
                for pk, n in one.labels.most_common(3)
            ],
        }
        for one in largest
    ]


def _story(story: rising.Story) -> dict[str, Any]:
    return {
        "words": [
            (word, replace(story.filter, q=rising.as_query([word])).query_string)
            for word in story.words
        ],
        "name": story.words[0],
        "query": story.filter.query_string,
    }


def _rising(report: Coverage, story: rising.Story) -> dict[str, Any]:
    field, search = report.field, story.filter.q
    ids, keywords = report.now.all.matching(search), rising.keywords_field(field)
    # A headline that has the first word shows best what the story is.
    rows = document_rows(field, ids[-20:], answers=False)
    label = rising.label_of(field, story)
    return _story(story) | {
        "count": len(ids),
        "before": len(report.before.all.matching(search)),
        "query_before": report.period.before.filter(q=search).query_string,
        "example": max(rows, key=lambda row: story.words[0] in "".join(row.heading), default=None),
        "is_label": label,
        "is_keyword": keywords and rising.label_of(keywords, story),
        "is_rule": label and rising.rule_of(label, story),
    }
