"""What was true and what a model answered, for each text that it was scored on."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import IO, Any, Self

import numpy as np

from classifier.ml.arrays import Array


@dataclass(frozen=True)
class Outcomes:
    keys: Array  # [n] what each text is known by
    truth: Array  # [n, K] bool
    chosen: Array  # [n, K] bool
    confidence: Array  # [n]
    # Ways to slice the texts. Each has a code for each text, or -1 where it has none.
    slices: dict[str, Array] = field(default_factory=dict)
    # For each text, the keywords that it has and was given. The tables have only the commonest.
    keywords: list[tuple[list[str], list[str]]] | None = None

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def right(self) -> Array:
        """[n] whether the whole set of labels was right."""
        return self.credit == 1

    @cached_property
    def credit(self) -> Array:
        """[n] 1 for a right answer and 0 for a wrong one. Keywords get their F1."""
        if self.keywords is None:
            return (self.truth == self.chosen).all(1).astype(float)
        sizes = [(len({*a} & {*b}), len(a) + len(b)) for a, b in self.keywords]
        return np.array([2 * shared / total if total else 1.0 for shared, total in sizes])

    def rows(self, rows: Array) -> Self:
        arrays = self.keys, self.truth, self.chosen, self.confidence
        keys, truth, chosen, confidence = (array[rows] for array in arrays)
        slices = {name: codes[rows] for name, codes in self.slices.items()}
        return type(self)(keys, truth, chosen, confidence, slices)

    def columns(self, columns: Array) -> Self:
        return replace(self, truth=self.truth[:, columns], chosen=self.chosen[:, columns])

    def moved(self, targets: Sequence[int]) -> Self:
        """With each column put where `targets` says. Several may share a place."""
        truth, chosen = np.zeros((2, len(self), max(targets) + 1), bool)
        for column, target in enumerate(targets):
            truth[:, target] |= self.truth[:, column]
            chosen[:, target] |= self.chosen[:, column]
        return replace(self, truth=truth, chosen=chosen)

    def used_columns(self) -> Array:
        """Those that some text has or was given. If every answer is "none of these", all."""
        is_used = self.truth.any(0) | self.chosen.any(0)
        return np.flatnonzero(is_used | ~is_used.any())

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """One after another. A part with fewer columns has none of the later labels."""
        width = max(part.truth.shape[1] for part in parts)
        return cls(
            np.concatenate([part.keys for part in parts]),
            np.concatenate([widen(part.truth, width) for part in parts]),
            np.concatenate([widen(part.chosen, width) for part in parts]),
            np.concatenate([part.confidence for part in parts]),
            {
                name: np.concatenate([part.slices[name] for part in parts])
                for name in parts[0].slices
            },
        )

    def save(self, file: IO[bytes]) -> None:
        slices: dict[str, Any] = {f"slice_{name}": codes for name, codes in self.slices.items()}
        if self.keywords is not None:
            slices["keywords"] = np.frombuffer(json.dumps(self.keywords).encode(), np.uint8)
        np.savez_compressed(
            file,
            keys=self.keys,
            width=self.truth.shape[1],
            truth=np.packbits(self.truth, 1),
            chosen=np.packbits(self.chosen, 1),
            confidence=self.confidence,
            **slices,
        )

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        with np.load(file) as saved:
            truth, chosen = (
                np.unpackbits(saved[name], 1, int(saved["width"])).view(bool)
                for name in ("truth", "chosen")
            )
            slices = {
                name.removeprefix("slice_"): saved[name]
                for name in saved.files
                if name.startswith("slice_")
            }
            keywords = json.loads(saved["keywords"].tobytes()) if "keywords" in saved else None
            return cls(saved["keys"], truth, chosen, saved["confidence"], slices, keywords)


def widen(table: Array, width: int) -> Array:
    return np.pad(table, ((0, 0), (0, width - table.shape[1])))


def table_of(columns: Sequence[Sequence[int]], width: int) -> Array:
    """[n, width] bool, from each text's columns."""
    table = np.zeros((len(columns), width), bool)
    rows = np.arange(len(columns)).repeat([len(item) for item in columns])
    table[rows, [column for item in columns for column in item]] = True
    return table
