"""A several-labels model's answer that no label fits, wherever answers go."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from classifier.desk.sidebar import desk_progress
from classifier.documents.rows import document_rows
from classifier.jobs.follow_up import start_scoring
from classifier.models import Field, Origin, Tagging
from classifier.predictions.checks import known_ids, known_sample
from classifier.predictions.thresholds import set_auto_tagging
from classifier.versions.suspects import settle, suspects
from tests.support.desk import OPEN, Desk, state
from tests.support.factories import make_documents, make_label, run_jobs
from tests.support.stories import stories, train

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
