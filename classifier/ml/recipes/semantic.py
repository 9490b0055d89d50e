"""The `semantic` recipe: `auto`, and where that is unsure, a classifier on embeddings too.

`docs/method.md` says how it works.
"""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from classifier.ml import embeddings
from classifier.ml.arrays import Array
from classifier.ml.model_file import SavedArrays, prefixed, require
from classifier.ml.optimise import minimise
from classifier.ml.protocol import HeldOut, Passage, RawScores, Recipe, Settings, TrainingSet
from classifier.ml.recipes.ensemble import Ensemble, learn_ensemble, learn_set_ensemble
from classifier.ml.recipes.kernel_ridge import KernelRidge, Solver
from classifier.ml.recipes.registry import make_recipe

_USUAL_SHARES = np.array([0.6, 1.2])  # of the words, and of the meaning
_TAG_PENALTY, _GUESS_PENALTY = 0.3, 2.0
_MOST_ROWS = 10_000  # of which the less sure half is embedded,
_FEWEST_EMBEDDED = 2000  # or at least this many
_FEW_TAGS = 300  # with fewer, the word model's guesses at untagged texts teach too
_MOST_GUESSES = 1500
_MOST_UNTAGGED_IN_FOLDS = 6000
_FEWEST_TO_GATE = 1000  # with fewer tags, even the word model's sure answers gain
_KEPT_WINS = 0.98  # the gate lets through this share of the texts that the head put right
_ALWAYS, _NEVER = 1e9, -1.0  # as gates


class Trial(NamedTuple):
    """What the language model did for the held-out texts of a fit."""

    held_out: int
    asked: int  # 0 if it did not help enough to be used
    wins: int  # wrong by the words alone, and right with it
    losses: int


class LinearHead(NamedTuple):
    """What a model file from 0.1.0 has in place of a `KernelRidge`."""

    weights: Array  # [D + 1, K]; the last row is the bias

    @property
    def width(self) -> int:
        return len(self.weights) - 1

    def scores(self, vectors: Array) -> Array:
        return vectors @ self.weights[:-1] + self.weights[-1]

    def to_arrays(self) -> dict[str, Array]:
        return self._asdict()


class Semantic:
    splitter = None

    key: str  # the embedder's
    head: KernelRidge | LinearHead | None  # None if the language model did not help
    ensemble: Ensemble
    gate: float  # the head is asked where the words' margin is at most this
    multi_label: bool
    trial: Trial | None

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.words = make_recipe("auto", settings)

    def fit(self, training_set: TrainingSet) -> HeldOut:
        embedder = embeddings.for_training([*training_set.texts, *training_set.untagged])
        self.key, self.multi_label = embedder.key, training_set.multi_label
        held_out = self.words.fit(_stage(training_set, 0, 0.05))
        if not training_set.texts:
            self._fit_without_tags(training_set)
            return held_out
        rows = _stable_sample(training_set.texts, _MOST_ROWS)
        raw = self.words.out_of_fold(_stage(training_set, 0.05, 0.1))
        raw = RawScores(*(field[rows] for field in raw))
        margins, truth = self._margins(raw.scores), training_set.truth[rows]
        count = max(_FEWEST_EMBEDDED, len(rows) // 2)
        unsure = np.sort(np.argsort(margins, kind="stable")[:count])
        head, by_meaning = self._fit_head(_stage(training_set, 0.1, 1), rows[unsure])

        both = np.stack([raw.scores[unsure], by_meaning])
        self.ensemble = self._learn_ensemble(both, truth[unsure])
        combined = raw.scores.copy()
        combined[unsure] = self.ensemble.of(both)
        gains = self._right(combined, truth).astype(int) - self._right(raw.scores, truth)
        self.gate = _ALWAYS
        if len(rows) >= _FEWEST_TO_GATE and (gains > 0).any():
            self.gate = float(np.quantile(margins[gains > 0], _KEPT_WINS))
        asked = margins <= self.gate
        trial = Trial(
            len(rows), *(int(n.sum()) for n in (asked, gains[asked] > 0, gains[asked] < 0))
        )
        if not _helps(trial):
            self.head, self.gate, self.trial = None, _NEVER, trial._replace(asked=0)
            return held_out
        self.head, self.trial = head, trial
        scores = np.where(asked[:, None], combined, raw.scores)
        return HeldOut(rows, raw._replace(scores=scores))

    def out_of_fold(self, training_set: TrainingSet) -> RawScores:
        raw = self.words.out_of_fold(_stage(training_set, 0, 0.1))
        margins = self._margins(raw.scores)
        asked = np.flatnonzero(margins <= self.gate)
        if not len(asked):
            return raw
        # The least sure, in lots as large as a fit's, since time grows with the cube of a lot.
        count = max(len(asked), _FEWEST_EMBEDDED, min(len(margins), _MOST_ROWS) // 2)
        rows = np.sort(np.argsort(margins, kind="stable")[:count])
        lots = -(-len(rows) // (_MOST_ROWS // 2))
        by_meaning = np.empty_like(raw.scores)
        for lot in range(lots):
            step = _stage(training_set, 0.1 + 0.9 * lot / lots, 0.1 + 0.9 * (lot + 1) / lots)
            by_meaning[rows[lot::lots]] = self._fit_head(step, rows[lot::lots])[1]
        return self._combined(raw, asked, by_meaning[asked])

    def read(self, texts: Sequence[str]) -> RawScores:
        raw = self.words.read(texts)
        asked = np.flatnonzero(self._margins(raw.scores) <= self.gate)
        if self.head is None or not len(asked):
            return raw
        vectors = embeddings.with_key(self.key).vectors([texts[row] for row in asked.tolist()])
        require(vectors.shape[1] == self.head.width)
        return self._combined(raw, asked, self.head.scores(vectors))

    def explain(self, text: str, column: int) -> list[Passage]:
        """The words' evidence. The embedding's belongs to no passage."""
        return self.words.explain(text, column)

    def word_weights(self, words: Sequence[str]) -> Array:
        return self.words.word_weights(words)

    def to_arrays(self) -> dict[str, Array]:
        own = {
            "key": np.frombuffer(self.key.encode("latin-1"), np.uint8),
            **self.ensemble._asdict(),
        }
        if self.trial:
            own |= {"trial": np.array(self.trial, np.int64), "gate": np.array(self.gate)}
            own |= {"multi_label": np.array(self.multi_label)}
        own |= self.head.to_arrays() if self.head else {}
        return own | prefixed("words", self.words.to_arrays())

    def restore(self, saved: SavedArrays, label_count: int) -> None:
        self.words.restore(saved.under("words"), label_count)
        self.key = saved.array("key", np.uint8, None).tobytes().decode("latin-1")
        shares = saved.array("shares", np.float64, 2)
        self.ensemble = Ensemble(shares, saved.array("bias", np.float64, label_count))
        if "weights" in saved:
            self.head = LinearHead(saved.array("weights", np.float32, None, label_count))
            self.gate, self.multi_label, self.trial = _ALWAYS, False, None
            return
        self.gate = float(saved.array("gate", np.float64))
        self.multi_label = bool(saved.array("multi_label", bool))
        self.trial = Trial(*saved.array("trial", np.int64, len(Trial._fields)).tolist())
        self.head = None if self.gate == _NEVER else KernelRidge.restore(saved, label_count)

    def _fit_head(self, training_set: TrainingSet, rows: Array) -> tuple[KernelRidge, Array]:
        """The head that these rows teach, and their scores by heads that leave out their fold."""
        untagged, truth, folds = (
            _to_guess(training_set),
            training_set.truth[rows],
            training_set.folds[rows],
        )
        texts = [training_set.texts[row] for row in rows.tolist()] + untagged
        vectors = embeddings.with_key(self.key).vectors(texts, training_set.stage(0, 0.85))
        solver = Solver(
            vectors, np.repeat([_TAG_PENALTY, _GUESS_PENALTY], [len(rows), len(untagged)])
        )
        by_folds = np.empty(truth.shape, np.float32)
        for number, fold in enumerate(each := np.unique(folds).tolist()):
            training_set.progress(0.85 + 0.15 * number / len(each))
            # Guesses by a word model that knew the fold's tags would flatter the head.
            words = self._words_without(fold, training_set) if untagged else self.words
            held = np.pad(folds == fold, (0, len(untagged)))
            by_folds[folds == fold] = solver.held_out(
                held, np.vstack([truth, _guesses(words, untagged)])
            )
        return solver.fit(np.vstack([truth, _guesses(self.words, untagged)])), by_folds

    def _fit_without_tags(self, training_set: TrainingSet) -> None:
        """Nothing can be held out, so the shares are the usual ones."""
        self.head, self.gate, self.trial = None, _NEVER, Trial(0, 0, 0, 0)
        shares = np.ones(2)
        if untagged := _to_guess(training_set):
            self.head, _ = self._fit_head(_stage(training_set, 0.05, 1), np.arange(0))
            by_words = self.words.read(untagged).scores
            by_meaning = self.head.scores(embeddings.with_key(self.key).vectors(untagged[:100]))
            self.gate = _ALWAYS
            shares = (
                _USUAL_SHARES / _USUAL_SHARES.sum() * [1, _spread(by_words) / _spread(by_meaning)]
            )
        self.ensemble = Ensemble(shares, np.zeros(training_set.truth.shape[1]))

    def _words_without(self, fold: int, training_set: TrainingSet) -> Recipe:
        rows = np.flatnonzero(training_set.folds != fold)
        untagged = _stable_sample(training_set.untagged, _MOST_UNTAGGED_IN_FOLDS).tolist()
        words = make_recipe("auto", self.settings)
        words.fit(
            replace(
                training_set,
                texts=[training_set.texts[row] for row in rows.tolist()],
                truth=training_set.truth[rows],
                folds=training_set.folds[rows],
                untagged=[training_set.untagged[row] for row in untagged],
                progress=lambda share: None,
            )
        )
        return words

    def _learn_ensemble(self, both: Array, truth: Array) -> Ensemble:
        """On the scale of the words' own scores, so that one calibration suits both."""
        if self.multi_label:
            ensemble = learn_set_ensemble(both, truth)
        else:
            ensemble = learn_ensemble(both, truth, _USUAL_SHARES)
        ratio = self._sharpness(ensemble.of(both), truth) / self._sharpness(both[0], truth)
        return Ensemble(ensemble.shares * ratio, ensemble.bias * ratio)

    def _sharpness(self, scores: Array, truth: Array) -> float:
        """The factor that makes the best logits of these scores."""
        spread = _spread(scores)
        if self.multi_label:  # each cell is a choice between yes and no
            scores = np.column_stack([scores.ravel(), np.zeros(scores.size)])
            truth = np.column_stack([truth.ravel(), ~truth.ravel()])
        gaps = (scores - scores.max(1, keepdims=True)) / spread

        def objective(point: Array) -> tuple[float, Array]:
            logits = np.exp(point[0]) * gaps
            odds = np.exp(logits)
            own, total = logits[truth].sum(), odds.sum(1)
            slope = ((odds * logits).sum(1) / total).sum() - own
            return np.log(total).sum() - own + point[0] ** 2 / 2, slope + point

        return float(np.exp(minimise(objective, np.zeros(1))[0])) / spread

    def _margins(self, scores: Array) -> Array:
        """How far each text's scores are from giving another answer."""
        if self.multi_label:
            return np.minimum(np.abs(scores).min(1), np.maximum(scores.max(1), 0))
        return np.diff(np.partition(scores, -2, axis=1)[:, -2:]).ravel()

    def _right(self, scores: Array, truth: Array) -> Array:
        chosen = np.arange(scores.shape[1]) == scores.argmax(1)[:, None]
        return ((chosen | (self.multi_label & (scores > 0))) == truth).all(1)

    def _combined(self, raw: RawScores, asked: Array, by_meaning: Array) -> RawScores:
        scores = raw.scores.copy()
        scores[asked] = self.ensemble.of(np.stack([scores[asked], by_meaning]))
        return raw._replace(scores=scores)


def _helps(trial: Trial) -> bool:
    """A sign test, whose bar rises with the tags: with few it is weak, and the gain is large."""
    z = (trial.wins - trial.losses) / np.sqrt(trial.wins + trial.losses + 1)
    return bool(z >= np.interp(np.log(trial.held_out), np.log([20, 50, 200, 5000]), [-1, 0, 0, 2]))


def _to_guess(training_set: TrainingSet) -> list[str]:
    """Untagged texts for the head to learn from, if the tags are few or leave out a label."""
    is_taught = len(training_set.texts) >= _FEW_TAGS and training_set.truth.any(0).all()
    if is_taught or training_set.often_has_none:  # a guess gives every text a label
        return []
    texts = [text for text in training_set.untagged if text.strip()]
    return [texts[row] for row in _stable_sample(texts, _MOST_GUESSES).tolist()]


def _guesses(words: Recipe, texts: list[str]) -> Array:
    """[n, K] soft labels."""
    scores = words.read(texts).scores
    if not texts:
        return scores
    odds = np.exp(3 * (scores - scores.max(1, keepdims=True)) / _spread(scores))
    return odds / odds.sum(1, keepdims=True)


def _spread(scores: Array) -> float:
    return float((scores - scores.mean(1, keepdims=True)).std()) + 1e-6


def _stable_sample(texts: Sequence[str], most: int) -> Array:
    """Rows chosen by their text, so that the next fit finds most of their vectors cached."""
    hashes = [zlib.crc32(text[:200].encode(errors="replace")) for text in texts]
    return np.sort(np.argsort(hashes, kind="stable")[:most])


def _stage(training_set: TrainingSet, start: float, stop: float) -> TrainingSet:
    return replace(training_set, progress=training_set.stage(start, stop))
