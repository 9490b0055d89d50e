"""Parquet, as pandas, Spark and model hubs write it. PyArrow is large, so it is an extra."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from classifier.errors import UserError, gettext_noop
from classifier.files import limits
from classifier.files.columns.header import known_roles
from classifier.files.labels import flat_cell
from classifier.files.readers.json_shapes import KeyedRecords
from classifier.files.tables import File, Records, Table, damaged_file, left_out

_BATCH_ROWS = 1000


def read_parquet(file: File) -> Table:
    with _opened(file) as parquet:
        about, schema = parquet.metadata, parquet.schema_arrow
        sizes = [about.row_group(n).total_byte_size for n in range(about.num_row_groups)]
        binary = {field.name: about.num_rows for field in schema if _is_binary(field)}
        wanted = [n for n in schema.names if n not in binary and not n.startswith("__index_level")]
        class_names = _class_names(schema.metadata or {})
    limits.check_columns(file.name, about.num_columns)
    limits.check_unpacked(file.name, sum(sizes))
    if about.num_rows > limits.MAX_ROWS:
        raise limits.too_many_rows(file.name)
    # A value is stored once however many rows repeat it, so a batch can outgrow its row group.
    batch_rows = min(_BATCH_ROWS, limits.MAX_UNPACKED_BYTES // max([1, *sizes]))
    columns = KeyedRecords(file.name)

    def records() -> Records:
        number = unpacked = 0
        with _opened(file) as parquet:
            for batch in parquet.iter_batches(batch_rows, columns=wanted, use_threads=False):
                limits.check_unpacked(file.name, unpacked := unpacked + batch.nbytes)
                for record in _readable(batch).to_pylist():
                    for column in class_names.keys() & record.keys():
                        record[column] = _named(record[column], class_names[column])
                    number += 1
                    yield number, list(map(flat_cell, columns.cells(record)))

    table = Table(file.name, "parquet", records, lambda n: n / about.num_rows)
    table.header, table.notes = columns.header, left_out(file.name, binary)
    return table


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        template = gettext_noop(
            "%(name)s is a Parquet file, which needs nbweb installed with its [parquet] extra: "
            "pip install pyarrow. Or save the file as CSV."
        )
        raise UserError(template, name=file.name) from None
    try:
        with file.open() as stream:
            yield ParquetFile(stream, buffer_size=limits.MB, pre_buffer=False)
    except UserError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise damaged_file(file.name, "Parquet") from None


def _is_binary(field: Any) -> bool:
    """Impala and older Hive write their texts as bytes, so a column's name decides."""
    kind = str(field.type)
    is_text = kind.endswith("binary") and known_roles([field.name]) & {"text", "title", "label"}
    return "binary" in kind and not is_text


def _readable(batch: Any) -> Any:
    for index, field in enumerate(batch.schema):
        if (kind := _readable_type(field.type)) != field.type:
            # A time may lose its nanoseconds, but bytes must be UTF-8.
            cast = batch[index].cast(kind, safe=str(kind) == "string")
            batch = batch.set_column(index, field.name, cast)
    return batch


def _readable_type(kind: Any) -> Any:
    """pandas writes nanoseconds, which Python's times cannot hold."""
    import pyarrow
    from pyarrow import types

    if types.is_struct(kind):
        return pyarrow.struct([one.with_type(_readable_type(one.type)) for one in kind])
    if types.is_list(kind) or types.is_large_list(kind):
        inner = _readable_type(kind.value_type)
        return kind if inner == kind.value_type else pyarrow.large_list(inner)
    if types.is_timestamp(kind):
        return pyarrow.timestamp("us", kind.tz)
    if types.is_duration(kind) or types.is_time64(kind):
        return pyarrow.duration("us") if types.is_duration(kind) else pyarrow.time64("us")
    return pyarrow.string() if str(kind).endswith("binary") else kind


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, dict[int, str]]:
    """Hugging Face stores labels as numbers, and their names beside the schema."""
    found = {}
    with suppress(LookupError, ValueError, TypeError, AttributeError):
        for column, feature in json.loads(metadata[b"huggingface"])["info"]["features"].items():
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(names := feature.get("names"), list):
                found[column] = {-1: "", **dict(enumerate(names))}  # -1 is "no label".
    return found


def _named(value: Any, names: dict[int, str]) -> Any:
    if isinstance(value, list):
        return [_named(item, names) for item in value]
    return names.get(value, value) if type(value) is int else value
