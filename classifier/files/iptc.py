"""IPTC's Media Topics workbook, as a tree of labels."""

import re
from contextlib import ExitStack
from dataclasses import dataclass

from classifier.errors import UserError, gettext_noop
from classifier.files.formats import read_tables
from classifier.files.rows import Choices, Source
from classifier.files.sources import source_file
from classifier.files.tables import cell_text
from classifier.files.text import label_key

_NAME = re.compile(r"name \((.+)\)", re.I)
_LEVEL = re.compile(r"level ?(\d)\b.*", re.I)
_ENGLISH = "en"


@dataclass(frozen=True)
class Topic:
    code: str  # Such as "medtop:15000000".
    name: str
    description: str
    parent: str  # The parent's code, or "".
    depth: int  # 1 at the top.
    # By "zh" and "en", where the workbook has them.
    names: dict[str, str]
    descriptions: dict[str, str]


def read_topics(source: Source, language: str, depth: int) -> list[Topic]:
    """The topics in use down to `depth`, parents first, each with a name of its own.

    "zh" finds "zh-Hans". A topic that is not yet translated keeps its English name.
    """
    header, rows = _read_rows(source)
    wanted = _find_language(source, _languages(header), language)
    spoken = [wanted, *(one for one in _languages(header) if one.startswith(_ENGLISH))]
    every = [wanted, *_languages(header)]
    ours = {start: [one for one in every if one.startswith(start)] for start in ("zh", _ENGLISH)}
    levels = {int(found[1]): name for name in header if (found := _LEVEL.fullmatch(name))}
    topics: list[Topic] = []
    ancestors: dict[int, str] = {}
    taken: set[str] = set()
    for cells in rows:
        row = dict(zip(map(str.lower, header), cells, strict=False))
        level, code = next(
            ((n, row[name.lower()]) for n, name in levels.items() if row.get(name.lower())), (0, "")
        )
        if not code:
            continue
        ancestors = {n: above for n, above in ancestors.items() if n < level}
        name = _first(row, "name", spoken)
        if level > depth or not name or row.get("retireddate"):
            continue
        if label_key(name) in taken:
            name = f"{name} ({code})"
        taken.add(label_key(name))
        parent = ancestors[max(ancestors)] if ancestors else ""
        names, descriptions = (
            {one: text for one in ours if (text := _first(row, column, ours[one]))}
            for column in ("name", "definition")
        )
        description = _first(row, "definition", spoken)
        topics.append(Topic(code, name, description, parent, level, names, descriptions))
        ancestors[level] = code
    return topics


def _first(row: dict[str, str], field: str, languages: list[str]) -> str:
    return next(filter(None, (row.get(f"{field} ({one.lower()})") for one in languages)), "")


def _languages(header: list[str]) -> list[str]:
    return [found[1] for found in map(_NAME.fullmatch, header) if found]


def _find_language(source: Source, languages: list[str], wanted: str) -> str:
    for language in sorted(languages, key=lambda one: one.lower() != wanted.lower()):
        if f"{language.lower()}-".startswith(f"{wanted.lower()}-"):
            return language
    raise UserError(
        gettext_noop("%(name)s has no names in %(language)s. It has: %(languages)s."),
        name=source.name,
        language=wanted,
        languages=", ".join(languages),
    )


def _read_rows(source: Source) -> tuple[list[str], list[list[str]]]:
    with ExitStack() as stack:
        for table in read_tables(source_file(source), Choices(), stack):
            for number, header in table.sample()[:20]:
                if _languages(header) and any(map(_LEVEL.fullmatch, header)):
                    return header, [
                        [cell_text(cell).strip() for cell in cells]
                        for n, cells in table.records()
                        if n > number and not isinstance(cells, UserError)
                    ]
    raise UserError(
        gettext_noop(
            "%(name)s is not IPTC's Media Topics workbook: it has no columns such as "
            "“Level1/NewsCode” and “Name (en-GB)”. Download the Excel file from iptc.org."
        ),
        name=source.name,
    )
