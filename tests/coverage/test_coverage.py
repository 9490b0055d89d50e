import html
import io
import json
import re
from datetime import date, datetime

import openpyxl
import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from classifier.coverage.periods import Period
from classifier.documents.topics import topic_label
from classifier.models import Audit, Dataset, Evaluation, Event, Kind, Origin, Prediction
from classifier.projects.fields import add_field
from tests.support.desk import BLIND, OPEN
from tests.support.factories import make_documents, make_label, make_version, news

PAGE = "/projects/news/coverage/"
MARCH = {"first": "2020-03-01", "last": "2020-03-31"}


def on(month, day, hour=0):
    return datetime(2020, month, day, hour, tzinfo=timezone.get_default_timezone())


def stories(project, count, labels, day, text="story", **columns):
    rows = [(f"{text} {labels} {day} {number}", labels) for number in range(count)]
    return make_documents(project, rows, date=day, **{"sample_key": OPEN} | columns)


def command(*arguments):
    out = io.StringIO()
    call_command("coverage", "news", "--json", *arguments, stdout=out)
    return json.loads(out.getvalue())


def march():
    return command("--from", "2020-03-01", "--to", "2020-03-31")


def answered(project, count, label, day, tags=None, **columns):
    documents = stories(project, count, tags, day, text=f"{label} {columns}", **columns)
    shared = {"field": project.first_field, "version_number": 1, "confidence": 0.9}
    Prediction.objects.bulk_create(
        Prediction(document=one, label_ids=[label.pk], top_label=label, **shared)
        for one in documents
    )
    return documents


@pytest.fixture
def outbreak(project):
    """The ids of March's stories on a virus."""
    make_documents(project, news(60), date=on(2, 10), source="新华社")
    make_documents(project, news(30, seed=1), date=on(3, 31, 23), extra={"作者": "李 & 王"})
    rows = [(f"方舱医院{verb}，共{n}人", None) for n, verb in enumerate(["开张", "关闭"] * 10)]
    return [d.pk for d in make_documents(project, rows, date=on(3, 1), source="新华社")]


@pytest.mark.parametrize(
    ("period", "before", "parts"),
    [
        ("2020-03-01 2020-03-31", "2020-02-01 2020-02-29", 31),
        ("2020-01-01 2020-03-31", "2019-10-01 2019-12-31", 14),
        ("2020-03-02 2020-03-08", "2020-02-24 2020-03-01", 7),
        ("2020-01-01 2020-12-31", "2019-01-01 2019-12-31", 12),
        ("1800-01-01 2200-12-31", "1399-01-01 1799-12-31", 21),
    ],
)
def test_the_period_before_and_the_parts(period, before, parts):
    period, before = (Period(*map(date.fromisoformat, days.split())) for days in (period, before))
    assert (period.before, len(period.parts())) == (before, parts)
    assert sum(part.days for part in period.parts()) == period.days


def test_the_command_and_the_api_count_visible_stories(project, outbreak, api):
    hidden = stories(project, 5, "体育", on(3, 5))
    Dataset.objects.filter(pk=hidden[0].dataset_id).update(state=Dataset.State.IMPORTING)
    stories(project, 1, "体育", on(4, 1))
    found = march()
    assert (list(found["labels"].values()), found["labels"]["体育"]) == ([10] * 3, 10)
    assert (found["before"]["体育"], found["stories"], found["untagged"]) == (20, 50, 20)
    assert found["rising"][0]["documents"] == outbreak
    assert "方舱" in found["rising"][0]["words"][0] + found["rising"][0]["words"][1]
    assert api("GET", "coverage", **{"from": "2020-03-01", "to": "2020-03-31"}) == found
    assert (command()["from"], command()["to"]) == ("2020-03-03", "2020-04-01")


def test_bad_days_are_refused(project, api, admin_client):
    page = admin_client.get(PAGE, {"first": "2020-03-02", "last": "2020-03-01"}).content.decode()
    assert re.search(r'value="2020-03-02".*role="alert">The period ends before', page, re.S)
    with pytest.raises(CommandError, match="ends before it begins"):
        command("--from", "2020-03-02", "--to", "2020-03-01")
    with pytest.raises(CommandError, match="is not a day"):
        command("--from", "March")
    api("GET", "coverage", status=400, to="0001-01-01")


@pytest.mark.parametrize("by", ["source", "author"])
def test_every_figure_opens_as_many_stories(project, outbreak, admin, client_of, by):
    field, client = project.first_field, client_of(admin)
    field.multi_label = True
    field.save()
    stories(project, 2, ["体育", "财经"], on(3, 9), origin=Origin.MODEL, source="新华社")
    field.labels.filter(name__in=["体育", "财经"]).update(parent=make_label(project, "新闻"))
    page = client.get(PAGE, MARCH | {"by": by}).content.decode()
    figure = r'href="[^"?]*/documents/\?([^"]*)"[^>]*>(?:<strong>|<title>[^<]*: |[^<]* )?(\d+)<'
    figures = dict(re.findall(figure, page))
    assert len(figures) > 25
    assert any(f"{by}=" in query for query in figures)
    for query, number in figures.items():
        counted = client.get(f"/projects/news/documents/count/?{html.unescape(query)}")
        assert counted.context["total"] == int(number), query
    assert march()["labels"]["新闻"] == 22


@pytest.mark.parametrize("several", [False, True])
def test_shares_are_corrected_without_reading_blind_answers(project, several):
    field = project.first_field
    field.multi_label = several
    field.save()
    sport, money = make_label(project, "体育"), make_label(project, "财经")
    version = make_version(project)
    stories(project, 100, "财经", on(3, 3))

    # Of 200 stories on sport and 200 on money, the model takes half of the first for the second.
    answered(project, 90, sport, on(3, 4))
    answered(project, 270, money, on(3, 5))
    answered(project, 40, sport, on(3, 6), sample_key=BLIND)
    assert (march()["estimated_shares"], march()["margins"]) == ({"体育": 0.2, "财经": 0.8}, {})
    report = {
        "labels": [{"id": sport.pk}, {"id": money.pk}],
        "cells": [[0, 0, 100], [0, 1, 100], [1, 1, 600]],
        "count": 800,
        "scores": [
            {"support": 200, "called": 100, "right": 100},
            {"support": 600, "called": 700, "right": 600},
        ],
    }
    figures = dict.fromkeys(["version_number", "count", "stories", "accuracy", "macro_f1"], 1)
    version.evaluation = Evaluation.objects.create(field=field, report=report, **figures)
    version.save()
    # With no blind tags, it goes about half of the way to the true 0.4.
    shares = march()["estimated_shares"]
    assert 0.26 < shares["体育"] < 0.31
    assert sum(shares.values()) == pytest.approx(1)
    assert command("--from", "2020-03-06", "--to", "2020-03-06")["estimated_shares"] == {}


@pytest.mark.parametrize("several", [False, True])
def test_blind_tags_speak_for_all_stories_and_audits_for_the_models_tags(project, several):
    field = project.first_field
    field.multi_label = several
    field.save()
    sport = make_label(project, "体育")
    make_version(project)
    answered(project, 50, sport, on(3, 4))
    answered(project, 50, sport, on(3, 4), "体育", origin=Origin.MODEL)
    # Neither is a sample of March.
    answered(project, 30, sport, on(3, 5), "疫情", origin=Origin.PICKED, sample_key=BLIND)
    answered(project, 30, sport, on(4, 5), "疫情", origin=Origin.BLIND, sample_key=BLIND)

    def on_sport():
        found = march()
        return round(found["estimated_shares"]["体育"] * found["stories"]), found["checks"]

    assert on_sport() == (100, 0)
    event = Event.objects.create(project=project, kind=Event.Kind.TAGS)
    for one in answered(project, 6, sport, on(3, 6), "疫情", origin=Origin.PICKED):
        Audit.objects.create(document=one, field=field, event=event)
    assert on_sport() == (50 + 25, 6)
    margin = march()["margins"]["体育"]
    answered(project, 24, sport, on(3, 7), "疫情", origin=Origin.BLIND, sample_key=BLIND)
    assert on_sport() == (round(50 * 6 / 30 + 50 * 6 / 36), 30)
    assert 0 < march()["margins"]["体育"] < margin


@pytest.mark.parametrize("several", [False, True])
def test_the_latest_tags_tell_the_models_mistakes(project, several):
    field = project.first_field
    field.multi_label = several
    field.save()
    sport = make_label(project, "体育")
    make_version(project)
    answered(project, 20, sport, on(3, 4))
    for tag in ("体育", "疫情"):
        answered(project, 50, sport, on(2, 4), tag)
    found = march()
    # Half of those answers were wrong, and half of that is corrected.
    assert (found["estimated_shares"]["疫情"], found["checks"]) == (0.25, 0)


def test_a_period_without_tags_charts_the_models_answers(project, admin, client_of):
    sport, client = make_label(project, "体育"), client_of(admin)
    make_version(project)
    answered(project, 7, sport, on(3, 4))
    answered(project, 2, sport, on(3, 4), sample_key=BLIND)
    (chart,) = client.get(PAGE, MARCH).context["charts"]
    counted = client.get(f"/projects/news/documents/count/?{chart['query']}")
    assert (chart["name"], chart["total"], counted.context["total"]) == ("体育", 7, 7)


def test_counts_by_range_and_by_id_agree(project, outbreak, admin, client_of, monkeypatch):
    def figures():
        context = client_of(admin).get(PAGE, MARCH).context
        return context["rows"], context["charts"], context["contributors"]

    monkeypatch.setattr("classifier.coverage.counts.LOOKED_AT", 25)
    monkeypatch.setattr("classifier.coverage.counts.LOOKUP_COST", 0)
    by_id = figures()
    monkeypatch.setattr("classifier.coverage.counts.LOOKUP_COST", 10**9)
    assert figures() == by_id


def test_authors_come_first_where_there_is_one_source(project, outbreak, admin, client_of):
    make_documents(project, news(1, seed=2), date=on(3, 2), extra={"author": "赵"})
    assert client_of(admin).get(PAGE, MARCH).context["by"] == "author"


def test_the_workbook(project, outbreak, admin, client_of):
    response = client_of(admin).get(f"{PAGE}workbook/", MARCH)
    book = openpyxl.load_workbook(io.BytesIO(b"".join(response.streaming_content)))
    labels, _, over_time, rising, sources, authors = (list(sheet.values) for sheet in book)
    assert labels[1][:4] == ("体育", 10, 20, 0)
    assert over_time[-1] == (datetime(2020, 3, 31), datetime(2020, 3, 31), 10, 10, 10)
    assert (rising[1][1], sources[1][:3], authors[1][:4]) == (
        20,
        ("新华社", 20, 60),
        ("李 & 王", 30, 0, 10),
    )


def test_a_first_week_with_hardly_a_tag(project, admin, client_of):
    client, sport = client_of(admin), make_label(project, "体育")
    sport.parent = make_label(project, "新闻")
    sport.save()
    make_version(project)
    stories(project, 1, "体育", on(3, 2))
    answered(project, 3, sport, on(3, 7))
    page = client.get(PAGE)
    assert page.context["period"] == (date(2020, 3, 2), date(2020, 3, 7))
    assert 'href="?first=2020-03-05&amp;last=2020-03-07">Compare' in page.content.decode()
    assert "新闻 ›</span> 体育" in page.content.decode()
    assert ("Monday to Sunday", "first=2020-02-24&last=2020-03-01") in page.context["shortcuts"]
    book = openpyxl.load_workbook(io.BytesIO(b"".join(client.get(f"{PAGE}workbook/"))))
    row = next(row for row in book["Labels"] if row[0].value == "体育")
    assert (row[4].value, row[4].number_format, row[8].value) == (1, "0.00%", "新闻")
    assert list(book["The model’s answers over time"].values)[-1][2:] == (3, 3)


def test_untagged_stories_do_not_flatten_the_charts(project, admin, client_of):
    stories(project, 2, "体育", on(3, 2))
    stories(project, 40, None, on(3, 2))
    charts = client_of(admin).get(PAGE).context["charts"]
    assert [chart["bars"][0]["height"] for chart in charts] == [56, 56]


def test_overview_tells_of_a_new_subject_until_it_has_a_label(project, outbreak, admin, client_of):
    client, field = client_of(admin), project.first_field
    make_version(project)
    assert f"{PAGE}unlabelled/" in client.get("/projects/news/").content.decode()
    story = client.get(f"{PAGE}unlabelled/").context["story"]
    assert story["count"] == 20
    for _ in "12":
        client.post(f"{PAGE}story/?{story['query']}", {"action": "label", "name": "疫情"})
    assert topic_label(field, outbreak[0]) == field.labels.get(name="疫情")
    assert not field.topics.filter(state="listed")
    assert client.get(f"{PAGE}unlabelled/").context["story"] is None


def test_a_dismissed_notice_comes_back_for_a_new_subject(project, outbreak, admin, client_of):
    client = client_of(admin)
    make_version(project)
    story = client.get(f"{PAGE}unlabelled/").context["story"]
    client.post(f"{PAGE}story/?{story['query']}", {"action": "dismiss"})
    make_documents(project, [(f"方舱医院又有{n}人", None) for n in range(20)])
    assert client.get(f"{PAGE}unlabelled/").context["story"] is None
    make_documents(project, [(f"{n}，火山，{n}", None) for n in range(20)])
    assert client.get(f"{PAGE}unlabelled/").context["story"]["name"] == "火山"


def test_a_rising_story_becomes_one_rule_and_one_label(project, outbreak, admin, client_of):
    client, field = client_of(admin), project.first_field
    # The last is from an older page, on which the words stood in another order.
    for search in ("方舱 OR 医院", "方舱 OR 医院", "医院 OR 方舱 OR 开张"):
        client.post(f"{PAGE}story/?q={search}", {"action": "rule"})
        client.post(f"{PAGE}story/?q={search}", {"action": "label"})
    rule = field.rules.get()
    assert (rule.label.name, rule.sets, rule.first_id) == ("方舱", False, 0)
    assert (field.labels.count(), field.topics.count()) == (4, 1)


def test_arrivals_like_the_archive_raise_no_notice(project, admin, client_of):
    make_documents(project, news(90))
    make_documents(project, [(text, None) for text, _ in news(90, seed=1)])
    make_version(project)
    assert client_of(admin).get(f"{PAGE}unlabelled/").context["story"] is None


def test_a_rising_word_becomes_a_keyword(project, outbreak, admin, client_of):
    keywords, client = add_field(project, admin, "关键词", Kind.KEYWORDS), client_of(admin)
    story = client.get(PAGE, MARCH).context["stories"][0]
    for _ in "12":
        client.post(f"{PAGE}story/?{story['query']}", {"action": "keyword"})
    assert [label.name for label in keywords.labels.all()] == [story["name"]]
    assert client.get("/projects/news~2/coverage/", MARCH).context["stories"][0]["is_keyword"]
    client.post(f"/projects/news~2/coverage/story/?{story['query']}", {"action": "rule"})
    assert keywords.rules.get().label == keywords.labels.get()
