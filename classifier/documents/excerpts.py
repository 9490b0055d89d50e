"""The part of a text that a list shows, with a search's terms marked in it."""

import re
from collections.abc import Iterable

from classifier.documents.queries import parse_query
from classifier.models.search import GAP, LETTERS

LEAD_IN = 24
_FULL_WIDTH = 0xFEE0
_LETTER = re.compile(f"[{LETTERS}]")


def term_pattern(query: str) -> re.Pattern[str] | None:
    """Finds the terms in a text as it was written, in either case and width."""
    groups = parse_query(query).groups
    terms = sorted((term for group in groups for term in group), key=len, reverse=True)
    if not terms:
        return None
    return re.compile(f"({'|'.join(map(_term, terms))})", re.IGNORECASE)


def names_pattern(names: Iterable[str]) -> re.Pattern[str] | None:
    """Finds each name as it is spelt, in either case, but not inside a longer word."""
    ordered = sorted(names, key=len, reverse=True)
    found = [
        f"{_edge('<!', n[0].lower())}{re.escape(n)}{_edge('!', n[-1].lower())}" for n in ordered
    ]
    return re.compile(f"({'|'.join(found)})", re.IGNORECASE) if found else None


def pieces(text: str, pattern: re.Pattern[str] | None) -> list[str]:
    """The text cut so that every second piece is a term."""
    return pattern.split(text) if pattern else [text]


def excerpt(text: str, pattern: re.Pattern[str] | None, length: int) -> str:
    """The start of the text or, if a term lies far into it, the part around that."""
    found = pattern.search(text) if pattern else None
    start = max(found.start() - LEAD_IN, 0) if found and found.end() > length // 2 else 0
    if len(text) <= length:
        return text
    end = start + length
    return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"


def _term(units: list[str]) -> str:
    body = r"\s*".join("".join(map(_character, unit)) for unit in units if unit != GAP)
    return f"{_edge('<!', units[0])}{body}{_edge('!', units[-1])}"


def _character(character: str) -> str:
    if not character.isascii():
        return character
    others = chr(ord(character) + _FULL_WIDTH) + ("’" if character == "'" else "")
    return f"[{re.escape(character)}{others}]"


def _edge(look: str, unit: str) -> str:
    if _LETTER.match(unit):
        return f"(?{look}[a-zａ-ｚ])"
    return rf"(?{look}\d)" if unit.isdigit() else ""
