"""A confusion matrix laid out for a page, at any number of labels."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from classifier.templatetags.pages import lang

SHADES = 6
# Up to this many labels are shown at once. With more, the page opens on the most confused.
AT_A_GLANCE = 32
MOST_CONFUSED = 20
MOST_SHOWN = 200

Counts = Mapping[tuple[int, int], int]


class Cell(NamedTuple):
    text: str
    css: str
    # The label that was given, or None for all those that are not shown.
    said: dict[str, Any] | None
    count: int = 0


def counts_of(summary: dict[str, Any]) -> dict[tuple[int, int], int]:
    return {(row, column): count for row, column, count in summary["cells"]}


def matrix_of(
    labels: list[dict[str, Any]], counts: Counts, asked: Mapping[str, Any], change: bool = False
) -> dict[str, Any]:
    """`asked` is the page's query string. With `change`, the counts are differences."""
    shares = "shares" in asked and not change
    room = MOST_SHOWN if "all" in asked or len(labels) <= AT_A_GLANCE else MOST_CONFUSED
    shown = _most_confused(labels, counts, room)
    columns = {label["column"] for label in shown}
    elsewhere: Counter[int] = Counter()
    for (row, column), count in counts.items():
        elsewhere[row] += 0 if column in columns or change else count
    largest = max(map(abs, counts.values()), default=1)

    def cell(true: dict[str, Any], said: dict[str, Any] | None) -> Cell:
        count = (
            counts.get((true["column"], said["column"]), 0) if said else elsewhere[true["column"]]
        )
        if not count:
            return Cell("", "hit" if true is said else "", said)
        if change:
            kind = "gain" if (count > 0) == (true is said) else "miss"
            text = f"{count:+,}".replace("-", "−")
            return Cell(text, f"{kind} s{_shade(abs(count) / largest, SHADES - 2)}", said, count)
        share = count / true["support"]
        css = (
            f"hit s{_shade(share, SHADES)}"
            if true is said
            else f"miss s{_shade(share**0.5, SHADES)}"
        )
        return Cell(_percent(share, len(shown)) if shares else str(count), css, said, count)

    others = any(elsewhere[column] for column in columns)
    heads = [*shown, *([None] if others else [])]
    rows = [(true, [cell(true, said) for said in heads]) for true in shown]
    return {
        "labels": shown,
        "rows": rows,
        "others": others,
        "total": len(labels),
        "many": len(labels) > AT_A_GLANCE,
        "most_confused": MOST_CONFUSED,
        "all": min(len(labels), MOST_SHOWN),
        "shares": shares,
        "change": change,
        "size": _size(shown),
        "lang": lang("".join(label["name"] for label in shown)),
    }


def _most_confused(labels: list[dict[str, Any]], counts: Counts, room: int) -> list[dict[str, Any]]:
    """In the project's order if they are few, and else the largest first."""
    if len(labels) <= AT_A_GLANCE:
        return labels
    mistakes: Counter[int] = Counter()
    for pair, count in counts.items():
        for column in pair if pair[0] != pair[1] else ():
            mistakes[column] += abs(count)
    worst = sorted(labels, key=lambda label: (-mistakes[label["column"]], -label["support"]))
    return sorted(worst[:room], key=lambda label: -label["support"])


def _shade(strength: float, darkest: int) -> int:
    return min(max(math.ceil(strength * darkest), 1), darkest)


def _percent(share: float, labels: int) -> str:
    """Rounding never makes a mistake vanish, nor a label perfect."""
    whole = min(round(share * 100), 99) if share < 1 else round(share * 100)
    return f"{whole or '<1'}{'%' if labels <= 14 else ''}"


def _size(labels: list[dict[str, Any]]) -> str:
    count = len(labels)
    size = "large" if count <= 5 else "medium" if count <= 14 else "fine"
    longest = max(len(label["name"].encode()) for label in labels)
    upright = longest > {"large": 24, "medium": 9, "fine": 2}[size]
    return f"{size}{' upright' if upright else ''}{' dense' if count > AT_A_GLANCE else ''}"
