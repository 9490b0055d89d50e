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

    @lru_cache(maxsize=1024)
    def lookup(*arguments: Hashable) -> Callable[[], M | None]:
        matches = build(*arguments)
        compiler: Any = matches.query.get_compiler(matches.db)
        statement = compiler.as_sql()
        columns = [column for column, _, _ in compiler.select]
        names = [column.target.attname for column in columns]
        converters = compiler.get_converters(columns)

        def run() -> M | None:
            rows = compiler.apply_converters(_rows(*statement), converters)
            return next((matches.model.from_db("default", names, row) for row in rows), None)

        return run

    return lambda *arguments: lookup(*arguments)()


def _rows(sql: str, values: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchall()
