"""Which separator and quote a text file uses."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from statistics import median

from classifier.files import limits
from classifier.files.columns.header import known_roles
from classifier.han import HAN

# In order of preference, where two fit equally well.
_SEPARATORS = ("\t", "_!_", "\x01", "|,|", "|||", "||", "###", "@@@", "----", "::", ",", ";", "|")
_ALSO_IN_PROSE = (",", ";", "|", "::", "，", "：", ":", "@", " ", "\u3000")
_WORD = re.compile(r" ?(?:[A-Za-z0-9_/-]{1,20}|\w{1,5})")
_LABEL_THEN_TEXT = re.compile(rf"\d{{1,2}}\s\D|[{HAN}]{{2,4}}\s.*\S{{6}}")
_LABEL = re.compile(r"(?!\d{3})(?:\w[\w/&. -]{0,19}(?<![. ]))(?<![^\0-\x7f]{5})")
_LONGEST_LABEL = 40
_FEW_LINES = 8
_LONG_SAMPLE = 40

csv.field_size_limit(limits.MAX_RECORD_CHARACTERS)


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = ""
    escape: str | None = None
    # Where only the first or the last separator of a line counts: "first" or "last".
    label_side: str = ""
    spaced: bool = False  # Whether a space stands between a separator and the quote after it.

    def split(self, line: str) -> list[str]:
        """The cells of one line, with any quotes taken as text."""
        line = line.rstrip("\r\n")
        if self.label_side == "first":
            return line.split(self.separator, 1)
        if self.label_side == "last":
            return line.rsplit(self.separator, 1)
        return line.split(self.separator) if self.separator else [line]

    def parse(self, lines: Iterable[str], strict: bool = True) -> Iterator[list[str]]:
        if not self.quote:
            return map(self.split, lines)
        return csv.reader(
            lines,
            delimiter=self.separator or "\x1f",
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=self.spaced or (self.separator in (",", ";", "|") and not strict),
            strict=strict,
        )


@dataclass(frozen=True)
class _Trial:
    dialect: Dialect
    width: int  # The usual number of cells.
    fit: float  # The share of rows that have it.
    named: bool  # Whether it shows a header with known names.
    rows: list[list[str]]
    quoted: int
    errors: int


def find_dialect(lines: list[str], is_csv: bool) -> tuple[Dialect, int] | None:
    """The dialect and the number of columns; None if the lines are not a table."""
    text = "".join(lines)
    trials = [_try(dialect, lines, text) for dialect in _candidates(text)]
    # Where every quote follows the rules, a separator inside quotes is text.
    sound = [t for t in trials if t.dialect.quote == '"' and t.quoted > 0 and not t.errors]
    in_prose = {t.dialect.separator for t in sound}.intersection(_ALSO_IN_PROSE)
    trials = [t for t in trials if t.dialect.quote or t.dialect.separator not in in_prose]
    tables = [t for t in trials if t.width > 1 and (t.named or _is_table(t, is_csv))]
    best = max(tables, key=lambda t: (t.named, round(t.fit, 2), t.quoted), default=None)
    sure = best and (best.named or best.fit == 1)
    if not sure and (few := _few_labelled(lines, [t for t in sound if t.width == 2])):
        return few, 2
    # With a cell for each of a row's labels, no width may be the usual one.
    ragged = [replace(t, width=2) for t in trials if is_csv and t.dialect == Dialect(",", '"')]
    for trial in [best] if best else ragged:
        if not trial.named and _has_further_columns(trial):
            return trial.dialect, max(map(len, trial.rows))
    if best and _is_beyond_doubt(best):
        return best.dialect, best.width
    if lines and (headed := _two_names(lines[0])):
        return headed, 2
    alone = _try(Dialect("", '"'), lines, text)
    all_quoted = is_csv and any(t.quoted > len(t.rows) for t in sound)
    if not alone.named and not all_quoted and (labelled := _label_and_text(lines)):
        return labelled, 2
    if best and not alone.named:
        return best.dialect, best.width
    for trial in [t for t in sound if is_csv and t.dialect.separator == ","]:
        width = max(map(len, trial.rows), default=1)
        if alone.errors or width == 1:  # Few rows have a second cell, or none so far.
            return trial.dialect, width
    if is_csv or alone.named:
        return (alone.dialect if alone.fit > 0.9 else Dialect("")), 1
    return None


def _few_labelled(lines: list[str], sound: list[_Trial]) -> Dialect | None:
    """In a few lines no label need repeat, but each stands close to its separator."""
    filled = [line for line in lines if line.strip()]
    for separator in ",|;" if 1 < len(filled) < _FEW_LINES else "":
        for side, at in (("last", -1), ("first", 0)):
            rows = [line.rstrip("\r\n").split(separator) for line in filled]
            inner = {cell for cells in rows for cell in cells[1:-1]}
            close = all(len(cells) > 1 and cells[at or 1][:1].strip() for cells in rows)
            if close and all(_LABEL.fullmatch(c[at]) and c[at] not in inner for c in rows):
                quoted = [t.dialect for t in sound if t.dialect.separator == separator]
                return quoted[0] if quoted else Dialect(separator, label_side=side)
    return None


def late_labels(lines: Iterable[str]) -> Dialect | None:
    """Where the first lines show one column, some further down may still end in a label."""
    ending = [line for line in lines if re.search(r'[,;\t][^\s,;"][^,;"\t]*$', line[-80:])]
    for separator in ",\t;":
        ends = [line.rpartition(separator)[2] for line in ending if separator in line]
        if len(ends) > 3 and _repeats(ends) and not any(re.match(r"\d{3}\b", end) for end in ends):
            return Dialect(separator, '"')
    return None


def _has_further_columns(trial: _Trial) -> bool:
    """Whether the longer rows go on after a label in its usual place, or after a quoted text."""
    last, separator = trial.width - 1, trial.dialect.separator
    usual = [cells[last] for cells in trial.rows if len(cells) == trial.width]
    known = set(usual) if usual and _repeats(usual) else set()
    longer = [cells for cells in trial.rows if len(cells) > trial.width]
    in_place = sum(
        bool(cells[last].strip())
        and (cells[last] in known or any(separator in cell or "\n" in cell for cell in cells))
        for cells in longer
    )
    return in_place > 0.8 * len(longer)


def _is_beyond_doubt(trial: _Trial) -> bool:
    misfits = (1 - trial.fit) * len(trial.rows)
    if trial.named or trial.dialect.separator not in _ALSO_IN_PROSE or not misfits:
        return True
    return trial.fit > 0.95 and (trial.width > 2 or trial.quoted > 2 * misfits)


def _candidates(text: str) -> Iterator[Dialect]:
    for separator in _SEPARATORS:
        if separator not in text:
            continue
        if len(separator) == 1:
            spaced = re.findall(
                rf'(?m){re.escape(separator)} "[^"\n]*"(?:{re.escape(separator)}|\r?$)', text
            )
            yield Dialect(separator, '"', spaced=len(spaced) >= max(1, text.count("\n") / 2))
            if '\\"' in text:
                yield Dialect(separator, '"', "\\")
            if f"{separator}'" in text or f"'{separator}" in text:
                yield Dialect(separator, "'")
        if len(separator) > 1 or '"' in text:
            yield Dialect(separator)


def _try(dialect: Dialect, lines: list[str], text: str) -> _Trial:
    rows, errors = [], 0
    parsed = dialect.parse(lines)
    while True:
        try:
            rows.append(next(parsed))
        except StopIteration:
            break
        except csv.Error as error:
            errors += "end of data" not in str(error)  # The sample may end inside a cell.
    rows = [cells for cells in rows if any(map(str.strip, cells))]
    width, named = _usual_width(rows, dialect)
    first = next((n for n, cells in enumerate(rows[:5]) if len(cells) == width), 0)
    body = rows[first:] if named or len(rows) > 2 * first + 2 else rows
    fit = sum(len(cells) == width for cells in body) / max(1, len(body) + errors)
    quoted = 0
    if dialect.quote and dialect.separator:
        mark, between = dialect.quote, re.escape(dialect.separator)
        quoted = len(re.findall(rf"(?m)(?:^|{between}){mark}|{mark}(?:{between}|\r?$)", text))
        quoted -= 4 * errors + (mark == "'") * len(rows) // 10 + (mark == "'")
    return _Trial(dialect, width, fit, named, body, quoted, errors)


def _usual_width(rows: list[list[str]], dialect: Dialect) -> tuple[int, bool]:
    """The header's width, if one with known names is near the top; else the commonest."""
    for position, cells in enumerate(rows[:20] if dialect.separator else rows[:1]):
        roles = known_roles([cell.strip() for cell in cells])
        short = all(len(cell) <= _LONGEST_LABEL for cell in cells)
        sure = len(roles) > 1 or (position == 0 and short)
        if sure and roles & {"text", "title"} and (len(cells) > 1 or not dialect.separator):
            return len(cells), True
    widths = Counter(map(len, rows)).most_common()
    return max(widths, key=lambda pair: (pair[1], pair[0]), default=(0, 0))[0], False


def _is_table(trial: _Trial, is_csv: bool) -> bool:
    """Sentences hold commas too: a table has a column that is no part of a sentence."""
    if trial.fit < 0.6:
        return False
    rows = [cells for cells in trial.rows if len(cells) == trial.width]
    columns = list(zip(*rows, strict=True))
    if trial.dialect.separator not in _ALSO_IN_PROSE:
        return sum(any(map(str.strip, column)) for column in columns) > 1 or is_csv
    if trial.fit == 1 and len(rows) > 1 and any(all(map(_WORD.fullmatch, c)) for c in columns):
        return True
    if is_csv and (trial.quoted > 0 or not any(cells[1].startswith(" ") for cells in rows)):
        return trial.fit > 0.8 or any(map(_repeats, columns))
    return any(_repeats(column) or all(c.strip().isdecimal() for c in column) for column in columns)


def _repeats(values: Iterable[str]) -> bool:
    """Whether these are a few short values, used again and again."""
    counts = Counter(value.strip() for value in values)
    short = median(map(len, counts)) <= _LONGEST_LABEL
    again = sum(count for count in counts.values() if count > 1)
    return short and any(counts) and again >= max(2, 0.7 * counts.total())


def _two_names(header: str) -> Dialect | None:
    """A header such as "label text" shows a separator that the lines alone might not."""
    for separator in _ALSO_IN_PROSE:
        roles = [known_roles([name.strip()]) for name in header.split(separator)]
        if len(roles) == 2 and {"label"} in roles and ({"text"} in roles or {"title"} in roles):
            return Dialect(separator, label_side="first" if roles[0] == {"label"} else "last")
    return None


def _label_and_text(lines: list[str]) -> Dialect | None:
    """A label at one end of each line, where the text may hold the separator too."""
    lines = [line for line in lines if line.strip()]
    for separator in _ALSO_IN_PROSE:
        for side, at in (("first", 0), ("last", 1)):
            dialect = Dialect(separator, label_side=side)
            pairs = [cells for cells in map(dialect.split, lines) if len(cells) == 2]
            labels = [cells[at].strip() for cells in pairs]
            opens_all = side == "first" and separator.isspace() and len(pairs) == len(lines)
            if opens_all and len(set(labels)) > 1 and _all_start_with_labels(lines):
                return dialect
            if len(pairs) < max(4, 0.98 * len(lines)):
                continue
            if side == "last" and separator in ":：" and _is_credit(pairs):
                continue
            # In a long file that is sorted by label, the sample may show only one.
            fewest = 1 if len(labels) > _LONG_SAMPLE else 2
            few = fewest <= len(set(labels)) <= len(labels) / 2 and _repeats(labels)
            if few and (separator != " " or _stand_apart(labels, [p[1 - at] for p in pairs])):
                return dialect
    return None


def _is_credit(pairs: list[list[str]]) -> bool:
    """Whether the same word comes before each separator, as in "编辑:张三"."""
    words = Counter(text[-2:] for text, _ in pairs if text[-2:].isalpha())
    return len(pairs) > _LONG_SAMPLE and max(words.values(), default=0) > 0.9 * len(pairs)


def _all_start_with_labels(lines: list[str]) -> bool:
    """A short file's labels need not repeat. Segmented text has only short words after it."""
    return 2 < len(lines) <= _LONG_SAMPLE and all(map(_LABEL_THEN_TEXT.match, lines))


def _stand_apart(labels: list[str], texts: list[str]) -> bool:
    """Whether first words are labels. English sentences also start with the same few words."""
    if not any(label.isascii() and label.isalpha() for label in labels):
        return all(label[-1:].isalnum() for label in labels)
    if len(set(labels)) <= len(labels) / 20 and not any(map(str.istitle, labels)):
        return True
    fresh_starts = sum(not text[:1].islower() for text in texts)
    return fresh_starts > 0.9 * len(texts) and len(set(labels)) <= len(labels) / 4
