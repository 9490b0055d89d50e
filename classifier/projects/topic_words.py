"""The words that a model starts from for each label: the lexicon's, or the editors' own."""

from collections.abc import Iterable, Sequence

from django.contrib.auth.models import User
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.ml.text import lexicon
from classifier.models import Label
from classifier.projects.label_names import other_names
from classifier.projects.labels import record_label_change, reload_label

MAX_WORDS = 3000
MAX_WORD_LENGTH = 100


def lexicon_names(labels: Sequence[Label]) -> list[str]:
    """For each label, the first of its names that the lexicon knows, or else its own."""
    others = other_names([label.pk for label in labels])
    return [
        next(filter(lexicon.find_topics, [label.name, *others[label.pk]]), label.name)
        for label in labels
    ]


def lexicon_words(label: Label) -> list[str]:
    """They depend on the other labels, since a broad topic leaves its parts to those."""
    others = Label.objects.active(label.field).exclude(pk=label.pk)
    return lexicon.topic_words(lexicon_names([label, *others]))[0]


def words_for_training(labels: Sequence[Label]) -> list[list[str] | None]:
    """None where the model finds the words itself, by the label's own name."""
    names = lexicon_names(labels)
    if names == [label.name for label in labels]:
        return [label.topic_words for label in labels]
    usual = zip(labels, lexicon.topic_words(names), strict=True)
    return [words if one.topic_words is None else one.topic_words for one, words in usual]


def words_of(label: Label) -> list[str]:
    return lexicon_words(label) if label.topic_words is None else label.topic_words


def has_only_its_name(label: Label) -> bool:
    is_topic = lexicon.find_topics(label.name) if label.topic_words is None else label.topic_words
    return not (is_topic or label.description or label.words)


@transaction.atomic
def set_topic_words(label: Label, user: User | None, words: Iterable[str] | None) -> None:
    """None, or just the lexicon's words, lets the label follow the lexicon again."""
    reload_label(label)
    own = None if words is None else _checked(words)
    if own is not None and set(own) == set(lexicon_words(label)):
        own = None
    if own != label.topic_words:
        label.topic_words = own
        label.save(update_fields=["topic_words"])
        record_label_change(label, user, gettext_noop("Changed the starting words of %(name)s"))


def _checked(words: Iterable[str]) -> list[str]:
    tidy = (" ".join(word.replace("\0", "").split()) for word in words)
    listed = list(dict.fromkeys(filter(None, tidy)))
    if len(listed) > MAX_WORDS or max(map(len, listed), default=0) > MAX_WORD_LENGTH:
        raise UserError(
            gettext_noop("A label can start from up to %(count)s words of %(length)s characters."),
            count=MAX_WORDS,
            length=MAX_WORD_LENGTH,
        )
    return listed
