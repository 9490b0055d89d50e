"""Where a table's header is, if it has one, and where its data starts."""

import re
from collections import Counter

from classifier.files.columns.names import LONGEST_NAME, PARTIAL, is_blank, meaning
from classifier.files.columns.values import Values, by_column, kind_of, width
from classifier.files.rows import ROLES, Choices
from classifier.files.tables import Sample, column_letter

_MOST_TITLE_ROWS = 20


def find_header(sample: Sample, choices: Choices) -> tuple[list[str] | None, int]:
    """The header's cells, and the position in the sample of the first data row."""
    if choices.header is False or not sample:
        return None, 0
    rows = [cells for _, cells in sample]
    # A column that is chosen by name shows where the header is. Numbers and letters do not.
    chosen = [getattr(choices, role) for role in ROLES] + [one for one, _ in choices.fields]
    named = {c for c in chosen if isinstance(c, str) and not re.fullmatch(r"\d*|[A-Z]{1,2}", c)}
    for position, cells in enumerate(rows[:_MOST_TITLE_ROWS]):
        if named.intersection(cells):
            return cells, position + 1
    for position in range(min(len(rows), _MOST_TITLE_ROWS)):
        if _has_known_names(rows, position) and not _is_above_another(rows, position):
            return rows[position], position + 1
    top = _first_full_row(rows)
    if choices.header or _differs_from_data(rows[top], rows[top + 1 :]):
        return rows[top], top + 1
    return None, top if top and _is_title(sample, top) else 0


def unique_names(header: list[str], count: int) -> list[str]:
    """A name for each of `count` columns: a letter where there is none, and no name twice."""
    names: dict[str, None] = {}
    for index in range(count):
        name = _cell(header, index).replace("\0", "") or column_letter(index)
        while name in names:
            name = f"{name} ({column_letter(index)})"
        names[name] = None
    return list(names)


def known_roles(cells: list[str]) -> set[str]:
    """The roles that these cells name outright."""
    found = [meaning(cell) for cell in cells if 0 < len(cell) <= LONGEST_NAME]
    return {role for role, rank in found if role and rank < PARTIAL}


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _is_surely_header(cells: list[str]) -> bool:
    roles = known_roles(cells)
    return len(roles) > 1 and bool(roles & {"text", "title"})


def _is_above_another(rows: list[list[str]], position: int) -> bool:
    """Whether the row only groups the columns, or names them in a second language."""
    below = rows[position + 1] if position + 1 < len(rows) else []
    only_names = all(len(cell) <= LONGEST_NAME and kind_of(cell) == "words" for cell in below)
    return position == 0 and only_names and below != rows[0] and _is_surely_header(below)


def _has_known_names(rows: list[list[str]], position: int) -> bool:
    cells, below = rows[position], rows[position + 1 : position + 200]
    roles = known_roles(cells)
    if _is_surely_header(cells):
        return True
    if not roles or any(map(_is_surely_header, below[:2])):
        return False
    if any(_filled(above) >= _filled(cells) > 1 for above in rows[:position]):
        return False
    if _filled(cells) == 1:
        alone = all(_filled(row) == 1 for row in below[:1]) and (position == 0 or len(cells) == 1)
        is_text = bool(roles & {"text", "title"})
        if "label" in roles and position == 0 and set(map(len, rows)) == {1}:
            return cells not in below  # A column of labels, which must not pass for texts.
        if any(known_roles(row) for row in below[:3] if row != cells):
            return False
        return (is_text and position < 3) if alone or len(cells) > 1 else False
    # "新闻" or "story" may as well be a label in the first row of data.
    return _evidence(cells, [row for row in below if row != cells]) >= 0


def _first_full_row(rows: list[list[str]]) -> int:
    usual = Counter(map(_filled, rows)).most_common(1)[0][0]
    enough = min(usual, max(2, usual // 2 + 1))
    tops = (n for n, cells in enumerate(rows[:_MOST_TITLE_ROWS]) if _filled(cells) >= enough)
    return next(tops, 0)


def _is_title(sample: Sample, top: int) -> bool:
    """Whether the sparse rows above `top` are a title, rather than documents with no label."""
    if sample[top][0] - sample[top - 1][0] > 1:
        return True
    rows = [cells for _, cells in sample[top:]]
    longest = max(by_column(rows, max(map(len, rows))), key=lambda column: column.width)
    return all(
        width(text) * 3 < longest.width or text.startswith(("#", "```"))
        for text in (_cell(cells, longest.index) for _, cells in sample[:top])
    )


def _cell(cells: list[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""


def _differs_from_data(cells: list[str], below: list[list[str]]) -> bool:
    return _evidence(cells, below) >= 2


def _evidence(cells: list[str], below: list[list[str]]) -> int:
    """Above 0 if the row is unlike those below it, as a header is. Below 0 if it is like them."""
    numbered = [cell for cell in cells if cell] == [str(n) for n in range(_filled(cells))]
    columns = by_column(below, len(cells))
    votes = [_vote(cell, column) for cell, column in zip(cells, columns, strict=True) if cell]
    if numbered and len(votes) > 0 and any(column.is_prose for column in columns):
        return 2  # pandas names columns 0, 1, 2.
    return sum(votes)


def _vote(cell: str, column: Values) -> int:
    if width(cell) > LONGEST_NAME or cell.endswith(("。", "！")):
        return -3
    kind = kind_of(cell)
    if kind in ("number", "date", "link") or cell in column.filled:
        return -2
    if column.kind in ("number", "date", "link"):
        return 2
    if column.is_prose and width(cell) <= 16 and width(cell) * 2 < column.width:
        return 2 if len(cell) <= LONGEST_NAME and meaning(cell)[0] else 1
    if is_blank(cell):
        return 1
    if len(cell) <= 12 and (role := meaning(cell)[0]):
        # In a column of 体育类 and 财经类, a further 科技类 is no name.
        return int(all(meaning(value[:12])[0] != role for value in column.spread))
    if column.is_prose:
        return -2
    return int(0 < column.distinct <= len(column.filled) / 2)
