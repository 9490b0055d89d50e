"""What reading a file decided or left out, kept with the result of the job that read it."""

from collections.abc import Iterator
from typing import Any

from classifier.errors import UserError, gettext_noop
from classifier.files import Row
from classifier.files.row_maker import EMPTY

_NAMED_ROWS = 10
_UNREAD = gettext_noop("Rows of %(name)s that could not be read: %(count)s (%(rows)s).")


def stored_notes(notes: list[UserError]) -> dict[str, Any]:
    """Sentences for programs, and their parts for pages, which translate them."""
    return {"notes": list(map(str, notes)), "note_parts": [[n.template, n.values] for n in notes]}


def noting_unread(rows: Iterator[Row], notes: list[UserError]) -> Iterator[Row]:
    """The same rows. After the last, `notes` counts and names those with a problem."""
    unread: dict[str, list[int]] = {}
    for row in rows:
        if row.problem and row.problem is not EMPTY:
            unread.setdefault(row.place, []).append(row.number)
        yield row
    for place, numbers in unread.items():
        named = ", ".join(map(str, numbers[:_NAMED_ROWS])) + "…" * (len(numbers) > _NAMED_ROWS)
        notes.append(UserError(_UNREAD, name=place, count=len(numbers), rows=named))
