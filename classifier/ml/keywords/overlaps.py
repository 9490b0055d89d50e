"""Of candidates that overlap, or that are forms of one name, only the best is worth giving."""

import numpy as np

from classifier.ml.arrays import Array
from classifier.ml.keywords.candidates import Candidates, Reading
from classifier.ml.keywords.spans import keys_of, pair_keys

_WORTH_COMPARING = -2.5  # in salience


def best_rival(scores: Array, starts: Array, stops: Array, units: int) -> Array:
    """The best score of the candidates that share a unit with each, itself among them."""
    sizes = stops - starts
    firsts = sizes.cumsum() - sizes
    covered = np.arange(sizes.sum()) + (starts - firsts).repeat(sizes)
    best = np.full(units, -np.inf)
    np.maximum.at(best, covered, scores.repeat(sizes))
    rivals: Array = np.maximum.reduceat(best[covered], firsts)
    return rivals


def said_once(
    reading: Reading, found: Candidates, salience: Array, beaten: Array, is_name: Array,
    is_known: Array,
) -> Array:  # fmt: skip
    """Salience, lowered for the beaten and for one of two forms such as Kerry and John Kerry."""
    rows = np.flatnonzero((salience > _WORTH_COMPARING) & (~beaten | (is_name == 1)))
    short, long = np.hstack([_ends_of_others(reading, found, rows), _plurals(reading, found, rows)])
    salience, beaten = salience.copy(), beaten.copy()
    in_full = (is_name[long] == 1) & (found.capitals[short] > 0) & ~is_known[short]
    np.maximum.at(salience, long[in_full], salience[short[in_full]] + 0.1)
    beaten[long[in_full]] = False
    sizes, wins = found.stops - found.starts, salience[long] >= salience[short]
    adds_little = (found.uses[long] == 1) | (sizes[long] - sizes[short] <= 1)
    beaten[np.append(short[wins & ~beaten[long]], long[~wins & ~beaten[short] & adds_little])] = (
        True
    )
    return np.where(beaten, np.minimum(salience, 0) - 2, salience)


def _plurals(reading: Reading, found: Candidates, rows: Array) -> tuple[Array, Array]:
    """Pairs of these candidates, of one text, where the second is the first with an s."""
    passages = reading.passages
    plural = rows[passages.codes[passages.stops[found.stops[rows] - 1] - 1] == ord("s")]
    names = passages.spell(found.starts[plural], found.stops[plural])
    return _beside(found, rows, plural, keys_of([name[:-1] for name in names]))


def _ends_of_others(reading: Reading, found: Candidates, rows: Array) -> tuple[Array, Array]:
    """Pairs of these candidates, of one text, where the first begins or ends the second."""
    gaps = found.stops[rows] - found.starts[rows] - 1
    long = rows.repeat(gaps)
    starts, stops = found.starts[long], found.stops[long]
    cuts = starts + 1 + np.arange(len(long)) - (gaps.cumsum() - gaps).repeat(gaps)
    keys = reading.passages.keys(np.append(starts, cuts), np.append(cuts, stops))
    return _beside(found, rows, np.tile(long, 2), keys)


def _beside(found: Candidates, rows: Array, long: Array, keys: Array) -> tuple[Array, Array]:
    """Pairs from `rows` and `long`, where the first has the key that is given for the second."""
    wanted = pair_keys(found.owners[long], keys)
    present = pair_keys(found.owners[rows], found.keys[rows])  # they rise
    places = np.searchsorted(present, wanted).clip(max=len(rows) - 1)
    is_there = present[places] == wanted
    return rows[places[is_there]], long[is_there]
