"""A small network that turns a candidate's figures into a correction of its salience."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from classifier.ml.arrays import Array
from classifier.ml.model_file import SavedArrays, require
from classifier.ml.optimise import one_blas_thread
from classifier.ml.protocol import Progress

_HIDDEN = 32
_LACKING = {87: (13, 4), 100: (0, 4)}  # a file with so many figures lacks the first and last few
_MANY = 10_000  # candidates
_BATCH = 512
_MOST_STEPS = 5000
_EPOCHS = 15
_HALF_TRUST = 200  # tags
_RATE = 0.01
_DECAY = 1000.0  # over the number of tags, so that a few tags move it little


@dataclass(frozen=True)
class Ranker:
    """log odds = trust * salience + base + output · relu(hidden @ figures + biases)"""

    hidden: Array  # [H, F]
    biases: Array  # [H]
    output: Array  # [H]
    trust: float  # in salience: from 1 with no tags towards 0 with many
    base: float

    def chances(self, figures: Array, salience: Array) -> Array:
        """`figures` is [F, m], or only the last rows of that if the others are all zero."""
        # The limit is under a lock, which an editor's one text should not wait for.
        with one_blas_thread() if len(salience) > _MANY else nullcontext():
            active = self.hidden[:, -len(figures) :] @ figures
            active += self.biases[:, None]
            odds = self.output @ np.maximum(active, 0, out=active)
        chances: Array = expit(odds + self.trust * salience + self.base)
        return chances

    @classmethod
    @one_blas_thread()
    def learn(
        cls, parts: Sequence[Array], salience: Array, truth: Array, seed: int, progress: Progress,
        share: float = 1,
    ) -> Self:  # fmt: skip
        """Logistic loss, by AdamW with a rate that falls to nothing.

        The figures come in `parts` of [F, m], since all together can take 200 MB. Given only a
        `share` of the candidates, it sees each as often as it would among them all.
        """
        random = np.random.default_rng(seed)
        trust = _HALF_TRUST / (_HALF_TRUST + float(truth.sum()))
        base = (1 - trust) * float(logit((truth.sum() + 1) / (len(truth) + 2)))
        offsets = trust * salience + base
        figures = map(np.concatenate, zip(*parts, strict=True))
        centre, deviations = np.array([(each.mean(), each.std()) for each in figures]).T
        scale = deviations + np.float32(0.1)
        rows = np.ones((len(truth), len(centre) + 1), np.float32)
        np.concatenate([part.T for part in parts], out=rows[:, :-1])
        rows[:, :-1] -= centre
        rows[:, :-1] /= scale
        flat = np.zeros((rows.shape[1] + 1) * _HIDDEN, np.float32)
        gradient, speed, size = np.zeros((3, len(flat)), np.float32)
        hidden, output = flat[_HIDDEN:].reshape(-1, _HIDDEN), flat[:_HIDDEN]
        hidden[:] = random.normal(0, 0.1, hidden.shape)
        steps = int(np.clip(_EPOCHS * len(rows) // _BATCH, 100, share * _MOST_STEPS))
        decay = min(0.05 + _DECAY / (truth.sum() + 1), 0.4)
        for step in range(1, steps + 1):
            batch = random.integers(len(rows), size=_BATCH)
            given = rows.take(batch, 0)
            active = np.maximum(given @ hidden, 0)
            errors = expit(offsets[batch] + active @ output) - truth[batch]
            gradient[:_HIDDEN] = errors @ active
            gradient[_HIDDEN:] = (given.T @ ((active > 0) * output * errors[:, None])).ravel()
            speed += 0.1 * (gradient - speed)
            size += max(0.01, 1 / step) * (gradient**2 - size)
            flat -= _RATE * (1 - step / steps) * (speed / (np.sqrt(size) + 1e-4) + decay * flat)
            if step % 200 == 0:
                progress(step / steps)
        # A figure that never varied has learnt nothing, and would add noise where it does vary.
        weights = hidden[:-1].T / scale * (deviations > 1e-4)
        biases = hidden[-1] - weights @ centre
        return cls(np.ascontiguousarray(weights), biases, output.copy(), trust, base)

    def to_arrays(self) -> dict[str, Array]:
        more = np.array([self.trust, self.base])
        return {"hidden": self.hidden, "biases": self.biases, "output": self.output, "more": more}

    @classmethod
    def restore(cls, saved: SavedArrays, figure_count: int) -> Self:
        hidden = saved.array("hidden", np.float32, _HIDDEN, None)
        hidden = np.pad(hidden, [(0, 0), _LACKING.get(hidden.shape[1], (0, 0))])
        require(hidden.shape[1] == figure_count)
        return cls(
            hidden,
            saved.array("biases", np.float32, _HIDDEN),
            saved.array("output", np.float32, _HIDDEN),
            *saved.array("more", np.float64, 2).tolist(),
        )
