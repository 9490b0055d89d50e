"""Texts so unlike those a model learnt from that its confidence means nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from classifier.ml import characters
from classifier.ml.answers import EMPTY, LANGUAGE, UNKNOWN
from classifier.ml.model_file import Parts
from classifier.ml.protocol import Array, Reading

_HEAD = 300  # characters enough to tell a text's script
_SAMPLE = 5000
_BATCH = 4096
# Roughly the words per character, except that kana weigh enough to tell Japanese from Chinese.
_SCRIPT_WEIGHTS = np.full(characters.SCRIPT_COUNT, 0.25)
_SCRIPT_WEIGHTS[[characters.HAN, characters.HANGUL, characters.KANA]] = 1, 1, 8


@dataclass(frozen=True)
class Familiarity:
    scripts: Array  # [SCRIPT_COUNT] bool: those that training texts are written in
    least_known: int  # a text must have this many known words
    least_share: float  # and they must be this share of its words

    @classmethod
    def learn(cls, texts: Sequence[str], held_out: Reading) -> Self:
        amounts = _script_amounts(texts[:: 1 + len(texts) // _SAMPLE])
        main = (amounts > amounts.sum(1, keepdims=True) / 4).mean(0)
        if not len(held_out.words):
            return cls(main >= 0.03, 1, 0.0)
        shares = held_out.known / np.maximum(held_out.words, 1)
        least_known = int(np.clip(np.quantile(held_out.known, 0.05), 1, 3))
        least_share = min(0.7 * np.median(shares), np.quantile(shares, 0.05))
        return cls(main >= 0.03, least_known, float(least_share))

    def doubts(self, texts: Sequence[str], reading: Reading) -> Array:
        doubts = np.zeros(len(texts), "U8")
        doubts[reading.known < np.maximum(self.least_known, self.least_share * reading.words)] = (
            UNKNOWN
        )
        amounts = _script_amounts(texts)
        doubts[np.einsum("ns,s->n", amounts, np.where(self.scripts, 3.0, -1.0)) < 0] = LANGUAGE
        for row in np.flatnonzero(reading.words == 0).tolist():
            if is_empty(texts[row]):
                doubts[row] = EMPTY
        return doubts

    def parts(self) -> dict[str, Array]:
        return {"scripts": self.scripts, "least": np.array([self.least_known, self.least_share])}

    @classmethod
    def restore(cls, parts: Parts) -> Self:
        known, share = parts.array("least", np.float64, 2)
        return cls(parts.array("scripts", bool, characters.SCRIPT_COUNT), int(known), float(share))


def is_empty(text: str) -> bool:
    """Whether there is nothing to see in the text."""
    entries = characters.character_table().take(characters.code_points([text])[0], mode="clip")
    return bool((entries & (1 << characters.KIND_BITS) - 1 <= characters.INVISIBLE).all())


def _script_amounts(texts: Sequence[str]) -> Array:
    """[n, SCRIPT_COUNT]: how much of the start of each text is in each script."""
    width = characters.SCRIPT_COUNT + 1
    counts = np.empty((len(texts), width), np.int16)
    for start in range(0, len(texts), _BATCH):
        heads = [text.lstrip()[:_HEAD] for text in texts[start : start + _BATCH]]
        codes, bounds = characters.code_points(heads)
        cells = np.arange(0, len(heads) * width, width).repeat(bounds[1:] - bounds[:-1])
        cells += characters.script_table().take(codes, mode="clip")
        batch = np.bincount(cells, minlength=len(heads) * width)
        counts[start : start + _BATCH] = batch.reshape(-1, width)
    return counts[:, :-1] * _SCRIPT_WEIGHTS
