"""Adding many labels at once. What is there is only filled in, so a list may be taken twice."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.files.iptc import Topic
from classifier.files.label_lists import ListedLabel
from classifier.files.text import label_key
from classifier.han import HAN_CHARACTER
from classifier.models import Event, Field, Label
from classifier.projects import labels
from classifier.projects.label_names import LANGUAGES

MAX_CODE_LENGTH = 100
IPTC = "medtop:"


@dataclass
class Outcome:
    added: list[str] = field(default_factory=list)
    existing: list[str] = field(default_factory=list)
    names_added: int = 0
    # Other names that were left out, since each means another label.
    names_taken: list[str] = field(default_factory=list)
    # Pairs of names: a label of the desk's own, and IPTC's label for the same topic.
    merged: list[tuple[str, str]] = field(default_factory=list)
    kept_apart: list[tuple[str, str]] = field(default_factory=list)


@transaction.atomic
def add_labels(
    field: Field, user: User | None, rows: Sequence[ListedLabel], parent: int | None = None
) -> Outcome:
    """New labels that name no parent go under `parent`."""
    outcome = _Adding(field).add(rows, parent)
    _record(field, user, outcome, gettext_noop("Added labels from a list: %(count)s"))
    return outcome


@transaction.atomic
def add_topics(field: Field, user: User | None, topics: Sequence[Topic], language: str) -> Outcome:
    """A label that has a topic's Chinese or English name takes its code, name and description."""
    adding, language = _Adding(field), language[:2].lower()
    outcome = adding.add([adding.row_of(topic, language) for topic in topics])
    for topic in topics:
        adding.describe(topic, language)
    _record(field, user, outcome, gettext_noop("Added labels from IPTC Media Topics: %(count)s"))
    return outcome


def twins(field: Field, topics: Sequence[Topic]) -> list[tuple[Label, Label]]:
    """Pairs of a topic's label and a label of the desk's own that has one of the topic's names."""
    adding, pairs = _Adding(field), {}
    for topic in topics:
        label = adding.by_code.get(topic.code)
        if label and label.code == topic.code and (own := adding.own_label(topic)):
            pairs[own.pk] = label, own
    return [(label, own) for label, own in pairs.values() if not (label.retired or own.retired)]


def _script(name: str) -> str:
    return "zh" if HAN_CHARACTER.search(name) else "en"


def _record(field: Field, user: User | None, outcome: Outcome, template: str) -> None:
    record(field, user, Event.Kind.LABELS, template, count=len(outcome.added))
    if outcome.names_added:
        template = gettext_noop("Added other names of labels: %(count)s")
        record(field, user, Event.Kind.LABELS, template, count=outcome.names_added)


class _Adding:
    def __init__(self, field: Field) -> None:
        labels.require_labels(field)
        labels.take_turn(field)
        self.field, self.outcome = field, Outcome()
        stored = list(field.labels.all())
        self.hidden_keys = {row.key for row in stored if row.pending_in_id}
        self.by_key = {row.key: row for row in stored if not row.pending_in_id}
        self.by_id = {row.pk: row for row in self.by_key.values() if not row.merged_into_id}
        self.by_code = {
            row.code: self.by_id[row.merged_into_id or row.pk]
            for row in sorted(stored, key=lambda row: not row.merged_into_id)
            if row.code and (row.merged_into_id or row.pk) in self.by_id
        }
        self.languages = {(row.merged_into_id, row.language) for row in stored}
        self.topic_ids = {one.pk for code, one in self.by_code.items() if code.startswith(IPTC)}
        self.new_ids: set[int] = set()

    def add(self, rows: Sequence[ListedLabel], parent_id: int | None = None) -> Outcome:
        if parent_id is not None and parent_id not in self.by_id:
            raise UserError(gettext_noop("That label was retired or merged. Pick another."))
        # All the labels first: a parent may be listed below its children, or not at all.
        found = [self._find_or_add(row) for row in rows]
        for row, label in zip(rows, found, strict=True):
            if row.parent and not label.parent_id and not self._was_merged(row.name):
                parent = self.by_code.get(row.parent) or self._find_or_add(ListedLabel(row.parent))
                self._nest(label, parent.pk)
            for language, name in row.names.items():
                self._add_name(label, name, language)
            for name in [row.name, *row.other_names]:
                self._add_name(label, name)
        for label in self.by_id.values():
            if parent_id and label.pk in self.new_ids and not label.parent_id:
                self._nest(label, parent_id)
        if any(len(self._path(pk)) > labels.MAX_DEPTH for pk in self.by_id):
            raise labels.too_deep()
        labels.check_label_count(self.field)
        old = (label.name for label in found if label.pk not in self.new_ids)
        self.outcome.existing = list(dict.fromkeys(old))
        return self.outcome

    def own_label(self, topic: Topic) -> Label | None:
        """One that has any of the topic's names, and stands for no topic yet."""
        named = filter(None, map(self._named, [topic.name, *topic.names.values()]))
        return next((label for label in named if label.pk not in self.topic_ids), None)

    def row_of(self, topic: Topic, language: str) -> ListedLabel:
        row = ListedLabel(topic.name, topic.parent, topic.description, topic.code)
        if label := self.by_code.get(topic.code):
            # It stays where an admin moved it, and is shown by the name that they gave it.
            row.parent = ""
        elif label := self.own_label(topic):
            self.by_code[topic.code] = label
            self.topic_ids.add(label.pk)
            if label.name in topic.names.values():
                row.description = topic.descriptions.get(_script(label.name), row.description)
        row.description = row.description[: labels.MAX_DESCRIPTION_LENGTH]
        if label:
            had = {one: name for one, name in topic.names.items() if self._named(name) == label}
            for one, name in (had | {language: topic.name}).items():
                if one in LANGUAGES and _script(label.name) != _script(name) == one:
                    row.names[one] = name
        return row

    def describe(self, topic: Topic, language: str) -> None:
        """In each language in which it has a name, and which its own description is not in."""
        label = self.by_code[topic.code]
        for one, text in topic.descriptions.items():
            has_name = one in (language, _script(label.name)) or (label.pk, one) in self.languages
            is_lacking = _script(label.description) != one and one not in label.descriptions
            if has_name and is_lacking and _script(text) == one:
                label.descriptions[one] = text[: labels.MAX_DESCRIPTION_LENGTH]
                label.save(update_fields=["descriptions"])

    def _named(self, name: str) -> Label | None:
        row = self.by_key.get(label_key(name))
        return row and self.by_id.get(row.merged_into_id or row.pk)

    def _was_merged(self, name: str) -> bool:
        """Then its parent says nothing of the label that it went into, and may be that very one."""
        row = self.by_key.get(label_key(name))
        return bool(row and row.merged_into_id and not row.language)

    def _find_or_add(self, row: ListedLabel) -> Label:
        name, code = labels.checked_name(row.name), row.code[:MAX_CODE_LENGTH]
        by_name = map(self._named, [name, *row.names.values()])
        label = self.by_code.get(code) or next(filter(None, by_name), None) or self._new(name)
        description = label.description or labels.checked_description(row.description)
        if label._state.adding or (label.code or code, description) != (
            label.code,
            label.description,
        ):
            label.code, label.description = label.code or code, description
            label.save()
        if label.pk not in self.by_id:
            self.by_id[label.pk] = self.by_key[label.key] = label
            self.new_ids.add(label.pk)
            self.outcome.added.append(label.name)
        if code:
            self.by_code[code] = label
        return label

    def _new(self, name: str) -> Label:
        if label_key(name) in self.hidden_keys:
            self.hidden_keys.remove(label_key(name))
            return labels.new_label(self.field, name)
        return Label(field=self.field, name=name, key=label_key(name))

    def _path(self, pk: int | None) -> list[int]:
        path = []
        while pk in self.by_id:
            path.append(pk)
            pk = self.by_id[pk].parent_id
        return path

    def _nest(self, label: Label, parent_id: int) -> None:
        if label.pk in self._path(parent_id):
            template = gettext_noop("“%(name)s” cannot go under itself, or under one of its own.")
            raise UserError(template, name=label.name)
        label.parent_id = parent_id
        label.save(update_fields=["parent"])

    def _add_name(self, label: Label, name: str, language: str = "") -> None:
        key = label_key(name)
        if key in self.hidden_keys or self._named(name) not in (None, label):
            if name not in self.outcome.names_taken:
                self.outcome.names_taken.append(name)
            return
        if (label.pk, language) in self.languages:
            language = ""
        row = self.by_key.get(key) or Label(
            field=self.field, name=labels.checked_name(name), key=key, merged_into=label
        )
        if not row.pk or (language and row != label and not row.language):
            row.language = language
            row.save()
            self.by_key[key] = row
            self.languages.add((label.pk, language))
            self.outcome.names_added += 1
