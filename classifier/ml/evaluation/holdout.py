"""Choosing the texts that a check model must not learn from."""

from typing import NamedTuple

import numpy as np

from classifier.ml.arrays import Array

NEW, LEARNT, HELD = -1, 0, 1
LARGEST_USUAL_GROUP = 4


class Candidates(NamedTuple):
    """n texts. A group of reprints falls on one side together."""

    strata: Array  # [n] small whole numbers; each gives its share
    groups: Array  # [n] whole numbers below n
    sample_keys: Array  # [n] a fixed random number, which orders the choice
    sampled: Array  # [n] bool: the share is of these
    forced: Array  # [n] bool: always held out


def strata_of(truth: Array) -> Array:
    """Each text's rarest label."""
    by_rarity = np.argsort(truth.sum(0), kind="stable")
    return by_rarity[truth[:, by_rarity].argmax(1)]


def quotas(sizes: Array, share: float) -> Array:
    """Whole numbers near `share` of each size, which add up to `share` of the sum."""
    exact = sizes * share
    whole = np.floor(exact + 1e-9).astype(np.int64)
    spare = int(sizes.sum() * share + 0.5) - int(whole.sum())
    whole[np.argsort(whole - exact, kind="stable")[:spare]] += 1
    return whole


def too_alike(texts: Candidates, share: float) -> bool:
    """Whether most texts are in groups too large for their stratum's share, as from a template."""
    room = np.maximum(np.bincount(texts.strata) * share, LARGEST_USUAL_GROUP)[texts.strata]
    return bool((np.bincount(texts.groups)[texts.groups] > room).mean() > 0.5)


def hold_out(texts: Candidates, share: float, before: Array, keep_sides: bool) -> Array:
    """[n] bool. `before` is each text's side last time: NEW, LEARNT or HELD.

    With `keep_sides`, only new texts are free to fill the share. Without it, all are, and those
    that were held out before are taken first.
    """
    groups, count = texts.groups, len(texts.groups)
    was_held = np.bincount(groups, before == HELD, count) > 0
    held = np.bincount(groups, texts.forced, count) > 0
    free = np.ones(count, bool)
    if keep_sides:
        held |= was_held
        free = np.bincount(groups, before != NEW, count) == 0
    width = int(texts.strata.max()) + 1
    sampled = np.flatnonzero(texts.sampled)
    wanted = quotas(np.bincount(texts.strata[sampled], minlength=width), share)
    wanted -= np.bincount(texts.strata[sampled[held[groups[sampled]]]], minlength=width)

    # A group stands in line once, as its first text, so that a large one is no likelier to be held.
    _, firsts, sizes = np.unique(groups[sampled], return_index=True, return_counts=True)
    leads = sampled[firsts]
    line = np.lexsort((texts.sample_keys[leads], ~was_held[groups[leads]]))
    line = line[(free & ~held)[groups[leads[line]]]]
    room, total = wanted.tolist(), int(wanted.sum())
    waiting = groups[leads[line]], texts.strata[leads[line]], sizes[line]
    for group, stratum, size in zip(*(column.tolist() for column in waiting), strict=True):
        if size <= min(room[stratum], total):
            held[group] = True
            room[stratum] -= size
            total -= size
    return held[groups]


def deal(texts: Candidates, rows: Array, hands: int) -> list[Array]:
    """Deal these rows out in whole groups, stratum by stratum."""
    _, firsts, group_of = np.unique(texts.groups[rows], return_index=True, return_inverse=True)
    leads = rows[firsts]
    hand_of = np.empty(len(leads), np.int64)
    hand_of[np.lexsort((texts.sample_keys[leads], texts.strata[leads]))] = (
        np.arange(len(leads)) % hands
    )
    return [rows[hand_of[group_of] == hand] for hand in range(min(hands, len(leads)))]
