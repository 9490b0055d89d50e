"""Labels in a tree: a parent is as likely as its whole family, and answers for unclear children."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np

from classifier.errors import UserError, gettext_noop
from classifier.ml.arrays import Array
from classifier.ml.model_file import SavedArrays, require

NO_PARENT = -1
_CLEAR_SHARE = 0.7  # of its parent's probability, for a child to be told from its siblings
_PRIOR_TEXTS = 5
_DEEPEST = 100


def ancestors_of(labels: Sequence[Any], parents: Mapping[Any, Any]) -> set[Any]:
    found: set[Any] = set()
    while labels := list({parents.get(label) for label in labels} - found - {None}):
        found.update(labels)
    return found


class Hierarchy:
    def __init__(self, parents: Array, trust: Array | None = None) -> None:
        """`parents` is [K]: each label's parent, or NO_PARENT.

        `trust` is [K]: how far to believe the lead of a parent's likeliest child, 1 at most.
        """
        self.trust = np.ones(len(parents)) if trust is None else trust
        self.parents = parents.astype(np.int32)
        self._levels: list[Array] = []  # the roots' children, their children…, siblings together
        level = np.flatnonzero(parents == NO_PARENT)
        reached = len(level)
        while len(level := np.flatnonzero(np.isin(parents, level))) and self.depth < _DEEPEST:
            self._levels.append(level[np.argsort(parents[level], kind="stable")])
            reached += len(level)
        if reached < len(parents):
            raise UserError(
                gettext_noop("A label may not be under itself, nor over %(limit)s levels down."),
                limit=_DEEPEST,
            )
        self._families = [np.unique(parents[level], return_index=True) for level in self._levels]

    @classmethod
    def of(cls, classes: list[Any], parents: Mapping[Any, Any]) -> Self:
        columns = {label: column for column, label in enumerate(classes)}
        return cls(np.array([columns.get(parents.get(label), NO_PARENT) for label in classes]))

    @property
    def depth(self) -> int:
        return len(self._levels)

    def family(self, label: int) -> Array:
        """The label and all that are under it."""
        is_label = np.arange(len(self.parents))[None] == label
        return np.flatnonzero(is_label | self.under(is_label))

    def under(self, marked: Array) -> Array:
        """[n, K] bool: the labels that have a marked ancestor."""
        is_under = np.zeros(marked.shape, bool)
        for level in self._levels:
            above = self.parents[level]
            is_under[:, level] = is_under[:, above] | marked[:, above]
        return is_under

    def above(self, marked: Array) -> Array:
        """[K] bool: the labels that have a marked descendant."""
        is_above = np.zeros(len(marked), bool)
        for level in self._levels[::-1]:
            is_above[self.parents[level[marked[level] | is_above[level]]]] = True
        return is_above

    def merged(self, targets: Sequence[int]) -> "Hierarchy":
        """The tree of the columns that the labels count for. A dropped label is skipped."""
        return _merged(self, tuple(targets))

    def broaden(self, probabilities: Array, chosen: Array, multi_label: bool) -> Array:
        """Choose a likely parent in place of children of which none is clear. [n] where it did.

        It changes `chosen`, and gives such a parent the probability of its whole family.
        """
        totals, best = self._totals(probabilities)
        is_unclear = (totals > 0.5) & (best * self.trust < _CLEAR_SHARE * totals)
        is_under = self.under(is_unclear)
        is_unclear &= ~is_under
        stays = ~is_under if multi_label else ~is_unclear.any(1, keepdims=True)
        broad = is_unclear | chosen & stays
        changed = (broad != chosen).any(1)
        chosen[:] = broad
        np.copyto(probabilities, totals, where=is_unclear & changed[:, None])
        return changed

    def _totals(self, probabilities: Array) -> tuple[Array, Array]:
        """[n, K] twice: of each label's family, and of its likeliest child's, or inf for a leaf."""
        totals, best = probabilities.copy(), np.full(probabilities.shape, np.inf)
        for level, (heads, starts) in zip(self._levels[::-1], self._families[::-1], strict=True):
            children = totals[:, level]
            totals[:, heads] = np.minimum(
                totals[:, heads] + np.add.reduceat(children, starts, 1), 1
            )
            best[:, heads] = np.maximum.reduceat(children, starts, 1)
        return totals, best

    def calibrated(self, probabilities: Array, truth: Array) -> "Hierarchy":
        """With each parent's trust: how often its clear children were right, beside their claims.

        Calibration is shared by all labels, so it takes chance gaps between twins for evidence.
        """
        if not self.depth:
            return self
        children = np.concatenate(self._levels)
        above, totals = self.parents[children], self._totals(probabilities)[0]
        is_true = self._totals(truth.astype(np.float32))[0] > 0
        shares = totals[:, children] / (totals[:, above] + 1e-9)
        is_clear = (shares >= _CLEAR_SHARE) & (totals[:, above] > 0.5) & is_true[:, above]
        right, claimed = (
            np.bincount(above, (is_clear * table).sum(0), len(self.parents)) + _PRIOR_TEXTS
            for table in (is_true[:, children], shares)
        )
        return Hierarchy(self.parents, np.minimum(right / claimed, 1))

    def to_arrays(self) -> dict[str, Array]:
        return {"parents": self.parents, "trust": self.trust} if self.depth else {}

    @classmethod
    def restore(cls, saved: SavedArrays, label_count: int) -> Self:
        if "parents" not in saved:
            return cls(np.full(label_count, NO_PARENT))
        parents = saved.array("parents", np.int32, label_count)
        require(((parents >= NO_PARENT) & (parents < label_count)).all())
        trust = saved.array("trust", np.float64, label_count)
        require((trust > 0).all())
        return cls(parents, trust)


@lru_cache(maxsize=64)
def _merged(tree: Hierarchy, targets: tuple[int, ...]) -> Hierarchy:
    """Labels that were merged across families have no parent, which also rules out a loop."""
    parents = tree.parents.tolist()
    found: dict[int, set[int]] = {}
    for target, above in zip(targets, parents, strict=True):
        while above != NO_PARENT and targets[above] in (target, -1):
            above = parents[above]
        found.setdefault(target, set()).add(NO_PARENT if above == NO_PARENT else targets[above])
    choices = (found.get(column, set()) for column in range(max(targets) + 1))
    merged = np.array([min(own) if len(own) == 1 else NO_PARENT for own in choices], int)
    # What was learnt of a parent's children holds only while none of them is merged.
    columns, trust = np.array(targets), np.ones(len(merged))
    is_merged = (np.bincount(columns + 1)[columns + 1] > 1) & (columns >= 0)
    holds = (columns >= 0) & ~is_merged & ~np.isin(np.arange(len(parents)), tree.parents[is_merged])
    trust[columns[holds]] = tree.trust[holds]
    return Hierarchy(merged, trust)
