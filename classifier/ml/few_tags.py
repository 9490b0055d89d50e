"""The `auto` recipe with what is free: untagged texts, and what is said about the labels.

`docs/few-tags.md` says how it works.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from classifier.ml.blend import Blend, learn_blend, learn_set_blend
from classifier.ml.linear import Auto
from classifier.ml.linear_model import LinearModel
from classifier.ml.model_file import Parts
from classifier.ml.protocol import Array, HeldOut, Lesson, Reading

if TYPE_CHECKING:
    from classifier.ml.wider_lesson import WiderLesson

_MOST_UNTAGGED = 30_000
_MOST_GUESSES = 1_500_000  # untagged texts × labels
_PLENTY_OF_SETS = 2000  # with several labels per text, more tags leave nothing to gain


class FewTags(Auto):
    """Adds the weights of spread labels and of hints to `Auto`'s, so there is still one model."""

    mix: Blend | None = None  # None if there was nothing to add

    def fit(self, lesson: Lesson) -> HeldOut:
        lesson = replace(lesson, untagged=self._sample(lesson))
        if not lesson.untagged and not any(lesson.hints):
            return super().fit(lesson)
        wider = self._widen(lesson)
        weights, bias, (rows, own) = self.solve(wider.vocabulary, wider.tagged, _halved(lesson))
        for table in (weights, bias, own.scores):
            _silence_untaught(table, lesson)
        scores = np.stack([own.scores, wider.spread_by_folds(rows)])
        if lesson.multi_label:
            self.mix = learn_set_blend(scores, lesson.truth[rows])
        else:
            self.mix = _mix_for_one(scores, lesson.truth[rows])
        own_share, spread_share = self.mix.shares.tolist()
        weights *= own_share
        bias = own_share * bias + self.mix.bias
        mixed = self.mix.of(scores)
        wider.add_weights(weights, bias, spread_share, mixed)
        if not lesson.multi_label:
            weights -= np.einsum("fk->f", weights)[:, None] / len(bias)
        self.model = LinearModel.of(self.settings, wider.vocabulary, wider.tagged, weights, bias)
        return HeldOut(rows, wider.reading(rows, mixed))

    def out_of_fold(self, lesson: Lesson) -> Reading:
        if self.mix is None:
            return super().out_of_fold(lesson)
        wider = self._widen(replace(lesson, untagged=self._sample(lesson)))
        own = self.read_folds(wider.vocabulary, wider.tagged, _halved(lesson)).scores
        _silence_untaught(own, lesson)
        rows = np.arange(len(own))
        return wider.reading(rows, self.mix.of(np.stack([own, wider.spread_by_folds(rows)])))

    def parts(self) -> dict[str, Array]:
        if self.mix is None:
            return super().parts()
        return super().parts() | {"mix_shares": self.mix.shares, "mix_bias": self.mix.bias}

    def restore(self, parts: Parts, label_count: int) -> None:
        super().restore(parts, label_count)
        if "mix_shares" in parts:
            shares = parts.array("mix_shares", np.float64, 2)
            self.mix = Blend(shares, parts.array("mix_bias", np.float64, label_count))

    def _sample(self, lesson: Lesson) -> list[str]:
        """Some of the untagged texts, or none if they are too few to add to the tags."""
        if lesson.multi_label and len(lesson.texts) >= _PLENTY_OF_SETS:
            return []
        most = min(_MOST_UNTAGGED, _MOST_GUESSES // len(lesson.names))
        texts = [text for text in lesson.untagged if text and not text.isspace()]
        rows = np.random.default_rng(self.settings.seed).permutation(len(texts))[:most]
        if len(rows) < len(lesson.texts) / 4:
            return []
        return [texts[row] for row in np.sort(rows).tolist()]

    def _widen(self, lesson: Lesson) -> "WiderLesson":
        # It brings in SciPy, which loading a model and predicting need not wait for.
        from classifier.ml.wider_lesson import WiderLesson

        return WiderLesson(lesson, self)


def _halved(lesson: Lesson) -> Lesson:
    """The lesson, for a step that is the first half of the work."""
    return replace(lesson, progress=lesson.stage(0.1, 0.5))


def _silence_untaught(table: Array, lesson: Lesson) -> None:
    """The tags say nothing of a label that has none, so it gets the others' mean."""
    taught = lesson.truth.any(0)
    if taught.any() and not taught.all():
        table[..., ~taught] = table[..., taught].mean(-1, keepdims=True)


def _mix_for_one(scores: Array, truth: Array) -> Blend:
    """`scores` is [2, n, K]: by the tags alone, and by the spread labels.

    The spread labels lead, unless a sign test finds them worse. That is so where tags are
    plentiful, or where the labels are not topics, and they must then earn any share.
    """
    own_right, spread_right = truth[np.arange(len(truth)), scores.argmax(2)]
    wins, losses = (spread_right & ~own_right).sum(), (own_right & ~spread_right).sum()
    trust = np.exp(2 * np.clip((wins - losses) / np.sqrt(wins + losses + 1), -2.5, 0))
    return learn_blend(scores, truth, np.array([1.5 - trust, 1.5 * trust]))
