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
