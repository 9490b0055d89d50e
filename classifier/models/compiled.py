"""Queries on the quickest paths, which Django takes longer to write than the database to run.

Each is written once for its arguments, and run afresh every time. So its text may depend on
the arguments alone: it must ask the database for the time.
"""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)
_ANY_ID = -(2**62)


def compiled_once(build: Callable[..., QuerySet[Any]]) -> Callable[..., list[Any]]:
    """Gives rows as the database has them: a SQLite boolean is 0 or 1."""

    @lru_cache(maxsize=1024)
    def statement(*arguments: Hashable) -> tuple[str, Any]:
        return build(*arguments).query.sql_with_params()

    return lambda *arguments: _rows(*statement(*arguments))


def compiled_lookup(build: Callable[..., QuerySet[M]]) -> Callable[..., M | None]:
    """Gives the one object that matches, if any."""
    lookup = lru_cache(maxsize=1024)(lambda *arguments: _lookup(build(*arguments)))
    return lambda *arguments: lookup(*arguments)(None)


def compiled_by_id(build: Callable[..., QuerySet[M]]) -> Callable[..., M | None]:
    """As `compiled_lookup`, but takes an id before the arguments, and serves for every id."""
    lookup = lru_cache(maxsize=1024)(lambda *rest: _lookup(build(*rest).filter(pk=_ANY_ID)))
    return lambda pk, *arguments: lookup(*arguments)(pk)


def _lookup(matches: QuerySet[M]) -> Callable[[int | None], M | None]:
    """What `raw()` does, less the half of its time that goes into finding the converters."""
    compiler: Any = matches.query.get_compiler(matches.db)
    sql, values = compiler.as_sql()
    columns = [column for column, _, _ in compiler.select]
    converters, added = compiler.get_converters(columns), compiler.annotation_col_map
    names = [column.target.attname for column in columns[: len(columns) - len(added)]]

    def run(pk: int | None) -> M | None:
        rows = _rows(sql, [pk if value == _ANY_ID else value for value in values])
        for row in compiler.apply_converters(rows, converters):
            found = matches.model.from_db("default", names, row[: len(names)])
            vars(found).update({name: row[place] for name, place in added.items()})
            return found
        return None

    return run


def _rows(sql: str, values: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchall()
