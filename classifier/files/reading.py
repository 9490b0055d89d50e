"""The two ways to read a source: a quick look, and every row."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing
from itertools import islice

from classifier.errors import UserError
from classifier.files import limits
from classifier.files.columns.layout import Layout
from classifier.files.labels import LabelBook
from classifier.files.row_maker import RowMaker
from classifier.files.rows import FLAG_COLUMNS, KEYWORDS, PLACE_NAME, Choices, Preview, Row, Source
from classifier.files.sources import open_source
from classifier.files.tables import empty_file

PREVIEW_ROWS = 20
_PROGRESS_ROWS = 500
_FIND_OUT = Choices()


def read(
    source: Source,
    choices: Choices = _FIND_OUT,
    progress: Callable[[float], object] | None = None,
    notes: list[UserError] | None = None,
) -> Iterator[Row]:
    """Every data row, in order. `Choices(label="")` reads without any question about labels.

    `notes` gains what `Preview.notes` would hold.
    """
    with ExitStack() as stack:
        layouts = open_source(source, choices, stack).layouts
        for layout in layouts:
            if layout.questions:
                raise layout.questions[0].error
            if notes is not None:
                notes += layout.notes
        if sum(map(_count_if_many, layouts)) > limits.MAX_ROWS:
            raise limits.too_many_rows(source.name)
        yield from rows_of(source.name, layouts, choices, progress)


def _count_if_many(layout: Layout) -> int:
    """A table's rows, before any is stored. It gives up where the rate so far promises few."""
    table, last = layout.table, 0
    with closing(table.records()) as records:
        data = (record for record in records if record[0] >= layout.first_number)
        for count, (number, cells) in enumerate(data if table.format != "articles" else (), 1):
            last = count if cells else last
            few = not count % 2000 and count < table.share_read(number) * limits.MAX_ROWS / 10
            if few or count > limits.MAX_ROWS + 1:
                break
    return last


def preview(source: Source, choices: Choices = _FIND_OUT) -> Preview:
    with ExitStack() as stack:
        opened = open_source(source, choices, stack)
        layouts = opened.layouts
        with closing(rows_of(source.name, layouts, choices)) as rows:
            first_rows = list(islice(rows, PREVIEW_ROWS))
    shown = next((layout for layout in layouts if layout.questions), layouts[0])
    picked = {r: "" if i is None else shown.columns[i].name for r, i in shown.picked.items()}
    if shown.label_is_place or shown.flags:
        picked["label"] = PLACE_NAME if shown.label_is_place else FLAG_COLUMNS
    return Preview(
        format=opened.format or shown.table.format,
        encoding=shown.table.encoding,
        sheets=opened.sheets,
        sheets_read=[layout.table.name for layout in layouts] if opened.sheets else [],
        header=shown.header is not None,
        columns=shown.columns,
        picked=picked,
        rows=first_rows,
        questions=shown.questions,
        notes=[note for layout in layouts for note in layout.notes],
        fields=shown.fields,
        offers=shown.field_picker.offers(),
    )


def rows_of(
    name: str,
    layouts: list[Layout],
    choices: Choices,
    progress: Callable[[float], object] | None = None,
) -> Generator[Row, None, None]:
    book = LabelBook(name, _names_by_code(name, layouts, choices), bool(choices.label_names))
    book.keywords = any(one.is_first and one.kind == KEYWORDS for one in layouts[0].fields)
    field_books: dict[str, LabelBook] = {}
    count = 0
    for done, layout in enumerate(layouts):
        for row in RowMaker(layout, book, field_books).rows():
            count += 1
            if count > limits.MAX_ROWS:
                raise limits.too_many_rows(name)
            if progress and not count % _PROGRESS_ROWS:
                progress((done + min(1, layout.table.share_read(row.number))) / len(layouts))
            yield row
    if not count:
        raise empty_file(name)
    if progress:
        progress(1.0)


def label_codes(source: Source, choices: Choices) -> Mapping[str, str]:
    """The name that reading gives to each label number."""
    with ExitStack() as stack:
        return _names_by_code(source.name, open_source(source, choices, stack).layouts, choices)


def _names_by_code(name: str, layouts: list[Layout], choices: Choices) -> Mapping[str, str]:
    """A list of names counts from 0, unless the labels run from 1 to its length."""
    names = choices.label_names or layouts[0].table.label_names or {}
    if isinstance(names, Mapping):
        return names
    book = LabelBook(name, {}, every_number_named=False)
    rows = (row for layout in layouts for row in RowMaker(layout, book).rows())
    with closing(rows):
        for row in rows:
            if "0" in row.labels or not all(map(str.isdecimal, row.labels)):
                break
    first = int("0" not in book.spellings and str(len(names)) in book.spellings)
    return {str(number): label for number, label in enumerate(names, first)}
