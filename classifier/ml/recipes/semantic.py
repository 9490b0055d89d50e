"""The optional `semantic` recipe: `auto`, blended with a classifier on sentence embeddings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from classifier.errors import UserError, gettext_noop
from classifier.ml import embeddings
from classifier.ml.arrays import Array
from classifier.ml.embeddings import Embedded
from classifier.ml.model_file import Parts, prefixed
from classifier.ml.protocol import HeldOut, Passage, Progress, RawScores, Settings, TrainingSet
from classifier.ml.recipes.ensemble import Ensemble, learn_ensemble, learn_set_ensemble
from classifier.ml.recipes.registry import make_recipe

_USUAL_SHARES = np.array([0.6, 1.2])  # of the words, and of the meaning
_PENALTY = 0.5


class Semantic:
    splitter = None

    key: Array  # the embedder's, as bytes
    weights: Array  # [D + 1, K]; the last row is the bias
    blend: Ensemble

    def __init__(self, settings: Settings) -> None:
        self.words = make_recipe("auto", settings)

    def fit(self, training_set: TrainingSet) -> HeldOut:
        self.key = _embedder_key()
        vectors = _vectors(training_set.texts, training_set.stage(0, 0.8))
        rows, reading = self.words.fit(replace(training_set, progress=training_set.stage(0.8, 1)))
        self.weights, by_folds = _ridge(vectors, training_set)
        scores, truth = np.stack([reading.scores, by_folds[rows]]), training_set.truth[rows]
        if training_set.multi_label:
            self.blend = learn_set_ensemble(scores, truth)
        else:
            self.blend = learn_ensemble(scores, truth, _USUAL_SHARES)
        return HeldOut(rows, self._blended(reading, by_folds[rows]))

    def out_of_fold(self, training_set: TrainingSet) -> RawScores:
        _, by_folds = _ridge(
            self._own_vectors(training_set.texts, training_set.stage(0, 0.8)), training_set
        )
        reading = self.words.out_of_fold(replace(training_set, progress=training_set.stage(0.8, 1)))
        return self._blended(reading, by_folds)

    def read(self, texts: Sequence[str]) -> RawScores:
        reading = self.words.read(texts)
        if not texts:
            return reading
        return self._blended(reading, _scores(self._own_vectors(texts, None), self.weights))

    def explain(self, text: str, column: int) -> list[Passage]:
        """The words' part of the score. The embedding's part belongs to no passage."""
        share, passages = float(self.blend.shares[0]), self.words.explain(text, column)
        return [passage._replace(weight=share * passage.weight) for passage in passages]

    def word_weights(self, words: Sequence[str]) -> Array:
        return self.blend.shares[0] * self.words.word_weights(words)

    def parts(self) -> dict[str, Array]:
        own = {"key": self.key, "weights": self.weights, **self.blend._asdict()}
        return own | prefixed("words", self.words.parts())

    def restore(self, parts: Parts, label_count: int) -> None:
        self.words.restore(parts.under("words"), label_count)
        self.key = parts.array("key", np.uint8, None)
        self.weights = parts.array("weights", np.float32, None, label_count)
        shares = parts.array("shares", np.float64, 2)
        self.blend = Ensemble(shares, parts.array("bias", np.float64, label_count))

    def _own_vectors(self, texts: Sequence[str], progress: Progress | None) -> Array:
        if np.array_equal(self.key, _embedder_key()):
            vectors = _vectors(texts, progress)
            if vectors.shape[1] + 1 == len(self.weights):
                return vectors
        raise UserError(
            gettext_noop(
                "This version was trained with another embedding model than “%(source)s”. "
                "Switch back to that one, or train again."
            ),
            source=embeddings.current().source,
        )

    def _blended(self, reading: RawScores, by_meaning: Array) -> RawScores:
        return reading._replace(scores=self.blend.of(np.stack([reading.scores, by_meaning])))


def _embedder_key() -> Array:
    return np.array(list(embeddings.current().key.encode()), np.uint8)


def _vectors(texts: Sequence[str], progress: Progress | None) -> Array:
    """[n, D]. Only the texts that carry no vector are embedded."""
    bare = [text for text in texts if not isinstance(text, Embedded)]
    made = iter(embeddings.current().embed(bare, progress) if bare else ())
    vectors = [text.vector if isinstance(text, Embedded) else next(made) for text in texts]
    return np.array(vectors, np.float32)


def _scores(vectors: Array, weights: Array) -> Array:
    return vectors @ weights[:-1] + weights[-1]


def _ridge(vectors: Array, training_set: TrainingSet) -> tuple[Array, Array]:
    """Least squares on targets of 1 and -1: the weights, and every row's out-of-fold scores.

    The sums that it needs add up over the folds, so all the fits take one pass over the vectors.
    """
    folds = [np.flatnonzero(training_set.folds == fold) for fold in np.unique(training_set.folds)]
    squares, products = [], []
    for rows in folds:
        inputs = np.column_stack([vectors[rows], np.ones(len(rows))])
        squares.append(inputs.T @ inputs)
        products.append(inputs.T @ np.where(training_set.truth[rows], 1.0, -1.0))
    penalty = np.diag(np.append(np.full(vectors.shape[1], _PENALTY), 1e-3))
    square, product = sum(squares, penalty), sum(products)
    by_folds = np.empty(training_set.truth.shape, np.float32)
    for rows, own_square, own_product in zip(folds, squares, products, strict=True):
        weights = np.linalg.solve(square - own_square, product - own_product)
        by_folds[rows] = _scores(vectors[rows], weights)
    return np.linalg.solve(square, product).astype(np.float32), by_folds
