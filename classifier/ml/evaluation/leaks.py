"""Finding set phrases that give a label away: a byline, an agency, a section's name.

Such a phrase stands alone between marks, at an end of the title or the text. A topic's own
words rarely do that in so many documents.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from classifier.han import HAN
from classifier.ml.arrays import Array

EDGE = 60
FEWEST_TEXTS = 10
LEAST_COVERAGE = 0.08
LEAST_PURITY = 0.85
# Marks and digits end a phrase. So does a space beside Chinese, and the 讯 of a dateline.
_BREAK = re.compile(
    rf"[^\w .'’]+|[\d_]+[A-Za-z]*|\.(?!\w)|(?<=[{HAN}]) +| +(?=[{HAN}])|(?<=讯)(?!网)"
)


class Leak(NamedTuple):
    phrase: str
    column: int
    texts: int  # of the label, that have it
    coverage: float  # their share of the label's texts
    purity: float  # their share of all texts that have it


def edge_phrases(text: str) -> set[str]:
    title, _, body = text.partition("\n")
    phrases = set()
    for part in (title, body.strip()):
        if len(part) <= 2 * EDGE:
            pieces = _BREAK.split(part)
        else:
            pieces = _BREAK.split(part[:EDGE])[:-1] + _BREAK.split(part[-EDGE:])[1:]
        phrases |= {phrase for piece in pieces if 2 <= len(phrase := piece.strip()) <= 30}
    return phrases


def find_leaks(texts: Sequence[str], truth: Array, most: int = 5) -> list[Leak]:
    """The phrases that most texts have come first."""
    rows_of = defaultdict(list)
    for row, text in enumerate(texts):
        for phrase in edge_phrases(text):
            rows_of[phrase].append(row)
    sizes, leaks = truth.sum(0), []
    for phrase, rows in rows_of.items():
        if len(rows) < FEWEST_TEXTS:
            continue
        counts = truth[rows].sum(0)
        column = int(counts.argmax())
        count = int(counts[column])
        leak = Leak(phrase, column, count, count / int(sizes[column]), count / len(rows))
        usual = sizes[column] / len(texts)
        telling = leak.purity >= max(LEAST_PURITY, (1 + usual) / 2)
        if telling and leak.coverage >= LEAST_COVERAGE and _mostly_alone(leak, texts, len(rows)):
            leaks.append(leak)
    return sorted(leaks, key=lambda leak: (-leak.texts, leak.phrase))[:most]


def _mostly_alone(leak: Leak, texts: Sequence[str], alone: int) -> bool:
    """False for a word that is as often inside sentences."""
    return bool(np.count_nonzero([leak.phrase in text for text in texts]) <= 1.5 * alone)
