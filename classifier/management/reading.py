"""The options of the commands that read a file."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from classifier.files.columns.fields import column_and_kind
from classifier.files.rows import ROLES, Choices, Source

_YES_NO = {"yes": True, "no": False}


def add_reading_options(parser: CommandParser, *, labelled: bool) -> None:
    group = parser.add_argument_group(
        "reading the file",
        "All of this is found out where the file makes it clear. COL is a column's name, its "
        "letter, its number from 0, or '' for none.",
    )
    for role in ROLES if labelled else ("text", "title"):
        group.add_argument(f"--{role}", metavar="COL", help=f"The {role}'s column.")
    group.add_argument("--encoding", metavar="E", help="Such as utf-8, gb18030, big5 or cp1252.")
    group.add_argument("--sheet", metavar="NAME", help="The one sheet to read.")
    group.add_argument("--header", choices=_YES_NO, help="Whether the first row names the columns.")
    group.add_argument("--lines", choices=_YES_NO, help="Whether a .txt has a document a line.")
    if labelled:
        group.add_argument("--label-names", metavar="FILE", help="Names for label numbers.")
        group.add_argument("--label-separator", metavar="S", help="Between the labels of a cell.")
        group.add_argument("--day-first", choices=_YES_NO, help="Whether 01/02 is in February.")


def choices_from(options: dict[str, Any]) -> Choices:
    chosen: dict[str, Any] = {
        name: options.get(name) for name in (*ROLES, "encoding", "sheet", "label_separator")
    }
    chosen |= {
        name: _YES_NO.get(options.get(name, "")) for name in ("header", "lines", "day_first")
    }
    chosen["fields"] = list(map(column_and_kind, options.get("fields") or []))
    if names_file := options.get("label_names"):
        from classifier.files.lists import read_label_names

        chosen["label_names"] = read_label_names(source_at(names_file))
    return Choices(**chosen)


def source_at(location: str) -> Source:
    path = Path(location)
    if path.is_fifo():  # A file is read more than once.
        raise CommandError(f"{location} is a pipe. Save it as a file first.")
    return Source(path.name if path.name not in ("", "..") else path.resolve().name, path)
