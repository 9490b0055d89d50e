"""From a table's cells to rows that can become documents. This loop is the cost of reading."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache, partial
from typing import Any

from classifier.errors import UserError, gettext_noop
from classifier.files import limits
from classifier.files.columns.header import unique_names
from classifier.files.columns.layout import Layout
from classifier.files.columns.names import PARTIAL, meaning
from classifier.files.columns.values import FLAGS, LINK, kind_of
from classifier.files.dates import parse_date
from classifier.files.decoding import DAMAGED
from classifier.files.labels import LabelBook, LabelSplitter
from classifier.files.readers.unpack_sheets import NO_VALUE
from classifier.files.rows import KEYWORDS, ROLES, FieldColumn, Row
from classifier.files.tables import cell_text
from classifier.files.text import label_key, plain_text

EMPTY = UserError(gettext_noop("The row has no text."))
REPEATED_HEADER = UserError(gettext_noop("The row repeats the header."))
TOTAL = UserError(gettext_noop("The row is a total, not a document."))
TOO_LONG = UserError(
    gettext_noop("The text is over the limit of %(limit)s characters."),
    limit=limits.MAX_TEXT_CHARACTERS,
)
BAD_BYTES = UserError(gettext_noop("The row has a damaged character, or is in another encoding."))
UNCALCULATED = UserError(
    gettext_noop("A formula has no stored value. Open the file in Excel, and save it again.")
)
_TOTALS = ("Total", "TOTAL", "total", "Grand Total", "合计", "总计", "合計", "總計", "小计", "汇总")


CellReader = Callable[[str], list[str] | UserError]


def _cell_reader(splitter: LabelSplitter, book: LabelBook) -> CellReader:
    return lru_cache(maxsize=20_000)(lambda cell: _named(book, splitter.split(cell)))


def _named(book: LabelBook, parts: list[str]) -> list[str] | UserError:
    if max(map(len, parts), default=0) > limits.MAX_LABEL_CHARACTERS:
        return UserError(
            gettext_noop("A label is over the limit of %(limit)s characters."),
            limit=limits.MAX_LABEL_CHARACTERS,
        )
    return book.labels(parts)


class RowMaker:
    def __init__(
        self, layout: Layout, book: LabelBook, field_books: dict[str, LabelBook] | None = None
    ) -> None:
        """`field_books` gains one for each further field, so that a source's tables share them."""
        self.layout, self.book = layout, book
        self.field_books = {} if field_books is None else field_books
        self.place = layout.table.place
        self.picked, self.width = dict(layout.picked), len(layout.columns)
        may_repeat = layout.table.header is None and len(layout.header or []) > 1
        self.header = layout.header if layout.header and may_repeat else []
        self.order: list[int] = []
        self.stand_ins: list[tuple[int, int]] = []  # A late JSON key, and the one it replaces.
        self.labels = _cell_reader(layout.splitter, book)
        self.field_columns = layout.fields
        self.fields = [
            self._field(one, layout.field_splitters[one.index])
            for one in layout.fields
            if not one.is_first
        ]
        self.date = lru_cache(maxsize=4096)(partial(parse_date, day_first=layout.day_first))
        self.place_label = book.labels([layout.table.name]) if layout.label_is_place else []
        self._name_columns([column.name for column in layout.columns])

    def rows(self) -> Iterator[Row]:
        """Every row from the first of data to the last that is not blank."""
        first, blank_from = self.layout.first_number, None
        with closing(self.layout.table.records()) as records:
            for number, cells in records:
                if number < first:
                    continue
                if not cells:
                    blank_from = blank_from or number
                    if number - blank_from > limits.MAX_ROWS:
                        raise limits.too_many_rows(self.place)
                    continue
                if blank_from:
                    yield from (self._skipped(n, [], EMPTY) for n in range(blank_from, number))
                    blank_from = None
                if isinstance(cells, UserError):
                    yield self._skipped(number, [], cells)
                else:
                    yield self._row(number, cells)

    def _field(self, column: FieldColumn, splitter: LabelSplitter) -> tuple[str, int, CellReader]:
        book = LabelBook(f"{self.place} ({column.column})", {}, False, column.kind == KEYWORDS)
        book = self.field_books.setdefault(label_key(column.name), book)
        return column.name, column.index, _cell_reader(splitter, book)

    def _name_columns(self, names: list[str]) -> None:
        self.names = names
        # -1 is the empty cell that `_row` appends: the value of a role with no column.
        self.indexes = [-1 if (index := self.picked[role]) is None else index for role in ROLES]
        taken = {*self.indexes, *self.layout.flags, *self.layout.further_labels}
        taken |= {index for _, index, _ in self.fields} | self.layout.field_picker.about_fields
        self.others = [(i, name) for i, name in enumerate(names) if i not in taken]

    def _row(self, number: int, cells: list[Any]) -> Row:
        if len(cells) > self.width:
            fitted = self._fit(cells)
            if isinstance(fitted, UserError):
                return self._skipped(number, cells, fitted)
            cells = fitted
        texts = [
            (cell if type(cell) is str else cell_text(cell)).replace("\0", "").strip()
            for cell in cells
        ]
        if DAMAGED in "".join(texts):
            shown = [text.replace(DAMAGED, "\ufffd") for text in texts]
            return self._skipped(number, shown, BAD_BYTES)
        if texts[0] in self.header and sorted(texts) == sorted(self.header):
            # Files that were joined end to end may have their columns in another order.
            self.order = [] if texts == self.header else list(map(texts.index, self.header))
            return self._skipped(number, cells, REPEATED_HEADER)
        if self.order and len(cells) == len(self.order):
            cells, texts = [cells[i] for i in self.order], [texts[i] for i in self.order]
        texts += [""] * (len(self.names) + 1 - len(texts))
        for index, usual in self.stand_ins:
            if index < len(cells) and cells[usual] is None:
                texts[usual], texts[index] = texts[index], ""
        if NO_VALUE in texts:
            needed = *self.indexes[:3], *self.layout.flags, *self.layout.further_labels
            needed += tuple(index for _, index, _ in self.fields)
            if any(texts[i] == NO_VALUE for i in needed):
                return self._skipped(number, cells, UNCALCULATED)
            texts = ["" if text == NO_VALUE else text for text in texts]
        text, title, label, spelt, link, outside_id, source = [texts[i] for i in self.indexes]
        if len(text) + len(title) > limits.MAX_TEXT_CHARACTERS:
            return self._skipped(number, cells, TOO_LONG)
        # Excel heads a subtotal "Sport Total". A headline may end so too.
        heads_total = texts[0].endswith(_TOTALS) and texts[0] not in (text, title)
        if (heads_total or text in _TOTALS) and self._is_total(texts):
            return self._skipped(number, cells, TOTAL)
        labels = self.labels(label) if label else self.place_label
        if self.layout.flags:
            labels = self._flagged(texts)
        elif further := self.layout.further_labels:
            split = self.layout.splitter.split
            labels = _named(
                self.book,
                [part for cell in (label, *(texts[i] for i in further)) for part in split(cell)],
            )
        extra = {name: texts[i] for i, name in self.others if texts[i]} if self.others else {}
        date = self.date(spelt) if spelt else None
        if spelt and not date:
            extra[self.names[self.indexes[3]]] = spelt
        if link and not LINK.fullmatch(link):
            extra[self.names[self.indexes[4]]], link = link, ""
        text, title = plain_text(text), title and plain_text(title)
        problem = None if text or title else EMPTY
        if isinstance(labels, UserError):
            problem, labels = labels, []
        fields = {}
        for name, index, labels_in in self.fields:
            if isinstance(found := labels_in(texts[index]), UserError):
                problem, found = found, []
            fields[name] = found.copy()
        return Row(
            number, self.place, title, text, labels.copy(), date, link, source, outside_id,
            extra, problem, self.names, cells, fields, self.field_columns,
        )  # fmt: skip

    def _is_total(self, texts: list[str]) -> bool:
        figures = [text for text in texts if text and not text.endswith(_TOTALS)]
        return self.layout.table.header is None and set(map(kind_of, figures)) == {"number"}

    def _skipped(self, number: int, cells: list[Any], problem: UserError) -> Row:
        return Row(number, self.place, "", "", [], None, "", "", "", {}, problem, self.names, cells)

    def _flagged(self, texts: list[str]) -> list[str] | UserError:
        flags = {self.names[i]: FLAGS.get(texts[i].lower() or "0") for i in self.layout.flags}
        for name, flag in flags.items():
            if flag is None:
                template = gettext_noop("The column %(column)s holds neither 1 nor 0.")
                return UserError(template, column=name)
        return _named(self.book, [name for name, flag in flags.items() if flag])

    def _fit(self, cells: list[Any]) -> list[Any] | UserError:
        """Deal with a row that has more cells than the table has columns."""
        table, count = self.layout.table, self.width
        if not table.separator:
            return self._with_untagged(cells)
        if not any(cell.strip() for cell in cells[count:]):
            return cells[:count]
        # The text held the separator, and was not quoted.
        start, label = self.indexes[0], self.indexes[2]
        end = start + len(cells) - count + 1
        mended = [*cells[:start], table.separator.join(cells[start:end]), *cells[end:]]
        seen = self.layout.splitter.seen
        further = self.layout.further_labels
        ends_in_labels = not self.layout.header and max([label, *further]) == count - 1
        more = further or not seen.isdisjoint(map(str.strip, cells[count:]))
        if ends_in_labels and more and cells[label].strip() in seen:
            between = self.layout.splitter.separator or "|"
            return [*cells[: count - 1], between.join(cells[count - 1 :])]
        label_fits = label >= 0 and mended[label].strip() in seen
        if label > max(self.indexes[:2]) and cells[label].strip() in seen and not label_fits:
            return self._with_untagged(cells)  # The label is in its place, so a remark follows it.
        takes_a_label = any(cell.strip() in seen for cell in cells[start + 1 : end])
        only_text = start >= 0 and self.indexes[1] < 0
        was_quoted = "\n" in cells[start] or (table.separator in cells[start] and start < count - 1)
        if only_text and (start == count - 1 or label_fits) and not (takes_a_label or was_quoted):
            return mended
        return UserError(
            gettext_noop(
                "The row has %(found)s cells, but the table has %(count)s columns. "
                "Put quotes around a text that holds the separator."
            ),
            found=len(cells),
            count=count,
        )

    def _with_untagged(self, cells: list[Any]) -> list[Any]:
        if len(cells) > len(self.names):
            self._add_columns(len(cells))
        return cells

    def _add_columns(self, count: int) -> None:
        limits.check_columns(self.place, count)
        names = unique_names(self.layout.table.header or self.names, count)
        for index in range(len(self.names), count):
            role, rank = meaning(names[index])
            usual = self.picked.get(role)
            if column := self.layout.field_picker.late_column(index, names[index]):
                self.field_columns = [*self.field_columns, column]
                splitter = LabelSplitter([], None, keywords=column.kind == KEYWORDS)
                self.fields.append(self._field(column, splitter))
            elif role in self.layout.open_roles and usual is None and rank < PARTIAL:
                self.picked[role] = index
            elif usual is not None and rank < 2:
                self.stand_ins.append((index, usual))
        self._name_columns(names)
