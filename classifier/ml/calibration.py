"""Raw scores to probabilities, fitted on scores of texts that the model had not seen."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from classifier.ml.model_file import Parts
from classifier.ml.protocol import Array


def softmax(scores: Array) -> Array:
    powers = np.exp(scores - scores.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)


def sigmoid(scores: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * scores)


@dataclass(frozen=True)
class Calibration:
    multi_label: bool
    scale: float
    thresholds: Array

    @classmethod
    def learn(cls, scores: Array, truth: Array, multi_label: bool) -> Self:
        centred = scores if multi_label else scores - scores.mean(1, keepdims=True)
        spread = float(np.abs(centred).mean()) or 1.0
        options = [
            cls(multi_label, scale / spread, np.full(truth.shape[1], 0.5))
            for scale in np.geomspace(0.2, 20, 25)
        ]
        return min(options, key=lambda option: option._loss(scores, truth))

    def _loss(self, scores: Array, truth: Array) -> float:
        shares = self.probabilities(scores)
        right = np.where(truth, shares, 1 - shares) if self.multi_label else shares[truth]
        return float(-np.log(right + 1e-4).sum())

    def probabilities(self, scores: Array) -> Array:
        return (sigmoid if self.multi_label else softmax)(self.scale * scores.astype(np.float64))

    def confidence(self, probabilities: Array, chosen: Array) -> Array:
        if self.multi_label:
            return np.where(chosen, probabilities, 1 - probabilities).prod(1)
        return (probabilities * chosen).sum(1)

    def parts(self) -> dict[str, Array]:
        return {"scale": np.array(self.scale), "thresholds": self.thresholds}

    @classmethod
    def restore(cls, parts: Parts, label_count: int, multi_label: bool) -> Self:
        scale = float(parts.array("scale", np.float64))
        return cls(multi_label, scale, parts.array("thresholds", np.float64, label_count))
