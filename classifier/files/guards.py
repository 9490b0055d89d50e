"""How a writer protects a cell, and how the reader undoes it."""

import re
from collections.abc import Sequence

# Earlier apostrophes count too, so that taking one off always gives back the text.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@＝＋－＠])")
_PLAIN_NUMBER = re.compile(r"[-+][$¥￥€£]?[\d.,]*\d(?:[eE][-+]?\d+)? ?[%％]?|-+")
_CONTINUED = re.compile(r"(.*) \(continued \d+\)", re.S)


def guard_formula(cell: str) -> str:
    """Keep a spreadsheet from running a CSV cell."""
    return f"'{cell}" if _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell) else cell


def unguard_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def continued_name(name: str, part: int) -> str:
    """The column that holds a further part of a text too long for one Excel cell."""
    return f"{name} (continued {part})"


def continued_columns(header: Sequence[object]) -> dict[int, int]:
    """For each column that continues another, that other's index."""
    found = {i: _CONTINUED.fullmatch(n) for i, n in enumerate(header) if isinstance(n, str)}
    return {i: header.index(match[1]) for i, match in found.items() if match and match[1] in header}
