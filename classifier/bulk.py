"""Writing many rows at once."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from django.db import connection, connections, models, transaction

T = TypeVar("T")

# SQLite has one writer, so a batch must be over before an editor notices the wait.
BATCH_SIZE = 1000
BATCH_CHARACTERS = 1_000_000
# Parameters that one statement may have, in any build of SQLite.
SQLITE_VARIABLES = 999


def batches(items: Iterable[T], size: int = BATCH_SIZE) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def text_batches(
    items: Iterable[T], length: Callable[[T], int], size: int = BATCH_SIZE
) -> Iterator[list[T]]:
    """As `batches`, but long texts make a batch end sooner."""
    batch: list[T] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += length(item)
        if len(batch) == size or characters > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def insert_rows(
    model: type[models.Model], names: Sequence[str], rows: Sequence[Sequence[Any]], **shared: Any
) -> list[int]:
    """Insert rows without building objects, many times faster than `bulk_create`.

    A row has a value for each of `names`, such as "label_id". Any other column takes its value
    in `shared`, or its default. Returns the new ids, if the database gives the table's ids.
    """
    if not rows:
        return []
    columns = _columns(model, names, rows, shared)
    insert = _copy if connection.vendor == "postgresql" else _insert_values
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        return insert(cursor, model, list(columns), list(columns.values()))


def replace_rows(
    model: type[models.Model], names: Sequence[str], rows: Sequence[Sequence[Any]], **shared: Any
) -> None:
    """As `insert_rows`, in a table with one row for each document, or each document and field.

    `names` begins with the document's id.

    It passes over the documents that were erased while a job worked on them.
    """
    if not rows:
        return
    columns, quote = _columns(model, names, rows, shared), connection.ops.quote_name
    changes = ", ".join(f"{name} = excluded.{name}" for name in map(quote, list(columns)[1:]))
    statement = (
        f"INSERT INTO {_target(model, list(columns))} SELECT {{}} WHERE EXISTS"
        " (SELECT 1 FROM classifier_document WHERE id = {})"
        f" ON CONFLICT (document_id{', field_id' * ('field_id' in shared)}) DO UPDATE SET {changes}"
    )
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            types = {f.attname: f.db_type(connection) for f in model._meta.concrete_fields}
            arrays = ", ".join(f"%s::{types[name]}[]" for name in columns)
            given = statement.format(f"* FROM unnest({arrays}) AS given(document)", "document")
            cursor.execute(given, list(map(list, columns.values())))
        else:
            given = statement.format("* FROM {}", "column1")
            _run_on_values(cursor, given, [], list(columns.values()))


def _columns(
    model: type[models.Model],
    names: Sequence[str],
    rows: Sequence[Sequence[Any]],
    shared: dict[str, Any],
) -> dict[str, Sequence[Any]]:
    key = _key_to_give(model, names)
    fields = {field.attname: field for field in model._meta.concrete_fields if field is not key}
    columns = {
        name: _adapted(fields.pop(name), values)
        for name, values in zip(names, zip(*rows, strict=True), strict=True)
    }
    for name, field in fields.items():
        value = shared[name] if name in shared else field.get_default()
        columns[name] = [*_adapted(field, [value])] * len(rows)
    return columns


def _key_to_give(model: type[models.Model], names: Sequence[str]) -> Any:
    key = model._meta.auto_field
    return key if key and key.attname not in names else None


def give_way() -> None:
    """Between batches that do little but write. A writer waiting for SQLite tries every 0.1 s."""
    if connection.vendor == "sqlite":
        time.sleep(0.1)


def refresh_statistics() -> None:
    """PostgreSQL plans for one row in a project that is new to it, until a tenth has changed."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "ANALYZE (SKIP_LOCKED) classifier_tag,"
                " classifier_tagging,"
                " classifier_document (id, project_id, dataset_id, deleted_in_id)"
            )


def erase_rows(model: type[models.Model], ids: Sequence[int]) -> None:
    """As `delete()`, but it loads no row. All that refers to the rows must cascade."""
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        for relation in model._meta.get_fields(include_hidden=True):
            if isinstance(relation, models.ManyToOneRel):
                assert relation.on_delete is models.CASCADE
                referring = relation.field.model._base_manager
                referring.filter(**{f"{relation.field.name}__among": ids}).delete()
        table = connection.ops.quote_name(model._meta.db_table)
        cursor.execute(f"DELETE FROM {table} WHERE id IN ({', '.join(['%s'] * len(ids))})", ids)


def _adapted(field: "models.Field[Any, Any]", values: Sequence[Any]) -> Sequence[Any]:
    if isinstance(field, models.JSONField):
        return [
            "{}" if value == {} else None if value is None else json.dumps(value)
            for value in values
        ]
    if isinstance(field, models.DateField | models.UUIDField):
        adapt = partial(field.get_db_prep_save, connection=connections["default"])
        adapted = {value: adapt(value) for value in set(values)}
        return [adapted[value] for value in values]
    return values


def _target(model: type[models.Model], names: Sequence[str]) -> str:
    quote = connection.ops.quote_name
    return f"{quote(model._meta.db_table)} ({', '.join(map(quote, names))})"


def _insert_values(
    cursor: Any, model: type[models.Model], names: list[str], columns: list[Sequence[Any]]
) -> list[int]:
    """Binding values costs as much as storing them, so one that all rows share is bound once."""
    count, selected = len(columns[0]), ["column1"]
    varying, shared = [columns[0]], []
    for column in columns[1:]:
        if column.count(column[0]) == count:
            shared.append(column[0])
            selected.append("%s")
        else:
            varying.append(column)
            selected.append(f"column{len(varying)}")
    start = f"INSERT INTO {_target(model, names)} SELECT {', '.join(selected)} FROM "
    _run_on_values(cursor, start + "{}", shared, varying)
    if not _key_to_give(model, names):
        return []
    # This transaction is the only writer, so its ids are consecutive.
    (last,) = cursor.execute("SELECT last_insert_rowid()").fetchone()
    return list(range(last - count + 1, last + 1))


def _run_on_values(
    cursor: Any, statement: str, before: list[Any], columns: list[Sequence[Any]]
) -> None:
    """Run it with a table of rows in place of {}. `before` are its parameters ahead of that.

    Many rows to a statement: `executemany` waits for the GIL after each row, and so holds
    SQLite's write lock far longer while another job's thread computes.
    """
    marks = f"({', '.join(['%s'] * len(columns))})"
    size = (SQLITE_VARIABLES - len(before)) // len(columns)
    for batch in batches(zip(*columns, strict=True), size):
        values = f"(VALUES {', '.join([marks] * len(batch))})"
        cursor.execute(statement.format(values), [*before, *chain(*batch)])


def _copy(
    cursor: Any, model: type[models.Model], names: list[str], columns: list[Sequence[Any]]
) -> list[int]:
    ids = []
    if key := _key_to_give(model, names):
        cursor.execute(
            "SELECT nextval((SELECT pg_get_serial_sequence(%s, %s)::regclass))"
            " FROM generate_series(1, %s)",
            [model._meta.db_table, key.attname, len(columns[0])],
        )
        ids = [pk for (pk,) in cursor.fetchall()]
        names, columns = [key.attname, *names], [ids, *columns]
    with (
        connection.wrap_database_errors,
        cursor.copy(f"COPY {_target(model, names)} FROM STDIN") as copy,
    ):
        for row in zip(*columns, strict=True):
            copy.write_row(row)
    return ids
