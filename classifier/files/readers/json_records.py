"""JSON and JSON Lines, as a stream of values."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import IO, Any

from classifier.errors import UserError, gettext_noop
from classifier.files import limits
from classifier.files.readers.json_shapes import KeyedRecords, flatten, records_in
from classifier.files.readers.streams import BOM, TextFile
from classifier.files.tables import (
    File,
    Records,
    Table,
    cell_text,
    empty_file,
    left_out,
    python_literal,
)
from classifier.files.writers.ninjs import withdrawal

_DECODER = json.JSONDecoder(strict=False)
_BETWEEN = re.compile(r"[\s,]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_BLOCK = 256 * 1024

Values = Iterator[tuple[int, Any]]


def read_json(file: File, encoding: str) -> Table:
    text = TextFile(file, encoding)
    unread: dict[str, int] = {}
    values = _line_values if _is_json_lines(text) else partial(_document_values, unread=unread)
    first = next((v for _, v in islice(values(text), 100) if not isinstance(v, UserError)), None)
    if first is None:
        problem = next((v for _, v in values(text) if isinstance(v, UserError)), None)
        raise problem or empty_file(file.name)
    columns = KeyedRecords(file.name)

    def records() -> Records:
        for number, value in values(text):
            if isinstance(value, dict) and (problem := withdrawal(value)):
                yield number, problem
            elif isinstance(value, dict) and keyed:
                yield number, columns.cells(value) or [""]
            elif isinstance(value, UserError):
                yield number, value
            elif keyed:
                yield number, UserError(gettext_noop("The row is not a JSON object."))
            else:
                cells = value if isinstance(value, list) else [value]
                yield number, list(flatten(dict(enumerate(cells)), file.name).values()) or [""]

    keyed = isinstance(first, dict)
    table = Table(file.name, "json", records, text.share_read, encoding)
    table.notes = left_out(file.name, unread)
    if not isinstance(first, list):
        table.header = columns.header if keyed else ["text"]
    return table


def _is_json_lines(text: TextFile) -> bool:
    """Whether there are several lines, and the first or the second is a record by itself."""
    with text.open() as stream:
        if stream.readline(_BLOCK).strip() == "[":
            return False
        stream.seek(0)
        starts = (stream.readline(limits.MAX_RECORD_CHARACTERS // 8) for _ in range(20))
        lines = list(islice(filter(str.strip, starts), 2))
    if (
        len(lines) < 2
        or not lines[0].endswith("\n")
        or re.match(r"\s*(\[\s*[\[{]|\{\s*$)", lines[0])
    ):
        return False
    return any(isinstance(_parse(line, text.name, 0), dict | list) for line in lines)


def _parse(line: str, name: str, number: int) -> Any:
    line = line.removeprefix(BOM).lstrip()
    try:
        value, end = _DECODER.raw_decode(line)
        if line[end:].strip(" \t\r\n,"):
            return _not_json(name, number)
        return _without_surrogates(value) if _SURROGATE_ESCAPE.search(line) else value
    except RecursionError:
        return limits.nested_too_deeply(name)
    except ValueError:
        record = python_literal(line.rstrip(" \t\r\n,")) if line.startswith("{") else None
        return _without_surrogates(record) if isinstance(record, dict) else _not_json(name, number)


def _line_values(text: TextFile) -> Values:
    for number, line in enumerate(text.lines(), 1):
        if not line.isspace() and line:
            yield number, _parse(line, text.name, number)


def _document_values(text: TextFile, unread: dict[str, int]) -> Values:
    """The items of an array, or objects one after another, or the records inside one object."""
    with text.open() as stream:
        items = _items(stream, text.name)
        start = list(islice(items, 2))
        if len(start) == 1 and isinstance(start[0], dict):
            start = records_in(start[0], unread)
        yield from enumerate(start, 1)
        yield from enumerate(items, len(start) + 1)


def _items(stream: IO[str], name: str) -> Iterator[Any]:
    buffer = stream.read(_BLOCK).removeprefix(BOM)
    position, lines_before = len(buffer) - len(buffer.lstrip()), 0
    in_array = buffer.startswith("[", position)
    position += in_array
    while True:
        position = _BETWEEN.match(buffer, position).end()  # type: ignore[union-attr]
        if buffer.startswith("]" if in_array else "[", position):
            position, in_array = position + 1, not in_array
            continue
        try:
            value, end = _DECODER.raw_decode(buffer, position)
            if _SURROGATE_ESCAPE.search(buffer, position, end):
                value = _without_surrogates(value)
        except RecursionError:
            raise limits.nested_too_deeply(name) from None
        except ValueError as error:
            # The value may only be cut off by the end of the buffer.
            at, rest = getattr(error, "pos", position), len(buffer) - position
            cut_off = at > len(buffer) - 20 or "Unterminated" in str(error)
            more = stream.read(max(_BLOCK, rest)) if cut_off else ""
            if not more and not rest and not in_array:
                return
            if not more:
                raise _not_json(name, lines_before + buffer.count("\n", 0, at) + 1) from None
            if rest > limits.MAX_RECORD_CHARACTERS:
                raise limits.record_too_long(name) from None
            lines_before += buffer.count("\n", 0, position)
            buffer, position = buffer[position:] + more, 0
        else:
            yield value
            position = end


def _without_surrogates(value: Any) -> Any:
    """Half an emoji, as a program that cuts strings leaves it, cannot be stored."""
    if not isinstance(value, str | list | dict) or not _SURROGATE.search(cell_text(value)):
        return value
    return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


def _not_json(name: str, line: int) -> UserError:
    return UserError(
        gettext_noop("Line %(line)s of %(name)s is not valid JSON. Mend it, or export it again."),
        line=line,
        name=name,
    )
