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
    compile_for = _compiler(build)

    def run(*arguments: Hashable) -> list[Any]:
        with connection.cursor() as cursor:
            cursor.execute(*compile_for(*arguments)[1])
            return cursor.fetchall()

    return run


def compiled_lookup(build: Callable[..., QuerySet[M]]) -> Callable[..., M | None]:
    """Gives the one object that matches, if any."""
    compile_for = _compiler(build)

    def run(*arguments: Hashable) -> M | None:
        model, statement = compile_for(*arguments)
        return next(iter(model.objects.raw(*statement)), None)

    return run


def compiled_by_id(build: Callable[..., QuerySet[M]]) -> Callable[..., M | None]:
    """As `compiled_lookup`, but takes an id before the arguments, and serves for every id."""
    compile_for = _compiler(lambda *arguments: build(*arguments).filter(pk=_ANY_ID))

    def run(pk: int, *arguments: Hashable) -> M | None:
        model, (sql, values) = compile_for(*arguments)
        values = [pk if value == _ANY_ID else value for value in values]
        return next(iter(model.objects.raw(sql, values)), None)

    return run


def _compiler(build: Callable[..., QuerySet[Any]]) -> Callable[..., tuple[Any, Any]]:
    @lru_cache(maxsize=1024)
    def compile_for(*arguments: Hashable) -> tuple[Any, Any]:
        rows = build(*arguments)
        return rows.model, rows.query.sql_with_params()

    return compile_for
