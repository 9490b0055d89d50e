"""Putting a backup back, into any database, in one transaction."""

import json
import zipfile
import zlib
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Q

from classifier.bulk import insert_rows, refresh_statistics
from classifier.documents.search import rebuild_index
from classifier.errors import UserError, gettext_noop
from classifier.integrations.wordpress.authorship import note_restore
from classifier.jobs.workers import served_queues
from classifier.models import Feed, Project, Webhook, WordPressSite
from classifier.operations import backup

OUR_TABLES = ("classifier_", "auth_", "django_")


def restore(
    path: Path, *, replace: bool, progress: Callable[[float], None], resume: bool = False
) -> Path | None:
    """If there was data to replace, returns the backup of it that was made first."""
    manifest = _checked_manifest(path)
    if served_queues():
        raise UserError(
            gettext_noop("A worker is running. Stop the server and the workers, then restore.")
        )
    kept = None
    if Project.objects.exists() or User.objects.exists():
        if not replace:
            raise UserError(
                gettext_noop(
                    "There are projects or accounts here already. Restore into an empty data "
                    "folder and database, or add --replace."
                )
            )
        kept = backup.new_backup_path("before-restore", ".zip")
    with zipfile.ZipFile(path) as archive:
        _restore_files(archive, manifest["files"])
        if kept:
            backup.write_backup(kept, needs_every_file=False)
        # SQLite can only change tables inside a transaction if its checks were off before.
        with connection.constraint_checks_disabled(), transaction.atomic():
            _restore_tables(archive, manifest, progress)
            feeds = Feed.objects.exclude(state=Feed.State.REMOVED).values("dataset__project")
            calling = Q(pk__in=feeds) | Q(pk__in=Webhook.objects.values("project"))
            calling |= Q(pk__in=WordPressSite.objects.connected().values("dataset__project"))
            Project.objects.filter(calling).update(outbound_paused=not resume)
            note_restore()
    if kept:
        # They are in the backup just made. Here, every later backup would carry them along.
        for name in backup.stored_names().difference(manifest["files"]):
            default_storage.delete(name)
    refresh_statistics()
    return kept


def _checked_manifest(path: Path) -> dict[str, Any]:
    damaged = UserError(
        gettext_noop("%(name)s is damaged, or is no backup of nbweb. Nothing was changed."),
        name=str(path),
    )
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            manifest = json.loads(archive.read("manifest.json"))
            expected = {f"tables/{name}.jsonl" for name in manifest["tables"]}
            expected |= {f"files/{name}" for name in manifest["files"]}
            applied = set(map(tuple, manifest["migrations"]))
            is_whole = expected <= set(archive.namelist()) and archive.testzip() is None
            is_newer = manifest["format"] > backup.FORMAT
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
            raise damaged from error
        except (KeyError, TypeError, ValueError) as error:
            raise damaged from error
    if not is_whole or not all(map(backup.STORED_NAME.fullmatch, manifest["files"])):
        raise damaged
    if is_newer or not applied <= MigrationLoader(None).graph.nodes.keys():
        raise UserError(
            gettext_noop("%(name)s was made by a newer nbweb. Upgrade, then restore it."),
            name=str(path),
        )
    return manifest


def _restore_files(archive: zipfile.ZipFile, names: list[str]) -> None:
    """A name stands for one content for ever, so this spoils nothing if the restore fails."""
    for name in names:
        entry = archive.getinfo(f"files/{name}")
        if _stored_checksum(name) == entry.CRC:
            continue
        default_storage.delete(name)
        with archive.open(entry) as content:
            default_storage.save(name, File(content))


def _stored_checksum(name: str) -> int | None:
    if not default_storage.exists(name):
        return None
    with default_storage.open(name) as stored:
        return reduce(lambda crc, chunk: zlib.crc32(chunk, crc), stored.chunks(), 0)


def _restore_tables(
    archive: zipfile.ZipFile, manifest: dict[str, Any], progress: Callable[[float], None]
) -> None:
    """Make the tables as the backup's release had them, fill them, then upgrade them."""
    _drop_tables()
    executor = MigrationExecutor(connection)
    # Migrations are numbered, so each app's last one stays.
    newest = dict(sorted(map(tuple, manifest["migrations"])))
    then = executor.migrate(list(newest.items())).apps
    if connection.vendor == "postgresql":
        # Migrations leave some checks immediate, and the tables refer to each other in circles.
        connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")
    total = sum(table["rows"] for table in manifest["tables"].values()) or 1
    done = 0
    for name, table in manifest["tables"].items():
        with archive.open(f"tables/{name}.jsonl") as lines:
            for line in lines:
                done += _insert(then.get_model(name), table["columns"], json.loads(line))
                progress(0.8 * done / total)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(then.get_models())):
            cursor.execute(statement)
    connection.check_constraints()
    executor = MigrationExecutor(connection, _run_deferred_checks)
    executor.migrate(executor.loader.graph.leaf_nodes())
    rebuild_index()


def _run_deferred_checks(action: str, *details: Any) -> None:
    """PostgreSQL alters no table whose checks wait, as they do after a data migration here."""
    if action == "apply_success" and connection.vendor == "postgresql":
        connection.check_constraints()


def _drop_tables() -> None:
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            if table.startswith(OUR_TABLES):
                cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)}{cascade}")


def _insert(table: type[models.Model], columns: list[str], rows: list[list[Any]]) -> int:
    fields = {field.attname: field for field in table._meta.concrete_fields}
    for place, field in enumerate(fields[name] for name in columns):
        if isinstance(field, models.DateField | models.BinaryField | models.UUIDField):
            for row in rows:
                row[place] = field.to_python(row[place])
    insert_rows(table, columns, rows)
    return len(rows)
