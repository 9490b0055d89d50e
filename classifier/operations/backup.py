"""One zip file with every table and stored file, taken while people work.

`manifest.json` names the migrations that the tables follow, their columns and the files.
`tables/NAME.jsonl` has a batch of rows on each line, in a form that any database can take.
"""

import base64
import json
import os
import re
import shutil
import sqlite3
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, models
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Q
from django.utils import timezone

from classifier.bulk import text_batches
from classifier.errors import UserError, gettext_noop
from classifier.models import Comparison, Evaluation, Version, WordCounts

FORMAT = 1
STORED_NAME = re.compile(r"\d+/\w[\w.]*")
COMMENT = b"nbweb backup"
# Made afresh after a restore, or of no use to it.
LEFT_OUT = {
    "classifier.searchtext",
    "classifier.signinattempt",
    "classifier.submission",
    "classifier.workerbeat",
}


# Their files are zip archives, whose checksums show damage.
ARCHIVE_TABLES = (Version, Evaluation, Comparison, WordCounts)


def write_backup(
    path: Path,
    progress: Callable[[float], None] = lambda share: None,
    *,
    needs_every_file: bool = True,
) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    if path.exists() and not _may_be_replaced(path):
        raise UserError(
            gettext_noop("%(name)s exists and is no backup. Choose another name."), name=str(path)
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".nbweb-") as folder:
        draft = Path(folder) / "backup"
        draft.touch(mode=0o600)
        # A file that is deleted just after the snapshot is missed, but only the first time.
        missing = _write(draft, progress) and _write(draft, progress)
        if missing and needs_every_file:
            # Beside the earlier backup, which may be the last place that holds the file.
            kept = draft.replace(path.with_stem(f"{path.stem}-incomplete"))
            raise UserError(
                gettext_noop(
                    "A stored file is missing or damaged: %(names)s. All else is in %(backup)s."
                ),
                names=", ".join(map(_described, sorted(missing)[:10])),
                backup=str(kept),
            )
        draft.replace(path)


def _may_be_replaced(path: Path) -> bool:
    """An earlier backup, or the empty file that `mktemp` makes."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return archive.comment == COMMENT
    return path.is_file() and not path.stat().st_size


def copy_sqlite() -> Path:
    """Before an upgrade. Copying the file itself would miss what is still in its log."""
    path = new_backup_path("before-upgrade", ".sqlite3")
    draft = path.with_suffix(".part")
    connection.ensure_connection()
    try:
        with closing(sqlite3.connect(draft)) as copy:
            connection.connection.backup(copy)
        return draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def new_backup_path(occasion: str, suffix: str) -> Path:
    folder = settings.DATA_DIR / "backups"
    folder.mkdir(exist_ok=True)
    return folder / f"{occasion}-{timezone.localtime():%Y%m%d-%H%M%S-%f}{suffix}"


def _write(path: Path, progress: Callable[[float], None]) -> set[str]:
    """Returns the files that the tables name but the storage lacks, or holds damaged."""
    tables = [apps.get_model("auth.user"), *apps.get_app_config("classifier").get_models()]
    tables = [table for table in tables if table._meta.label_lower not in LEFT_OUT]
    with path.open("wb") as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.comment = COMMENT
            # Stored files never change, but may be deleted. Most are taken before the snapshot,
            # so that few can vanish between it and their turn.
            files = _add_files(archive, set())
            with _snapshot():
                manifest: dict[str, Any] = {
                    "format": FORMAT,
                    "migrations": list(MigrationRecorder(connection).applied_migrations()),
                    "tables": {},
                }
                files |= _add_files(archive, files)
                archives = (name for table in ARCHIVE_TABLES for name in _named_files(table))
                files -= {name for name in archives if not _is_whole(name)}
                missing = {name for table in tables for name in _named_files(table)} - files
                for number, table in enumerate(tables):
                    progress(number / len(tables))
                    manifest["tables"][table._meta.label_lower] = _add_table(archive, table)
            archive.writestr("manifest.json", json.dumps(manifest | {"files": sorted(files)}))
        file.flush()
        os.fsync(file.fileno())
    return missing


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read sees one moment, and blocks no writer. `atomic` would, on SQLite."""
    with connection.cursor() as cursor:
        is_sqlite = connection.vendor == "sqlite"
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def stored_names() -> set[str]:
    """Without what others leave there, such as a file browser's .DS_Store."""
    folders = filter(str.isdecimal, default_storage.listdir("")[0])
    names = (
        f"{folder}/{name}" for folder in folders for name in default_storage.listdir(folder)[1]
    )
    return set(filter(STORED_NAME.fullmatch, names))


def _add_files(archive: zipfile.ZipFile, had: set[str]) -> set[str]:
    added = set()
    for name in stored_names() - had:
        with (
            suppress(FileNotFoundError),
            default_storage.open(name) as stored,
            archive.open(f"files/{name}", "w", force_zip64=True) as entry,
        ):
            shutil.copyfileobj(stored, entry)
            added.add(name)
    return added


def _named_files(table: type[models.Model]) -> Iterator[str]:
    for field in table._meta.concrete_fields:
        if isinstance(field, models.FileField):
            yield from filter(None, table._base_manager.values_list(field.name, flat=True))


def _is_whole(name: str) -> bool:
    try:
        with default_storage.open(name) as stored, zipfile.ZipFile(stored) as archive:
            return archive.testzip() is None
    except Exception:  # zipfile fails on bad bytes in a dozen ways.
        return False


def _described(name: str) -> str:
    owners = Version.objects.filter(Q(file=name) | Q(check_file=name) | Q(training_set_file=name))
    version = owners.first()
    return f"{name} (version {version.number} of {version.field.address})" if version else name


def _add_table(archive: zipfile.ZipFile, table: type[models.Model]) -> dict[str, Any]:
    columns = [field.attname for field in table._meta.concrete_fields]
    encode = json.JSONEncoder(ensure_ascii=False, default=_as_text).encode
    count = 0
    with archive.open(f"tables/{table._meta.label_lower}.jsonl", "w", force_zip64=True) as entry:
        for batch in text_batches(map(encode, _rows(table, columns)), len):
            entry.write(f"[{','.join(batch)}]\n".encode(errors="surrogatepass"))
            count += len(batch)
    return {"columns": columns, "rows": count}


def _rows(table: type[models.Model], columns: list[str]) -> Iterator[tuple[Any, ...]]:
    rows = table._base_manager.order_by("pk").values_list(*columns)
    key = columns.index(table._meta.pk.attname)
    batch = list(rows[:500])
    while batch:
        yield from batch
        batch = list(rows.filter(pk__gt=batch[-1][key])[:500])


def _as_text(value: Any) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date) else str(value)
