import json
from typing import Any

from django.db import models
from django.db.models.sql.compiler import SQLCompiler


@models.ForeignKey.register_lookup
@models.IntegerField.register_lookup
class Among(models.Lookup):
    """As `__in`, for a batch of whole numbers. Django takes longer to prepare each of them as a
    parameter than the database takes to find its row."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sql(self, compiler: SQLCompiler, connection: Any) -> tuple[str, Any]:
        column, parameters = self.process_lhs(compiler, connection)
        numbers = ",".join(map(str, map(int, self.rhs)))
        return f"{column} IN ({numbers or 'NULL'})", parameters


@models.TextField.register_lookup
class AmongTexts(Among):
    def as_sql(self, compiler: SQLCompiler, connection: Any) -> tuple[str, Any]:
        column, parameters = self.process_lhs(compiler, connection)
        texts = list(self.rhs)
        return f"{column} IN ({','.join(['%s'] * len(texts)) or 'NULL'})", [*parameters, *texts]


class Name(models.Func):
    """The start of a text column, or of the first of `keys` that a JSON column has. Null if empty.

    Its SQL has no parameters, since only then does a database see that an index holds it.
    """

    # A row of PostgreSQL's indexes takes about 2,700 bytes.
    LONGEST = 500
    output_field = models.TextField()

    def __init__(self, column: str, keys: str = "") -> None:
        super().__init__(column)
        self.keys = keys.split()

    def as_sql(self, compiler: SQLCompiler, connection: Any, *_: Any, **__: Any) -> Any:
        value = compiler.compile(self.get_source_expressions()[0])[0]
        if self.keys:
            cell = (
                "json_extract({0}, '$.{2}')" if connection.vendor == "sqlite" else "{0} ->> '{1}'"
            )
            cells = ", ".join(cell.format(value, key, json.dumps(key)) for key in self.keys)
            value = f"CASE WHEN {value} <> '{{}}' THEN COALESCE({cells}) END"
        return f"NULLIF(SUBSTR({value}, 1, {self.LONGEST}), '')", []


@models.ForeignKey.register_lookup
class Common(models.Lookup):
    """As `exact`, for an id that many rows have. SQLite would expect ten, and so read all of a
    field's rows for each batch of documents."""

    lookup_name = "common"
    prepare_rhs = False

    def as_sql(self, compiler: SQLCompiler, connection: Any) -> tuple[str, Any]:
        column, parameters = self.process_lhs(compiler, connection)
        sql = "likelihood({} = %s, 0.05)" if connection.vendor == "sqlite" else "{} = %s"
        return sql.format(column), [*parameters, self.rhs]
