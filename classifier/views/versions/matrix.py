"""A confusion matrix laid out for a page, at any number of labels."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from classifier.templatetags.pages import lang

SHADES = 6
# Up to this many labels are shown at once. With more, the page opens on the most confused.
AT_A_GLANCE = 32
MOST_CONFUSED = 20
MOST_SHOWN = 200

Counts = Mapping[tuple[int, int], int]
Label = dict[str, Any]


class Cell(NamedTuple):
    text: str
    css: str
    said: Label
    number: int = 0


def matrix_of(
    labels: list[Label], counts: Counts, asked: Mapping[str, Any], multi_label: bool
) -> dict[str, Any]:
    """`asked` is the page's query string."""
    shown = _shown(
        labels, asked, lambda label: label["support"] + label["called"] - 2 * label["right"]
    )
    shares = "shares" in asked

    def cell(true: Label, said: Label) -> Cell:
        count = counts.get((true["column"], said["column"]), 0)
        if not count:
            return Cell("", "hit" if true is said else "", said)
        share = count / true["support"]
        # A mistake shows sooner than a hit of the same share.
        kind, strength = ("hit", share) if true is said else ("miss", share**0.5)
        text = _percent(share, len(shown)) if shares else str(count)
        return Cell(text, f"{kind} s{_shade(strength, SHADES)}", said, count)

    # Where some mistakes have no cell on the page, the margins count them all.
    margins = multi_label or len(shown) < len(labels)
    return _layout(labels, shown, cell) | {"shares": shares, "margins": margins}


def change_matrix(labels: list[Label], changes: Counts, asked: Mapping[str, Any]) -> dict[str, Any]:
    moved: Counter[int] = Counter()
    for pair, change in changes.items():
        moved.update(dict.fromkeys(pair, abs(change)))
    largest = max(map(abs, changes.values()), default=1)

    def cell(true: Label, said: Label) -> Cell:
        change = changes.get((true["column"], said["column"]), 0)
        if not change:
            return Cell("", "hit" if true is said else "", said)
        kind = "gain" if (change > 0) == (true is said) else "miss"
        shade = _shade(abs(change) / largest, SHADES - 2)
        return Cell(f"{change:+}".replace("-", "−"), f"{kind} s{shade}", said, change)

    shown = _shown(labels, asked, lambda label: moved[label["column"]])
    return _layout(labels, shown, cell) | {"change": True}


def _shown(
    labels: list[Label], asked: Mapping[str, Any], trouble: Callable[[Label], int]
) -> list[Label]:
    """All in the project's order if they are few. Else those with most trouble, largest first."""
    if len(labels) <= AT_A_GLANCE:
        return labels
    worst = sorted(labels, key=lambda label: (-trouble(label), -label["support"]))
    room = MOST_SHOWN if "all" in asked else MOST_CONFUSED
    return sorted(worst[:room], key=lambda label: -label["support"])


def _layout(
    labels: list[Label], shown: list[Label], cell: Callable[[Label, Label], Cell]
) -> dict[str, Any]:
    return {
        "labels": shown,
        "rows": [(true, [cell(true, said) for said in shown]) for true in shown],
        "many": len(labels) > AT_A_GLANCE,
        "most_confused": MOST_CONFUSED,
        "all": min(len(labels), MOST_SHOWN),
        "size": _size(shown),
        "lang": lang("".join(label["name"] for label in shown)),
    }


def _shade(strength: float, darkest: int) -> int:
    return min(max(math.ceil(strength * darkest), 1), darkest)


def _percent(share: float, labels: int) -> str:
    """Rounding never makes a mistake vanish, nor a label perfect."""
    whole = min(round(share * 100), 99) if share < 1 else round(share * 100)
    return f"{whole or '<1'}{'%' if labels <= 14 else ''}"


def _size(labels: list[Label]) -> str:
    count = len(labels)
    size = "large" if count <= 5 else "medium" if count <= 14 else "fine"
    longest = max(len(label["name"].encode()) for label in labels)
    upright = longest > {"large": 24, "medium": 9, "fine": 2}[size]
    return f"{size}{' upright' if upright else ''}{' dense' if count > AT_A_GLANCE else ''}"
