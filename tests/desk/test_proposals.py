import json

import pytest
from django.urls import reverse

from classifier.accounts.tokens import create_token
from classifier.desk.proposals import proposed_labels
from classifier.desk.saving import flag_document
from classifier.models import Event, Field, Origin
from classifier.tags.changes import tag_document
from classifier.tags.undoing import undo
from tests.support.desk import BLIND, state, untagged
from tests.support.factories import make_label


@pytest.fixture
def decide(project, admin_client):
    def post(**fields):
        url = reverse("proposal", args=[project.slug, proposed_labels(project.first_field)[0].id])
        return admin_client.post(url, fields, follow=True).text

    return post


def listed(client, project, query):
    page = client.get(f"{reverse('documents', args=[project.slug])}?{query}")
    return sorted(row.id for row in page.context["rows"])


def test_accepting_makes_the_label_and_tags_what_nobody_changed(project, admin, desk, decide):
    untagged(project, 4, BLIND)
    cards = desk.cards(4)
    keys = [
        desk.propose(card, name).key
        for card, name in zip(cards, ["AI", "ａｉ ", "ai", "AI"], strict=True)
    ]
    desk.send("undo", cards[3], keys[3])
    ids = [card["id"] for card in cards]
    (proposal,) = proposed_labels(project.first_field)
    assert (proposal.name, proposal.document_ids, proposal.users) == ("AI", ids[:3], ["editor"])
    for query in (f"proposal={proposal.id}", "none_of_these=1"):
        assert listed(desk.client, project, query) == sorted(ids[:3])
    tag_document(
        project.first_field, ids[2], [make_label(project, "财经").pk], admin, Origin.PICKED
    )
    assert "as 智能: 2. Left as they are, since their tags have changed: 1." in decide(name="智能")
    assert list(map(state, ids)) == [*[("blind", ["智能"])] * 2, ("picked", ["财经"]), ("", [])]
    assert proposed_labels(project.first_field) == []
    undo(Event.objects.filter(kind="tags").last(), admin)
    assert (state(ids[0]), len(proposed_labels(project.first_field))) == (("blind", []), 1)


def test_a_proposal_is_mapped_to_a_label_beside_the_others_or_declined(project, desk, decide):
    Field.objects.update(multi_label=True)
    untagged(project, 2)
    first, second = desk.cards(2)
    desk.tag(first, "体育", proposals=json.dumps({first["field"]: "股市"}))
    desk.propose(second, "天气")
    decide(name="财经")
    decide(decline=1)
    assert [state(first["id"])[1], state(second["id"])] == [["体育", "财经"], ("picked", [])]
    assert (project.first_field.labels.count(), proposed_labels(project.first_field)) == (3, [])


def test_the_api_proposes_and_accepts_once(project, admin, client):
    (document,) = untagged(project, 1)
    headers = {"Authorization": f"Bearer {create_token(admin, 'test')}"}

    def call(method, path, body=None):
        url = f"/api/v1/projects/{project.slug}/{path}"
        return getattr(client, method)(url, body, content_type="application/json", headers=headers)

    for _ in "12":
        call("post", f"documents/{document.pk}/proposals", {"name": "天气"})
    (proposal,) = call("get", "proposals").json()["items"]
    assert (proposal["documents"], state(document)) == ([document.pk], ("picked", []))
    assert call("post", f"proposals/{proposal['id']}/accept", {}).json()["tagged"] == 1
    assert call("delete", f"proposals/{proposal['id']}").status_code == 400
    assert state(document) == ("picked", ["天气"])


def test_a_flag_is_listed_and_cleared_unless_it_is_a_newer_one(project, desk):
    untagged(project, 2)
    card = desk.card()
    desk.send("flag", card, note="哪个?")
    address = reverse("document", args=[project.slug, card["id"]])

    def as_shown():
        return {"raised_at": desk.client.get(address).context["flag"].created_at.isoformat()}

    stale = as_shown()
    flag_document(project, project.members.first().user, card["id"], "再看")
    assert desk.client.post(f"{address}unflag/", stale).status_code == 400
    assert listed(desk.client, project, "flagged=1") == [card["id"]]
    desk.client.post(f"{address}unflag/", as_shown())
    assert (listed(desk.client, project, "flagged=1"), state(card["id"])) == ([], ("", []))
