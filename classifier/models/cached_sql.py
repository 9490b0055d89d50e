"""Queries whose SQL is kept, as the ORM takes longer to build them than the database to run them.

Only for two paths: classifying (`benchmarks.api one`), and "save and next". With the plain ORM
that takes four times as long, and is no longer 10 times as fast as Label Studio
(`benchmarks.desk peer`).

Results are never kept, so none is stale. A query may depend on its arguments alone: it must ask
the database for the time.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Field, JSONField, Model, QuerySet
from django.db.models.signals import post_migrate

M = TypeVar("M", bound=Model)
T = TypeVar("T")
_ANY_ID = -(2**62)


def _kept(make: Callable[..., T]) -> Callable[..., T]:
    """The cache ends when the tables are emptied, since a field's id may then be another's."""
    cached = lru_cache(maxsize=1024)(make)
    post_migrate.connect(lambda **_: cached.cache_clear(), weak=False)
    return cached


def cached_rows(build: Callable[..., QuerySet[Any]]) -> Callable[..., list[Any]]:
    """Gives tuples as the database has them: JSON is text, and a SQLite boolean may be 0 or 1."""
    statement = _kept(lambda *arguments: _sql_of(build(*arguments)))
    return lambda *arguments: _rows(*statement(*arguments))


def cached_rows_by_id(build: Callable[..., QuerySet[Any]]) -> Callable[..., list[Any]]:
    """As `cached_rows`, but the first argument is an id, and the SQL serves for every id."""
    statement = _kept(lambda *rest: _sql_of(build(_ANY_ID, *rest)))

    def run(pk: int, *rest: Hashable) -> list[Any]:
        sql, values = statement(*rest)
        return _rows(sql, _with_id(values, pk))

    return run


def _rows(sql: str, values: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchall()


def _with_id(values: Any, pk: int | None) -> list[Any]:
    return [pk if value == _ANY_ID else value for value in values]


def cached_objects(build: Callable[..., QuerySet[M]]) -> Callable[..., list[M]]:
    lookup = _kept(lambda *arguments: _lookup(build(*arguments)))
    return lambda *arguments: lookup(*arguments)(None)


def cached_object(build: Callable[..., QuerySet[M]]) -> Callable[..., M | None]:
    """Gives the one object that matches, if any."""
    objects = cached_objects(build)
    return lambda *arguments: next(iter(objects(*arguments)), None)


def cached_by_id(build: Callable[..., QuerySet[M]]) -> Callable[..., M | None]:
    """As `cached_object`, but takes an id before the arguments, and serves for every id."""
    lookup = _kept(lambda *rest: _lookup(build(*rest).filter(pk=_ANY_ID)))
    return lambda pk, *arguments: next(iter(lookup(*arguments)(pk)), None)


def _lookup(matches: QuerySet[M]) -> Callable[[int | None], list[M]]:
    sql, values = _sql_of(matches)

    def run(pk: int | None) -> list[M]:
        with connection.cursor() as cursor:
            cursor.execute(sql, _with_id(values, pk))
            make = _maker(matches.model, tuple(column[0] for column in cursor.description))
            return list(map(make, cursor.fetchall()))

    return run


@cache
def _maker(model: type[M], names: tuple[str, ...]) -> Callable[[tuple[Any, ...]], M]:
    """Turns a row into an object. `raw()` is slower: it works out how on every call."""
    fields = [field for field in model._meta.concrete_fields if field.column in names]
    columns = [field.attname for field in fields]
    annotations = [name for name in names if name not in columns]

    def make(row: tuple[Any, ...]) -> M:
        stored = dict(zip(names, map(_with_zone, row), strict=True))
        found = model.from_db("default", columns, [_read(f, stored[f.attname]) for f in fields])
        for name in annotations:
            setattr(found, name, stored[name])
        return found

    return make


def _read(field: Field[Any, Any], value: Any) -> Any:
    if isinstance(field, JSONField):
        return field.from_db_value(value, field.cached_col, connection)
    return None if value is None else field.to_python(value)


def _with_zone(value: Any) -> Any:
    """SQLite gives times without their zone."""
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) and not value.tzinfo else value


def _sql_of(query: QuerySet[Any]) -> tuple[str, Any]:
    """Django has no public way to a query's SQL but to watch it run."""
    seen = []

    def watch(execute: Callable[..., Any], sql: str, values: Any, *rest: Any) -> Any:
        seen.append((sql, values))
        return execute(sql, values, *rest)

    with connection.execute_wrapper(watch):
        list(query.all())
    return seen[0]
