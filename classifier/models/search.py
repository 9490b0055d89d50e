"""What search sees of a text: a row of units, with width, case and accents folded.

A unit is a word of Latin, Greek or Cyrillic letters, a run of digits, or any other character.
"""

import re
import unicodedata

from django.db import models

from classifier.models.documents import Document

LETTERS = "a-z\u00d8-\u00f6\u00f8-\u052f\u00e6\u00f0"
HAN = "\u3007\u3400-\u9fff\U00020000-\U0003ffff"
# Control characters and lone surrogates count as spaces, since no database stores them all.
_SPACE = r"\s\x00-\x1f\x7f-\x9f\ud800-\udfff"

# The bound keeps a unit within what the databases' indexes take.
_UNIT = re.compile(f"[{LETTERS}]{{1,100}}|[0-9]{{1,100}}|[^{_SPACE}]")
_ACCENT_OR_INVISIBLE = re.compile("[\u00ad\u0300-\u036f\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff]")
_SPACE_IN_HAN = re.compile(f"[{_SPACE}](?<=[{HAN}].)[{_SPACE}]*(?=[{HAN}])", re.DOTALL)

# Folding leaves no full-width character, so no text can hold these two.
GAP = "｜"
_END_OF_TITLE = "＃"


def units_of(text: str) -> list[str]:
    """Spaces only count between two Han characters, where they are the unit `GAP`."""
    folded = unicodedata.normalize("NFKD", text).casefold().replace("’", "'")
    return _UNIT.findall(_SPACE_IN_HAN.sub(GAP, _ACCENT_OR_INVISIBLE.sub("", folded)))


def spaced(units: list[str]) -> str:
    """With a space on each side of each unit, one row of units is a substring of another."""
    return f" {' '.join(units)} "


def search_text_of(title: str, text: str) -> str:
    return spaced([*units_of(title), _END_OF_TITLE, *units_of(text)] if title else units_of(text))


class SearchText(models.Model):
    """A document's units. Migration 0002 puts each database's full-text index on them."""

    document = models.OneToOneField(
        Document, models.CASCADE, primary_key=True, related_name="search_text"
    )
    units = models.TextField()
