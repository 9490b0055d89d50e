"""`KeywordModel` ranks candidates from the text, the known terms and the nearest tagged texts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain, islice, pairwise, product
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from classifier.errors import UserError, gettext_noop
from classifier.ml import inputs, model_file
from classifier.ml.arrays import Array
from classifier.ml.inputs import FOLDS
from classifier.ml.keywords.candidates import MOST_CHARACTERS, Candidates, Reading, find_candidates
from classifier.ml.keywords.ranker import Ranker
from classifier.ml.keywords.salience import Archive, describe
from classifier.ml.keywords.spans import Spans, keys_of
from classifier.ml.keywords.terms import Term, Terms
from classifier.ml.keywords.usage import Tagged, Usage, ones
from classifier.ml.keywords.word_lists import NO_LISTS, WordLists
from classifier.ml.model_file import PathOrFile, prefixed, require
from classifier.ml.protocol import Progress
from classifier.ml.text.features import batches

RECIPE = "keywords"
FEWEST_TAGGED = 10  # texts, below which their keywords are only added to the desk's list
FIGURES = 104
_OF_ABSENT = 18  # the last figures, which are all that a term has if it is not in the text
_MOST_CHOSEN = 100
_ARCHIVE_CHARACTERS = 4_000_000
_RANKED_CHARACTERS = 600_000  # of the tagged texts that teach the ranker
_RANKED_TEXTS = 6000
_RUNNERS_UP = 10  # in an out-of-fold answer
_ABSENT = -5.0  # the salience of a term that is not in the text
_SHARE_OF_BEST = 0.3  # with no tags, how likely a keyword must be beside its text's first
_LONG_SHOT = 0.03  # the chance below which a runner-up is not worth showing


class Keyword(NamedTuple):
    name: str  # a known term's own name, or else as the text has it
    probability: float
    chosen: bool  # False for a runner-up


def confidence_of(keywords: Sequence[Keyword]) -> float:
    """The share of the chosen ones that should be right."""
    chances = [keyword.probability for keyword in keywords if keyword.chosen]
    return sum(chances) / max(len(chances), 1)


class _Offer(NamedTuple):
    """The m candidates of a batch of texts. Those that stand in their text come first."""

    owners: Array
    terms: Array  # or -1
    starts: Array  # only of those that stand in their text
    stops: Array
    salience: Array
    figures: Array  # [F, m]


class _Fold(NamedTuple):
    """Some tagged texts, and the candidates of those among them that teach the ranker."""

    rows: Array
    usage: Usage  # of the other folds
    figures: Array
    salience: Array
    truth: Array


@dataclass(frozen=True)
class KeywordModel:
    terms: Terms
    archive: Archive
    usage: Usage | None = None  # these two, only if there were tags
    ranker: Ranker | None = None
    threshold: float = 0.17
    lists: WordLists = NO_LISTS
    # If `fit` was asked for them: each tagged text's answer, made without its tags. Not saved.
    unseen: Sequence[list[Keyword]] = ()

    # As a `TextClassifier` says of itself: no work on a text is worth storing for it.
    recipe = RECIPE
    splitter = None

    @classmethod
    def fit(
        cls,
        texts: Iterable[str] = (),
        keywords: Iterable[Iterable[str]] = (),
        *,
        untagged: Iterable[str] = (),
        terms: Iterable[Term] = (),
        lists: WordLists = NO_LISTS,
        groups: Iterable[int] | None = None,
        seed: int = 0,
        out_of_fold: bool = False,
        progress: Progress = lambda share: None,
    ) -> Self:
        """`keywords` has a list for each text. Any of the inputs may be empty.

        Texts that share a number in `groups` stay in one fold. `progress(share)` is called
        between steps, and may raise to cancel. `out_of_fold` fills `unseen`, given enough tags.
        """
        texts, given = inputs.text_list(texts), [inputs.text_list(names) for names in keywords]
        if len(texts) != len(given):
            raise UserError(gettext_noop("Give one list of keywords for each text."))
        random = np.random.default_rng(seed)
        texts, given = lists.without_muted(texts), lists.allowed(given)
        known = _gather(
            lists.with_dictionary(list(terms)), given, as_listed=len(texts) < FEWEST_TAGGED
        )
        ranked = _sample(texts, _RANKED_CHARACTERS, random)[:_RANKED_TEXTS]
        every = np.array([*texts, *inputs.text_list(untagged)], object)
        others = np.delete(np.arange(len(every)), ranked)
        drawn = others[_sample(every[others].tolist(), _ARCHIVE_CHARACTERS, random)]
        archived = [*every[ranked], *lists.without_muted(every[drawn].tolist())]
        model = cls(known, Archive.learn(archived), lists=lists)
        fitting = _part(progress, 0, 0.5 if out_of_fold else 1)
        fitting(0.15)
        if len(texts) < FEWEST_TAGGED or not any(given):
            return model
        numbers = known.number(list(chain.from_iterable(given)))
        owners = np.repeat(np.arange(len(texts)), list(map(len, given)))
        tags = ones(owners[numbers >= 0], numbers[numbers >= 0], shape=(len(texts), len(known)))
        tagged = Tagged.read(texts, tags, known, _part(fitting, 0.15, 0.4))
        numbers = _folds(len(texts), groups, random)
        folds = []
        for number in range(FOLDS):
            folds.append(model._fold(texts, tagged, numbers == number, ranked))
            fitting(0.4 + 0.35 * len(folds) / FOLDS)
        if not any(fold.truth.any() for fold in folds):
            return model
        model = model._taught(tagged, folds, tags[ranked].nnz, seed, _part(fitting, 0.75, 0.95))
        if not out_of_fold:
            return model
        in_archive = np.isin(np.arange(len(texts)), np.append(ranked, drawn))
        unseen = model._out_of_fold(texts, folds, in_archive, seed, _part(progress, 0.5, 1))
        return replace(model, unseen=unseen)

    def answer(self, texts: Iterable[str], runners_up: int = 0) -> list[list[Keyword]]:
        """Each text's keywords, the likeliest first, and then up to so many others."""
        parts = batches(self.lists.without_muted(inputs.text_list(texts)))
        return [found for part in parts for found in self._answer(part, runners_up)]

    def predict(self, texts: Iterable[str]) -> list[list[str]]:
        """The names of the chosen keywords alone."""
        parts = batches(self.lists.without_muted(inputs.text_list(texts)))
        found = (self._choose(Reading(part), 0) for part in parts)
        return [names[start:stop] for names, _, _, ends in found for start, stop in pairwise(ends)]

    def save(self, target: PathOrFile) -> None:
        header = {"recipe": RECIPE, "terms": self.terms.terms, "threshold": self.threshold}
        header["lists"] = asdict(self.lists)
        arrays = prefixed("archive", self.archive.to_arrays())
        if self.usage and self.ranker:
            arrays |= prefixed("usage", self.usage.to_arrays()) | prefixed(
                "ranker", self.ranker.to_arrays()
            )
        model_file.write_model(target, header, arrays)

    @classmethod
    def load(cls, source: PathOrFile) -> Self:
        """Raises `UserError` for a damaged or foreign file."""
        header, parts = model_file.read_model(source)
        try:
            require(header["recipe"] == RECIPE and 0 <= header["threshold"] <= 1)
            terms = Terms([Term(*term) for term in header["terms"]])
            require(terms.listed.shape == (len(terms),))
            lists = WordLists(
                **{k: inputs.text_list(v) for k, v in dict(header.get("lists", {})).items()}
            )
        except (KeyError, TypeError, ValueError) as error:
            raise model_file.damaged() from error
        model = cls(
            terms,
            Archive.restore(parts.under("archive")),
            threshold=header["threshold"],
            lists=lists,
        )
        if "ranker.output" not in parts:
            return model
        usage = Usage.restore(parts.under("usage"), len(terms))
        return replace(model, usage=usage, ranker=Ranker.restore(parts.under("ranker"), FIGURES))

    @cached_property
    def _barred_keys(self) -> Array:
        return self.lists.barred_keys(self.terms.terms)

    def _fold(self, texts: list[str], tagged: Tagged, inside: Array, ranked: Array) -> _Fold:
        """The ranker sees each text as it would a new one: by the tags of the other folds."""
        usage, rows = Usage.learn(tagged, np.flatnonzero(~inside)), ranked[inside[ranked]]
        taught, done = [], 0
        for reading in map(Reading, batches([texts[row] for row in rows])):
            offer, truth = self._offer(reading, usage, 1, tagged.tags[rows[done:]])
            taught.append((offer.figures, offer.salience, truth))
            done += reading.count
        return _Fold(np.flatnonzero(inside), usage, *map(np.hstack, zip(*taught, strict=True)))

    def _taught(
        self, tagged: Tagged, folds: list[_Fold], tag_count: int, seed: int, progress: Progress
    ) -> Self:
        ranker = _ranker(folds, seed, progress)
        chances = np.hstack([ranker.chances(fold.figures, fold.salience) for fold in folds])
        threshold = _best_threshold(chances, np.hstack([fold.truth for fold in folds]), tag_count)
        usage = Usage.learn(tagged, np.arange(tagged.tags.shape[0]))
        return replace(self, usage=usage, ranker=ranker, threshold=threshold)

    def _out_of_fold(
        self, texts: list[str], folds: list[_Fold], in_archive: Array, seed: int, progress: Progress
    ) -> list[list[Keyword]]:
        """By the tags of the other folds, and a ranker that the other half of the folds taught."""
        halves = folds[::2], folds[1::2]
        for half in halves:
            count = sum(len(fold.rows) for fold in half)
            if count < FEWEST_TAGGED or not any(fold.truth.any() for fold in half):
                return []
        found: dict[int, list[Keyword]] = {}
        for half, other in zip(halves, halves[::-1], strict=True):
            ranker = _ranker(other, seed, lambda _: progress(len(found) / len(texts)))
            for fold, own in product(half, (0, 1)):
                model = replace(self, usage=fold.usage, ranker=ranker)
                rows = fold.rows[in_archive[fold.rows] == own].tolist()
                waiting = iter(rows)
                for part in filter(None, batches([texts[row] for row in rows])):
                    answers = model._answer(part, _RUNNERS_UP, own)
                    found.update(zip(islice(waiting, len(part)), answers, strict=True))
                    progress(len(found) / len(texts))
        return [found[row] for row in range(len(texts))]

    def _answer(self, texts: Sequence[str], runners_up: int, own: int = 0) -> list[list[Keyword]]:
        names, chances, chosen, ends = self._choose(Reading(texts), runners_up, own)
        keywords = list(map(Keyword, names, chances.tolist(), chosen.tolist()))
        return [keywords[start:stop] for start, stop in pairwise(ends)]

    def _offer(
        self, reading: Reading, usage: Usage | None, own: int, tags: csr_array | None = None
    ) -> tuple[_Offer, Array]:
        """`own` is 1 if the archive has these texts. With their `tags`: and which are right."""
        mentions = self.terms.find(reading.passages)
        is_known = self.terms.listed[mentions.numbers]
        if usage:
            is_known |= usage.term_counts[0, mentions.numbers] > 0
        known = Spans(*(values[is_known] for values in mentions))
        found = find_candidates(reading, known, self.terms.keys)
        if self.lists.dictionary or len(self._barred_keys):
            allowed = ~np.isin(found.keys, self._barred_keys)
            allowed &= ~self.lists.in_dictionary_word(reading.passages, found)
            found = Candidates(*(column[allowed] for column in found))
        listed = np.append(self.terms.listed, False)[found.terms]
        salience, of_text = describe(reading, found, self.archive, own, listed)
        owners, terms, count = found.owners, found.terms, len(salience)
        figures = np.zeros((0, count), np.float32)
        if usage:
            absent_owners, absent_terms, of_tags = usage.consult(reading, found)
            of_text += [*usage.word_figures(reading, found), np.ones(count)]
            owners, terms = np.append(owners, absent_owners), np.append(terms, absent_terms)
            salience = np.append(salience - 1, np.full(len(absent_terms), _ABSENT))
            figures = np.zeros((FIGURES, len(terms)), np.float32)
            for row, values in zip(figures, [*of_text, *of_tags], strict=True):
                row[: len(values)] = values
        terms = terms.copy()
        unknown = np.flatnonzero(terms < 0)
        terms[unknown] = self.terms.having(found.keys[unknown])
        truth = np.zeros(len(terms), np.float32)
        if tags is not None and (rows := np.flatnonzero(terms >= 0)).size:
            truth[rows] = tags[owners[rows], terms[rows]]
        salience = salience.astype(np.float32)
        return _Offer(owners, terms, found.starts, found.stops, salience, figures), truth

    def _choose(
        self, reading: Reading, runners_up: int, own: int = 0
    ) -> tuple[list[str], Array, Array, list[int]]:
        """The columns of `Keyword` for all the texts, and the n + 1 places where texts meet."""
        offer, _ = self._offer(reading, self.usage, own)
        if self.ranker:
            count, figures = len(offer.starts), offer.figures
            chances = np.append(
                self.ranker.chances(figures[:, :count], offer.salience[:count]),
                self.ranker.chances(figures[-_OF_ABSENT:, count:], offer.salience[count:]),
            )
            most = np.full(reading.count, _MOST_CHOSEN)
        else:
            chances = expit(offer.salience)
            most = (np.diff(reading.passages.ends) ** 0.5 * 0.8).clip(4, 12)
        best = np.zeros(reading.count, chances.dtype)
        np.maximum.at(best, offer.owners, chances)
        rows = np.flatnonzero(
            chances >= best.clip(max=min(self.threshold, _LONG_SHOT))[offer.owners]
        )
        order = rows[np.argsort(offer.owners[rows] + 0.5 * (1 - chances[rows].astype(float)))]
        owners = offer.owners[order]
        places = np.arange(len(order)) - np.searchsorted(owners, np.arange(reading.count))[owners]
        chosen = (chances[order] >= self.threshold) & (places < most[owners])
        if not self.ranker:
            chosen &= chances[order] >= _SHARE_OF_BEST * best[owners]
        chosen |= (places == 0) & (order < len(offer.starts))
        counts = np.bincount(owners[chosen], minlength=reading.count)
        shown = chosen | (places < counts[owners] + runners_up) & (chances[order] > _LONG_SHOT)
        rows, ends = order[shown], np.searchsorted(owners[shown], np.arange(reading.count + 1))
        terms = offer.terms[rows]
        new = rows[terms < 0]
        spelt = iter(reading.passages.spell(offer.starts[new], offer.stops[new]))
        names = [self.terms.names[term] if term >= 0 else next(spelt) for term in terms.tolist()]
        return names, chances[rows], chosen[shown], ends.tolist()


def _ranker(folds: list[_Fold], seed: int, progress: Progress) -> Ranker:
    _, _, figures, salience, truth = zip(*folds, strict=True)
    share = len(folds) / FOLDS
    return Ranker.learn(figures, np.hstack(salience), np.hstack(truth), seed, progress, share)


def _part(progress: Progress, start: float, stop: float) -> Progress:
    return lambda share: progress(start + (stop - start) * share)


def _gather(terms: list[Term], given: list[list[str]], as_listed: bool) -> Terms:
    """The desk's terms, and those that only its tags name, in their commonest spelling."""
    names = [name for name, _ in Counter(chain.from_iterable(given)).most_common()]
    known = Terms(terms)
    numbers, keys = known.number(names), keys_of(names)
    new = np.flatnonzero((numbers < 0) & (keys != 0))
    new = np.sort(new[np.unique(keys[new], return_index=True)[1]])
    if not (len(new) or (as_listed and names)):
        return known
    if as_listed:
        for number in numbers[numbers >= 0].tolist():
            terms[number] = terms[number]._replace(listed=True)
    return Terms([*terms, *(Term(names[place], (), as_listed) for place in new.tolist())])


def _sample(texts: Sequence[str], characters: int, random: np.random.Generator) -> Array:
    order = random.permutation(len(texts))
    sizes = np.fromiter(map(len, texts), int, len(texts)).clip(max=MOST_CHARACTERS)
    return order[sizes[order].cumsum() <= characters]


def _folds(count: int, groups: Iterable[int] | None, random: np.random.Generator) -> Array:
    numbers = np.arange(count) if groups is None else np.fromiter(groups, int, count)
    return random.permutation(count)[np.unique(numbers, return_inverse=True)[1]] % FOLDS


def _best_threshold(chances: Array, truth: Array, tag_count: int) -> float:
    """The one that gives the best F1, over tags that were no candidates too.

    With calibrated chances that is half of the best F1, which is steadier than the place of a peak.
    It is lowered by a tenth, since the ranker does better on these texts than it will on new ones.
    """
    right = truth[np.argsort(-chances)].cumsum()
    return 0.9 * float((right / (np.arange(1, len(right) + 1) + tag_count)).max())
