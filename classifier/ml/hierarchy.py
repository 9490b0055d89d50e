"""Labels in a tree: a parent is as likely as its whole family, and answers for unclear children."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np

from classifier.errors import UserError, gettext_noop
from classifier.ml.arrays import Array
from classifier.ml.model_file import Parts, require

NO_PARENT = -1
_CLEAR_SHARE = 0.7  # of its parent's probability, for a child to be told from its siblings
_DEEPEST = 100


def ancestors_of(labels: Sequence[Any], parents: Mapping[Any, Any]) -> set[Any]:
    found: set[Any] = set()
    while labels := list({parents.get(label) for label in labels} - found - {None}):
        found.update(labels)
    return found


class Hierarchy:
    def __init__(self, parents: Array) -> None:
        """`parents` is [K]: each label's parent, or NO_PARENT."""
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
        totals, is_unclear = probabilities.copy(), np.zeros(chosen.shape, bool)
        for level, (heads, starts) in zip(self._levels[::-1], self._families[::-1], strict=True):
            children = totals[:, level]
            family = np.minimum(totals[:, heads] + np.add.reduceat(children, starts, 1), 1)
            best = np.maximum.reduceat(children, starts, 1)
            totals[:, heads] = family
            is_unclear[:, heads] = (family > 0.5) & (best < _CLEAR_SHARE * family)
        is_under = self.under(is_unclear)
        is_unclear &= ~is_under
        stays = ~is_under if multi_label else ~is_unclear.any(1, keepdims=True)
        broad = is_unclear | chosen & stays
        changed = (broad != chosen).any(1)
        chosen[:] = broad
        np.copyto(probabilities, totals, where=is_unclear & changed[:, None])
        return changed

    def parts(self) -> dict[str, Array]:
        return {"parents": self.parents} if self.depth else {}

    @classmethod
    def restore(cls, parts: Parts, label_count: int) -> Self:
        if "parents" not in parts:
            return cls(np.full(label_count, NO_PARENT))
        parents = parts.array("parents", np.int32, label_count)
        require(((parents >= NO_PARENT) & (parents < label_count)).all())
        return cls(parents)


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
    return Hierarchy(np.array([min(own) if len(own) == 1 else NO_PARENT for own in choices], int))
