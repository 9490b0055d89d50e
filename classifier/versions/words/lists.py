"""How editors steer the model with words. Each change shows in the next version."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.functions import Left, Length, Right

from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.ml.text.bylines import EDGE, find_bylines
from classifier.models import Document, Event, Field, Label
from classifier.tags.samples import training_documents
from classifier.versions.requests import start_training
from classifier.versions.words.counting import start_counting
from classifier.versions.words.telling import fold_word, has_word

MAX_ENTRIES = 50_000
MAX_ENTRY_LENGTH = 100

_CHANGED = {
    "stop_words": gettext_noop("Changed the stop words, to %(count)s entries"),
    "dictionary": gettext_noop("Changed the jieba dictionary, to %(count)s entries"),
    "muted_words": gettext_noop("Changed the muted words, to %(count)s entries"),
}
LISTS = tuple(_CHANGED)

NEWEST = 3000


@transaction.atomic
def set_word_list(field: Field, user: User, name: str, lines: Iterable[str]) -> None:
    """Replace one of `LISTS`."""
    entries = _entries(lines)
    if entries == getattr(field, name).splitlines():
        return
    setattr(field, name, "\n".join(entries))
    field.save(update_fields=[name])
    record(field, user, Event.Kind.SETTINGS, _CHANGED[name], count=len(entries))
    start_counting(field)
    _retrain(field)


@transaction.atomic
def mute_word(field: Field, user: User, word: str, muted: bool = True) -> None:
    stored = Field.objects.select_for_update().get(pk=field.pk).muted_words
    if (lines := _changed(stored, word, muted)) is None:
        return
    field.muted_words = lines
    field.save(update_fields=["muted_words"])
    did = gettext_noop("Muted the word “%(word)s”")
    undid = gettext_noop("Unmuted the word “%(word)s”")
    record(field, user, Event.Kind.SETTINGS, did if muted else undid, word=word)
    _retrain(field)


@transaction.atomic
def mute_bylines(field: Field, user: User, names: Iterable[str]) -> int:
    """Returns how many of the names were not muted already."""
    stored = Field.objects.select_for_update().get(pk=field.pk).muted_words.splitlines()
    muted = set(map(fold_word, stored))
    if new := [name for name in _entries(names) if fold_word(name) not in muted]:
        field.muted_words = "\n".join(_entries([*stored, *new]))
        field.save(update_fields=["muted_words"])
        did = gettext_noop("Muted bylines: %(count)s")
        record(field, user, Event.Kind.SETTINGS, did, count=len(new))
        start_counting(field)
        _retrain(field)
    return len(new)


@transaction.atomic
def give_word(field: Field, user: User, word: str, label_id: int, given: bool = True) -> None:
    """Add a word to a label, or take it away again."""
    label = Label.objects.active(field).select_for_update().filter(pk=label_id).first()
    if not label:
        raise UserError(gettext_noop("That label was retired or merged. Pick another."))
    if (lines := _changed(label.words, word, given)) is None:
        return
    label.words = lines
    label.save(update_fields=["words"])
    did = gettext_noop("Added the word “%(word)s” to the label “%(label)s”")
    undid = gettext_noop("Took the word “%(word)s” from the label “%(label)s”")
    record(field, user, Event.Kind.LABELS, did if given else undid, word=word, label=label.name)
    _retrain(field)


def _changed(lines: str, word: str, wanted: bool) -> str | None:
    """The list with the word or without it, or None if it is so already."""
    if not word.strip():
        raise UserError(gettext_noop("Type a word first."))
    if has_word(lines, word) == wanted:
        return None
    others = [line for line in lines.splitlines() if fold_word(line) != fold_word(word)]
    return "\n".join(_entries([*others, word]) if wanted else others)


def _entries(lines: Iterable[str]) -> list[str]:
    tidy = (" ".join(line.replace("\ufeff", "").split()) for line in lines)
    entries = list(dict.fromkeys(filter(None, tidy)))
    if len(entries) > MAX_ENTRIES:
        raise UserError(
            gettext_noop("A list can have %(limit)s entries, and this one has %(count)s."),
            limit=MAX_ENTRIES,
            count=len(entries),
        )
    for entry in entries:
        if len(entry) > MAX_ENTRY_LENGTH:
            raise UserError(
                gettext_noop(
                    "The entry that starts “%(start)s” has over %(limit)s characters. "
                    "Put each word on a line of its own."
                ),
                start=entry[:20],
                limit=MAX_ENTRY_LENGTH,
            )
    return entries


def _retrain(field: Field) -> None:
    if field.live_id:
        start_training(field, None, automatic=True)


def unmuted_bylines(field: Field) -> list[tuple[str, int]]:
    ids = list(training_documents(field).order_by("-pk").values_list("pk", flat=True)[:NEWEST])
    rows = Document.objects.filter(pk__among=ids).order_by("pk")
    edges = [
        f"{start}\n{end}" if length > 2 * EDGE else start + end[len(start) + len(end) - length :]
        for start, end, length in rows.values_list(
            Left("text", EDGE), Right("text", EDGE), Length("text")
        )
    ]
    muted = set(map(fold_word, field.muted_words.splitlines()))
    return [row for row in find_bylines(edges) if fold_word(row[0]) not in muted]
