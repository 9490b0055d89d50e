"""The Words page's figures. They count the training documents that hold a word."""

from __future__ import annotations

import unicodedata
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from django.core.files.storage import default_storage

from classifier.models import Field, Label, WordCounts
from classifier.predictions.answers import answerer
from classifier.predictions.preloading import is_warm
from classifier.predictions.working import Entry, entry_for
from classifier.projects.label_lookup import merge_targets

if TYPE_CHECKING:
    from classifier.ml.text.word_index import WordIndex


SHOWN_WORDS = 20


class LabelWords(NamedTuple):
    label: Label
    size: int
    telling: list[tuple[str, int]]
    given: list[str]


class WordInLabel(NamedTuple):
    label: Label
    size: int
    holding: int
    of_label: float
    of_word: float
    weight: float | None  # in the live version
    given: bool


class WordUse(NamedTuple):
    labels: list[WordInLabel]
    holding: int
    # Newest first: those of the label that was asked for, or all.
    document_ids: list[int]
    entry: Entry | None  # in the live version, if it has a Bayes recipe


@lru_cache(maxsize=1 << 16)
def fold_word(word: str) -> str:
    """The word in one width and case."""
    return " ".join(unicodedata.normalize("NFKC", word).lower().split())


def has_word(lines: str, word: str) -> bool:
    return fold_word(word) in map(fold_word, lines.splitlines())


def telling_words(field: Field, counts: WordCounts | None) -> list[LabelWords]:
    counted = {pk: (size, words) for pk, size, words in (counts.telling if counts else ())}
    muted, found = set(map(fold_word, field.muted_words.splitlines())), []
    for label in Label.objects.active(field):
        size, words = counted.get(label.pk, (0, []))
        shown = [(word, holding) for word, holding in words if word not in muted][:SHOWN_WORDS]
        found.append(LabelWords(label, size, shown, label.words.splitlines()))
    return found


def word_use(field: Field, word: str, label_id: int | None = None) -> WordUse:
    import numpy as np

    index, (weights, entry) = _index_of(field), _in_live_version(field, word)
    rows = index.rows_holding(fold_word(word))
    members, none = index.rows_by_label(merge_targets(field)), rows[:0]
    labels = []
    for label in Label.objects.active(field):
        own = members.get(label.pk, none)
        holding = int(np.isin(own, rows).sum())
        shares = holding / max(len(own), 1), holding / max(len(rows), 1)
        given = has_word(label.words, word)
        labels.append(WordInLabel(label, len(own), holding, *shares, weights.get(label), given))
    labels.sort(key=lambda row: (-row.of_label, -(row.weight or 0)))
    listed = rows if label_id is None else np.intersect1d(rows, members.get(label_id, none))
    return WordUse(labels, len(rows), np.sort(index.documents[listed, 0])[::-1].tolist(), entry)


def _in_live_version(field: Field, word: str) -> tuple[dict[Label, float], Entry | None]:
    if not field.live_id or not is_warm():
        return {}, None
    live = answerer(field)
    entry = entry_for(live.version, word)
    spelling = (entry.stem if entry and live.version.recipe == "bayes-jieba" else None) or word
    weights = live.model.word_weights([spelling])[0].tolist()
    return {label: weights[live.targets.index(c)] for c, label in enumerate(live.labels)}, entry


def _index_of(field: Field) -> WordIndex:
    from classifier.ml.text.word_index import WordIndex

    names = WordCounts.objects.filter(field=field).values_list("file", flat=True)
    try:
        return _load_index(name) if (name := names.first()) else WordIndex()
    except FileNotFoundError:
        # A new count has just replaced the file.
        return _load_index(names.get())


@lru_cache(maxsize=2)
def _load_index(name: str) -> WordIndex:
    from classifier.ml.text.word_index import WordIndex

    with default_storage.open(name) as file:
        return WordIndex.load(file)
