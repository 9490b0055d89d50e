"""Telling which processes on this data folder have died, and clearing up after them.

Each has a scratch folder, and locks a file beside it. The system lifts the lock however the
process ends. One on another machine cannot be seen so: only its silence tells.
"""

import atexit
import shutil
import threading
import time
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import locks

STRAY_SECONDS = 24 * 3600
_starting = threading.Lock()


def own_folder() -> Path:
    """This process's scratch folder. Its name is the name of the process."""
    with _starting:
        return _register()[0]


def dead_names() -> list[str]:
    root = Path(settings.FILE_UPLOAD_TEMP_DIR)
    # The folder is made once the lock is held, so one that is just starting is not among them.
    folders = [path.with_suffix("") for path in root.glob("*.lock")]
    return [folder.name for folder in folders if folder.is_dir() and _is_unlocked(folder)]


def remove_folder(name: str) -> None:
    folder = Path(settings.FILE_UPLOAD_TEMP_DIR, name)
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        folder.with_suffix(".lock").unlink()


def remove_strays() -> None:
    """Delete old scratch files outside any process's folder, such as a broken-off upload."""
    for path in Path(settings.FILE_UPLOAD_TEMP_DIR).iterdir():
        with suppress(OSError):
            is_owned = path.with_suffix(".lock").exists() and path.with_suffix("").is_dir()
            if not is_owned and path.stat().st_mtime < time.time() - STRAY_SECONDS:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


@cache
def _register() -> tuple[Path, IO[bytes]]:
    folder = Path(settings.FILE_UPLOAD_TEMP_DIR, uuid.uuid4().hex)
    lock = folder.with_suffix(".lock").open("wb")
    locks.lock(lock, locks.LOCK_EX)
    folder.mkdir()
    # Last in, first out: Windows cannot delete an open file.
    atexit.register(remove_folder, folder.name)
    atexit.register(lock.close)
    return folder, lock


def _is_unlocked(folder: Path) -> bool:
    with suppress(OSError), folder.with_suffix(".lock").open("rb") as lock:
        return locks.lock(lock, locks.LOCK_SH | locks.LOCK_NB)
    return False
