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


def _compiler(build: Callable[..., QuerySet[Any]]) -> Callable[..., tuple[Any, Any]]:
    @lru_cache(maxsize=1024)
    def compile_for(*arguments: Hashable) -> tuple[Any, Any]:
        rows = build(*arguments)
        return rows.model, rows.query.sql_with_params()

    return compile_for
