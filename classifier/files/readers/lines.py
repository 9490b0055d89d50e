"""Text files: a table, fastText's or Annif's form, a document a line, or one article."""

import io
import re
from functools import partial
from itertools import islice
from statistics import median

from classifier.errors import UserError, gettext_noop
from classifier.files.columns.header import known_roles
from classifier.files.columns.values import width
from classifier.files.readers.articles import read_article
from classifier.files.readers.delimited import delimited_records
from classifier.files.readers.dialects import Dialect, find_dialect, late_labels
from classifier.files.readers.streams import TextFile
from classifier.files.rows import Choices
from classifier.files.tables import File, Records, Table, unknown_format

TEXT_SUFFIX = re.compile(r"|\.(txt|text|md|utf8|train|test|valid|dev|\d+)")
# Formats that would pass for a table, or for a document a line.
_NOT_READ = {
    "ARFF": r"(?:\s*+%.*+\n)*+\s*+@relation\s",
    "BibTeX": r"(?:\s*+%.*+\n)*+\s*+@\w++\{",
    "SQL": r"(?:\s*+(?:--.*+|.*;))*+\s*+(?:create table|insert into) [^,\n]*\(",
}
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_LINES = 400
_MOST_TITLE_LINES = 20
_LINES_SEARCHED = 200_000
_LONGEST_ARTICLE = 200  # Lines.
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")
_FASTTEXT_CELL = re.compile(r"__label__[^\s,]+,[^\s_]")
_ANNIF_LINE = re.compile(r"\t(?:(?: *<\w+:[^\s<>]+>)+|https?://\S+(?: +https?://\S+)+)\s*$")
_NO_TAB = UserError(gettext_noop("The line has no tab between a text and its subjects."))
_NO_ADDRESSES = UserError(gettext_noop("What follows the tab is not the addresses of subjects."))
_SEPARATOR_LINE = re.compile(r"(sep=.)\r?\n")  # Excel's hint.
_SENTENCE_END = re.compile(r"""[.。!！?？…:：]["'”’）)」]*$""")


def read_text_file(file: File, encoding: str, choices: Choices) -> Table:
    text = TextFile(file, encoding, newline="")
    head = text.head(_SAMPLE_CHARACTERS)
    for kind, signature in _NOT_READ.items():
        if re.match(signature, head, re.I):
            raise unknown_format(file.name, kind)
    # Where rows end in CR or CRLF, so do the lines inside a cell.
    first = head.partition("\n")[0]
    if "\r" in first:
        text.newline = None
    skip = ""
    if first.endswith("\r\r"):  # Written on Windows through two layers that each add a CR.
        skip = "\n"
    elif hint := _SEPARATOR_LINE.match(head):
        skip = f"{hint[1]}\n"
    lines = io.StringIO(head, text.newline).readlines()
    if len(head) == _SAMPLE_CHARACTERS and len(lines) > 1:
        lines.pop()
    lines = [line for line in lines if line != skip][:_SAMPLE_LINES]
    table = partial(Table, file.name, share_read=text.share_read, encoding=encoding)
    roles = {"text": "text", "label": "label"}
    if _is_annif(lines):
        return table(
            "annif", partial(_annif, text, _annif_start(lines)), header=list(roles), roles=roles
        )
    if _is_fasttext(lines):
        return table("fasttext", partial(_fasttext, text), header=list(roles), roles=roles)
    is_csv = file.suffix in (".csv", ".tsv")
    if (is_csv or choices.lines is None) and (found := find_dialect(lines, is_csv)):
        if found[1] == 1 and (late := late_labels(islice(text.lines(), _LINES_SEARCHED))):
            found = late, 2
        records = partial(delimited_records, text, *found, skip)
        separator = found[0].separator if found[1] > 1 else ""
        may_spill = separator in (",", ";") or found[1] == 2
        return table("csv", records, separator=separator, width=found[1] * may_spill)
    if _is_list(lines) if choices.lines is None else choices.lines:
        note = gettext_noop("%(name)s was read as one document a line.")
        records = partial(delimited_records, text, Dialect(""), 1, skip)
        found_table = table("lines", records, header=["text"], roles={"text": "text"})
        found_table.may_be_article = _are_paragraphs(lines)
    else:
        note = gettext_noop("%(name)s was read as one article.")
        found_table = read_article(file, "text", encoding)
    found_table.notes.append(UserError(note, name=file.name))
    return found_table


def _is_fasttext(lines: list[str]) -> bool:
    filled = [line for line in lines if line.strip()]
    if filled and "label" in known_roles(re.split(r"[\t,]", filled[0].strip())):
        return False  # A table with a header, whose label cells carry the prefix.
    marked = [line for line in filled if _FASTTEXT_LABEL.search(line)]
    return sum(not _FASTTEXT_CELL.match(line) for line in marked) > len(filled) / 2


def _fasttext(text: TextFile) -> Records:
    for number, line in enumerate(text.lines(), 1):
        parts = _FASTTEXT_LABEL.split(line)
        labels = [label.rstrip(",") for label in parts[1::2]]
        yield (
            number,
            ["".join(parts[::2]).strip().removeprefix(", "), labels] if line.strip() else [],
        )


def _is_annif(lines: list[str]) -> bool:
    """A text, a tab, and its subjects' addresses. A lone bare address may be the text's link."""
    if not lines or "text" in known_roles(lines[0].strip().split("\t")):
        return False
    tagged = [line for line in lines if "\t" in line.strip()]
    fitting = sum(line.count("\t") == 1 and bool(_ANNIF_LINE.search(line)) for line in tagged)
    return fitting > len(tagged) / 4


def _annif_start(lines: list[str]) -> int:
    """The lines of a title or a header. An untagged text is about as long as the tagged ones."""
    tagged = [at for at, line in enumerate(lines) if _ANNIF_LINE.search(line)]
    usual, start = median(width(lines[at].partition("\t")[0]) for at in tagged), 0
    for number, line in enumerate(lines[: min(tagged[0], _MOST_TITLE_LINES)], 1):
        words, _, subjects = line.partition("\t")
        is_text = width(words) * 3 >= usual and (subjects.isspace() or ":/" in subjects)
        if not is_text and (number == start + 1 or line.isspace()):
            start = number
    return start


def _annif(text: TextFile, start: int) -> Records:
    for number, line in islice(enumerate(text.lines(), 1), start, None):
        # A text may hold a tab too.
        words, tab, subjects = (
            line.rstrip().rpartition if _ANNIF_LINE.search(line) else line.partition
        )("\t")
        addresses = subjects.partition("\t")[0].split()
        if line.isspace():
            yield number, []
        elif tab and all(":" in address for address in addresses):
            yield number, [words, [f"<{address.strip('<>')}>" for address in addresses]]
        else:
            yield number, _NO_ADDRESSES if tab else _NO_TAB


def _is_list(lines: list[str]) -> bool:
    """Whether the lines are documents, such as headlines, rather than an article's paragraphs."""
    filled = [line.rstrip() for line in lines if line.strip()]
    if len(filled) >= _LONGEST_ARTICLE or sum(map(len, filled)) > _SAMPLE_CHARACTERS / 4:
        return len(filled) > 1
    has_no_headline = len(filled) > 30 and bool(_SENTENCE_END.search(filled[0]))
    return len(filled) > 1 and not _are_paragraphs(lines, by_sentences=not has_no_headline)


def _are_paragraphs(lines: list[str], by_sentences: bool = True) -> bool:
    filled = [line.rstrip() for line in lines if line.strip()] or [" "]
    sentences = sum(bool(_SENTENCE_END.search(line)) for line in filled)
    indented = sum(line[0].isspace() for line in filled)
    wrapped = sum(line[0].islower() for line in filled[1:]) if filled[0][0].isupper() else 0
    gaps = "".join(" x"[bool(line.strip())] for line in lines).split()
    laid_out = max(indented, wrapped) > len(filled) / 3 or len(gaps) > max(2, len(filled) / 3)
    return laid_out or (by_sentences and sentences >= len(filled) / 2)
