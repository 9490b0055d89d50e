"""Small files that are lists: label names, stop words, a jieba dictionary."""

import re
from contextlib import ExitStack

from classifier.errors import UserError
from classifier.files.decoding import read_text
from classifier.files.formats import WORKBOOKS, find_format
from classifier.files.name_lists import LabelNames, parse_label_names
from classifier.files.readers.sheets import read_workbook
from classifier.files.rows import Source
from classifier.files.sources import source_file
from classifier.files.tables import cell_text, damaged_file, empty_file

__all__ = ["dictionary_word", "parse_label_names", "read_label_names", "read_word_list"]


def read_label_names(source: Source) -> LabelNames:
    """A value for `Choices.label_names`."""
    if names := parse_label_names(_text_of(source)):
        return names
    raise empty_file(source.name)


def read_word_list(source: Source) -> list[str]:
    """Each line once, in order. A dictionary's line keeps its frequency and tag."""
    lines = (line.replace("\t", " ").strip() for line in _text_of(source).split("\n"))
    return list(dict.fromkeys(filter(None, lines)))


def dictionary_word(line: str) -> str:
    """The word in a line of a jieba dictionary, which may hold a space itself."""
    return re.sub(r"( [0-9]+)?( [a-z]+)?$", "", line, count=1)


def _text_of(source: Source) -> str:
    file = source_file(source)
    kind = find_format(file)
    if kind in ("zip", "docx"):
        raise damaged_file(source.name, ".txt")
    if kind not in WORKBOOKS:
        return read_text(file).replace("\0", "")
    with ExitStack() as stack:
        sheets = read_workbook(file, kind, stack)
        rows = [c for s in sheets[:1] for _, c in s.records() if not isinstance(c, UserError)]
    return "\n".join("\t".join(filter(None, map(cell_text, cells))) for cells in rows)
