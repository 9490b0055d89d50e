"""Texts and labels as callers give them, checked and turned into lists and arrays."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from classifier.errors import UserError, gettext_noop
from classifier.ml.arrays import Array

FOLDS = 5
_SEVERAL = (list, tuple, set, frozenset, np.ndarray)


def text_list(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str | bytes) or getattr(texts, "ndim", 1) != 1:
        raise UserError(gettext_noop("Give a list of texts, even if there is only one."))
    listed = list(texts)
    if not all(issubclass(kind, str) for kind in set(map(type, listed))):
        place = next(i for i, text in enumerate(listed) if not isinstance(text, str))
        raise UserError(
            gettext_noop("The item at index %(index)s is of type %(type)s, not a text."),
            index=place,
            type=type(listed[place]).__name__,
        )
    return listed


def indicator_matrix(labels: Any) -> Array | None:
    """[n, K] bool, if the labels are a table of numbers with a column for each label."""
    if getattr(labels, "ndim", 1) == 1 or labels.shape[1:] == (1,):
        return None
    table = labels.toarray() if hasattr(labels, "toarray") else np.asarray(labels)
    if table.dtype.kind in "OU":
        return None
    if table.ndim != 2 or not np.isin(table, (0, 1)).all():
        raise UserError(
            gettext_noop("A table of labels needs a column for each label, and only 0 and 1.")
        )
    return table.astype(bool)


def label_sets(labels: Iterable[Any], count: int) -> tuple[list[Any], bool]:
    """The labels as a list, and whether its items are collections of labels."""
    if (matrix := indicator_matrix(labels)) is not None:
        labels = [np.flatnonzero(row).tolist() for row in matrix]
    elif getattr(labels, "shape", ())[1:] == (1,):
        labels = np.asarray(labels).ravel()
    elif getattr(labels, "ndim", 1) != 1:
        labels = np.asarray(labels)
    listed = labels.tolist() if hasattr(labels, "tolist") else list(labels)
    if len(listed) != count:
        raise UserError(
            gettext_noop("There are %(texts)s texts but labels for %(labels)s."),
            texts=count,
            labels=len(listed),
        )
    if any(issubclass(kind, _SEVERAL) for kind in set(map(type, listed))):
        return [item if isinstance(item, _SEVERAL) else [item] for item in listed], True
    return listed, False


def distinct_labels(labels: list[Any], several: bool, more: Iterable[Any] = ()) -> list[Any]:
    """The labels, with `more` that may have no text, in order and as plain Python values."""
    found = {label for item in labels for label in item} if several else set(labels)
    plain = [
        label.item() if isinstance(label, np.generic) else label for label in found.union(more)
    ]
    if not are_labels(plain):
        raise UserError(
            gettext_noop("Labels must be all texts or all numbers, and none may be missing.")
        )
    if len(plain) < 2 and not labels:
        raise UserError(
            gettext_noop(
                "With no tags, training needs the names of at least two labels, and the recipe "
                "auto or semantic."
            )
        )
    if len(plain) < 2:
        raise UserError(
            gettext_noop(
                "Training needs documents of at least two labels. Tag some with another label."
            )
        )
    return sorted(plain)


def are_labels(values: Sequence[Any]) -> bool:
    return all(isinstance(value, str) for value in values) or all(
        isinstance(value, Real) and value == value for value in values
    )


def truth_table(labels: list[Any], several: bool, classes: Sequence[Any]) -> Array:
    """[n, K] bool. A label outside `classes` has no column."""
    columns = {label: column for column, label in enumerate(classes)}
    truth = np.zeros((len(labels), len(classes)), bool)
    rows = np.arange(len(labels))
    if several:
        rows = rows.repeat([len(item) for item in labels])
        labels = [label for item in labels for label in item]
    found = np.array([columns.get(label, -1) for label in labels], np.int64)
    truth[rows[found >= 0], found[found >= 0]] = True
    return truth


def assign_folds(truth: Array, groups: Iterable[int] | None, seed: int) -> Array:
    """Deal the texts out to the folds, label by label, so that each has its share of each.

    A group then joins its first text, which leaves every other text where it was without groups.
    """
    group_of = np.arange(len(truth)) if groups is None else np.asarray(list(groups))
    if group_of.shape != (len(truth),):
        raise UserError(gettext_noop("Give one group for each text."))
    _, firsts, group_of = np.unique(group_of, return_index=True, return_inverse=True)
    rows, labels = np.divmod(np.flatnonzero(truth), truth.shape[1])
    rarity = np.argsort(np.argsort(np.bincount(labels, minlength=truth.shape[1]), kind="stable"))
    rarest_label = np.where(truth.any(1), len(rarity), 0)
    np.minimum.at(rarest_label, rows, rarity[labels])
    order = np.lexsort((np.random.default_rng(seed).random(len(truth)), rarest_label))
    folds = np.empty(len(truth), np.int8)
    folds[order] = np.arange(len(truth)) % FOLDS
    return folds[firsts][group_of]
