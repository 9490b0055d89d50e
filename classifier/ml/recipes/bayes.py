"""The recipes `bayes-jieba` and `bayes-nltk`: Bernoulli Naive Bayes on whole words."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from classifier.ml.arrays import Array
from classifier.ml.model_file import SavedArrays, damaged, require
from classifier.ml.protocol import (
    HeldOut,
    Passage,
    Progress,
    RawScores,
    Settings,
    TrainingSet,
    cross_validate,
)
from classifier.ml.recipes.bernoulli import Bernoulli, Side, Tally, sides
from classifier.ml.text.phrases import Phrases
from classifier.ml.text.words import (
    JiebaWords,
    Segmented,
    Splitter,
    StemmedWords,
    dictionary_phrases,
)

ADDED_WEIGHT = math.log(100)  # a word that was added to a label makes it 100 times as likely


class Sums(NamedTuple):
    """The terms of one text's scores, for K labels or for the rest beside each."""

    known: Side  # with a row for each of the text's words that is in the vocabulary
    absent: Array  # [K] the sum of log(1 - P) over the vocabulary's other words
    added: Array  # [K]

    @property
    def present(self) -> Array:
        return np.log(self.known.present).sum(0)

    @property
    def total(self) -> Array:
        return self.present + self.absent + self.known.log_prior + self.added


class Working(NamedTuple):
    words: list[tuple[str, str]]  # in order, each with what it counts as, or "" if it is dropped
    known: list[str]  # the distinct stems that are in the vocabulary
    sums: list[Sums]  # the labels', and with several labels per text the rest's


class WordBayes:
    splitter: Splitter
    like_nltk: bool
    vocabulary_percent: int

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._stop_words = frozenset(
            word.lower() if self.like_nltk else word for word in settings.stop_words or ()
        )
        self._hints: list[str] | None = None  # for each label, its added words, one a line

    def fit(self, training_set: TrainingSet) -> HeldOut:
        self._hints = [hint.replace("\0", " ") for hint in training_set.hints]
        stems, uses = self._count(training_set.texts, training_set.progress)
        columns = self._vocabulary(uses)
        tally = Tally.of(uses[:, columns].sign(), training_set.truth)
        self._adopt([stems[column] for column in columns.tolist()], tally, training_set.multi_label)
        return self._cross_read(stems, uses, training_set, enough=5000)

    def out_of_fold(self, training_set: TrainingSet) -> RawScores:
        return self._cross_read(
            *self._count(training_set.texts, training_set.progress), training_set
        ).raw

    def read(self, texts: Sequence[str]) -> RawScores:
        stems, uses = self._count(texts)
        present, added = self._present(stems, uses), self._added_scores(stems, uses)
        return _raw_scores(self._model, present, added, np.diff(uses.indptr), self._log_counts)

    def explain(self, text: str, column: int) -> list[Passage]:
        """A word counts once however often it is used, so its uses share its weight."""
        spans = list(self.splitter.spans(text))
        for phrase, first, stop in reversed(list(self._phrases.find([s[0] for s in spans]))):
            spans[first:stop] = [(phrase, spans[first][1], spans[stop - 1][2])]
        stems = [self._stem(word) for word, _, _ in spans]
        uses = Counter(stems)
        weights = self._weights(stems, sparse.eye_array(len(stems), format="csr"))[:, column]
        return [
            Passage(start, end, text[start:end], weight / uses[stem])
            for (_, start, end), stem, weight in zip(spans, stems, weights.tolist(), strict=True)
            if weight
        ]

    def word_weights(self, words: Sequence[str]) -> Array:
        return self._weights(*self._count([self._alone(word) for word in words]))

    def working(self, text: str) -> Working:
        words = [(word, self._stem(word)) for word in self._words(text)]
        stems = list(dict.fromkeys(stem for _, stem in words))
        known = [stem for stem in stems if stem in self._columns]
        added = self._added_scores(stems, sparse.csr_array(np.ones((1, len(stems)))))[0]
        sums = [
            Sums(own, np.log(every.absent).sum(0) - np.log(own.absent).sum(0), added * (place == 0))
            for place, (own, every) in enumerate(zip(self.table(known), self.table(), strict=True))
        ]
        return Working(words, known, sums)

    @property
    def vocabulary(self) -> list[str]:
        """The most used word is first."""
        return list(self._columns)

    def table(self, stems: Sequence[str] | None = None) -> list[Side]:
        """The counts and smoothed chances of these words of the vocabulary, or of all."""
        rows = slice(None) if stems is None else [self._columns[stem] for stem in stems]
        tally = self._tally._replace(holding=self._tally.holding[rows])
        return self._sides(tally, self._multi_label)

    def entry_for(self, word: str) -> str | None:
        """The one word of the vocabulary that this word counts as, if there is one."""
        stems, _ = self._count([self._alone(word)])
        if len(stems) == 1 and stems[0] in self._columns:
            return stems[0]
        # jieba keeps the case of letters.
        spellings = (known for known in self._columns if known.lower() == word.lower())
        return None if self.like_nltk else next(spellings, None)

    def to_arrays(self) -> dict[str, Array]:
        hints = {} if self._hints is None else {"hints": _packed("\0".join(self._hints))}
        return {
            **hints,
            "vocabulary": _packed("\n".join(self._columns)),
            "multi_label": np.array(self._multi_label),
            **self._tally._asdict(),
        }

    def restore(self, saved: SavedArrays, label_count: int) -> None:
        listed = _unpacked(saved, "vocabulary")
        vocabulary = listed.split("\n") if listed else []
        if "hints" in saved:
            self._hints = _unpacked(saved, "hints").split("\0")
            require(len(self._hints) == label_count)
        holding = saved.array("holding", np.int32, len(vocabulary), label_count + 1)
        sizes = saved.array("sizes", np.int32, label_count + 1)
        for counts in (holding, sizes, sizes - holding):
            require(bool(((counts >= 0) & (counts <= counts[..., -1:])).all()))
        self._adopt(vocabulary, Tally(holding, sizes), bool(saved.array("multi_label", bool)))

    def _adopt(self, vocabulary: list[str], tally: Tally, multi_label: bool) -> None:
        self._columns = dict(zip(vocabulary, count()))
        self._tally, self._multi_label = tally, multi_label
        self._model = Bernoulli.of(*self._sides(tally, multi_label))
        self._log_counts = np.log1p(tally.holding[:, -1])

    def _sides(self, tally: Tally, multi_label: bool) -> list[Side]:
        return sides(tally, self.settings.k, like_nltk=self.like_nltk, multi_label=multi_label)

    @cached_property
    def _phrases(self) -> Phrases:
        if self._hints is None:  # a model from 0.1.0, which learnt the words of phrases one by one
            return Phrases(self.splitter, ())
        settings, added = self.settings, "\n".join(self._hints).splitlines()
        dropped = [*settings.muted_words, *(word for word in self._stop_words if " " in word)]
        return Phrases(self.splitter, [*dropped, *dictionary_phrases(settings.dictionary), *added])

    @cached_property
    def _muted(self) -> frozenset[str]:
        """As they were given, and as `_words` spells them."""
        given = self.settings.muted_words
        spelt = () if self._hints is None else (w for entry in given for w in self._words(entry))
        return frozenset(map(str.lower, [*given, *spelt]))

    @cached_property
    def _added(self) -> dict[str, Array]:
        """For each stem that was added to labels, [K] what it gives them."""
        added: dict[str, Array] = {}
        for column, hint in enumerate(self._hints or ()):
            for line in hint.splitlines():
                for stem in filter(None, map(self._stem, self._words(line))):
                    added.setdefault(stem, np.zeros(len(self._model.bias)))[column] = ADDED_WEIGHT
        return added

    def _words(self, text: str) -> Sequence[str]:
        words = text.words if isinstance(text, Segmented) else self.splitter.split(text)
        return self._phrases.join(words)

    def _alone(self, word: str) -> str:
        """Out of its sentence, jieba may cut a word differently."""
        return Segmented(word, [word]) if word in self._columns and not self.like_nltk else word

    def _contrast(self, weights: Array) -> Array:
        """Each label's weight, less the mean of the other labels'."""
        if self._multi_label:
            return weights
        label_count = weights.shape[1]
        return (weights - weights.mean(1, keepdims=True)) * label_count / (label_count - 1)

    def _stem(self, word: str) -> str:
        """What the word counts as, or "" if it is dropped."""
        if self.settings.stop_words is None and self.splitter.is_stop_word(word):
            return ""
        if word in self._stop_words or word.lower() in self._muted or word.isspace():
            return ""
        return self.splitter.stem(word)

    def _count(
        self, texts: Sequence[str], progress: Progress | None = None
    ) -> tuple[list[str], Any]:
        """The stems in order of first use, and sparse [n, stems] counts of their uses."""
        words: defaultdict[str, int] = defaultdict(count().__next__)
        used, ends = array("i"), [0]
        for row, text in enumerate(texts):
            if progress and row % 100 == 0:
                progress(0.8 * row / len(texts))
            used.extend(map(words.__getitem__, self._words(text)))
            ends.append(len(used))
        stems: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
        column_of = np.array([stems[self._stem(word)] for word in words], np.int32)
        entries = np.ones(len(used), np.int32), column_of[np.asarray(used)], ends
        uses = sparse.csr_array(entries, (len(texts), len(stems)))[:, 1:]
        uses.sum_duplicates()
        return list(stems)[1:], uses

    def _present(self, stems: list[str], uses: Any) -> Any:
        """Sparse [n, V] ones."""
        column_of = np.array([self._columns.get(stem, -1) for stem in stems], np.int32)
        known = uses[:, np.flatnonzero(column_of >= 0)]
        entries = np.ones(known.nnz), column_of[column_of >= 0][known.indices], known.indptr
        return sparse.csr_array(entries, (uses.shape[0], len(self._columns)))

    def _added_scores(self, stems: list[str], uses: Any) -> Array:
        """[n, K] what the added words give to each text."""
        columns = [c for c, stem in enumerate(stems) if stem in self._added] if self._added else []
        if not columns:
            return np.zeros((uses.shape[0], len(self._model.bias)))
        return uses[:, columns].sign() @ np.array([self._added[stems[c]] for c in columns])

    def _weights(self, stems: list[str], uses: Any) -> Array:
        weights = self._present(stems, uses) @ self._model.weights
        return self._contrast(weights + self._added_scores(stems, uses))

    def _vocabulary(self, uses: Any) -> Array:
        """The columns of the most used stems. Of equals, the one that was used first wins."""
        totals = uses.sum(0)
        seen = np.count_nonzero(totals)
        size = self.settings.top_words or max(1, seen * self.vocabulary_percent // 100)
        return np.argsort(-totals, kind="stable")[: min(size, seen)]

    def _cross_read(
        self, stems: list[str], uses: Any, training_set: TrainingSet, enough: int | None = None
    ) -> HeldOut:
        added, words = self._added_scores(stems, uses), np.diff(uses.indptr)

        def read_fold(train: Array, test: Array) -> RawScores:
            training_set.progress(0.9)
            present = uses[:, self._vocabulary(uses[train])].sign()
            tally = Tally.of(present[train], training_set.truth[train])
            model = Bernoulli.of(*self._sides(tally, training_set.multi_label))
            # Scaled up to the counts that the fit on every fold has.
            log_counts = np.log1p(
                tally.holding[:, -1] * (len(training_set.texts) / max(len(train), 1))
            )
            return _raw_scores(model, present[test], added[test], words[test], log_counts)

        return cross_validate(training_set, read_fold, enough)


def _packed(text: str) -> Array:
    return np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)


def _unpacked(saved: SavedArrays, name: str) -> str:
    try:
        return saved.array(name, np.uint8, None).tobytes().decode(errors="surrogatepass")
    except UnicodeDecodeError as error:
        raise damaged() from error


def _raw_scores(
    model: Bernoulli, present: Any, added: Array, words: Array, log_counts: Array
) -> RawScores:
    commonness = present @ log_counts / np.maximum(words, 1)
    return RawScores(model.scores(present) + added, words, np.diff(present.indptr), commonness)


class BayesJieba(WordBayes):
    like_nltk = False
    vocabulary_percent = 100

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.splitter = JiebaWords(settings.dictionary)


class BayesNltk(WordBayes):
    like_nltk = True
    vocabulary_percent = 5
    splitter = StemmedWords()
