"""Finding reprints: texts that share most of their pairs of neighbouring words or characters.

A signature is a MinHash of the pairs, cut to one byte a hash, so the share of equal bytes
estimates the Jaccard similarity. Only texts with four equal bytes in a row are compared.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numba import njit

from classifier.ml.arrays import Array
from classifier.ml.kernels.layout import HASH, KIND
from classifier.ml.text.characters import MARK
from classifier.ml.text.features import batches, shared_result, split_units
from classifier.ml.threads import in_threads

SIGNATURE_BYTES = 128
# One word changed in a headline of nine leaves 0.67.
SIMILARITY = 0.55
_COMPARED_AT_ONCE = 50_000
# RandomState's stream is frozen, so stored signatures stay valid.
_MULTIPLIERS = np.random.RandomState(0).randint(2**32, size=SIGNATURE_BYTES, dtype=np.uint32) | 1


def near_duplicate_groups(texts: Sequence[str]) -> Array:
    """For each text, the index of the first text of its group."""
    return shared_result(_groups, texts)


def _groups(texts: Sequence[str]) -> Array:
    return signature_groups(signatures(texts))


def signatures(texts: Sequence[str]) -> Array:
    """[n, SIGNATURE_BYTES] bytes. A text with no word has zeros."""
    return np.concatenate(list(in_threads(_sign, batches(texts))))


def signature_groups(signed: Array) -> Array:
    """As `near_duplicate_groups`. A reprint of a reprint is in the group too."""
    groups = np.arange(len(signed))
    worded = np.flatnonzero(signed.any(1))
    for band in signed.view(np.uint32).T:
        for earlier, later in _neighbours(band[worded], worded):
            apart = groups[earlier] != groups[later]
            earlier, later = earlier[apart], later[apart]
            alike = (signed[earlier] == signed[later]).sum(1) >= SIMILARITY * SIGNATURE_BYTES
            groups = _joined(groups, earlier[alike], later[alike])
    return groups


def _neighbours(keys: Array, rows: Array) -> Iterator[tuple[Array, Array]]:
    """Each row with the one before it that has its key, which keeps the work linear."""
    packed = np.sort(keys.astype(np.uint64) << np.uint64(32) | rows.astype(np.uint64))
    ordered = packed.astype(np.uint32)
    same = np.flatnonzero(np.diff(packed >> np.uint64(32)) == 0)
    for start in range(0, len(same), _COMPARED_AT_ONCE):
        places = same[start : start + _COMPARED_AT_ONCE]
        yield ordered[places], ordered[places + 1]


def _joined(groups: Array, left: Array, right: Array) -> Array:
    while (groups[left] != groups[right]).any():
        ours, theirs = groups[left], groups[right]
        np.minimum.at(groups, np.maximum(ours, theirs), np.minimum(ours, theirs))
        while ((above := groups[groups]) != groups).any():
            groups = above
    return groups


def _sign(texts: Sequence[str]) -> Array:
    rows, ends = split_units(texts)
    # Picked here: Numba's cache would keep another file's constants after they changed.
    hashes, is_mark = rows[:, HASH].copy(), rows[:, KIND] == MARK
    signed = np.zeros((len(texts), SIGNATURE_BYTES), np.uint8)
    _fill_signatures(hashes, is_mark, ends, _MULTIPLIERS, np.empty_like(_MULTIPLIERS), signed)
    return signed


@njit(nogil=True, cache=True)
def _fill_signatures(
    units: Array, is_mark: Array, ends: Array, multipliers: Array, least: Array, signed: Array
) -> None:
    """Marks are passed over. The text's two ends count as units, which helps short headlines."""
    for text in range(len(ends) - 1):
        for place in range(len(least)):
            least[place] = 0xFFFFFFFF
        before = words = 0
        for unit in range(ends[text], ends[text + 1] + 1):
            own = 0
            if unit < ends[text + 1]:
                if is_mark[unit]:
                    continue
                own = units[unit]
                words += 1
            mixed = (before * 0x2C1B3C6D + own * 0x297A2D39) & 0xFFFFFFFF
            pair = np.uint32(mixed ^ mixed >> 15)
            for place in range(len(least)):
                least[place] = min(least[place], np.uint32(pair * multipliers[place]))
            before = own
        if words:
            for place in range(len(least)):
                signed[text, place] = least[place] >> 4 & 0xFF
