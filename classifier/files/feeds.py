"""Rows from an RSS or Atom feed that was fetched rather than uploaded."""

from typing import NamedTuple

from classifier.files.decoding import bytes_file
from classifier.files.documents import RowMaker
from classifier.files.labels import LabelBook
from classifier.files.layout import lay_out
from classifier.files.readers.syndication import read_feed
from classifier.files.rows import Choices, Row


class Feed(NamedTuple):
    title: str
    rows: list[Row]


def parse_feed(
    content: bytes, name: str = "feed", encoding: str | None = None, base_url: str = ""
) -> Feed:
    """`name` is for messages. `base_url` completes relative links. A feed may have no rows."""
    table = read_feed(bytes_file(name, content), encoding, base_url)
    book = LabelBook(name, {}, every_number_named=False)
    return Feed(table.name, list(RowMaker(lay_out(table, Choices()), book).rows()))
