"""The keywords that look wrong or missing, from answers by models that had not learnt them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from typing import TypeVar

K = TypeVar("K", bound=Hashable)
# How likely the desk was to tag as it did. Below the first it is listed, below the second disputed.
_LISTED, _DISPUTED = 0.5, 0.25
_PRIOR_USES = 2
_MOST_COMPARED = 200  # texts with one keyword


def find_suspects(
    given: Sequence[Sequence[K]], offered: Sequence[Mapping[K, float]], most: int
) -> list[tuple[int, list[K], bool]]:
    """The likeliest first: a text's row, its keywords as mended, and whether it is disputed.

    `offered` has each text's chances, with the runners-up. A keyword looks missing by its chance.
    The model misses many good ones, so a given keyword looks wrong only if it is not offered here,
    stands beside none of this text's others elsewhere, and is seldom missed where it is given:
    (its other misses + 2 * all keywords' share of misses) / (its other uses + 2).
    A text ranks by the (1 + n)th root of its least likely choice, where n of its keywords are
    offered: each shows that its tags were meant for this text, and made with care.
    """
    rows_of = defaultdict(list)
    for row, keys in enumerate(given):
        for key in keys:
            rows_of[key].append(row)
    unoffered = [
        [key for key in keys if key not in chances]
        for keys, chances in zip(given, offered, strict=True)
    ]
    misses = Counter(chain.from_iterable(unoffered))
    prior = _PRIOR_USES * (misses.total() + 1) / (sum(map(len, given)) + 1)
    found = []
    for row, (keys, chances) in enumerate(zip(given, offered, strict=True)):
        likely = {key: 1 - chance for key, chance in chances.items() if key not in keys}
        for key in unoffered[row]:
            uses = rows_of[key]
            chance = (misses[key] - 1 + prior) / (len(uses) - 1 + _PRIOR_USES)
            if len(uses) > 1 and chance < _LISTED:
                others = (given[other] for other in uses[-_MOST_COMPARED:] if other != row)
                if all(map((set(keys) - {key}).isdisjoint, others)):
                    likely[key] = chance
        if (least := min(likely.values(), default=1)) < _LISTED:
            mended = [key for key, chance in likely.items() if chance <= max(least, _DISPUTED)]
            better = [key for key in (*keys, *mended) if (key in keys) != (key in mended)]
            rank = least ** (1 / (1 + len(keys) - len(unoffered[row])))
            found.append((rank, row, better, least <= _DISPUTED))
    return [(row, better, disputed) for _, row, better, disputed in sorted(found)[:most]]
