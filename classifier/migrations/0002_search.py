"""The full-text index on SearchText: FTS5 on SQLite, GIN on PostgreSQL.

SQLite drops a table's triggers when Django remakes it, so a migration that alters SearchText
must create them again.
"""

import string

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


# The units come ready split, so only a space may separate tokens.
_TOKENIZER = _quoted(f"ascii tokenchars {_quoted(string.punctuation)}")
_ADD = "INSERT INTO classifier_search (rowid, units) VALUES (new.document_id, new.units);"
_REMOVE = """INSERT INTO classifier_search (classifier_search, rowid, units)
    VALUES ('delete', old.document_id, old.units);"""

STATEMENTS = {
    "sqlite": [
        f"""CREATE VIRTUAL TABLE classifier_search USING fts5(
            units, content=classifier_searchtext, content_rowid=document_id, columnsize=0,
            tokenize={_TOKENIZER})""",
        f"CREATE TRIGGER search_add AFTER INSERT ON classifier_searchtext BEGIN {_ADD} END",
        f"CREATE TRIGGER search_remove AFTER DELETE ON classifier_searchtext BEGIN {_REMOVE} END",
        f"""CREATE TRIGGER search_edit AFTER UPDATE ON classifier_searchtext
            BEGIN {_REMOVE} {_ADD} END""",
    ],
    "postgresql": [
        # Not a tsvector: that forgets positions past 16,383, and parses by the server's locale.
        """CREATE INDEX classifier_search ON classifier_searchtext
            USING gin ((string_to_array(units, ' ', '') COLLATE "C"))""",
    ],
}


def create_index(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for statement in STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement, params=None)


class Migration(migrations.Migration):
    dependencies = [("classifier", "0001_initial")]
    operations = [migrations.RunPython(create_index)]
