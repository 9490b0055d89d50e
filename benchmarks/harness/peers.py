"""The classifiers to beat. Each has `fit(texts, labels)` and `predict(texts)`, on raw text.

They need `pip install -r benchmarks/requirements.txt`.
"""

import re
import tempfile
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from classifier.ml.text.words import JiebaWords

_HAN = re.compile(r"[\u4e00-\u9fff]")
_UNIT = re.compile(r"[a-z0-9]+|\S")
_WORD = re.compile(r"\w+")


def units(text: str) -> list[str]:
    """Han characters, Latin words and punctuation marks."""
    return _UNIT.findall(text.lower())


@lru_cache(maxsize=50_000)  # jieba is slow, and two peers need the same words
def words(text: str) -> list[str]:
    lower = text.lower()
    return JiebaWords().split(lower) if _HAN.search(text) else _WORD.findall(lower)


def unit_pairs_vectorizer() -> TfidfVectorizer:
    return TfidfVectorizer(
        tokenizer=units, token_pattern=None, lowercase=False, ngram_range=(1, 2), sublinear_tf=True
    )


class ScikitPeer:
    def __init__(self, vectorizer: Any, estimator: Any) -> None:
        self.vectorizer, self.estimator = vectorizer, estimator
        self.binarizer: MultiLabelBinarizer | None = None

    def fit(self, texts: list[str], labels: Any) -> Self:
        if isinstance(labels[0], list):
            self.binarizer = MultiLabelBinarizer()
            self.estimator = OneVsRestClassifier(self.estimator)
            labels = self.binarizer.fit_transform(labels)
        self.estimator.fit(self.vectorizer.fit_transform(texts), labels)
        return self

    def predict(self, texts: list[str]) -> list[Any]:
        matrix = self.vectorizer.transform(texts)
        if self.binarizer is None:
            return self.estimator.predict(matrix).tolist()
        scores = self.estimator.decision_function(matrix)
        chosen = scores > 0
        chosen[np.arange(len(texts)), scores.argmax(1)] = True
        return [list(labels) for labels in self.binarizer.inverse_transform(chosen)]


def words_bayes() -> ScikitPeer:
    return ScikitPeer(CountVectorizer(analyzer=words), MultinomialNB())


def words_svm() -> ScikitPeer:
    return ScikitPeer(TfidfVectorizer(analyzer=words, sublinear_tf=True), LinearSVC(random_state=0))


def units_svm() -> ScikitPeer:
    return ScikitPeer(unit_pairs_vectorizer(), LinearSVC(random_state=0))


class FastText:
    """On one thread. With several labels it learns each against the rest."""

    def fit(self, texts: list[str], labels: list[Any]) -> Self:
        import fasttext

        self.several = isinstance(labels[0], list)
        label_lists = labels if self.several else [[label] for label in labels]
        self.classes = sorted({label for item in label_lists for label in item})
        marks = {label: f"__label__{number}" for number, label in enumerate(self.classes)}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "train.txt"
            with path.open("w", encoding="utf-8") as file:
                # fastText learns in file order, and some corpora are sorted by label.
                for row in np.random.default_rng(0).permutation(len(texts)):
                    print(*map(marks.get, label_lists[row]), " ".join(units(texts[row])), file=file)
            loss = "ova" if self.several else "softmax"
            self.model = fasttext.train_supervised(
                str(path), epoch=25, lr=1, wordNgrams=2, dim=32, loss=loss, thread=1, verbose=0
            )
        return self

    def predict(self, texts: list[str]) -> list[Any]:
        lines = [" ".join(units(text)) for text in texts]
        marks, shares = self.model.predict(lines, k=5 if self.several else 1)
        if not self.several:
            return [self._label(row[0]) for row in marks]
        return [
            [self._label(mark) for i, mark in enumerate(row) if i == 0 or row_shares[i] >= 0.5]
            for row, row_shares in zip(marks, shares, strict=True)
        ]

    def _label(self, mark: str) -> Any:
        return self.classes[int(mark.removeprefix("__label__"))]


class Omikuji:
    """Its default forest of label trees, on TF-IDF of unit pairs and on one thread."""

    def fit(self, texts: list[str], labels: list[list[Any]]) -> Self:
        import omikuji

        self.vectorizer = unit_pairs_vectorizer()
        matrix = self.vectorizer.fit_transform(texts).sorted_indices()
        self.classes = sorted({label for item in labels for label in item})
        numbers = {label: str(number) for number, label in enumerate(self.classes)}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "train.txt"
            with path.open("w") as file:
                print(*matrix.shape, len(self.classes), file=file)
                for item, pairs in zip(labels, _pairs(matrix), strict=True):
                    entries = (f"{column}:{value:.5f}" for column, value in pairs)
                    print(",".join(numbers[label] for label in item), *entries, file=file)
            self.model = omikuji.Model.train_on_data(str(path), n_threads=1)
        return self

    def predict(self, texts: list[str]) -> list[list[Any]]:
        """Only the first answer."""
        rows = _pairs(self.vectorizer.transform(texts))
        return [[self.classes[self.model.predict(pairs, top_k=1)[0][0]]] for pairs in rows]

    def save(self, path: Path) -> None:
        self.model.save(str(path))


def _pairs(matrix: Any) -> Iterator[list[tuple[int, float]]]:
    columns, values = matrix.indices.tolist(), matrix.data.tolist()
    for start, stop in pairwise(matrix.indptr.tolist()):
        yield list(zip(columns[start:stop], values[start:stop], strict=True))


PEERS: dict[str, Callable[[], Any]] = {
    "Words, MultinomialNB": words_bayes,
    "Words, SVM": words_svm,
    "Unit pairs, SVM": units_svm,
    "fastText": FastText,
}
