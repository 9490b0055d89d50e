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
from classifier.models import Dataset, Evaluation, Kind, Origin, Prediction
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


def test_bad_days_are_refused(project, api):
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

    def answered(count, label, day, **columns):
        Prediction.objects.bulk_create(
            Prediction(
                document=one,
                field=field,
                version_number=1,
                label_ids=[label.pk],
                top_label=label,
                confidence=0.9,
            )
            for one in stories(project, count, None, day, **columns)
        )

    # Of 200 stories on sport and 200 on money, the model takes half of the first for the second.
    answered(90, sport, on(3, 4))
    answered(270, money, on(3, 5))
    answered(40, sport, on(3, 6), sample_key=BLIND)
    assert march()["estimated_shares"] == {"体育": 0.2, "财经": 0.8}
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
    # The correction is cautious, and stops a little short of the true 0.4.
    shares = march()["estimated_shares"]
    assert 0.35 < shares["体育"] < 0.4
    assert sum(shares.values()) == pytest.approx(1)
    assert command("--from", "2020-03-06", "--to", "2020-03-06")["estimated_shares"] == {}


def test_a_large_period_loads_its_sources_later(project, outbreak, admin, client_of, monkeypatch):
    monkeypatch.setattr("classifier.views.coverage.AT_ONCE", 10)
    client = client_of(admin)
    page = client.get(PAGE, MARCH).content.decode()
    later = html.unescape(re.search(f'hx-get="({PAGE}[^"]*)"', page)[1])
    assert "新华社" not in page
    assert "新华社" in client.get(later, headers={"HX-Request": "true"}).content.decode()


def test_authors_come_first_where_there_is_one_source(project, outbreak, admin, client_of):
    make_documents(project, news(1, seed=2), date=on(3, 2), extra={"author": "赵"})
    assert client_of(admin).get(PAGE, MARCH).context["by"] == "author"


def test_the_workbook(project, outbreak, admin, client_of):
    response = client_of(admin).get(f"{PAGE}workbook/", MARCH)
    book = openpyxl.load_workbook(io.BytesIO(b"".join(response.streaming_content)))
    labels, _, over_time, rising, sources, authors = (list(sheet.values) for sheet in book)
    assert labels[1][:4] == ("体育", 10, 20, 0)
    assert over_time[-1] == ("2020-03-31", "2020-03-31", 10, 10, 10)
    assert (rising[1][1], sources[1][:3], authors[1][:4]) == (
        20,
        ("新华社", 20, 60),
        ("李 & 王", 30, 0, 10),
    )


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


def test_arrivals_like_the_archive_raise_no_notice(project, admin, client_of):
    make_documents(project, news(90))
    make_documents(project, [(text, None) for text, _ in news(90, seed=1)])
    make_version(project)
    assert client_of(admin).get(f"{PAGE}unlabelled/").context["story"] is None


def test_a_rising_word_becomes_a_keyword(project, outbreak, admin, client_of):
    keywords, client = add_field(project, admin, "关键词", Kind.KEYWORDS), client_of(admin)
    story = client.get(PAGE, MARCH).context["stories"][0]
    for _ in "12":
        client.post(f"{PAGE}story/?{story['query']}", {"action": "keyword", "name": story["name"]})
    assert [label.name for label in keywords.labels.all()] == [story["name"]]
    assert client.get("/projects/news~2/coverage/", MARCH).context["stories"][0]["is_keyword"]
