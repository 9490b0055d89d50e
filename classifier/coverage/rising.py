"""Stories that are new: in a period, or to the model. Both are found in bounded samples."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Left

from classifier.bulk import insert_rows
from classifier.coverage.periods import DAY, taggings_until
from classifier.coverage.topics import make_label
from classifier.documents.filters import DocumentFilter, filtered_documents
from classifier.documents.visibility import visible_taggings
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.files.text import label_key
from classifier.models import (
    Document,
    Event,
    Field,
    Label,
    Origin,
    Rule,
    Tagging,
    Topic,
    TopicDocument,
)
from classifier.models.documents import NOT_BY_PEOPLE, model_input
from classifier.projects.label_lookup import labels_by_name
from classifier.projects.labels import add_label, set_retired, take_turn
from classifier.tags.rules import add_rule, listed_rules

if TYPE_CHECKING:
    from classifier.coverage.counts import Stories

SHOWN = 10
SAMPLE = 3000
# With fewer stories in the period before, earlier ones help to tell what is usual.
ENOUGH_BEFORE = 300
LATEST_ARRIVALS = 5000
# For the notice: how many arrivals, and how much commoner among them than among people's tags.
FEWEST_NEW, LEAST_SHARE, TIMES_COMMONER, EVIDENCE = 15, 0.03, 10, 10
MOST_OFFERED = 20_000
MOST_DISMISSED = 1000  # words


class Story(NamedTuple):
    """The documents that hold any of some words."""

    words: list[str]
    filter: DocumentFilter

    def documents(self, field: Field) -> QuerySet[Any]:
        return filtered_documents(field, self.filter)


def as_query(words: list[str]) -> str:
    return " OR ".join(f'"{word}"' if " " in word else word for word in words)


def story_of(filter: DocumentFilter) -> Story:
    return Story([word.strip('"') for word in filter.q.split(" OR ")], filter)


def rising_stories(now: Stories, before: Stories) -> list[Story]:
    """The fastest rising first."""
    field, period = now.field, now.period
    new, old = (some.ids[some.sample(SAMPLE)].tolist() for some in (now, before))
    if len(old) < ENOUGH_BEFORE:
        earlier = taggings_until(field, period.first - DAY)
        old = list(earlier.order_by("-dated_at").values_list("document", flat=True)[:ENOUGH_BEFORE])
    groups = _groups(field, new, old)[:SHOWN] if new and old else []
    return [Story(words, period.filter(q=as_query(words))) for words, _ in groups]


def unlabelled_story(field: Field) -> Story | None:
    """What many of the latest arrivals are about, and hardly any document that people tagged."""
    if not field.live_id or field.takes_keywords:
        return None
    latest = Document.objects.filter(project=field.project_id).order_by("-pk").values("pk")
    taggings = visible_taggings(field)
    arrived = taggings.filter(document__in=latest[:LATEST_ARRIVALS], origin__in=NOT_BY_PEOPLE)
    if len(new := _drawn(arrived)) < FEWEST_NEW:
        return None
    # One origin at a time, so that the index gives the rows in the order of `sample_key`.
    drawn = taggings.order_by("sample_key").values_list("sample_key", "document")
    by_people = set(Origin) - set(NOT_BY_PEOPLE)
    known = sorted(row for one in by_people for row in drawn.filter(origin=one)[:SAMPLE])
    old = [pk for _, pk in known[:SAMPLE]]
    labels = Label.objects.active(field).values_list("name", "topic_words")
    labelled = [word for name, own in labels for word in (name, *(own or ()))]
    known_words = set(map(label_key, [*labelled, *field.dismissed_words]))
    for words, share in _groups(field, new, old, ratio=TIMES_COMMONER, evidence=EVIDENCE):
        is_large = share >= LEAST_SHARE and share * len(new) >= FEWEST_NEW
        if is_large and known_words.isdisjoint(map(label_key, words)):
            return Story(words, DocumentFilter(q=as_query(words)))
    return None


@transaction.atomic
def dismiss(field: Field, user: User, story: Story) -> None:
    """Overview no longer tells of a story that has any of its words."""
    take_turn(field)
    field.refresh_from_db(fields=["dismissed_words"])
    if new := [word for word in story.words if word not in field.dismissed_words]:
        field.dismissed_words = [*field.dismissed_words, *new][-MOST_DISMISSED:]
        field.save(update_fields=["dismissed_words"])
        template = gettext_noop("Dismissed the notice of stories on “%(words)s”")
        record(field, user, Event.Kind.SETTINGS, template, words=", ".join(story.words))


def label_of(field: Field, story: Story) -> Label | None:
    """The one that has its first word as a name, or that was made of it under any name.

    The order of its words changes as stories arrive, so an older page may have had another first.
    """
    if (named := labels_by_name(field, story.words[:1])[story.words[0]]).pk:
        return None if named.retired else named
    keys = [label_key(word) for word in story.words]
    made = field.topics.exclude(label=None).select_related("label__merged_into").order_by("-pk")
    for topic in made:
        own = [label_key(word) for word in topic.words]
        if topic.label and keys[0] in own and own[0] in keys:
            label = topic.label.merged_into or topic.label
            return None if label.retired else label
    return None


def rule_of(label: Label, story: Story) -> Rule | None:
    """One that gives the label to stories with any of these words."""
    words = set(map(label_key, story.words))
    for rule in listed_rules(label.field):
        own = story_of(DocumentFilter(q=rule.query)).words
        if rule.current_label == label and not words.isdisjoint(map(label_key, own)):
            return rule
    return None


@transaction.atomic
def make_rule(field: Field, user: User, story: Story) -> Rule:
    """It only suggests, since one click should not tag an archive. It makes its label too."""
    label = (
        add_keyword(field, user, story) if field.takes_keywords else label_story(field, user, story)
    )
    rule = rule_of(label, story)
    return (
        rule
        or add_rule(field, user, story.filter.q, label.pk, Rule.Action.SUGGEST, archive=True)[0]
    )


@transaction.atomic
def label_story(field: Field, user: User, story: Story, name: str = "") -> Label:
    """As a topic of Explore's: the label starts from its words, and is offered for its stories."""
    take_turn(field)
    if made := label_of(field, story):
        return made
    name = name or story.words[0]
    ids = story.documents(field).order_by("-pk").values_list("pk", flat=True)[:MOST_OFFERED]
    topic = field.topics.create(state=Topic.State.LISTED, name=name, words=story.words)
    insert_rows(TopicDocument, ["document_id"], [(pk,) for pk in ids], topic_id=topic.pk)
    label = make_label(field, user, topic.pk).label
    field.topics.filter(pk=topic.pk).update(state=Topic.State.REPLACED)
    assert label
    return label


def keywords_field(field: Field) -> Field | None:
    return next((one for one in (field, *field.project.all_fields) if one.takes_keywords), None)


@transaction.atomic
def add_keyword(field: Field, user: User, story: Story) -> Label:
    if not (keywords := keywords_field(field)):
        raise UserError(gettext_noop("This project has no field that takes keywords."))
    take_turn(keywords)
    name = story.words[0]
    if not (label := labels_by_name(keywords, [name])[name]).pk:
        return add_label(keywords, user, name)
    set_retired(label, user, False)
    return label


def _drawn(taggings: QuerySet[Tagging]) -> list[int]:
    return list(taggings.order_by("sample_key").values_list("document", flat=True)[:SAMPLE])


def _groups(field: Field, new: list[int], old: list[int], **limits: float) -> list[Any]:
    from classifier.ml.protocol import Settings
    from classifier.ml.topics.rising import LEAD, rising_groups

    def texts(ids: list[int]) -> list[str]:
        rows = Document.objects.filter(pk__among=ids).values_list("pk", "title", Left("text", LEAD))
        text_of = {pk: model_input(title, text) for pk, title, text in rows}
        return [text_of[pk] for pk in ids if pk in text_of]

    settings = Settings(
        stop_words=tuple(field.stop_words.splitlines()) or None,
        dictionary=tuple(field.dictionary.splitlines()),
        muted_words=tuple(field.muted_words.splitlines()),
    )
    return rising_groups(texts(new), texts(old), settings, **limits)
