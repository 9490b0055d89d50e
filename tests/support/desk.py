"""The desk's requests, as its script makes them."""

import json
import uuid

from django.urls import reverse

from classifier.models import Label
from tests.support.factories import make_documents, make_label, news, reread

OPEN, BLIND = 0.5, 0.05


def untagged(project, count, sample_key=OPEN, seed=1, **fields):
    """Documents that no queue or all of the draw takes, with the three labels to give them."""
    rows = news(count, seed)
    for _, name in news(3):
        make_label(project, name)
    return make_documents(
        project, [(text, None) for text, _ in rows], sample_key=sample_key, **fields
    )


def state(document):
    """A document's origin and the names of its labels."""
    stored = reread(document)
    return stored.origin, sorted(stored.tags.values_list("label__name", flat=True))


class Desk:
    def __init__(self, client, project, query="", field=None):
        self.address = (field or project.first_field).address
        self.client, self.project, self.query = client, project, query

    def post(self, name, **fields):
        url = f"{reverse(name, args=[self.address])}?{self.query}"
        return self.client.post(url, fields, headers={"Accept": "application/json"})

    def cards(self, count=1, had=()):
        """Each with the leading field's part at its top."""
        answer = self.post("desk-next", count=count, had=",".join(map(str, had))).json()
        return [card | card["parts"][0] for card in answer["cards"]]

    def card(self):
        return next(iter(self.cards()), None)

    def send(self, action, card, key=None, **fields):
        key = key or uuid.uuid4().hex
        response = self.post("desk-save", action=action, ticket=card["ticket"], key=key, **fields)
        response.key = key
        return response

    def answer(self, card, labels, **fields):
        """`labels` are names by field."""
        chosen = {
            field.pk: [
                n if field.takes_keywords else make_label(self.project, n, field).pk for n in names
            ]
            for field, names in labels.items()
        }
        return self.send("tag", card, labels=json.dumps(chosen), **fields)

    def tag(self, card, *names, **fields):
        return self.answer(card, {self.project.first_field: names}, **fields)

    def propose(self, card, name):
        return self.tag(card, proposals=json.dumps({self.project.first_field.pk: name}))

    def tag_all(self, name="体育"):
        seen = []
        while card := self.card():
            assert self.tag(card, name).status_code == 200
            seen.append(card)
        return seen


def name_of(card):
    return Label.objects.get(pk=card["suggested"][0]).name
