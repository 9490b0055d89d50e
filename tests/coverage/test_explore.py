import io
import json

import pytest
from django.core.management import CommandError, call_command

from classifier.coverage import exploring
from classifier.coverage.topics import Scope
from classifier.datasets.erasing import start_erasing
from classifier.documents.topics import ENOUGH_TAGS
from classifier.jobs.follow_up import start_scoring
from classifier.models import Dataset, Document, Topic, TopicDocument
from tests.support.desk import BLIND, OPEN, Desk
from tests.support.factories import make_documents, make_label, make_version, news, run_jobs

PAGE = "/projects/news/explore/"


@pytest.fixture
def archive(project):
    """The ids of untagged documents, by their true section."""
    rows = news(90)
    made = make_documents(project, [(text, None) for text, _ in rows], sample_key=OPEN)
    pairs = list(zip(made, rows, strict=True))
    return {name: [d.pk for d, row in pairs if row[1] == name] for _, name in rows[:3]}


def listed(api, **query):
    return {topic["name"]: topic for topic in api("GET", "topics", **query)["items"]}


def explored(api, **body):
    api("POST", "topics", body, status=202)
    run_jobs("explore")
    body.pop("count", None)
    return listed(api, **body)


def command(*arguments):
    out = io.StringIO()
    call_command("topics", "news", "--json", *arguments, stdout=out)
    return list(map(json.loads, out.getvalue().splitlines()))


def test_the_command_places_documents_beyond_its_sample(project, archive, monkeypatch):
    monkeypatch.setattr(exploring, "SAMPLE", 45)
    (extra,) = make_documents(project, [("银行股东，央行利率", None)])
    archive["财经"].append(extra.pk)
    lines = command("--count", "3")
    assert {line["name"]: line["documents"] for line in lines} == archive
    assert lines[0]["name"] == "财经" and "银行" in lines[0]["words"]
    assert not Topic.objects.exists()


def test_the_command_says_what_is_wrong(project):
    with pytest.raises(CommandError, match="no documents"):
        command()
    with pytest.raises(CommandError, match="from 1 to"):
        command("--count", "0")
    with pytest.raises(CommandError, match="no label named “军事”"):
        command("--label", "军事")


def test_joining_splitting_and_dropping(api, admin_client, archive):
    topics = explored(api)
    ids = [topics[name]["id"] for name in ("体育", "财经")]
    joined = api("POST", "topics/join", {"topics": ids})
    assert joined["documents"] == sorted(archive["体育"] + archive["财经"])
    assert list(listed(api)) == [joined["name"], "汽车"]
    assert "changed after" in api("DELETE", f"topics/{ids[0]}", status=400)["error"]["message"]
    api("POST", f"topics/{joined['id']}/split", status=202)
    run_jobs("explore")
    assert {name: topic["documents"] for name, topic in listed(api).items()} == archive
    api("DELETE", f"topics/{topics['汽车']['id']}")
    assert "汽车" not in listed(api)
    admin_client.post(f"{PAGE}{topics['汽车']['id']}/", {"action": "restore"})
    assert "汽车" in listed(api)
    # Only the last listing is kept beside the present one.
    explored(api), explored(api)
    assert TopicDocument.objects.count() == 2 * 90


def test_a_size_is_what_its_link_opens(project, api, admin, admin_client, archive):
    make_documents(project, [("球队比赛冠军", None)])
    topic = explored(api)["体育"]
    project.datasets.filter(added=1).update(state=Dataset.State.UNDONE)
    api("DELETE", f"documents/{archive['体育'][0]}")
    start_erasing(Document.objects.get(pk=archive["体育"][1]), admin)
    run_jobs("erase-document")
    cards = admin_client.get(PAGE).context["cards"]
    assert [card["size"] for card in cards] == [30, 30, 28]
    opened = api("GET", "documents", topic=topic["id"])["items"]
    assert sorted(document["id"] for document in opened) == archive["体育"][2:]


def test_an_erased_document_leaves_no_words_in_a_topic(project, api, admin):
    first, _ = make_documents(project, [("secret memorandum", None), ("cup final", None)])
    explored(api, count=2)
    assert "secret" in str(Topic.objects.values())
    start_erasing(first, admin)
    run_jobs("erase-document")
    assert "secret" not in str(Topic.objects.values())


def test_the_desk_suggests_a_label_for_its_topic(project, api, editor, client_of, archive):
    (blind,) = make_documents(project, [("球队比赛冠军", None)], sample_key=BLIND)
    label_id = api("POST", f"topics/{explored(api)['体育']['id']}/label", {"name": "赛事"})["label"]
    assert "球队" in make_label(project, "赛事").topic_words
    # The suggestion outlasts the listing.
    explored(api), explored(api)
    desk = Desk(client_of(editor), project, "queue=search&q=球队")
    cards = desk.cards(5)
    assert [card["suggested"] for card in cards] == [
        [] if card["id"] == blind.pk else [label_id] for card in cards
    ]
    assert len(cards) > 1
    assert Desk(client_of(editor), project, "queue=search&q=银行").card()["suggested"] == []
    make_documents(project, [(f"tagged {n}", "赛事") for n in range(ENOUGH_TAGS)])
    assert desk.card()["suggested"] == []


def test_sub_topics_of_a_label_and_of_what_fits_none(project, api, archive):
    make_version(project)
    (tagged,) = make_documents(project, [("银行利率", "体育")])
    make_documents(project, [("球队比赛冠军", None)], sample_key=BLIND)
    (odd,) = make_documents(project, [("Zwölf Boxkämpfer jagen Viktor", None)], sample_key=OPEN)
    start_scoring(project)
    run_jobs()
    field, sport = project.first_field, make_label(project, "体育")
    within = Scope.of(field, str(sport.pk)).documents()
    assert {document.pk for document in within} == {*archive["体育"], tagged.pk}
    assert [line["documents"] for line in command("--unlabelled")] == [[odd.pk]]
    first, _ = explored(api, label="体育", count=2).values()
    assert listed(api) == {}
    api("POST", f"topics/{first['id']}/label", {"name": "联赛"})
    assert make_label(project, "联赛").parent == sport


def test_a_stale_page_changes_no_topic_that_is_a_label_or_has_lost_its_documents(
    project, api, admin_client, archive
):
    topics = explored(api)
    sport, cars = topics["体育"]["id"], topics["汽车"]["id"]
    api("POST", f"topics/{sport}/split", status=202)
    api("POST", f"topics/{sport}/label", {})
    run_jobs("explore", may_fail=True)
    api("POST", f"topics/{sport}/split", status=400)
    api("DELETE", f"topics/{sport}", status=400)
    assert listed(api)["体育"]["id"] == sport
    for pk in topics["汽车"]["typical"]:
        api("DELETE", f"documents/{pk}")
    assert [len(card["rows"]) for card in admin_client.get(PAGE).context["cards"]] == [4, 4, 4]
    project.datasets.update(state=Dataset.State.UNDONE)
    api("POST", f"topics/{cars}/label", {"name": "车"}, status=400)
    assert not project.first_field.labels.filter(name="车").exists()
