"""From probabilities to the labels that an answer gives."""

from collections.abc import Sequence

import numpy as np

from classifier.errors import UserError, gettext_noop
from classifier.ml.answers import BROAD, EMPTY, RETIRED, WEAK, Answers
from classifier.ml.arrays import Array
from classifier.ml.confidence.calibration import Calibration
from classifier.ml.confidence.set_calibration import SetCalibration
from classifier.ml.hierarchy import Hierarchy
from classifier.ml.protocol import RawScores


def decide(
    raw: RawScores,
    doubts: Array,
    calibration: Calibration | SetCalibration,
    targets: Sequence[int] | None = None,
    hierarchy: Hierarchy | None = None,
) -> Answers:
    probabilities = calibration.probabilities(raw)
    chosen = calibration.chosen(probabilities)
    is_none = calibration.is_none(probabilities, chosen)
    doubts[is_none & (doubts == WEAK)] = ""  # little evidence for any label is what it says
    if targets is not None:
        every_label = probabilities
        probabilities, chosen = _merge(probabilities, chosen, targets, calibration.multi_label)
        if min(targets) < 0:
            dropped = every_label[:, np.less(targets, 0)].max(1)
            # With several labels, one that is chosen on its own merits still stands.
            is_retired = (dropped > probabilities.max(1, initial=0)) & ~chosen.any(1)
            doubts[is_retired & ~is_none & (doubts == "")] = RETIRED
            is_none = calibration.is_none(probabilities, chosen)
    if probabilities.size:
        chosen[np.arange(len(chosen)), probabilities.argmax(1)] = ~is_none
    counted = probabilities
    if hierarchy and hierarchy.depth and probabilities.size:
        tree = hierarchy if targets is None else hierarchy.merged(targets)
        is_broad = tree.broaden(probabilities, chosen, calibration.multi_label)
        chosen[is_none] = False
        doubts[is_broad & ~is_none & (doubts == "")] = BROAD
        # A broad answer is not made wrong by the children that its parent stands for.
        counted = np.where(tree.under(chosen & is_broad[:, None]) & ~chosen, 0, probabilities)
    confidence = calibration.confidence(counted, chosen)
    is_empty = doubts == EMPTY
    chosen[is_empty] = False
    confidence[is_empty | (not probabilities.size)] = 0
    return Answers(probabilities, chosen, confidence, doubts)


def _merge(
    probabilities: Array, chosen: Array, targets: Sequence[int], multi_label: bool
) -> tuple[Array, Array]:
    """Count each label for its target.

    A dropped label's probability is not shared out: a text that belongs to it would otherwise
    get a confident answer that is wrong.
    """
    if len(targets) != probabilities.shape[1]:
        raise UserError(gettext_noop("Give one target for each of the model's labels."))
    columns = np.asarray(targets)
    if (columns == np.arange(len(columns))).all():
        return probabilities, chosen
    kept = np.flatnonzero(columns >= 0)
    kept = kept[np.argsort(columns[kept], kind="stable")]
    filled, starts = np.unique(columns[kept], return_index=True)
    merged = np.zeros((len(chosen), columns.max() + 1))
    merged_choice = np.zeros(merged.shape, bool)
    if len(kept):
        if multi_label:
            merged[:, filled] = 1 - np.multiply.reduceat(1 - probabilities[:, kept], starts, 1)
        else:
            merged[:, filled] = np.minimum(np.add.reduceat(probabilities[:, kept], starts, 1), 1)
        merged_choice[:, filled] = np.logical_or.reduceat(chosen[:, kept], starts, 1)
    return merged, merged_choice
