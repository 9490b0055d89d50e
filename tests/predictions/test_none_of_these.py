"""A several-labels model's answer that no label fits, wherever answers go."""

import csv
import io
import json

import pytest
from django.core.management import call_command
from django.urls import reverse
from playwright.sync_api import expect

from classifier.desk.sidebar import desk_progress
from classifier.documents.rows import document_rows
from classifier.jobs.follow_up import start_scoring
from classifier.models import Field, Kind, Origin, Tagging
from classifier.predictions.checks import known_ids, known_sample
from classifier.predictions.thresholds import set_auto_tagging
from classifier.projects.fields import add_field
from classifier.versions.requests import start_training
from classifier.versions.suspects import settle, suspects
from tests.support.desk import OPEN, Desk, state
from tests.support.factories import make_documents, make_label, run_jobs
from tests.support.stories import stories, train
from tests.support.uploads import csv_bytes, posted

KEPT = ("体育", "财经")
SPORT, _, CARS = (text for text, _ in stories(3, seed=9))


@pytest.fixture
def field(project):
    Field.objects.update(multi_label=True)
    project.first_field.refresh_from_db()
    for name in KEPT:
        make_label(project, name)
    return project.first_field


def teach(project, rows):
    """Stories about cars are tagged "none of these"."""
    made = make_documents(project, [(text, name if name in KEPT else None) for text, name in rows])
    Tagging.objects.filter(document__in=made).update(origin=Origin.IMPORTED)
    version = train(project)
    return made, version


def arrive(project):
    made = make_documents(project, [(SPORT, None), (CARS, None)], sample_key=OPEN)
    start_scoring(project)
    run_jobs("score")
    return made


def test_programs_and_pages_get_it(project, field, api, admin_client):
    teach(project, stories(150))
    _, cars = arrive(project)
    none, blank = api("POST", "classify", {"texts": [CARS, " "], "top": 1})["results"]
    assert (none["labels"], none["sure"], none["doubt"], len(none["top"])) == ([], False, None, 1)
    assert none["confidence"] > 0.8
    assert (blank["confidence"], blank["doubt"], blank["top"]) == (0, "empty", [])
    page = admin_client.post(reverse("classify", args=[project.slug]), {"text": CARS})
    assert "<h2>None of these</h2>" in page.text
    assert document_rows(field, [cars.pk])[0].says_none
    wanted = {"answer_none": True, "untagged": True}
    api("POST", "changes", {"action": "accept", "filter": wanted})
    assert state(cars) == ("accepted", [])


def test_a_classified_file_tells_it_from_no_answer(project, field, api, tmp_path, capsys):
    teach(project, stories(150))
    file = posted([(CARS, 1), ("", 2)], header=("text", "n"))
    job = api("POST", "classify-file", file=file)["job"]
    run_jobs("classify-file")
    content = api("GET", f"/jobs/{job}/download").getvalue().decode("utf-8-sig")
    none, blank = csv.DictReader(io.StringIO(content))
    assert (none["model_labels"], blank["model_confidence"]) == ("", "")
    assert float(none["model_confidence"]) > 0.8

    (path := tmp_path / "new.csv").write_bytes(csv_bytes([(CARS,)], ("text",)))
    call_command("classify", project.slug, str(path), "--json")
    answer = json.loads(capsys.readouterr().out)
    assert (answer["labels"], answer["sure"]) == ([], False)
    assert round(answer["confidence"], 4) == float(none["model_confidence"])


def test_a_file_is_scored_on_peoples_answers_in_the_fields_own_column(project, admin, api):
    topics = add_field(project, admin, "类别", Kind.SEVERAL)
    Field.objects.filter(number=1).update(name="栏目")
    rows = [(text, name if name in KEPT else None) for text, name in stories(150)]
    make_documents(project, rows, field=topics)
    topics.taggings.update(origin=Origin.IMPORTED)
    start_training(topics, None)
    run_jobs("train")
    rows = [
        (SPORT, "头版", "体育", "picked"),
        (CARS, "头版", "", "blind"),
        (SPORT, "二版", "", "picked"),
        (CARS, "二版", "", ""),
        (SPORT, "头版", "体育", "model"),
    ]
    file = posted(rows, header=("text", "栏目", "类别", "tag_origins.类别"))
    job = api("POST", "evaluations?field=类别", file=file)["job"]
    run_jobs("evaluate")
    report = topics.evaluations.get(pk=api("GET", f"/jobs/{job}")["result"]["evaluation"])
    assert (report.count, report.report["skipped"], report.report["unknown"]) == (3, 2, [])
    assert report.accuracy == pytest.approx(2 / 3)
    listed = api("GET", f"evaluations/{report.pk}/predictions?field=类别").getvalue().splitlines()
    assert [line[-3:] for line in listed[1:]] == [b'"1"', b'"1"', b'"0"']


def test_the_model_never_sets_it_nor_counts_it_towards_its_target(project, field):
    _, version = teach(project, stories(300))
    set_auto_tagging(field, None, on=True, target=0.8)
    sport, cars = arrive(project)
    assert (state(sport), state(cars)) == (("model", ["体育"]), ("", []))
    assert 190 < known_sample(field, version, known_ids(field, version)).above(0)[0] <= 200


def test_a_suspect_may_lack_a_label_or_deserve_none(project, field, admin, api):
    made, _ = teach(project, [(SPORT, "汽车"), (CARS, "体育"), *stories(150)])
    run_jobs("score")
    lacking, needless = (one.pk for one in made[:2])
    found = {one.document_id: one.suggested_ids for one in suspects(field)}
    assert (found[lacking], found[needless]) == ([make_label(project, "体育").pk], [])
    assert {one["id"] for one in api("GET", "documents", disagree=1)["items"]} == {
        lacking,
        needless,
    }
    assert all(row.disagrees for row in document_rows(field, [lacking, needless]))
    settle(field, lacking, [], admin)
    api("PUT", f"suspects/{needless}", {"labels": [], "none_of_these": True})
    assert [state(one) for one in made[:2]] == [("imported", []), ("picked", [])]


def test_names_alone_suggest_it_and_a_few_such_tags_train(project, field, editor, client_of):
    make_documents(project, [(text, None) for text, _ in stories(90)], sample_key=OPEN)
    train(project, recipe="auto")
    desk = Desk(client_of(editor), project, "queue=newest")
    card = desk.card()
    assert (card["suggested"], card["suggestsNone"]) == ([], True)
    desk.tag(card)
    assert state(card["id"]) == ("accepted", [])
    assert desk_progress(field, editor, []).agreement
    Tagging.objects.filter(document=card["id"]).update(origin=Origin.BLIND, sample_key=0.05)
    version = train(project, recipe="auto")
    report = desk.client.get(reverse("version", args=[project.slug, version.number]))
    assert "None of these" in report.text


def test_enter_accepts_it_at_the_desk(project, field, editor, page_of):
    teach(project, stories(60))
    _, cars = arrive(project)
    page = page_of(editor)
    page.goto(reverse("desk", args=[project.slug]) + "?queue=newest")
    expect(page.locator("#desk-accept")).to_contain_text("Accept None of these")
    expect(page.locator("#desk-none")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("Enter")
    expect(page.locator("#desk-last")).to_contain_text("None of these.")
    expect(page.locator("#desk-saved")).to_have_text("All saved")
    assert state(cars) == ("accepted", [])
