"""Rows from an RSS or Atom feed that was fetched rather than uploaded."""

from typing import NamedTuple

from classifier.files.columns.layout import lay_out
from classifier.files.decoding import bytes_file
from classifier.files.labels import LabelBook
from classifier.files.limits import MAX_LABEL_CHARACTERS
from classifier.files.readers.syndication import read_feed
from classifier.files.row_maker import RowMaker
from classifier.files.rows import Choices, Row


class Feed(NamedTuple):
    title: str
    rows: list[Row]


def parse_feed(
    content: bytes, name: str = "feed", content_type: str = "", base_url: str = ""
) -> Feed:
    """`name` is for messages. `base_url` completes relative links. A feed may have no rows."""
    table = read_feed(bytes_file(name, content), None, content_type, base_url)
    book = LabelBook(name, {}, every_number_named=False)
    # Categories are not labels yet, so the limits on labels must not cost the feed its entries.
    column, categories = (table.header or []).index("label"), {}
    for number, cells in table.records():
        assert isinstance(cells, list)
        categories[number], cells[column] = cells[column], []
    rows = list(RowMaker(lay_out(table, Choices()), book).rows())
    for row in rows:
        names = (name.replace("\0", "").strip() for name in categories[row.number])
        row.labels = [n for n in dict.fromkeys(names) if 0 < len(n) <= MAX_LABEL_CHARACTERS]
    return Feed(table.name, rows)
