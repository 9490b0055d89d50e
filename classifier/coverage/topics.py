"""The topics that Explore lists, and what an admin does with them."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any, Self

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.urls import reverse

from classifier.errors import UserError, gettext_noop
from classifier.files.limits import MAX_LABEL_CHARACTERS
from classifier.models import Dataset, Document, Field, Label, Tag, Topic, TopicDocument
from classifier.models.documents import NOT_BY_PEOPLE, DocumentQuerySet
from classifier.projects.label_lookup import labels_named
from classifier.projects.label_tree import label_family
from classifier.projects.labels import add_label, set_retired
from classifier.projects.topic_words import lexicon_words, set_topic_words

UNLABELLED = "none"
# Below this confidence the model finds its own answer more likely wrong than right.
FITS = 0.5
LABEL_WORDS = 15
GONE = gettext_noop("That topic was changed after you opened the page, so nothing was done.")


@dataclass(frozen=True)
class Scope:
    """What is sorted into topics: all documents, those of a label, or those that fit none."""

    field: Field
    # "", a label's id, or UNLABELLED.
    key: str = ""
    label: Label | None = None

    @classmethod
    def of(cls, field: Field, key: str) -> Self:
        if key in ("", UNLABELLED):
            return cls(field, key)
        if not (label := Label.objects.listed(field).filter(pk=key).first()):
            raise UserError(gettext_noop("That label was retired or merged. Pick another."))
        return cls(field, str(label.pk), label)

    @classmethod
    def named(cls, field: Field, label: str | None, unlabelled: bool) -> Self:
        if not label:
            return cls(field, UNLABELLED if unlabelled else "")
        if unlabelled:
            raise UserError(gettext_noop("Choose a label or what fits no label, not both."))
        if not (label_id := labels_named(field, [label])[label]):
            raise UserError(gettext_noop("There is no label named “%(name)s”."), name=label)
        return cls.of(field, str(label_id))

    @property
    def url(self) -> str:
        return reverse("explore", args=[self.field.address]) + f"?within={self.key}" * bool(
            self.key
        )

    def topics(self, state: Topic.State = Topic.State.LISTED) -> QuerySet[Topic]:
        return self.field.topics.filter(scope=self.key, state=state)

    def documents(self) -> DocumentQuerySet:
        """A person's tags decide. Without them the model's answer does, unless it is hidden."""
        field = self.field
        if not self.key:
            return Document.objects.visible(field.project)
        documents = Document.objects.of(field)
        open_ones = documents.filter(origin__in=NOT_BY_PEOPLE).with_open_answer().values("pk")
        fitting = field.predictions.filter(doubted=False, confidence__gte=FITS)
        if self.label:
            family = label_family(field, self.label.pk)
            tagged = Tag.objects.filter(label__in=family).values("document")
            meant = Q(top_label__in=family) | Q(top_label__merged_into__in=family)
            answered = Q(pk__in=fitting.filter(meant).values("document"))
            return documents.filter(Q(pk__in=tagged) | answered & Q(pk__in=open_ones))
        fits = Q(pk__in=fitting.exclude(top_label=None).values("document"))
        refused = documents.none_of_these().values("pk")
        return documents.filter(Q(pk__in=refused) | ~fits & Q(pk__in=open_ones, origin=""))


def sizes(field: Field, ids: Collection[int]) -> Counter[int]:
    """Visible documents by topic. To take away the hidden few is faster than to join the rest."""
    parts = field.topics.filter(Q(pk__in=ids) | Q(joined_into__in=ids))
    whole_of = {pk: whole or pk for pk, whole in parts.values_list("pk", "joined_into")}
    project, found = field.project, Counter[int]()
    unready = project.datasets.exclude(state=Dataset.State.READY)
    hidden = project.documents.filter(deleted_in__isnull=False).values("pk")
    hidden = hidden.union(Document.objects.filter(dataset__in=unready).values("pk"))
    rows = TopicDocument.objects.filter(topic__in=whole_of).values_list("topic")
    for sign, counted in (1, rows), (-1, rows.filter(document__in=hidden)):
        for part, count in counted.annotate(Count("document")):
            found[whole_of[part]] += sign * count
    return found


def listed_topics(scope: Scope) -> list[tuple[Topic, int]]:
    """Each with its size, the largest first."""
    topics = list(scope.topics().select_related("label__merged_into").order_by("pk"))
    size_of = sizes(scope.field, [topic.pk for topic in topics])
    sized = [(topic, size_of[topic.pk]) for topic in topics if size_of[topic.pk]]
    return sorted(sized, key=lambda pair: -pair[1])


def locked_topics(field: Field, ids: Collection[int], state: str = "listed") -> list[Topic]:
    """Call it in a transaction. It refuses what a stale page asks for."""
    Field.objects.select_for_update(no_key=True).filter(pk=field.pk).exists()
    topics = list(field.topics.filter(pk__among=list(ids), state=state).order_by("pk"))
    if len(topics) < len(set(ids)):
        raise UserError(GONE)
    return topics


def open_topic(field: Field, topic_id: int, state: str = "listed") -> Topic:
    """Locked. It is refused once it is a label, or its documents are gone."""
    (topic,) = locked_topics(field, [topic_id], state)
    if topic.label_id or not sizes(field, [topic_id])[topic_id]:
        raise UserError(GONE)
    return topic


@transaction.atomic
def join(field: Field, ids: Collection[int]) -> Topic:
    topics = locked_topics(field, ids)
    if len(topics) < 2 or len({topic.scope for topic in topics}) > 1:
        raise UserError(gettext_noop("Tick at least two topics to join them."))
    if any(topic.label_id for topic in topics):
        raise UserError(gettext_noop("A topic that is a label cannot be joined. Merge the labels."))
    size_of = sizes(field, ids)
    topics.sort(key=lambda topic: -size_of[topic.pk])
    joined = field.topics.create(
        scope=topics[0].scope,
        state=Topic.State.LISTED,
        name=" + ".join(topic.name for topic in topics)[:MAX_LABEL_CHARACTERS],
        words=_in_turn([topic.words for topic in topics]),
        typical=_in_turn([topic.typical for topic in topics]),
    )
    parts = field.topics.filter(Q(pk__in=ids) | Q(joined_into__in=ids))
    parts.update(joined_into=joined, state=Topic.State.REPLACED)
    return joined


@transaction.atomic
def set_dropped(field: Field, topic_id: int, dropped: bool) -> Topic:
    states = Topic.State.LISTED, Topic.State.DROPPED
    topic = open_topic(field, topic_id, states[not dropped])
    topic.state = states[dropped]
    topic.save(update_fields=["state"])
    return topic


@transaction.atomic
def make_label(field: Field, user: User, topic_id: int, name: str = "") -> Topic:
    """A new label takes the topic's words. If one has the name already, that is used."""
    topic = open_topic(field, topic_id)
    name = name or topic.name
    if label_id := labels_named(field, [name])[name]:
        topic.label = field.labels.get(pk=label_id)
        set_retired(topic.label, user, False)
    else:
        parent = Scope.of(field, topic.scope).label
        topic.label = add_label(field, user, name, parent=parent.pk if parent else None)
        words = [*topic.words[:LABEL_WORDS], *lexicon_words(topic.label)]
        set_topic_words(topic.label, user, words)
    topic.save(update_fields=["label"])
    return topic


def _in_turn(lists: list[list[Any]]) -> list[Any]:
    mixed = dict.fromkeys(chain.from_iterable(zip_longest(*lists)))
    return [item for item in mixed if item is not None]
