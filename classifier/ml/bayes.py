"""The recipes `bayes-jieba` and `bayes-nltk`: Bernoulli Naive Bayes on whole words."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse

from classifier.ml.bernoulli import Bernoulli, Tally
from classifier.ml.model_file import Parts, damaged, require
from classifier.ml.protocol import (
    Array,
    HeldOut,
    Lesson,
    Passage,
    Progress,
    Reading,
    Settings,
    cross_read,
)
from classifier.ml.words import JiebaWords, Segmented, Splitter, StemmedWords


class _Bayes:
    splitter: Splitter
    like_nltk: bool
    vocabulary_percent: int

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._stop_words = frozenset(
            word.lower() if self.like_nltk else word for word in settings.stop_words or ()
        )
        self._muted_words = frozenset(word.lower() for word in settings.muted_words)

    def fit(self, lesson: Lesson) -> HeldOut:
        stems, uses = self._count(lesson.texts, lesson.progress)
        columns = self._vocabulary(uses)
        tally = Tally.of(uses[:, columns].sign(), lesson.truth)
        self._adopt([stems[column] for column in columns.tolist()], tally, lesson.multi_label)
        return self._cross_read(uses, lesson, enough=5000)

    def out_of_fold(self, lesson: Lesson) -> Reading:
        return self._cross_read(self._count(lesson.texts, lesson.progress)[1], lesson).reading

    def read(self, texts: Sequence[str]) -> Reading:
        present, words = self._present(texts)
        return _reading(self._model, present, words, self._log_counts)

    def explain(self, text: str, column: int) -> list[Passage]:
        """A word counts once however often it is used, so its uses share its weight."""
        spans = [
            (self._columns[stem], start, end)
            for word, start, end in self.splitter.spans(text)
            if (stem := self._stem(word)) in self._columns
        ]
        rows = [row for row, _, _ in spans]
        uses = Counter(rows)
        weights = self._contrast(self._model.weights[rows])[:, column].tolist()
        return [
            Passage(start, end, text[start:end], weight / uses[row])
            for (row, start, end), weight in zip(spans, weights, strict=True)
            if weight
        ]

    def word_weights(self, words: Sequence[str]) -> Array:
        # Out of its sentence, jieba may cut a word differently.
        whole = [Segmented(word, [word]) if word in self._columns else word for word in words]
        present, _ = self._present(words if self.like_nltk else whole)
        return self._contrast(present @ self._model.weights)

    def parts(self) -> dict[str, Array]:
        listed = "\n".join(self._columns).encode(errors="surrogatepass")
        return {
            "vocabulary": np.frombuffer(listed, np.uint8),
            "multi_label": np.array(self._multi_label),
            **self._tally._asdict(),
        }

    def restore(self, parts: Parts, label_count: int) -> None:
        listed = parts.array("vocabulary", np.uint8, None).tobytes()
        try:
            vocabulary = listed.decode(errors="surrogatepass").split()
        except UnicodeDecodeError as error:
            raise damaged() from error
        holding = parts.array("holding", np.int32, len(vocabulary), label_count + 1)
        sizes = parts.array("sizes", np.int32, label_count + 1)
        for counts in (holding, sizes, sizes - holding):
            require(bool(((counts >= 0) & (counts <= counts[..., -1:])).all()))
        self._adopt(vocabulary, Tally(holding, sizes), bool(parts.array("multi_label", bool)))

    def _adopt(self, vocabulary: list[str], tally: Tally, multi_label: bool) -> None:
        self._columns = dict(zip(vocabulary, count()))
        self._tally, self._multi_label = tally, multi_label
        self._model = self._estimate(tally, multi_label)
        self._log_counts = np.log1p(tally.holding[:, -1])

    def _estimate(self, tally: Tally, multi_label: bool) -> Bernoulli:
        k = self.settings.k
        return Bernoulli.estimate(tally, k, like_nltk=self.like_nltk, multi_label=multi_label)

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
        if word in self._stop_words or word.lower() in self._muted_words or word.isspace():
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
            split = text.words if isinstance(text, Segmented) else self.splitter.split(text)
            used.extend(map(words.__getitem__, split))
            ends.append(len(used))
        stems: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
        column_of = np.array([stems[self._stem(word)] for word in words], np.int32)
        entries = np.ones(len(used), np.int32), column_of[np.asarray(used)], ends
        uses = sparse.csr_array(entries, (len(texts), len(stems)))[:, 1:]
        uses.sum_duplicates()
        return list(stems)[1:], uses

    def _present(self, texts: Sequence[str]) -> tuple[Any, Array]:
        """Sparse [n, V] ones, and how many distinct stems each text has."""
        stems, uses = self._count(texts)
        column_of = np.array([self._columns.get(stem, -1) for stem in stems], np.int32)
        known = uses[:, np.flatnonzero(column_of >= 0)]
        entries = np.ones(known.nnz), column_of[column_of >= 0][known.indices], known.indptr
        return sparse.csr_array(entries, (len(texts), len(self._columns))), np.diff(uses.indptr)

    def _vocabulary(self, uses: Any) -> Array:
        """The columns of the most used stems. Of equals, the one that was used first wins."""
        totals = uses.sum(0)
        seen = np.count_nonzero(totals)
        size = self.settings.top_words or max(1, seen * self.vocabulary_percent // 100)
        return np.argsort(-totals, kind="stable")[: min(size, seen)]

    def _cross_read(self, uses: Any, lesson: Lesson, enough: int | None = None) -> HeldOut:
        def read_fold(train: Array, test: Array) -> Reading:
            lesson.progress(0.9)
            present = uses[:, self._vocabulary(uses[train])].sign()
            tally = Tally.of(present[train], lesson.truth[train])
            model = self._estimate(tally, lesson.multi_label)
            # Scaled up to the counts that the fit on every fold has.
            log_counts = np.log1p(tally.holding[:, -1] * (len(lesson.texts) / max(len(train), 1)))
            return _reading(model, present[test], np.diff(uses.indptr)[test], log_counts)

        return cross_read(lesson, read_fold, enough)


def _reading(model: Bernoulli, present: Any, words: Array, log_counts: Array) -> Reading:
    commonness = present @ log_counts / np.maximum(words, 1)
    return Reading(model.scores(present), words, np.diff(present.indptr), commonness)


class BayesJieba(_Bayes):
    like_nltk = False
    vocabulary_percent = 100

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.splitter = JiebaWords(settings.dictionary)


class BayesNltk(_Bayes):
    like_nltk = True
    vocabulary_percent = 5
    splitter = StemmedWords()
