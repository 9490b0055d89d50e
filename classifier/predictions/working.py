"""The working of the two Bayes recipes, laid out so that it can be checked by hand."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from django.utils.translation import gettext as _

from classifier.errors import UserError, gettext_noop
from classifier.models import Label, Version
from classifier.predictions.loaded_models import load_model

if TYPE_CHECKING:
    from classifier.ml.recipes.bernoulli import Side


SHOWN_LABELS = 12
SHOWN_WORDS = 300


class Chance(NamedTuple):
    """P(word | label) = (holding + k) / whole"""

    holding: int
    whole: float
    probability: float

    @property
    def log(self) -> float:
        return math.log(self.probability)


class Column(NamedTuple):
    name: str
    size: int
    unlisted: float  # the logs of the known words that have no row
    present: float
    absent: float
    prior: float
    added: float
    total: float


class Worked(NamedTuple):
    k: float
    # In order: the word, what it counts as ("" if it is dropped), and whether the model knows it.
    words: list[tuple[str, str, bool]]
    is_cut: bool
    columns: list[Column]
    rows: list[tuple[str, list[Chance]]]
    unlisted: int
    has_prior: bool
    has_added: bool
    has_rest: bool
    more_labels: int


class Entry(NamedTuple):
    """A word in a Bayes version's table. It has no stem if it is not in the vocabulary."""

    version: Version
    k: float
    stem: str | None
    chances: list[tuple[str, Chance]]


def working_for(version: Version, text: str) -> Worked | None:
    """For the labels with the highest scores, highest first."""
    if not (bayes := load_model(version.file.name or "").bayes):
        return None
    words, known, sums = bayes.working(text)
    names, is_known = _names(version), set(known)
    scores = sums[0].total - sum(rest.total for rest in sums[1:])
    shown = (-scores).argsort(kind="stable")[: SHOWN_LABELS // len(sums)].tolist()
    columns, cells = [], []
    for column in shown:
        for side, name in zip(sums, names[column], strict=False):
            cells.append(_chances(side.known, column))
            unlisted = sum(chance.log for chance in cells[-1][SHOWN_WORDS:])
            terms = side.present, side.absent, side.known.log_prior, side.added, side.total
            size = int(side.known.sizes[column])
            columns.append(Column(name, size, unlisted, *(float(term[column]) for term in terms)))
    return Worked(
        k=bayes.settings.k,
        words=[(word, stem, stem in is_known) for word, stem in words[: 3 * SHOWN_WORDS]],
        is_cut=len(words) > 3 * SHOWN_WORDS,
        columns=columns,
        rows=[(stem, row) for stem, *row in zip(known[:SHOWN_WORDS], *cells, strict=False)],
        unlisted=max(len(known) - SHOWN_WORDS, 0),
        has_prior=bayes.like_nltk,
        has_added=bool(sums[0].added.any()),
        has_rest=len(sums) > 1,
        more_labels=len(names) - len(shown),
    )


def entry_for(version: Version, word: str) -> Entry | None:
    if not (bayes := load_model(version.file.name or "").bayes):
        return None
    chances = []
    if stem := bayes.entry_for(word):
        own = bayes.table([stem])[0]
        chances = [(name, _chances(own, c)[0]) for c, (name, _rest) in enumerate(_names(version))]
        chances.sort(key=lambda row: -row[1].probability)
    return Entry(version, bayes.settings.k, stem, chances)


def word_table(version: Version) -> tuple[list[str], Iterator[list[Any]]]:
    """A header, and a row for each word of the vocabulary."""
    if not (bayes := load_model(version.file.name or "").bayes):
        raise UserError(gettext_noop("Only a version with a Bayes recipe has a word table."))
    header, columns = [_("word")], []
    for place, side in enumerate(bayes.table()):
        present = side.present
        for column, names in enumerate(_names(version)):
            values = {"label": names[place], "size": side.sizes[column]}
            header.append(_("Documents that hold it, of %(size)s: %(label)s") % values)
            header.append(f"P({_('word')} | {names[place]})")
            columns += [side.holding[:, column], present[:, column]]
    rows = zip(bayes.vocabulary, *columns, strict=True)
    return header, ([word, *(cell.item() for cell in cells)] for word, *cells in rows)


def _chances(side: Side, column: int) -> list[Chance]:
    holding, present = side.holding[:, column], side.present[:, column]
    whole = (holding + side.k) / present
    return list(map(Chance, holding.tolist(), whole.tolist(), present.tolist()))


def _names(version: Version) -> list[tuple[str, str]]:
    """For each of the model's classes, merged and retired ones too: its name, and the rest's."""
    labels = Label.objects.in_bulk(version.label_ids)
    names = [labels[pk].name for pk in version.label_ids]
    return [(name, _("not %(label)s") % {"label": name}) for name in names]
